import { LoaderCircle, PenLine, Undo2 } from "lucide-react";
import { isEnded, type Session } from "@/api/types";
import { Button } from "@/ui/Button";
import { Field, Textarea } from "@/ui/Field";
import { Problem } from "@/ui/Notice";
import type { SummaryState } from "./useSummary";

function progressOf(session: Session, writing: string): string {
  if (session.state === "offline") return "Its Node is offline. The agent will write it once that is back.";
  if (session.pendingApprovals + session.pendingQuestions > 0) return "The agent waits for an answer in its session.";
  return session.turnId && session.turnId !== writing ? "The agent will write it when its turn ends." : "The agent is writing it…";
}

interface Props {
  session: Session;
  summary: SummaryState;
  /** What the person has made of it. Nothing but their own hand replaces that. */
  edited?: string;
  onEdit: (text?: string) => void;
}

export function SummaryField({ session, summary: { read, writing, asking, cancelling, failure }, edited, onEdit }: Props) {
  const byAgent = read.data?.kind === "agent";
  const askable = session.state !== "offline" && (isEnded(session) ? session.resumable : !session.following) && Boolean(read.data?.text);
  const source = byAgent ? "Written by the agent." : read.data?.text ? "Drawn from the transcript." : "Nothing has been said yet.";
  return (
    <div className="space-y-2">
      <Field label="Summary" hint={`${edited === undefined ? source : "Edited."} It is all that the new agent will know of this session.`}>
        <Textarea
          className="h-44 font-mono text-xs"
          spellCheck={false}
          value={edited ?? read.data?.text ?? ""}
          onChange={(event) => onEdit(event.target.value)}
        />
      </Field>
      <div className="flex flex-wrap items-center gap-2 empty:hidden">
        {writing ? (
          <>
            <p role="status" className="flex min-w-0 flex-1 items-center gap-2 text-ink-soft">
              <LoaderCircle className="motion-safe:animate-spin" />
              {progressOf(session, writing)}
            </p>
            <Button busy={cancelling.isPending} onClick={() => cancelling.mutate(writing)}>
              Never mind
            </Button>
          </>
        ) : (
          askable &&
          !byAgent && (
            <Button icon={PenLine} busy={asking.isPending} onClick={() => asking.mutate()}>
              {isEnded(session) ? "Resume the agent to write it" : "Ask the agent to write it"}
            </Button>
          )
        )}
        {edited !== undefined && !writing && (
          <Button tone={byAgent ? "plain" : "quiet"} icon={Undo2} onClick={() => onEdit(undefined)}>
            {byAgent ? "Use the agent's instead" : "Discard my edits"}
          </Button>
        )}
      </div>
      <Problem error={failure} />
    </div>
  );
}
