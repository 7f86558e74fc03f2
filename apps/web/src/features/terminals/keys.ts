type Press = Pick<KeyboardEvent, "key" | "code" | "keyCode" | "ctrlKey" | "shiftKey" | "altKey" | "metaKey">;

export type Shortcut = "leave" | "previous" | "next";

/** By key code, which follows the layout and is Latin even where the layout is not. */
const letterOf = ({ keyCode }: Press) => (keyCode >= 65 && keyCode <= 90 ? String.fromCharCode(keyCode) : "");

/**
 * The shortcuts that work within a terminal. With Ctrl and Shift a terminal has codes only for @, ^ and _, so no program can miss these;
 * and AltGr counts as Alt.
 */
export function shortcutOf(press: Press): Shortcut | undefined {
  if (!press.ctrlKey || !press.shiftKey || press.altKey || press.metaKey || ["@", "^", "_"].includes(press.key)) return undefined;
  if (letterOf(press) === "F") return "leave";
  return press.code === "BracketLeft" ? "previous" : press.code === "BracketRight" ? "next" : undefined;
}

/** Whether a key copies or pastes. ⌘-C and ⌘-V, Ctrl-Shift-V and Shift-Insert need no help: xterm.js leaves them to the browser. */
export function clipboardKey(press: Press, has: { apple: boolean; selection: boolean; ctrlV: boolean }): "copy" | "paste" | undefined {
  if (has.apple || !press.ctrlKey || press.altKey || press.metaKey) return undefined;
  if (letterOf(press) === "C" && has.selection) return "copy";
  return letterOf(press) === "V" && has.ctrlV ? "paste" : undefined;
}

/** Whether input is xterm.js telling of the focus or the mouse, and no key. */
export const isReport = (text: string) => text.startsWith("\x1b") && /^\[[IOM<]/.test(text.slice(1));

export interface Held {
  ctrl?: boolean;
  alt?: boolean;
}

/** What typed text becomes while the key row's Ctrl or Alt is held. */
export function withHeld(text: string, { ctrl, alt }: Held): string {
  const cursor = text.startsWith("\x1b") && /^[[O]([A-DHF])$/.exec(text.slice(1));
  if (cursor && (ctrl || alt)) return `\x1b[1;${1 + (alt ? 2 : 0) + (ctrl ? 4 : 0)}${cursor[1]}`;
  if (text.length !== 1) return text;
  const control = /[@-_a-z ]/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : ({ "?": "\x7f", "/": "\x1f" }[text] ?? text);
  return (alt ? "\x1b" : "") + (ctrl ? control : text);
}

/** Pasted text with no control character but tabs and line breaks, so that it can neither end a bracketed paste nor press a key. */
export const pasteable = (text: string) => text.replace(/[^\P{Cc}\t\r\n]/gu, "");
