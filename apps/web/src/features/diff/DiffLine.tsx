import { clsx } from "clsx";
import { memo, type ReactNode } from "react";
import { Visible } from "@/features/approvals/Visible";
import type { Span } from "@/features/markdown/highlight";
import { formatBytes } from "@/lib/format";
import type { Line } from "./lines";
import { changedWords } from "./twins";

const looks = {
  added: { Tag: "ins", line: "bg-success-wash before:text-success before:content-['+']", word: "bg-success/20" },
  removed: { Tag: "del", line: "bg-danger-wash before:text-danger before:content-['−']", word: "bg-danger/20" },
  same: { Tag: "div", line: "", word: "" },
} as const;

const aside = "ml-2 inline-block select-none rounded bg-sunken px-1.5 font-sans text-ink-soft";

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
export const DiffLine = memo(({ line, colours = [] }: { line: Line; colours?: Span[] }) => {
  const { Tag, ...look } = looks[line.kind];
  return (
    <Tag
      className={clsx(
        "wrap-anywhere relative block min-h-5 min-w-0 flex-1 whitespace-pre-wrap pr-2 pl-5 no-underline [tab-size:2] before:absolute before:left-1.5 md:[tab-size:4]",
        look.line,
      )}
    >
      {piecesOf(line.text, colours, changedWords(line), look.word)}
      {line.cut ? <span className={aside}>{formatBytes(line.cut)} more not shown</span> : null}
      {line.bare && <span className={aside}>No newline at the end</span>}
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
