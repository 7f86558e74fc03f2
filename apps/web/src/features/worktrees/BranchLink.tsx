import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { GitBranch } from "lucide-react";
import type { Session } from "@/api/types";
import { count } from "@/lib/format";
import { useWorktree } from "./queries";

interface Look {
  /** Only the last part of its name, where room is short. */
  brief?: boolean;
  className?: string;
}

/** The branch of a session in a worktree, which leads to its changes. */
export const BranchLink = ({ session: { worktreeId }, ...look }: Look & { session: Session }) =>
  worktreeId && <Branch worktreeId={worktreeId} {...look} />;

function Branch({ worktreeId, brief, className }: Look & { worktreeId: string }) {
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
      <span className="truncate">{brief ? branch.split("/").at(-1) : branch}</span>
      {note && <span className="shrink-0 whitespace-nowrap"> · {note}</span>}
    </Link>
  );
}
