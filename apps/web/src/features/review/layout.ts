import type { Schema } from "@/api/types";
import { type Gap, type Line, numbering, splitLines } from "@/features/diff/lines";
import { findTwins } from "@/features/diff/twins";
import type { Lines } from "./remarks";

const kinds = { context: "same", added: "added", deleted: "removed" } as const;

/** How many unchanged lines the Host gives after a change, where the file has them. */
const context = 3;

/**
 * A file's hunks as lines, with the gaps between them. If it is `open`, more of the file may follow the last, in a gap of
 * infinite length. Carriage returns show only where some lines lack them.
 */
export function linesOf(hunks: Schema<"Hunk">[], open: boolean): (Line | Gap)[] {
  const mixed = hunks.some((hunk) => hunk.lines.some((line) => !line.crlf && !line.noNewline && !line.cut));
  const rows: (Line | Gap)[] = [];
  let next = { old: 1, new: 1 };
  for (const hunk of hunks) {
    if (hunk.newStart > next.new) rows.push({ kind: "gap", lines: hunk.newStart - next.new, ...next, heading: hunk.heading });
    next = { old: hunk.oldStart, new: hunk.newStart };
    const line = numbering(next);
    for (const { kind, text, crlf, noNewline, cut } of hunk.lines) {
      rows.push({ ...line(kinds[kind], crlf && mixed ? `${text}\r` : text), bare: noNewline, cut });
    }
  }
  const goesOn = rows.length > 0 && rows.slice(-context).every((row) => row.kind === "same" && !row.bare);
  if (open && goesOn) rows.push({ kind: "gap", lines: Infinity, ...next });
  findTwins(rows);
  return rows;
}

/** The longest that an unchanged line is shown. */
const maxLine = 2000;

/** Fills in those lines of each gap that are `wanted`, from the text of the file as it now is. */
export function reveal(rows: (Line | Gap)[], text: string, wanted: Lines[]): (Line | Gap)[] {
  const all = splitLines(text);
  return rows.flatMap((gap) => {
    if (gap.kind !== "gap") return gap;
    const filled: (Line | Gap)[] = [];
    const length = Math.min(gap.lines, all.length - gap.new + 1);
    for (let i = 0; i < length; i++) {
      const at = { old: gap.old + i, new: gap.new + i };
      const last = filled.at(-1);
      if (length === 1 || wanted.some(({ side, line, endLine }) => at[side] >= line && at[side] <= endLine)) {
        const whole = (all[at.new - 1] ?? "").replace(/\r?\n$/, "");
        filled.push({ kind: "same", text: whole.slice(0, maxLine), cut: new TextEncoder().encode(whole.slice(maxLine)).length, ...at });
      } else if (last?.kind === "gap") last.lines++;
      else filled.push({ kind: "gap", lines: 1, ...at });
    }
    const last = filled.at(-1);
    if (last?.kind === "gap") last.heading = gap.heading;
    return filled;
  });
}

export const isOn = (line: Line | undefined, { side, line: first, endLine }: Lines) => {
  const number = line?.[side];
  return number !== undefined && number >= first && number <= endLine;
};

/** Whether a gap hides the last of some lines. */
export const hides = (row: Line | Gap, { side, endLine }: Lines) =>
  row.kind === "gap" && endLine >= row[side] && endLine < row[side] + row.lines;
