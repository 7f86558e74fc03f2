import type { Entry } from "@/api/types";
import { moveSeam, type Piece, pieceWithoutStart } from "@/features/markdown/seam";

/** One item of the virtual list: an entry, with the text that continues it. A long message is several rows. */
export interface Row {
  id: number;
  entry: Entry;
  text: string;
}

const kinds = new Set(["prompt", "message", "thought", "tool", "plan", "approval", "question", "turn", "notice"]);

/** For each entry that continues a message, the piece that came before it and what the two became. */
const seams = new WeakMap<Entry, { before: Piece; pieces: [Piece, Piece?] }>();

function join(before: Piece, entry: Entry): [Piece, Piece?] {
  let seam = seams.get(entry);
  if (seam?.before.text !== before.text || seam.before.reopened !== before.reopened) {
    seam = { before, pieces: moveSeam(before, entry.text ?? "") };
    seams.set(entry, seam);
  }
  return seam.pieces;
}

/** If the entries before this one were dropped to save memory, what was open at their end is remembered. */
function firstPiece(entry: Entry): Piece {
  const text = entry.text ?? "";
  if (!entry.continues) return { text };
  return seams.get(entry)?.pieces[1] ?? pieceWithoutStart(text);
}

export function rowsOf(entries: readonly Entry[]): Row[] {
  const rows: Row[] = [];
  /** For each kind of text, the row that an entry would continue. */
  const open = new Map<string, { row: Row; piece: Piece }>();
  for (const entry of entries) {
    if (!kinds.has(entry.kind)) continue;
    const kind = entry.kind + (entry.level ?? "");
    const last = entry.continues ? open.get(kind) : undefined;
    let piece: Piece | undefined;
    if (!last) {
      piece = entry.kind === "message" ? firstPiece(entry) : { text: entry.text ?? "" };
    } else if (entry.kind === "message") {
      [last.piece, piece] = join(last.piece, entry);
      last.row.text = last.piece.text;
    } else {
      last.row.text += entry.text ?? "";
    }
    if (piece) {
      const row = { id: entry.id, entry, text: piece.text };
      rows.push(row);
      open.set(kind, { row, piece });
    }
  }
  return rows;
}

/**
 * The virtual list keeps the reader's place only if rows come and go at one end at a time. Where the start has
 * changed, this gives the rows with only that change made, to be shown first.
 */
export function withNewStart(shown: readonly Row[], next: readonly Row[]): Row[] | undefined {
  if (shown[0]?.id === next[0]?.id) return undefined;
  const places = new Map(next.map((row, i) => [row.id, i]));
  const common = shown.findIndex((row) => places.has(row.id));
  const place = places.get(shown[common]?.id ?? 0);
  return place === undefined ? undefined : [...next.slice(0, place), ...shown.slice(common)];
}
