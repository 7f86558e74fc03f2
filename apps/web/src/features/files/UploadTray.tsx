import { Check, CircleAlert, X } from "lucide-react";
import { count, formatBytes } from "@/lib/format";
import { useStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { shown } from "./paths";
import { dismiss, isActive, retry, type Upload, uploads } from "./uploads";

const maxRows = 30;
const order = ["exists", "failed", "sending", "waiting", "done"];

/** The uploads of this page: first those that need a decision. */
export function UploadTray() {
  const all = useStore(uploads);
  if (all.length === 0) return null;
  const done = all.filter(({ state }) => state === "done").length;
  const existing = all.filter(({ state }) => state === "exists");
  const active = all.some(isActive);
  return (
    <section aria-label="Uploads" className="shrink-0 border-t bg-canvas">
      <div className="flex min-h-10 items-center gap-1 pr-2 pl-4 md:pr-3 md:pl-5">
        <p role="status" className="min-w-0 flex-1 font-medium">
          Uploaded {done === all.length ? count(done, "file") : `${done} of ${count(all.length, "file")}`}
        </p>
        {existing.length > 1 && <Button onClick={() => existing.forEach(retry)}>Replace all {existing.length}</Button>}
        <Button tone="quiet" onClick={() => dismiss(all)}>
          {active ? "Cancel all" : "Close"}
        </Button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <ul tabIndex={0} className="max-h-[25dvh] overflow-y-auto pb-1 -outline-offset-2">
        {all
          .toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state))
          .slice(0, maxRows)
          .map((job) => (
            <Row key={job.id} job={job} />
          ))}
      </ul>
    </section>
  );
}

function Row({ job }: { job: Upload }) {
  const { state, file, sent } = job;
  const path = shown(job.path);
  const stuck = state === "exists" || state === "failed";
  return (
    <li className="flex min-h-9 items-center gap-2.5 py-0.5 pr-2 pl-4 md:pr-3 md:pl-5">
      {state === "done" && <Check role="img" aria-label="Uploaded" className="text-success" />}
      {stuck && <CircleAlert className={state === "failed" ? "text-danger" : "text-ink-faint"} />}
      <div className="min-w-0 flex-1">
        <p className="truncate">{path}</p>
        {stuck && (
          <p role="alert" className={state === "failed" ? "wrap-anywhere text-danger text-xs" : "text-ink-faint text-xs"}>
            {state === "exists" ? "A file of this name is already there." : job.problem}
          </p>
        )}
      </div>
      {isActive(job) && (
        <div
          role="progressbar"
          aria-label={`Uploading ${path}`}
          aria-valuenow={sent}
          aria-valuemax={file.size}
          className="h-1 w-1/5 overflow-hidden rounded-full bg-line"
        >
          <div className="h-full bg-accent-solid" style={{ width: `${(100 * sent) / (file.size || 1)}%` }} />
        </div>
      )}
      {stuck ? (
        <Button onClick={() => retry(job)}>{state === "exists" ? "Replace" : "Try again"}</Button>
      ) : (
        <span className="px-1 text-ink-faint text-xs tabular-nums">{formatBytes(file.size)}</span>
      )}
      {state !== "done" && <IconButton label={`${stuck ? "Skip" : "Cancel"} ${path}`} icon={X} onClick={() => dismiss([job])} />}
    </li>
  );
}
