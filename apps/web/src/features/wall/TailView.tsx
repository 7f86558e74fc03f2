import { clsx } from "clsx";
import { Check, ChevronRight, CircleSlash, Ellipsis, ListChecks, type LucideIcon, MessageCircleQuestion, Play, X } from "lucide-react";
import { memo } from "react";
import type { Entry, Schema } from "@/api/types";
import { sentence } from "@/lib/format";
import { plainText } from "./plain";

const toolStates: Record<Schema<"Tool">["status"], [LucideIcon, string, string]> = {
  pending: [Ellipsis, "Waiting", "text-ink-faint"],
  in_progress: [Play, "Running", "text-accent"],
  completed: [Check, "Done", "text-ink-faint"],
  failed: [X, "Failed", "text-danger"],
  cancelled: [CircleSlash, "Cancelled", "text-ink-faint"],
};

function Row({ icon: Icon, label, className, text }: { icon: LucideIcon; label: string; className: string; text?: string }) {
  return (
    <p className={clsx("flex items-center gap-1.5", className)}>
      <Icon role="img" aria-label={label} className="size-3" />
      <span className="truncate">{text}</span>
    </p>
  );
}

const Line = memo(function Line({ entry: { kind, text = "", tool, outcome, error } }: { entry: Entry }) {
  if (tool) {
    const [icon, label, color] = toolStates[tool.status];
    return <Row icon={icon} label={label} className={clsx("font-mono text-xs leading-5", color)} text={tool.title} />;
  }
  if (kind === "prompt") return <Row icon={ChevronRight} label="Prompt" className="font-medium text-ink" text={text} />;
  if (kind === "question") return <Row icon={MessageCircleQuestion} label="Question" className="text-ink-faint" text={text} />;
  if (kind === "thought") return <p className="truncate text-ink-faint italic">{plainText(text).split("\n").at(-1)}</p>;
  if (kind === "message") return <p className="wrap-anywhere whitespace-pre-line">{plainText(text)}</p>;
  const failed = kind === "notice" || outcome === "failed";
  return (
    <p className={clsx("wrap-anywhere line-clamp-2", failed ? "text-danger" : "text-ink-faint")}>
      {sentence(text || `Turn ${outcome}${error ? `: ${error}` : ""}`)}
    </p>
  );
});

/** The end of a transcript. Every line is of one height, so a box that is a multiple of it cuts none in half. */
export function TailView({ entries, className }: { entries: Entry[]; className: string }) {
  return (
    // The outer box keeps the inner from being a flex item, whose changes would lay out the whole wall again.
    <div>
      <div className={clsx("flex flex-col-reverse overflow-hidden text-ink-soft text-sm contain-strict", className)}>
        <div className="mb-auto shrink-0">
          {entries.map((entry) => (
            <Line key={entry.id} entry={entry} />
          ))}
        </div>
      </div>
    </div>
  );
}

export function PlanProgress({ plan }: { plan: Schema<"PlanItem">[] }) {
  const done = plan.filter(({ status }) => status === "completed").length;
  const step = plan.find(({ status }) => status === "in_progress") ?? plan.find(({ status }) => status !== "completed");
  return (
    <p className="flex h-5 items-center gap-1.5 text-ink-soft text-xs">
      <ListChecks role="img" aria-label="Plan" className="size-3.5 text-ink-faint" />
      <span className="font-medium tabular-nums">
        {done}/{plan.length}
      </span>
      <span className="min-w-0 flex-1 truncate">{step?.text ?? "Plan complete"}</span>
      <span className="h-1 w-10 shrink-0 overflow-hidden rounded-full bg-line">
        <span className={clsx("block h-full", step ? "bg-accent" : "bg-success")} style={{ width: `${(100 * done) / plan.length}%` }} />
      </span>
    </p>
  );
}
