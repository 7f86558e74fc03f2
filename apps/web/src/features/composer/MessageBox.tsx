import { clsx } from "clsx";
import { Paperclip, X } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useRef, useState, useSyncExternalStore } from "react";
import type { Root } from "@/features/files/root";
import { onDemand } from "@/lib/demand";
import { count } from "@/lib/format";
import { IconButton } from "@/ui/Button";
import { attach, detach, type Offered, offeredBy, useFileDrop } from "./attach";
import type { DraftStore } from "./drafts";
import { FileChip } from "./FileChip";
import { blank, isBlank, pastesAsText } from "./message";
import { TextBox } from "./TextBox";

const mentions = onDemand(() => import("@/features/files/Mentions"));

export const useMessage = (draft: DraftStore) => useSyncExternalStore(draft.subscribe, () => draft.get().message);

interface Props extends ComponentProps<typeof TextBox> {
  draft: DraftStore;
  /** The folder whose files an @ completes. */
  root?: Root;
  /** What goes at its head. */
  lead?: ReactNode;
  /** What goes along its foot, beside the paperclip. */
  children?: ReactNode;
}

/** The text and the files of a draft. */
export function MessageBox({ draft, root, lead, children, onKeyDown, ...textBox }: Props) {
  const message = useMessage(draft);
  const cleared = useSyncExternalStore(draft.subscribe, () => draft.get().cleared);
  const picker = useRef<HTMLInputElement>(null);
  const Mentions = mentions.useModule(message.text !== "").module?.default;
  const [refusals, setRefusals] = useState<string[]>([]);
  const [escaped, setEscaped] = useState(false);
  const dropping = useFileDrop(textBox.ref, take);
  const undoable = isBlank(message) && cleared;
  const focus = () => textBox.ref.current?.focus();

  function take(offered: Offered[]) {
    if (textBox.readOnly) return;
    setRefusals([]);
    attach(draft, offered, (why) => setRefusals((earlier) => [...earlier, why]));
  }

  function undo() {
    draft.update({ message: cleared, cleared: undefined });
    focus();
  }

  function keyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    onKeyDown?.(event);
    // In a dialog Escape closes it, which loses nothing.
    const escapes = event.key === "Escape" && !event.defaultPrevented && !isBlank(message) && !event.currentTarget.closest("dialog");
    if (escapes && event.repeat) return;
    setEscaped(escapes && !escaped);
    if (escapes && escaped) draft.update({ message: blank, cleared: message });
    if (undoable && event.key === "z" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      undo();
    }
  }

  // A refusal has been seen to once the message has gone.
  const [wasBlank, setWasBlank] = useState(isBlank(message));
  if (wasBlank !== isBlank(message)) {
    setWasBlank(!wasBlank);
    if (!wasBlank) setRefusals([]);
  }

  return (
    <div className={clsx("relative", boxClass)}>
      {Mentions && root && <Mentions key={root.id} root={root} box={textBox.ref} draft={draft} text={message.text} />}
      {lead}
      {message.files.length > 0 && (
        <ul
          aria-label="Attachments"
          className="grid max-h-[calc(var(--viewport-height,100dvh)*0.2)] grid-cols-2 gap-1.5 overflow-y-auto px-2 pt-2 md:grid-cols-3"
        >
          {message.files.map((file) => (
            <FileChip
              key={file.id}
              file={file}
              onRemove={() => {
                detach(draft, file.id);
                setRefusals([]);
              }}
            />
          ))}
        </ul>
      )}
      {refusals.length > 0 && (
        <div className="mx-2 mt-2 flex items-center rounded-lg bg-danger-wash pl-3 text-danger text-sm">
          <p role="alert" className="wrap-anywhere min-w-0 flex-1 py-1.5">
            {refusals.slice(0, 2).join(" ")}
            {refusals.length > 2 && ` ${count(refusals.length - 2, "more file")} could not be attached.`}
          </p>
          <IconButton label="Close the refusal" icon={X} onClick={() => setRefusals([])} />
        </div>
      )}
      <TextBox
        {...textBox}
        value={message.text}
        onChange={(event) => draft.write({ text: event.target.value })}
        onKeyDown={keyDown}
        onBlur={() => setEscaped(false)}
        onPaste={(event) => {
          if (pastesAsText(event.clipboardData.getData("text/plain"), [...event.clipboardData.files])) return;
          event.preventDefault();
          take(offeredBy(event.clipboardData));
        }}
      />
      <div
        aria-live="polite"
        className="absolute top-2 right-2 text-ink-soft text-xs *:rounded-full *:border *:bg-surface *:px-2.5 *:py-0.5"
      >
        {escaped && <p className="-mt-5">Press Escape again to clear</p>}
        {undoable && (
          <p>
            Cleared.{" "}
            <button type="button" className="font-medium text-accent" onClick={undo}>
              Undo
            </button>
          </p>
        )}
      </div>
      <div className="flex items-center gap-0.5 p-1 md:p-1.5">
        <IconButton label="Attach files" icon={Paperclip} onClick={() => picker.current?.click()} />
        {children}
      </div>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          take([...(target.files ?? [])].map((file) => ({ file })));
          target.value = "";
          focus();
        }}
      />
      {dropping && (
        <p className="pointer-events-none absolute -inset-px grid place-items-center rounded-xl border-2 border-accent border-dashed bg-accent-wash font-medium text-accent">
          Drop files to attach them
        </p>
      )}
    </div>
  );
}

/** The frame around a {@link TextBox}, which shows its focus. */
export const boxClass =
  "rounded-xl border border-line-strong bg-surface has-[textarea:focus]:border-accent has-[textarea:focus]:ring-2 has-[textarea:focus]:ring-accent/15";
