import { type KeyboardEvent, type MouseEvent, type PointerEvent, useRef } from "react";
import type { Gap, Line, Side } from "@/features/diff/lines";
import { useReading } from "./context";
import { isOn } from "./layout";
import type { ChangedFile } from "./queries";
import { blobOf, type Lines } from "./remarks";

const rowAt = (target: EventTarget | null) => (target instanceof Element ? target.closest<HTMLElement>("[data-side]") : null);
const numberAt = (target: EventTarget) => (target instanceof Element ? target.closest<HTMLElement>("[data-number]") : null);
const between = (side: Side, a: number, b: number): Lines => ({ side, line: Math.min(a, b), endLine: Math.max(a, b) });

/**
 * The handlers by which lines of a file are picked. A mouse clicks or drags the numbers, and Shift extends; a box for a comment
 * then opens. A finger taps a line anywhere and then another, and `comment` is offered as a button.
 */
export function usePicking(file: ChangedFile, rows: (Line | Gap)[]) {
  const { selection, select, write, canComment } = useReading();
  const touched = useRef(false);
  const { path } = file;
  const picked = () => (selection.get().path === path ? selection.get().lines : undefined);

  function comment(lines: Lines) {
    const quoted = rows.flatMap((row) => (row.kind !== "gap" && isOn(row, lines) ? row.text : []));
    if (canComment) write({ path, ...lines, blob: blobOf(file, lines.side), quote: quoted.slice(0, 40).join("\n").slice(0, 4000) });
  }

  /** A row's own line, or the lines from those that are picked to it. */
  function linesTo({ dataset }: HTMLElement, from?: Lines): Lines {
    const number = from && Number(dataset[from.side]);
    if (from && number) return between(from.side, number, number < from.line ? from.endLine : from.line);
    const side = dataset.side as Side;
    return between(side, Number(dataset[side]), Number(dataset[side]));
  }

  function finish(lines: Lines) {
    select({ path, lines });
    comment(lines);
  }

  function onPointerDown(event: PointerEvent<HTMLElement>) {
    const { currentTarget: box } = event;
    const row = rowAt(event.target);
    touched.current = event.pointerType !== "mouse";
    // In a split diff, text is selected down the one side.
    if (row) box.dataset.from = row.dataset.side;
    if (!row || touched.current || event.button !== 0 || !numberAt(event.target)) return;
    event.preventDefault();
    const start = linesTo(row, event.shiftKey ? picked() : undefined);
    let lines = start;
    selection.set({ path, lines });
    const dragging = new AbortController();
    function extend({ target }: globalThis.PointerEvent) {
      const over = rowAt(target);
      if (!over?.dataset[start.side]) return;
      lines = linesTo(over, start);
      selection.set({ path, lines });
    }
    function drop() {
      dragging.abort();
      finish(lines);
    }
    box.addEventListener("pointerover", extend, dragging);
    addEventListener("pointerup", drop, dragging);
    addEventListener("pointercancel", () => dragging.abort(), dragging);
  }

  function onClick(event: MouseEvent) {
    const row = rowAt(event.target);
    if (!row) return;
    if (event.detail === 0) return numberAt(event.target) && finish(linesTo(row, event.shiftKey ? picked() : undefined));
    if (!touched.current || getSelection()?.isCollapsed === false) return;
    const before = picked();
    const again = before && isOn({ kind: "same", text: "", [before.side]: Number(row.dataset[before.side]) }, before);
    select({ path, lines: again ? undefined : linesTo(row, before) });
  }

  /** Tab stops at a file's first number, and the arrows go on from there. */
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const from = numberAt(event.target);
    if (!by || !from) return;
    event.preventDefault();
    const all = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-number]")];
    all[all.indexOf(from) + by]?.focus();
  }

  return { comment, handlers: { onPointerDown, onClick, onKeyDown } };
}
