import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleAlert, CirclePause, Clock, LoaderCircle, Pencil, RotateCw, X } from "lucide-react";
import { type MouseEvent, useSyncExternalStore } from "react";
import { useCan } from "@/api/auth";
import { api, call } from "@/api/client";
import { byOrder } from "@/api/resources";
import { isEnded, type Session, type Turn } from "@/api/types";
import { useStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { draftOf, type Outgoing } from "./drafts";
import type { Picker } from "./options";
import { Row } from "./Row";
import { attempts, discard, send, takeBack } from "./send";
import { TurnEditor } from "./TurnEditor";
import { byTurn, turns } from "./turns";

interface Props {
  session: Session;
  pickers: Picker[];
  /** A row that had the focus is going. */
  onLeave: () => void;
}

/** A row goes at the first click, and the rest of a double one would withdraw or send the row that takes its place. */
const dropSecondClick = (event: MouseEvent) => event.detail > 1 && event.stopPropagation();

/** The messages that have yet to reach the agent: those that wait on the Host, and then those that it has not confirmed. */
export function Queue(props: Props) {
  const { session } = props;
  const draft = draftOf(session.id);
  const outbox = useSyncExternalStore(draft.subscribe, () => draft.get().outbox);
  const editing = useSyncExternalStore(draft.subscribe, () => draft.get().edit?.turnId);
  const read = useQuery(turns.query(session.id));
  const queue = read.data?.toSorted(byOrder) ?? [];
  const rows = queue.map((turn) =>
    turn.turnId === editing ? (
      <TurnEditor key="editor" {...props} />
    ) : (
      <Waiting key={turn.turnId} {...props} turn={turn} editable={!editing} />
    ),
  );
  if (editing && read.data && !queue.some(({ turnId }) => turnId === editing)) rows.unshift(<TurnEditor key="editor" {...props} gone />);
  if (read.error && session.queued + (session.undelivered ?? 0) > 0) {
    rows.push(
      <Row key="error" icon={CircleAlert} status="" text="The queue did not load." error={read.error.message} pickers={[]}>
        <IconButton label="Load the queue" icon={RotateCw} onClick={() => read.refetch()} />
      </Row>,
    );
  }
  rows.push(...outbox.map((message) => <Unconfirmed key={message.attempt.key} {...props} message={message} />));
  return (
    rows.length > 0 && (
      <ol
        aria-label="Queue"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a viewer has no buttons in it
        tabIndex={0}
        onClickCapture={dropSecondClick}
        className="mx-2 max-h-[calc(var(--viewport-height,100dvh)*0.33)] divide-y overflow-y-auto rounded-t-xl border border-b-0 bg-canvas"
      >
        {rows}
      </ol>
    )
  );
}

const wordButton = "px-2! text-accent! text-sm";

function Waiting({ session, pickers, turn, editable, onLeave }: Props & { turn: Turn; editable: boolean }) {
  const runs = useCan("run");
  const params = byTurn(session.id, turn.turnId);
  const change = useMutation({
    mutationFn: (request: () => Promise<{ data?: Turn }>) => call(request()).then(turns.put),
    onSuccess: onLeave,
  });
  const [status, icon] =
    turn.status === "undelivered" ? ["Undelivered", CircleAlert] : session.queueHeld ? ["Held", CirclePause] : ["Queued", Clock];
  const canRun = !isEnded(session) || session.resumable;
  const edit = { turnId: turn.turnId, text: turn.prompt ?? "", options: turn.options ?? {} };
  return (
    <Row icon={icon} status={status} text={turn.prompt} files={turn.attachments} options={turn.options} pickers={pickers}>
      {runs && (
        <>
          {status !== "Queued" && canRun && (
            <Button
              tone="quiet"
              className={wordButton}
              title={isEnded(session) ? "Resume the session and run this" : "Run this next, and then the rest"}
              disabled={change.isPending}
              onClick={() => change.mutate(() => api.POST("/api/sessions/{id}/turns/{turnId}/release", params))}
            >
              Release
            </Button>
          )}
          {session.state === "running" && session.turnId && (
            <Button
              tone="quiet"
              className={wordButton}
              title="Cancel the turn and run this"
              disabled={change.isPending}
              onClick={() => change.mutate(() => api.POST("/api/sessions/{id}/turns/{turnId}/send-now", params))}
            >
              Send now
            </Button>
          )}
          <IconButton label="Edit" icon={Pencil} disabled={!editable} onClick={() => draftOf(session.id).update({ edit })} />
          <IconButton
            label="Withdraw"
            icon={X}
            disabled={change.isPending}
            onClick={() => change.mutate(() => api.DELETE("/api/sessions/{id}/turns/{turnId}", params))}
          />
        </>
      )}
    </Row>
  );
}

export const unconfirmed = "The Host never confirmed this message. Sending it again is safe: it will not be doubled.";

function Unconfirmed({ session, pickers, message, onLeave }: Props & { message: Outgoing }) {
  const { sending, error = unconfirmed } = useStore(attempts)[message.attempt.key] ?? {};
  const shown = { text: message.text, files: message.files, options: message.attempt.options, pickers };
  const act = (action: (sessionId: string, message: Outgoing) => void) => () => {
    action(session.id, message);
    onLeave();
  };
  return sending ? (
    <Row {...shown} icon={LoaderCircle} status="Sending" />
  ) : (
    <Row {...shown} icon={CircleAlert} status="" error={error}>
      <Button tone="quiet" className={wordButton} onClick={act(send)}>
        Send again
      </Button>
      <IconButton label="Edit" icon={Pencil} onClick={act(takeBack)} />
      <IconButton label="Discard" icon={X} onClick={act(discard)} />
    </Row>
  );
}
