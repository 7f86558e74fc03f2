import { clsx } from "clsx";
import { memo, type ReactNode, useState } from "react";
import { Visible } from "@/features/approvals/Visible";
import type { Span } from "@/features/markdown/highlight";
import type { Line } from "./lines";
import { changedWords } from "./twins";

const looks = {
  added: { Tag: "ins", line: "bg-success-wash before:text-success before:content-['+']", word: "bg-success/20" },
  removed: { Tag: "del", line: "bg-danger-wash before:text-danger before:content-['−']", word: "bg-danger/20" },
  same: { Tag: "div", line: "", word: "" },
} as const;

interface Props {
  line: Line;
  colours?: Span[];
  /** A line with more characters than this is cut short, until the rest is asked for. */
  most?: number;
}

/** The text of a line, cut wherever its colour changes, or a changed word starts or ends. It is never taken from the colours. */
function piecesOf(text: string, colours: Span[], words: [number, number][], wordClass: string) {
  const pieces: ReactNode[] = [];
  let at = 0;
  let end = 0;
  for (const [part, color] of [...colours, [text] as Span]) {
    end = Math.min(end + part.length, text.length);
    while (at < end) {
      const [from = end, to = end] = words.find((word) => word[1] > at) ?? [];
      const changed = from <= at;
      const stop = Math.min(changed ? to : from, end);
      // Some syntax colours would be too faint on a changed word's wash.
      pieces.push(
        <span key={at} {...(changed ? { className: wordClass, "data-changed": "" } : { style: { color } })}>
          <Visible text={text.slice(at, stop)} />
        </span>,
      );
      at = stop;
    }
  }
  return pieces;
}

/** One line of any diff: its sign, its syntax colours and its changed words, with nothing in it unseen. */
export const DiffLine = memo(({ line, colours = [], most = Infinity }: Props) => {
  const [whole, setWhole] = useState(false);
  const text = whole ? line.text : line.text.slice(0, most).replace(/[\ud800-\udbff]$/u, (half) => (line.text.length > most ? "" : half));
  const { Tag, ...look } = looks[line.kind];
  return (
    <Tag
      className={clsx(
        "wrap-anywhere relative block min-h-5 min-w-0 flex-1 whitespace-pre-wrap pr-2 pl-5 no-underline [tab-size:2] before:absolute before:left-1.5 md:[tab-size:4]",
        look.line,
      )}
    >
      {piecesOf(text, colours, changedWords(line), look.word)}
      {text.length < line.text.length && (
        <button type="button" onClick={() => setWhole(true)} className="ml-2 select-none font-sans text-accent underline">
          Show {(line.text.length - text.length).toLocaleString()} more characters
        </button>
      )}
      {line.bare && <span className="ml-2 select-none font-sans text-ink-faint italic">No newline at the end</span>}
    </Tag>
  );
});

/** How many lines were added and removed. */
export function Tally({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="inline-flex shrink-0 gap-1.5 font-mono text-xs">
      <span className={added ? "text-success" : "text-ink-faint"}>+{added.toLocaleString()}</span>
      <span className={removed ? "text-danger" : "text-ink-faint"}>−{removed.toLocaleString()}</span>
    </span>
  );
}
