import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { CircleCheck, GitMerge, MessageSquareReply } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/types";
import { Markdown } from "@/features/markdown/Markdown";
import type { Worktree } from "@/features/worktrees/queries";
import { count } from "@/lib/format";
import { Ago } from "@/ui/Time";
import { Failed } from "./Failed";
import { verdictsQuery } from "./queries";

const kinds = {
  approved: { Icon: CircleCheck, colour: "text-success", did: "approved" },
  changes_requested: { Icon: MessageSquareReply, colour: "text-ink-faint", did: "requested changes" },
  integrated: { Icon: GitMerge, colour: "text-violet", did: "integrated it" },
};

const link = "inline-flex touch:min-h-11 items-center text-accent text-xs hover:underline touch:-my-2.5";

function Entry({ verdict, shown }: { verdict: Schema<"Verdict">; shown?: string }) {
  const { Icon, colour, did } = kinds[verdict.kind];
  const { worktreeId, revision, sessionId } = verdict;
  return (
    <li className="flex gap-2 text-sm">
      <Icon className={`h-5 ${colour}`} />
      <div className="min-w-0 flex-1">
        <p className="flex flex-wrap items-center gap-x-3">
          <span className="wrap-anywhere text-ink-soft">
            <span className="font-medium text-ink">{verdict.author}</span> {did}
            {verdict.comments ? `, with ${count(verdict.comments, "comment")}` : ""}
            {verdict.commit && (
              <>
                {" as "}
                <code className="text-xs">{verdict.commit.slice(0, 8)}</code>
              </>
            )}
          </span>
          <Ago time={verdict.at} className="text-ink-faint text-xs" />
          {shown && revision !== shown && (
            <Link to="/worktrees/$worktreeId" params={{ worktreeId }} search={{ revision }} className={link}>
              The diff then
            </Link>
          )}
          {sessionId && (
            <Link to="/sessions/$sessionId" params={{ sessionId }} className={link}>
              Open the session
            </Link>
          )}
        </p>
        {verdict.note && <Markdown text={verdict.note} className="mt-0.5 max-h-40 max-w-3xl overflow-y-auto text-ink-soft" />}
      </div>
    </li>
  );
}

const shownAtFirst = 2;

/** The verdicts so far, the latest last. They link to their diffs, if it is given the revision on screen. */
export function History({ worktree, revision }: { worktree: Worktree; revision?: string }) {
  const verdicts = useQuery({ ...verdictsQuery(worktree), enabled: worktree.review.verdict !== undefined });
  const [all, setAll] = useState(false);
  if (!verdicts.data) return <Failed what="The history" query={verdicts} />;
  const shown = all ? verdicts.data : verdicts.data.slice(0, shownAtFirst);
  return (
    <ol aria-label="History" className="space-y-2">
      {shown.length < verdicts.data.length && (
        <li>
          <button type="button" className={link} onClick={() => setAll(true)}>
            Show {count(verdicts.data.length - shown.length, "earlier verdict")}
          </button>
        </li>
      )}
      {shown.toReversed().map((verdict) => (
        <Entry key={verdict.id} verdict={verdict} shown={revision} />
      ))}
    </ol>
  );
}
