import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { GitBranch } from "lucide-react";
import type { Session } from "@/api/types";
import { count } from "@/lib/format";
import { useWorktree } from "./queries";

/** The branch of a session in a worktree, which leads to its changes. */
export const BranchLink = ({ session: { worktreeId }, className }: { session: Session; className?: string }) =>
  worktreeId && <Branch worktreeId={worktreeId} className={className} />;

function Branch({ worktreeId, className }: { worktreeId: string; className?: string }) {
  const worktree = useWorktree(worktreeId);
  if (!worktree) return null;
  const { branch, state, changedFiles } = worktree;
  const note = state !== "active" ? state : changedFiles > 0 && count(changedFiles, "file");
  return (
    <Link
      to="/worktrees/$worktreeId"
      params={{ worktreeId }}
      title={`See the changes on ${branch}`}
      className={clsx("flex min-w-0 items-center gap-1.5 text-accent hover:underline", className)}
    >
      <GitBranch className="size-3.5" />
      <span className="sr-only">Changes on </span>
      <span className="truncate">{branch}</span>
      {note && <span className="shrink-0 whitespace-nowrap"> · {note}</span>}
    </Link>
  );
}
