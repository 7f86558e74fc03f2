import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { CloudOff } from "lucide-react";
import { memo } from "react";
import { useNode, useWorkspace } from "@/api/resources";
import { ReviewBadge } from "@/features/review/ReviewBadge";
import { count, sentence } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Ago } from "@/ui/Time";
import type { Worktree } from "./queries";
import { WorktreeMenu } from "./WorktreeMenu";

function Figures({ worktree: { changedFiles, ahead, behind, lastSync } }: { worktree: Worktree }) {
  const figure = (n: number) => clsx("tabular-nums lg:w-20", n > 0 && "text-ink");
  return (
    <>
      <span className={figure(changedFiles)}>{changedFiles > 0 ? count(changedFiles, "file") : "No changes"}</span>
      <span className={figure(ahead)}>{ahead} ahead</span>
      <span className={figure(behind)}>{behind} behind</span>
      <span className={clsx("lg:w-32", lastSync?.result === "conflicted" && "font-medium text-danger")}>
        {lastSync ? (lastSync.result === "synced" ? "Synced " : "Conflicted ") : "Never synced"}
        {lastSync && <Ago time={lastSync.at} />}
      </span>
    </>
  );
}

export const WorktreeRow = memo(({ worktree }: { worktree: Worktree }) => {
  const { id, name, branch, base, archivedAt } = worktree;
  const node = useNode(worktree.nodeId);
  const workspace = useWorkspace(worktree.workspaceId);
  const remark = archivedAt ? undefined : worktree.problem || worktree.notice;
  return (
    <li aria-label={name} className="relative flex items-center gap-2 py-2.5 pr-2 pl-4 hover:bg-hover">
      <div className="flex min-w-0 flex-1 gap-x-4 gap-y-1 max-lg:flex-col lg:items-center">
        <div className="min-w-0 flex-1">
          <div className="flex items-center gap-2">
            <Link to="/worktrees/$worktreeId" params={{ worktreeId: id }} className="truncate font-medium after:absolute after:inset-0">
              {name}
            </Link>
            {!archivedAt && <ReviewBadge worktree={worktree} />}
          </div>
          <p className="truncate text-ink-faint text-xs">
            {[workspace?.name, node?.name, `${branch} → ${base}`].filter(Boolean).join(" · ")}
          </p>
          {remark && <p className={clsx("line-clamp-2 text-xs", worktree.problem ? "text-danger" : "text-ink-soft")}>{sentence(remark)}</p>}
        </div>
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-ink-faint text-xs">
          {archivedAt ? (
            <>
              {worktree.savedRef && <Badge>Work saved</Badge>}
              <span>
                Archived <Ago time={archivedAt} />
              </span>
            </>
          ) : (
            <>
              {node?.online === false && (
                <Badge icon={CloudOff}>
                  Offline, as of <Ago time={worktree.checkedAt} />
                </Badge>
              )}
              <Figures worktree={worktree} />
            </>
          )}
        </div>
      </div>
      <div className="relative w-8 touch:w-11 shrink-0">
        <WorktreeMenu worktree={worktree} />
      </div>
    </li>
  );
});
