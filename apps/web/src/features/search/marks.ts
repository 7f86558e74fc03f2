import { type RefObject, useEffect } from "react";

const maxMarks = 200;
const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches each line of `mark`, which is as the agent wrote it, in text that may have lost its Markdown since. */
export function patternOf(mark: string): RegExp {
  const forms = mark
    .split("\n")
    .filter((text) => text.trim())
    .sort((a, b) => b.length - a.length)
    .map((text) => {
      const words = text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
      const start = /^\p{Ll}/u.test(text) ? "(?<!\\p{Ll})" : ""; // not the end of a longer word
      return `${start}(?:${literal(text)}${words.length > 1 ? `|${words.join("[^\\p{L}\\p{N}]{0,80}")}` : ""})`;
    });
  return new RegExp(forms.join("|") || "(?!)", "gu");
}

/** Finds a pattern in an element's text, across the spans that colour it. */
function rangesIn(element: Element, pattern: RegExp): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  for (const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const node = walker.currentNode;
    const block = (of?: Node) => of?.parentElement?.closest("p, li, td, th, pre, div, button");
    if (block(node) !== block(nodes.at(-1)?.node)) text += "\n";
    nodes.push({ node, start: text.length });
    text += node.nodeValue;
  }
  const ranges: Range[] = [];
  for (const { index, 0: match } of text.matchAll(pattern)) {
    const first = nodes.findLast(({ start }) => start <= index);
    const last = nodes.findLast(({ start }) => start < index + match.length);
    if (!first || !last || ranges.length === maxMarks) break;
    const range = new Range();
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + match.length - last.start);
    ranges.push(range);
  }
  return ranges;
}

/**
 * Marks what a search found in a transcript's row, without touching the elements that React owns.
 * `onPlaced` is told how far below the row's top the first mark is, whenever that may have changed.
 */
export function useMarks(
  scroller: RefObject<HTMLElement | null>,
  rowId: number | undefined,
  mark: string | undefined,
  onPlaced: (rowId: number, depth: number) => void,
) {
  useEffect(() => {
    const list = scroller.current;
    if (!list || !mark || rowId === undefined) return;
    const pattern = patternOf(mark);
    const scrolled = new WeakSet<Element>();
    let frame = 0;
    function paint() {
      frame = 0;
      const rows = [...(list?.querySelectorAll("[data-entry]") ?? [])];
      const at = rows.findIndex((row) => row.getAttribute("data-entry") === String(rowId));
      const row = rows[at];
      if (!row || rowId === undefined) return;
      // A long message is cut into rows between paragraphs, so text from near its seam may be in the next or the last.
      let ranges: Range[] = [];
      for (const near of [row, rows[at + 1], rows[at - 1]]) if (near && ranges.length === 0) ranges = rangesIn(near, pattern);
      CSS.highlights?.set("found", new Highlight(...ranges));
      const best = ranges.reduce<Range | undefined>((a, b) => (a && String(a).length >= String(b).length ? a : b), undefined);
      if (!best) return;
      const box = best.startContainer.parentElement?.closest("[data-scrolls]");
      if (box && !scrolled.has(box)) {
        scrolled.add(box);
        box.scrollTop += best.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
      }
      onPlaced(rowId, best.getBoundingClientRect().top - row.getBoundingClientRect().top);
    }
    const observer = new MutationObserver(() => {
      frame ||= requestAnimationFrame(paint);
    });
    observer.observe(list, { childList: true, subtree: true, characterData: true });
    paint();
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
      CSS.highlights?.delete("found");
    };
  }, [scroller, rowId, mark, onPlaced]);
}
