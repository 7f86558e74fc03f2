import { Link } from "@tanstack/react-router";
import { FileCheck } from "lucide-react";
import { count, sentence } from "@/lib/format";
import { buttonClass } from "@/ui/Button";
import { Empty, Notice } from "@/ui/Notice";
import { useReading } from "./context";
import type { Subject } from "./decisions";
import { History } from "./History";
import { Outcomes } from "./Outcomes";
import { Remarks } from "./RemarkCard";

/** What stands above the first file: outcomes, verdicts, notes, and comments whose files are not in this diff. */
export function Overview({ subject }: { subject: Subject }) {
  const { changes, remarks } = useReading();
  const { worktree } = subject;
  const { sessionId, problem, notice } = worktree;
  return (
    <>
      <div className="space-y-3 px-3 pt-3 empty:hidden md:px-4">
        {problem && <Notice failed>{sentence(problem)}</Notice>}
        {notice && <Notice>{sentence(notice)}</Notice>}
        {changes.omitted ? (
          <Notice>{`${count(changes.omitted, "more changed file")} cannot be listed. The patch, in the menu, has them.`}</Notice>
        ) : null}
        <Outcomes subject={subject} />
        <History worktree={worktree} revision={changes.revision} />
        <Remarks remarks={remarks.get("") ?? []} />
      </div>
      {changes.files === 0 && changes.since && (
        <Empty icon={FileCheck} title="Nothing has changed since" text="The files are as they were at that review." />
      )}
      {changes.files === 0 && !changes.since && worktree.review.state !== "integrated" && (
        <Empty icon={FileCheck} title="No changes yet" text={`Whatever differs from ${worktree.base} will show here, committed or not.`}>
          {sessionId && (
            <Link to="/sessions/$sessionId" params={{ sessionId }} className={buttonClass()}>
              Open the session
            </Link>
          )}
        </Empty>
      )}
    </>
  );
}
