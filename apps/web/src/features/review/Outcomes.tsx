import { clsx } from "clsx";
import { CircleAlert, GitMerge, GitPullRequestArrow, type LucideIcon, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "@/api/auth";
import type { Schema } from "@/api/types";
import { askToArchive, syncWorktree } from "@/features/worktrees/actions";
import { Paths } from "@/features/worktrees/Paths";
import { sentence } from "@/lib/format";
import { Button } from "@/ui/Button";
import { Prose } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { askToIntegrate, askToPush, type Subject } from "./decisions";

interface CardProps {
  icon: LucideIcon;
  title: string;
  at: string;
  failed?: boolean;
  text?: string;
  files?: string[];
  omitted?: number;
  /** Its buttons. */
  children?: ReactNode;
}

function Card({ icon: Icon, title, at, failed, text, files = [], omitted = 0, children }: CardProps) {
  return (
    <section aria-label={title} className={clsx("flex gap-2.5 rounded-lg border p-3", failed && "border-danger/40")}>
      <Icon className={clsx("h-[1lh]", failed ? "text-danger" : "text-violet")} />
      <div className="min-w-0 flex-1 space-y-2">
        <h2 className="wrap-anywhere font-semibold">
          {title} <Ago time={at} className="ml-1 whitespace-nowrap font-normal text-ink-faint text-xs" />
        </h2>
        {text && (
          <p className="text-ink-soft">
            <Prose text={text} />
          </p>
        )}
        <Paths title="Files" paths={files} total={files.length + omitted} />
        <div className="flex flex-wrap gap-2 empty:hidden">{children}</div>
      </div>
    </section>
  );
}

function Attempt({ subject, integration }: { subject: Subject; integration: Schema<"Integration"> }) {
  const { worktree } = subject;
  const { result, base, at, message, files, omitted } = integration;
  const [runs, approves] = [useCan("run"), useCan("approve")];
  if (result === "integrated") {
    return (
      <Card icon={GitMerge} title={`Integrated into ${base}`} at={at} text={message}>
        {runs && <Button onClick={() => askToArchive(worktree)}>Archive the worktree…</Button>}
      </Card>
    );
  }
  const title = result === "conflicted" ? `It conflicts with ${base}` : `The checkout of ${base} is in the way`;
  return (
    <Card failed icon={CircleAlert} title={title} at={at} text={message} files={files} omitted={omitted}>
      {result === "blocked" && approves && <Button onClick={() => askToIntegrate(subject)}>Try again…</Button>}
      {result === "conflicted" && runs && !worktree.running && (
        <Button onClick={() => syncWorktree(worktree)}>Sync, and resolve it…</Button>
      )}
    </Card>
  );
}

function Push({ push, again }: { push: Schema<"BranchPush">; again: ReactNode }) {
  const { result, branch, remote, at, error } = push;
  if (result !== "pushed") {
    return (
      <Card failed icon={CircleAlert} title={`${branch} was not pushed to ${remote}`} at={at} text={error && sentence(error)}>
        {again}
      </Card>
    );
  }
  return (
    <p className="flex gap-2 text-ink-soft text-sm">
      <Upload className="h-5 text-ink-faint" />
      <span className="wrap-anywhere">
        Pushed {branch} to {remote} <Ago time={at} className="ml-2 whitespace-nowrap text-ink-faint text-xs" />
      </span>
    </p>
  );
}

/** What came of integrating and pushing, each with the next step. */
export function Outcomes({ subject }: { subject: Subject }) {
  const { revision, review } = subject.worktree;
  const { integration, push, basePush, pullRequest } = review;
  const approves = useCan("approve");
  const stands = integration?.result === "integrated" ? review.state === "integrated" : integration?.revision === revision;
  const again = (base: boolean) => approves && <Button onClick={() => askToPush(subject, base)}>Push again…</Button>;
  return (
    <>
      {integration && stands && <Attempt subject={subject} integration={integration} />}
      {basePush && <Push push={basePush} again={again(true)} />}
      {push && <Push push={push} again={again(false)} />}
      {pullRequest && (
        <a
          href={pullRequest.url}
          target="_blank"
          rel="noreferrer"
          className="flex touch:min-h-11 w-fit items-center gap-2 text-accent text-sm hover:underline"
        >
          <GitPullRequestArrow />
          Pull request {pullRequest.number ? `#${pullRequest.number}` : ""}
        </a>
      )}
    </>
  );
}
