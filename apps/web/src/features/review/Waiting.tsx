import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronRight, GitPullRequestArrow } from "lucide-react";
import { worktrees } from "@/features/worktrees/queries";

const useWaiting = () =>
  useQuery({
    ...worktrees.query(),
    select: (all) => all.filter(({ state, review }) => state === "active" && review.state === "waiting").length,
  }).data;

/** How many worktrees wait for review. It is not amber, since no agent is held up. */
export function ReviewCount() {
  const waiting = useWaiting();
  return waiting ? (
    <span className="grid h-4.5 min-w-4.5 place-items-center rounded-full bg-line px-1 font-medium text-ink-soft text-xs tabular-nums leading-none">
      {waiting}
    </span>
  ) : null;
}

/** The Inbox's one line about them. It is at the foot, where its coming cannot move an approval. */
export function WaitingRow() {
  const waiting = useWaiting();
  return waiting ? (
    <Link
      to="/review"
      className="flex h-9 touch:h-11 shrink-0 items-center gap-2 border-t px-4 text-ink-soft text-sm -outline-offset-2 hover:bg-hover md:px-5"
    >
      <GitPullRequestArrow className="text-ink-faint" />
      <span className="flex-1">{waiting === 1 ? "1 worktree waits" : `${waiting} worktrees wait`} for review</span>
      <ChevronRight className="text-ink-faint" />
    </Link>
  ) : null;
}
