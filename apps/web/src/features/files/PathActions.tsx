import { useNavigate } from "@tanstack/react-router";
import { AtSign, SquarePen } from "lucide-react";
import { useSessions } from "@/api/resources";
import { isEnded, sessionLabel } from "@/api/types";
import { draftOf, newSessionDraft } from "@/features/composer/drafts";
import { openNewSession } from "@/features/new-session/open";
import { useWorktree } from "@/features/worktrees/queries";
import { IconButton } from "@/ui/Button";
import { CopyButton } from "@/ui/Copy";
import { Menu, MenuItem } from "@/ui/Menu";
import { mentionOf } from "./mention";
import { useBrowsing } from "./place";
import { rootOf } from "./root";

const maxSessions = 8;

/** Copies a path, or puts it in a message. `lines` are those that the person has picked. */
export function PathActions({ path, isFolder = false, lines }: { path: string; isFolder?: boolean; lines?: [number, number] }) {
  const { root, session } = useBrowsing();
  const navigate = useNavigate();
  const worktree = useWorktree(root.kind === "worktrees" ? root.id : undefined);
  const here = (useSessions() ?? [])
    .filter((s) => rootOf(s).id === root.id && (s.id === session || !isEnded(s) || s.resumable))
    .sort((a, b) => b.activeAt.localeCompare(a.activeAt));

  function write(draftId: string) {
    const draft = draftOf(draftId);
    const { text } = draft.get().message;
    const where = !lines ? "" : lines[0] === lines[1] ? ` (line ${lines[0]})` : ` (lines ${lines.join("-")})`;
    draft.write({ text: `${text}${/\S$/.test(text) ? " " : ""}${mentionOf(path, isFolder)}${where} ` });
  }
  function mention(sessionId: string) {
    write(sessionId);
    navigate({ to: "/sessions/$sessionId", params: { sessionId } });
  }
  function start() {
    write(newSessionDraft);
    openNewSession(worktree ? { placementId: worktree.placementId, worktreeId: worktree.id } : { placementId: root.id });
  }

  const origin = here.find(({ id }) => id === session);
  const canStart = root.kind === "placements" || worktree !== undefined;
  return (
    <>
      <CopyButton label="Copy the path" text={path} />
      {origin ? (
        <IconButton label={`Mention in ${sessionLabel(origin)}`} icon={AtSign} onClick={() => mention(origin.id)} />
      ) : (
        (here.length > 0 || canStart) && (
          <Menu trigger={<IconButton label="Mention in a session" icon={AtSign} />}>
            {here.slice(0, maxSessions).map((s) => (
              <MenuItem key={s.id} icon={AtSign} onSelect={() => mention(s.id)}>
                <span className="max-w-64 truncate">{sessionLabel(s)}</span>
              </MenuItem>
            ))}
            {canStart && (
              <MenuItem icon={SquarePen} onSelect={start}>
                A new session…
              </MenuItem>
            )}
          </Menu>
        )
      )}
    </>
  );
}
