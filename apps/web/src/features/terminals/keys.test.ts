import fc from "fast-check";
import { expect, test } from "vitest";
import { clipboardKey, pasteable, shortcutOf, withHeld } from "./keys";

const press = (held: string, key: string, code = `Key${key.toUpperCase()}`) => ({
  key,
  code,
  keyCode: code.startsWith("Key") ? code.charCodeAt(3) : 219,
  ctrlKey: held.includes("ctrl"),
  shiftKey: held.includes("shift"),
  altKey: held.includes("alt"),
  metaKey: held.includes("meta"),
});

test("shortcuts take only keys for which a terminal has no code", () => {
  expect(shortcutOf(press("ctrl shift", "F"))).toBe("leave");
  expect(shortcutOf(press("ctrl shift", "А", "KeyF"))).toBe("leave");
  expect(shortcutOf(press("ctrl shift", "{", "BracketLeft"))).toBe("previous");
  expect(shortcutOf(press("ctrl shift", "^", "BracketRight"))).toBeUndefined();
  for (const held of ["", "ctrl", "shift", "alt", "alt shift", "ctrl alt", "ctrl alt shift", "meta shift", "meta ctrl shift"]) {
    expect([shortcutOf(press(held, "f")), shortcutOf(press(held, "[", "BracketLeft"))], held).toEqual([undefined, undefined]);
  }
});

test("Ctrl-C interrupts unless something is selected, and always on a Mac", () => {
  const has = { apple: false, selection: true, ctrlV: false };
  expect(clipboardKey(press("ctrl", "c"), has)).toBe("copy");
  expect(clipboardKey(press("ctrl", "c"), { ...has, selection: false })).toBeUndefined();
  expect(clipboardKey(press("ctrl", "c"), { ...has, apple: true })).toBeUndefined();
  expect(clipboardKey(press("ctrl", "v"), has)).toBeUndefined();
  expect(clipboardKey(press("ctrl", "v"), { ...has, ctrlV: true })).toBe("paste");
  expect(clipboardKey(press("ctrl alt", "@", "KeyV"), { ...has, ctrlV: true })).toBeUndefined();
});

test("the key row's Ctrl and Alt make what a keyboard's would", () => {
  const ctrl = ["c", "C", "[", " ", "é", "word", "\x1bOD"].map((text) => withHeld(text, { ctrl: true }));
  expect(ctrl).toEqual(["\x03", "\x03", "\x1b", "\0", "é", "word", "\x1b[1;5D"]);
  expect(withHeld("b", { alt: true })).toBe("\x1bb");
  expect(withHeld("\x1b[A", {})).toBe("\x1b[A");
});

test("a paste keeps its text, and loses all that could end it or press a key", () => {
  const kept = ["a", "é", "🙂", "\t", "\n", "\r", "[201~", "201~"];
  const parts = fc.array(fc.constantFrom(...kept, "\x1b", "\x9b", "\x03", "\x04", "\x0f", "\x7f", "\0"));
  const property = fc.property(parts, (all) => pasteable(all.join("")) === all.filter((part) => kept.includes(part)).join(""));
  fc.assert(property, { seed: 1 });
});
