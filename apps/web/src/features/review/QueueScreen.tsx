import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { GitPullRequestArrow, MessageSquare } from "lucide-react";
import { useCan } from "@/api/auth";
import { useNode, useWorkspace } from "@/api/resources";
import { openNewSession } from "@/features/new-session/open";
import { type Worktree, worktrees } from "@/features/worktrees/queries";
import { count } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { ReviewHeader } from "./ReviewHeader";

/** Those that wait are the queue. The others are on their way to it, or out of it. */
const groups = [
  { title: "Waiting for review", states: ["waiting"] },
  { title: "Approved, to integrate", states: ["approved"] },
  { title: "With the agent", states: ["working"] },
];

function Item({ worktree }: { worktree: Worktree }) {
  const { id, name, branch, base, review, changedFiles, behind, revision } = worktree;
  const node = useNode(worktree.nodeId);
  const workspace = useWorkspace(worktree.workspaceId);
  const failed =
    review.integration?.revision === revision && review.integration.result !== "integrated" ? review.integration.result : undefined;
  return (
    <li>
      <Link
        to="/worktrees/$worktreeId"
        params={{ worktreeId: id }}
        className="flex gap-x-4 gap-y-1 px-4 py-2.5 -outline-offset-2 hover:bg-hover max-md:flex-col md:items-center"
      >
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">{name}</span>
          <span className="block truncate text-ink-faint text-xs">
            {[workspace?.name, node?.name, `${branch} → ${base}`].filter(Boolean).join(" · ")}
          </span>
        </span>
        <span className="flex flex-wrap items-center gap-x-3 gap-y-1 text-ink-faint text-xs">
          {node?.online === false && <Badge>Node offline</Badge>}
          {failed && <Badge color="red">{failed === "blocked" ? "Blocked" : "Conflicts"}</Badge>}
          {review.state === "working" && <Badge color="accent">Working</Badge>}
          {review.state === "waiting" && review.verdict && (
            <Badge>{review.verdict.revision === revision ? "Unchanged" : "Changed"} since review</Badge>
          )}
          {review.unsent ? <Badge icon={MessageSquare}>{review.unsent} not sent</Badge> : null}
          {behind > 0 && <span>{behind} behind</span>}
          <span className="text-ink-soft">{count(changedFiles, "file")}</span>
          <Ago time={worktree.activeAt} className="md:w-14 md:text-right" />
        </span>
      </Link>
    </li>
  );
}

export default function QueueScreen() {
  const all = useQuery(worktrees.query());
  const runs = useCan("run");
  const longestFirst =
    all.data?.filter(({ state }) => state === "active").sort((a, b) => Date.parse(a.activeAt) - Date.parse(b.activeAt)) ?? [];
  const filled = groups
    .map(({ title, states }) => ({ title, items: longestFirst.filter(({ review }) => states.includes(review.state)) }))
    .filter(({ items }) => items.length > 0);
  return (
    <>
      <ReviewHeader />
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        {!all.data ? (
          <Unread what="The queue" queries={[all]} />
        ) : filled.length === 0 ? (
          <Empty
            icon={GitPullRequestArrow}
            title="Nothing waits for review"
            text="Start a session in a worktree. When its turn ends, its changes wait here."
          >
            {runs && <Button onClick={() => openNewSession({ worktreeId: "new" })}>New session</Button>}
          </Empty>
        ) : (
          <div className="mx-auto w-full max-w-4xl space-y-6 px-3 py-4 md:p-6">
            {filled.map(({ title, items }) => (
              <section key={title} aria-label={title}>
                <h2 className="mb-2 px-1 font-medium text-ink-soft text-sm">
                  {title} <span className="ml-1 text-ink-faint tabular-nums">{items.length}</span>
                </h2>
                <ul className="divide-y overflow-hidden rounded-lg border">
                  {items.map((worktree) => (
                    <Item key={worktree.id} worktree={worktree} />
                  ))}
                </ul>
              </section>
            ))}
          </div>
        )}
      </div>
    </>
  );
}
