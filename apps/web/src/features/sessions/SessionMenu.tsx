import { useRouter } from "@tanstack/react-router";
import { CircleSlash, Download, FoldVertical, Gauge, Pencil, Play, Power, SquareTerminal, Tags, TextSearch, Trash2 } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { useCan } from "@/api/auth";
import { useWorkspace } from "@/api/resources";
import { isEnded, type Session, sessionLabel } from "@/api/types";
import { openCompact } from "@/features/context/open";
import { BrowseItem } from "@/features/files/BrowseItem";
import { rootOf } from "@/features/files/root";
import { TerminalItem } from "@/features/terminals/open";
import { VSCodeItem } from "@/features/vscode/open";
import { useWorktree } from "@/features/worktrees/queries";
import { baseURL } from "@/lib/base";
import { openDialog } from "@/ui/Dialogs";
import { Menu, MenuItem, MenuSeparator } from "@/ui/Menu";
import { canCancel, canStop, renameSession, useSessionAction } from "./actions";

const DismissDialog = lazy(() => import("./DismissDialog"));
const ResumeDialog = lazy(() => import("@/features/continuing/ResumeDialog"));
const TagEditor = lazy(() => import("./TagEditor"));

/** What can be done to a session. Its children are further items. */
export function SessionMenu({ session, children }: { session: Session; children?: ReactNode }) {
  return (
    <Menu label={`Actions for ${sessionLabel(session)}`}>
      <Items session={session}>{children}</Items>
    </Menu>
  );
}

function download(session: Session) {
  const link = document.createElement("a");
  link.href = new URL(`api/sessions/${encodeURIComponent(session.id)}/export`, baseURL).href;
  link.download = "";
  link.click();
}

// Apart from the menu, so that a hundred closed menus run no hooks.
function Items({ session, children }: { session: Session; children?: ReactNode }) {
  const runs = useCan("run");
  const action = useSessionAction(session);
  const router = useRouter();
  const { id } = session;
  const hasFolder = useWorktree(session.worktreeId)?.state !== "archived";
  const takesWork = !useWorkspace(session.workspaceId)?.archivedAt && hasFolder;
  return (
    <>
      {runs && (
        <>
          <MenuItem icon={Pencil} onSelect={() => renameSession(session)}>
            Rename…
          </MenuItem>
          <MenuItem icon={Tags} onSelect={() => openDialog((close) => <TagEditor session={session} onClose={close} />)}>
            Tags…
          </MenuItem>
          <MenuItem icon={FoldVertical} onSelect={() => openCompact(id)}>
            Compact…
          </MenuItem>
        </>
      )}
      {hasFolder && <BrowseItem root={rootOf(session)} session={id} />}
      <MenuItem icon={TextSearch} onSelect={() => router.navigate({ to: "/search", search: { session: id } })}>
        Search this session
      </MenuItem>
      <MenuItem icon={Gauge} onSelect={() => router.navigate({ to: "/sessions/$sessionId/usage", params: { sessionId: id } })}>
        Context and usage
      </MenuItem>
      <MenuItem icon={Download} onSelect={() => download(session)}>
        Export as Markdown
      </MenuItem>
      {takesWork && <TerminalItem session={session} />}
      {runs && session.agentSessionId && (
        <MenuItem icon={SquareTerminal} onSelect={() => openDialog((close) => <ResumeDialog session={session} onClose={close} />)}>
          Resume in a terminal…
        </MenuItem>
      )}
      {runs && hasFolder && <VSCodeItem nodeId={session.nodeId} path={session.localPath} />}
      {children}
      {runs && (
        <>
          {!session.stopping && <MenuSeparator />}
          {canCancel(session) && (
            <MenuItem icon={CircleSlash} onSelect={() => action.mutate("cancel")}>
              Cancel the turn
            </MenuItem>
          )}
          {canStop(session) && (
            <MenuItem icon={Power} onSelect={() => action.mutate("stop")}>
              {session.following ? "Stop following" : "Stop"}
            </MenuItem>
          )}
          {session.resumable && (
            <MenuItem icon={Play} onSelect={() => action.mutate("resume")}>
              {session.following ? "Continue in Fleet" : "Resume"}
            </MenuItem>
          )}
          {isEnded(session) && (
            <MenuItem icon={Trash2} danger onSelect={() => openDialog((close) => <DismissDialog session={session} onClose={close} />)}>
              Dismiss…
            </MenuItem>
          )}
        </>
      )}
    </>
  );
}
