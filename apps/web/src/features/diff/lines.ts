import { diffArrays } from "diff";
import { findTwins } from "./twins";

export type Side = "old" | "new";

/** A line of a diff, with its number on each side that has it. */
export interface Line {
  kind: "added" | "removed" | "same";
  text: string;
  old?: number;
  new?: number;
  /** The text of the line that it replaces, or that replaces it, if the two are alike. */
  twin?: string;
  /** It ends its file, with no newline. */
  bare?: boolean;
  /** How many bytes of a very long line are left out. */
  cut?: number;
}

/** Unchanged lines that are left out. `old` and `new` number the first. */
export interface Gap {
  kind: "gap";
  lines: number;
  old: number;
  new: number;
  /** The function, or the like, in which it ends. */
  heading?: string;
}

const context = 3;
/** The work grows with the square of this. Beyond it, the whole of one text is shown replaced by the whole of the other. */
const maxEditLength = 600;

/** Each line keeps its newline, so that losing the last one counts as a change. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Makes one line after another, and numbers them on from `next`. */
export const numbering =
  (next: Record<Side, number>) =>
  (kind: Line["kind"], text: string): Line => ({
    kind,
    text,
    old: kind === "added" ? undefined : next.old++,
    new: kind === "removed" ? undefined : next.new++,
  });

/** The lines that differ between two texts, with a few around them. */
export function diffLines(oldText: string, newText: string): (Line | Gap)[] {
  const before = splitLines(oldText);
  const after = splitLines(newText);
  const runs = diffArrays(before, after, { maxEditLength }) ?? [
    { removed: true, added: false, value: before },
    { removed: false, added: true, value: after },
  ];
  const line = numbering({ old: 1, new: 1 });
  const shown = runs.flatMap(({ added, removed, value }, i) => {
    const kind = added ? "added" : removed ? "removed" : "same";
    const lines: (Line | Gap)[] = value.map((text) => line(kind, text.replace(/\n$/, "")));
    const head = i === 0 ? 0 : context;
    const tail = i === runs.length - 1 ? 0 : context;
    const hidden = lines.length - head - tail;
    if (kind !== "same" || hidden <= 1) return lines;
    return lines.toSpliced(head, hidden, { kind: "gap", lines: hidden, old: lines[head]?.old ?? 1, new: lines[head]?.new ?? 1 });
  });
  findTwins(shown);
  return shown;
}
