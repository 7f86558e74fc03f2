import { diffArrays } from "diff";
import type { Gap, Line } from "./lines";

/** Lines that share less than this are not versions of each other, and marking their words would only be noise. */
const alike = 0.45;
/** Longer lines are not compared. */
const maxLength = 600;
/** In a run with more pairings than this, a line is compared only with the one opposite. */
const maxPairings = 900;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? [];

/** The share of two lines' characters, spaces apart, that is in words that both have. */
function likeness(a: string[], b: string[]): number {
  const size = (words: string[]) => words.reduce((sum, word) => sum + word.length, 0);
  const rest = [...b];
  const shared = a.filter((word) => rest.includes(word) && rest.splice(rest.indexOf(word), 1));
  return (2 * size(shared)) / (size(a) + size(b)) || 0;
}

/** The pairs, in order, that have the most likeness in all. */
function align(removed: Line[], added: Line[]): [Line, Line][] {
  const solid = ({ text }: Line) => (text.length > maxLength ? [] : wordsOf(text).filter((word) => word.trim()));
  const [before, after] = [removed.map(solid), added.map(solid)];
  const score = (i: number, j: number) => likeness(before[i] ?? [], after[j] ?? []);
  if (removed.length * added.length > maxPairings) {
    return removed.flatMap((line, i) => (added[i] && score(i, i) >= alike ? [[line, added[i]]] : []));
  }
  const none = { total: 0, pairs: [] as [Line, Line][] };
  let above = added.map(() => none);
  for (const [i, old] of removed.entries()) {
    let best = none;
    above = added.map((line, j) => {
      const [skipped = none, diagonal = none] = [above[j], above[j - 1]];
      const gain = score(i, j);
      if (skipped.total >= best.total) best = skipped;
      if (gain >= alike && diagonal.total + gain > best.total)
        best = { total: diagonal.total + gain, pairs: [...diagonal.pairs, [old, line]] };
      return best;
    });
  }
  return above.at(-1)?.pairs ?? [];
}

/** Cuts a diff into what is unchanged, and runs of removed lines with the added ones that follow them. */
function* runsOf(lines: (Line | Gap)[]): Generator<Line | Gap | { kind: "run"; removed: Line[]; added: Line[] }> {
  for (let at = 0; at < lines.length; ) {
    const take = (kind: "removed" | "added") => {
      const from = at;
      while (lines[at]?.kind === kind) at++;
      return lines.slice(from, at) as Line[];
    };
    const [removed, added] = [take("removed"), take("added")];
    yield removed.length + added.length > 0 ? { kind: "run", removed, added } : (lines[at++] as Line | Gap);
  }
}

/** Gives `twin` to each line that is a new version of a removed one, and to that one. */
export function findTwins(lines: (Line | Gap)[]) {
  for (const run of runsOf(lines)) {
    if (run.kind !== "run" || run.removed.length === 0 || run.added.length === 0) continue;
    for (const [old, line] of align(run.removed, run.added)) [old.twin, line.twin] = [line.text, old.text];
  }
}

/** A row of a split diff. */
export interface Pair {
  kind: "pair";
  left?: Line;
  right?: Line;
}

/** Sets lines side by side, each opposite its twin. */
export function sideBySide(lines: (Line | Gap)[]): (Pair | Gap)[] {
  const rows: (Pair | Gap)[] = [];
  for (const run of runsOf(lines)) {
    if (run.kind === "gap") rows.push(run);
    else if (run.kind !== "run") rows.push({ kind: "pair", left: run, right: run });
    else {
      for (let i = 0, j = 0; i < run.removed.length || j < run.added.length; ) {
        const [hasLeft, hasRight] = [run.removed[i]?.twin !== undefined, run.added[j]?.twin !== undefined];
        const left = hasLeft && !hasRight ? undefined : run.removed[i++];
        const right = hasRight && !hasLeft ? undefined : run.added[j++];
        rows.push({ kind: "pair", left, right });
      }
    }
  }
  return rows;
}

/** Where a line differs from its twin. */
export function changedWords({ kind, text, twin }: Line): [from: number, to: number][] {
  if (twin === undefined) return [];
  // Both lines of a pair make the same comparison, so that their marks agree.
  const runs = kind === "added" ? diffArrays(wordsOf(twin), wordsOf(text)) : diffArrays(wordsOf(text), wordsOf(twin));
  const ranges: [number, number][] = [];
  let at = 0;
  for (const run of runs) {
    if (run[kind === "added" ? "removed" : "added"]) continue;
    const end = at + run.value.join("").length;
    const last = ranges.at(-1);
    if (run.added || run.removed) {
      if (last && text.slice(last[1], at).trim() === "") last[1] = end;
      else ranges.push([at, end]);
    }
    at = end;
  }
  return ranges;
}
