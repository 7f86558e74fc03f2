import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ClipboardPaste, type LucideIcon } from "lucide-react";
import { useStore } from "@/lib/store";
import { pasteFromClipboard } from "./clipboard";
import type { View } from "./view";

/** The keys that a phone's keyboard lacks, or hides. They leave the focus, and so the keyboard, as it is. */
export function KeyRow({ view }: { view: View }) {
  const { xterm } = view;
  const held = useStore(view.held);
  const send = (text: string) => () => xterm.input(text);
  const cursor = (letter: string) => () => xterm.input(`\x1b${xterm.modes.applicationCursorKeysMode ? "O" : "["}${letter}`);
  const hold = (key: "ctrl" | "alt") => () => {
    view.held.set({ ...held, [key]: !held[key] });
    xterm.focus();
  };
  const keys: [label: string, face: string | LucideIcon, press: () => void, pressed?: boolean][] = [
    ["Escape", "Esc", send("\x1b")],
    ["Tab", "Tab", send("\t")],
    ["Ctrl", "Ctrl", hold("ctrl"), Boolean(held.ctrl)],
    ["Left", ArrowLeft, cursor("D")],
    ["Up", ArrowUp, cursor("A")],
    ["Down", ArrowDown, cursor("B")],
    ["Right", ArrowRight, cursor("C")],
    ["Paste", ClipboardPaste, () => pasteFromClipboard(view)],
    ["Ctrl-C", "^C", send("\x03")],
    ["Enter", "Enter", send("\r")],
    ["Shift-Tab", "⇧Tab", send("\x1b[Z")],
    ["Alt", "Alt", hold("alt"), Boolean(held.alt)],
    ...[..."|/-~`"].map((key): [string, string, () => void] => [key, key, send(key)]),
    ["Home", "Home", cursor("H")],
    ["End", "End", cursor("F")],
    ["Page up", "PgUp", send("\x1b[5~")],
    ["Page down", "PgDn", send("\x1b[6~")],
  ];
  return (
    <div
      role="toolbar"
      aria-label="Keys"
      className="touch:flex hidden shrink-0 overflow-x-auto overscroll-x-contain border-t bg-canvas pb-(--safe-bottom,env(safe-area-inset-bottom))"
    >
      {keys.map(([label, Face, press, pressed]) => (
        <button
          key={label}
          type="button"
          aria-label={label}
          aria-pressed={pressed}
          className="grid h-11 min-w-11.5 shrink-0 touch-manipulation select-none place-items-center px-1.5 font-medium text-ink-soft text-sm -outline-offset-2 active:bg-hover aria-pressed:bg-accent-solid aria-pressed:text-on-solid"
          onMouseDown={(event) => event.preventDefault()}
          onClick={press}
        >
          {typeof Face === "string" ? Face : <Face />}
        </button>
      ))}
    </div>
  );
}
