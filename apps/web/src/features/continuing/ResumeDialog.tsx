import { Power } from "lucide-react";
import { useNode, useSession } from "@/api/resources";
import { isEnded, type Session } from "@/api/types";
import { canStop, useSessionAction } from "@/features/sessions/actions";
import { Button } from "@/ui/Button";
import { CopyBox } from "@/ui/Copy";
import { Dialog } from "@/ui/Dialog";
import { Notice } from "@/ui/Notice";

/** How to continue a session in its agent's own CLI. */
export default function ResumeDialog({ session: opened, onClose }: { session: Session; onClose: () => void }) {
  const session = useSession(opened.id) ?? opened;
  const node = useNode(session.nodeId);
  const action = useSessionAction(session);
  const live = !isEnded(session) && !session.following;
  return (
    <Dialog
      title="Resume in a terminal"
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Done</Button>
          {live && (
            <Button tone="primary" icon={Power} busy={action.isPending} disabled={!canStop(session)} onClick={() => action.mutate("stop")}>
              Stop it in Fleet
            </Button>
          )}
        </>
      }
    >
      {live && <Notice>Stop it in Fleet first, so that two agents do not write to one conversation.</Notice>}
      <div className="space-y-2">
        <p className="text-ink-soft">
          {session.resumeCommand
            ? `Run this${node?.os === "windows" ? " in PowerShell" : ""} on ${node?.name ?? "its Node"}, as the user that runs the Node.`
            : `Fleet knows no such command for ${session.agent}. This is the agent's own id for the session.`}
        </p>
        <CopyBox
          label={session.resumeCommand ? "Copy the command" : "Copy the id"}
          text={session.resumeCommand ?? session.agentSessionId ?? ""}
        />
      </div>
      {!session.following && (
        <p className="text-ink-faint text-xs">
          If you resume it here later, the agent remembers the turns made in the terminal. Only Copilot's join this transcript.
        </p>
      )}
    </Dialog>
  );
}
