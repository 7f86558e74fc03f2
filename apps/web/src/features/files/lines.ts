import type { Span } from "@/features/markdown/highlight";

/** A block is cut at the first good place after `enough` characters, and at any before `most`, which the highlighter takes. */
const enough = 12_000;
const most = 38_000;

/** Cuts a file into parts that are highlighted apart. It prefers where something new begins at the margin, which is seldom in a comment or a string. */
export function blocksOf(lines: string[]): { first: number; code: string }[] {
  const blocks = [];
  let from = 0;
  let size = 0;
  for (const [i, line] of lines.entries()) {
    if (i > from && (size + line.length > most || (size > enough && lines[i - 1] === "" && /^\S/.test(line)))) {
      blocks.push({ first: from + 1, code: lines.slice(from, i).join("\n") });
      [from, size] = [i, 0];
    }
    size += line.length + 1;
  }
  return [...blocks, { first: from + 1, code: lines.slice(from).join("\n") }];
}

/** Splits spans at the ends of lines. */
export function linesOf(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const [text, color] of spans) {
    for (const [i, part] of text.split("\n").entries()) {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1)?.push([part, color]);
    }
  }
  return lines;
}

/** Reads "12" or "12-20", also as a forge writes them. */
export function readLines(text?: string): [from: number, to: number] | undefined {
  const [, from, to = from] = /^L?(\d+)(?:-L?(\d+))?$/.exec(text ?? "") ?? [];
  return from ? [Math.min(Number(from), Number(to)), Math.max(Number(from), Number(to))] : undefined;
}
