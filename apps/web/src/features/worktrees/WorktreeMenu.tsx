import { useNavigate } from "@tanstack/react-router";
import { Archive, ArchiveRestore, Bot, RefreshCw, SquarePen } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "@/api/auth";
import { useWorkspace } from "@/api/resources";
import { BrowseItem } from "@/features/files/BrowseItem";
import { openNewSession } from "@/features/new-session/open";
import { TerminalItem } from "@/features/terminals/open";
import { VSCodeItem } from "@/features/vscode/open";
import { Menu, MenuItem, MenuSeparator } from "@/ui/Menu";
import { askToArchive, restoreWorktree, syncWorktree } from "./actions";
import type { Worktree } from "./queries";

interface Props {
  worktree: Worktree;
  children?: ReactNode;
}

/** What can be done to a worktree. Its children are further items. */
export function WorktreeMenu({ worktree, children }: Props) {
  return (
    (useCan("run") || worktree.sessionId || children) && (
      <Menu label={`Actions for ${worktree.name}`}>
        <Items worktree={worktree}>{children}</Items>
      </Menu>
    )
  );
}

function Items({ worktree, children }: Props) {
  const { id, state, sessionId, placementId, base } = worktree;
  const runs = useCan("run");
  const navigate = useNavigate();
  const takesWork = !useWorkspace(worktree.workspaceId)?.archivedAt;
  return (
    <>
      {sessionId && (
        <MenuItem icon={Bot} onSelect={() => navigate({ to: "/sessions/$sessionId", params: { sessionId } })}>
          Go to its session
        </MenuItem>
      )}
      {runs && state === "active" && (
        <>
          {takesWork && (
            <>
              <MenuItem icon={SquarePen} onSelect={() => openNewSession({ placementId, worktreeId: id })}>
                New session here…
              </MenuItem>
              <TerminalItem worktreeId={id} />
            </>
          )}
          <BrowseItem root={{ kind: "worktrees", id }} />
          <VSCodeItem nodeId={worktree.nodeId} path={worktree.path} />
          <MenuItem icon={RefreshCw} onSelect={() => syncWorktree(worktree)}>
            <span className="truncate">Sync from {base}</span>
          </MenuItem>
        </>
      )}
      {children}
      {runs && (state === "active" || sessionId) && <MenuSeparator />}
      {runs &&
        (state === "archived" ? (
          <MenuItem icon={ArchiveRestore} onSelect={() => restoreWorktree(worktree)}>
            Restore
          </MenuItem>
        ) : (
          <MenuItem icon={Archive} onSelect={() => askToArchive(worktree)}>
            Archive…
          </MenuItem>
        ))}
    </>
  );
}
