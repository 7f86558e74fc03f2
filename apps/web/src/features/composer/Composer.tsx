import { clsx } from "clsx";
import { ArrowUp, RotateCw, Square, SquarePen } from "lucide-react";
import { type RefObject, useEffect, useId, useRef } from "react";
import { useCan } from "@/api/auth";
import { useWorkspace } from "@/api/resources";
import { isEnded, type Session } from "@/api/types";
import { rootOf } from "@/features/files/root";
import { openNewSession } from "@/features/new-session/open";
import { useSessionAction } from "@/features/sessions/actions";
import { useStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { Problem } from "@/ui/Notice";
import type { Command } from "./commands";
import { useControls } from "./controls";
import { draftOf, moveMessage, newSessionDraft } from "./drafts";
import { MessageBox, useMessage } from "./MessageBox";
import { attemptFor, blank, isBlank, type Message } from "./message";
import { showing } from "./options";
import { Pickers } from "./Pickers";
import { Queue, unconfirmed } from "./Queue";
import { attempts, sendDraft } from "./send";
import { onTouchScreen } from "./TextBox";
import { useSlashMenu } from "./useSlashMenu";

/** Where a person writes to a session, under the prompts that wait. A viewer sees only those. */
export function Composer({ session }: { session: Session }) {
  const archived = useWorkspace(session.workspaceId)?.archivedAt;
  const runs = useCan("run") && !archived;
  const controls = useControls(session);
  const box = useRef<HTMLTextAreaElement>(null);
  const focus = () => onTouchScreen() || box.current?.focus();
  useEffect(() => {
    // Someone who is walking the tree keeps their place in it.
    if (!onTouchScreen() && !document.activeElement?.closest("[role=tree], dialog")) box.current?.focus();
  }, []);
  return (
    <div
      className={clsx(
        "mx-auto flex min-h-0 w-full max-w-3xl flex-col px-3 md:px-4",
        runs && "pb-[max(0.75rem,var(--safe-bottom,env(safe-area-inset-bottom)))]",
      )}
    >
      <Queue session={session} pickers={controls.pickers} onLeave={focus} />
      {runs && <Writer key={session.id} session={session} controls={controls} box={box} />}
    </div>
  );
}

/** What will become of a message, where that is not plain. */
function remarkOn(session: Session): string | undefined {
  if (isEnded(session)) return session.resumable ? "Sending a message resumes this session." : "A message here goes to a new session.";
  if (session.stopping) return "This session is being stopped.";
  if (session.state === "offline") return "Messages wait until its Node is back.";
  if (session.queueHeld) return "A message sent now runs before the held ones.";
}

/** What to say of a message that is back in the box. */
function troubleWith(message: Message, failure?: string): string | undefined {
  if (!message.attempt || message.attempt.refused) return failure;
  if (attemptFor(message) === message.attempt) return failure ?? unconfirmed;
  return "The agent may already have this message as it was before you changed it.";
}

interface Props {
  session: Session;
  controls: ReturnType<typeof useControls>;
  box: RefObject<HTMLTextAreaElement | null>;
}

/** The one part that typing renders. */
function Writer({ session, controls, box }: Props) {
  const draft = draftOf(session.id);
  const message = useMessage(draft);
  const remarkId = useId();
  const slash = useSlashMenu(controls.commands, message.text, run);
  const failure = useStore(attempts)[message.attempt?.key ?? ""]?.error;
  const action = useSessionAction(session);
  const over = isEnded(session) && !session.resumable;
  const queues = !isEnded(session) && session.state !== "idle";
  const remark = remarkOn(session);

  function startAnother() {
    moveMessage(draft, draftOf(newSessionDraft));
    openNewSession({
      workspaceId: session.workspaceId,
      placementId: session.placementId,
      agent: session.agent,
      worktreeId: session.worktreeId,
    });
  }

  function submit(what: Message, rest = blank) {
    if (isBlank(what)) return;
    if (over) return startAnother();
    // One that runs at once, on what the agent has, needs none.
    const pinned = queues || Object.keys(controls.chosen).length > 0;
    sendDraft(session.id, what, pinned ? showing(controls.pickers, controls.chosen) : undefined, rest);
  }

  function run({ name, hint }: Command) {
    if (hint === undefined) submit({ ...message, text: `/${name}`, files: [] }, { text: "", files: message.files });
    else draft.write({ text: `/${name} ` });
  }

  const awaited = controls.commands.find(({ name }) => message.text === `/${name} `)?.hint;
  return (
    <div className="relative">
      {slash.menu}
      <MessageBox
        ref={box}
        draft={draft}
        root={rootOf(session)}
        aria-label="Message"
        aria-describedby={remark && remarkId}
        placeholder={remark ?? (queues ? "Queue a follow-up…" : `Write a message${controls.commands.length ? ", or / for commands" : ""}…`)}
        onSubmit={() => submit(message)}
        lead={
          <>
            {remark && (
              // While the box is empty, its placeholder says so.
              <p id={remarkId} hidden={message.text === ""} className="px-3 pt-2 text-ink-faint text-xs">
                {remark}
              </p>
            )}
            <Problem className="mx-2 mt-2 text-sm" error={troubleWith(message, failure)} />
            {awaited && <p className="wrap-anywhere px-3 pt-2 text-ink-faint text-xs">{awaited}</p>}
          </>
        }
        {...slash.textBox}
      >
        {over && (
          <Button icon={SquarePen} onClick={startAnother}>
            Start a new session here
          </Button>
        )}
        {controls.read.error && !controls.read.data && (
          <Button tone="quiet" icon={RotateCw} title={controls.read.error.message} onClick={() => controls.read.refetch()}>
            Load the pickers
          </Button>
        )}
        <Pickers
          pickers={over ? [] : controls.pickers}
          chosen={controls.chosen}
          pending={controls.picking ? "asked" : "kept"}
          onPick={controls.pick}
        />
        {session.turnId && !session.stopping && (
          <IconButton
            label="Cancel turn"
            tone="plain"
            icon={Square}
            className="mr-1 [&>.lucide-square]:size-3 [&>.lucide-square]:fill-current"
            busy={action.isPending || session.state === "cancelling"}
            onClick={() => {
              action.mutate("cancel");
              if (!onTouchScreen()) box.current?.focus();
            }}
          />
        )}
        <IconButton
          label="Send"
          title={queues ? "Send: it waits in the queue" : "Send"}
          tone="primary"
          icon={ArrowUp}
          disabled={isBlank(message)}
          // The text box keeps the focus, and so a phone its keyboard.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => submit(message)}
        />
      </MessageBox>
    </div>
  );
}
