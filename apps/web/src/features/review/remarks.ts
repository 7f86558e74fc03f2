import type { Side } from "@/features/diff/lines";
import { groupBy } from "@/lib/group";
import type { Anchor } from "./drafts";
import type { ChangedFile, Changes, Comment } from "./queries";

export interface Lines {
  side: Side;
  line: number;
  endLine: number;
}

/** A comment, or the draft of one, and its place in the diff on screen. */
export interface Remark {
  id: string;
  comment?: Comment;
  /** What it was written on. */
  origin: Omit<Anchor, "revision">;
  /** The file that it is shown with. It is "" if it has none in this diff. */
  path: string;
  /** Absent if it is not on lines that this diff has. */
  lines?: Lines;
}

export const blobOf = (file: ChangedFile, side?: Side) => (side === "old" ? file.oldBlob : file.blob);

export const linesLabel = ({ side, line, endLine = line }: Partial<Lines>) =>
  `${side === "old" ? "old " : ""}${endLine === line ? `line ${line}` : `lines ${line}–${endLine}`}`;

/** Sorts comments and drafts by the file that shows them. None is left out of a whole list, and none is put on lines that are not its own. */
export function placeRemarks(changes: Changes, comments: Comment[], drafts: [string, Anchor][]): Map<string, Remark[]> {
  const files = new Map(changes.items.map((file) => [file.path, file]));
  function remark(id: string, origin: Remark["origin"], at?: { path?: string; line?: number; endLine?: number }): Remark {
    const path = at?.path ?? origin.path ?? "";
    if (!files.has(path)) return { id, origin, path: "" };
    return {
      id,
      origin,
      path,
      lines: at?.line ? { side: origin.side ?? "new", line: at.line, endLine: at.endLine ?? at.line } : undefined,
    };
  }
  const written = comments
    .toSorted((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt))
    .map((comment) => {
      const sameOld = (since?: string) => comment.side !== "old" || since === changes.since;
      const asWritten = comment.revision === changes.revision && sameOld(comment.since);
      const followed = comment.current?.revision === changes.revision && sameOld(undefined);
      return { ...remark(comment.id, comment, asWritten ? comment : followed ? comment.current : undefined), comment };
    });
  const unfinished = drafts.map(([id, anchor]) => {
    const file = files.get(anchor.path ?? "");
    return remark(id, anchor, file && blobOf(file, anchor.side) === anchor.blob ? anchor : undefined);
  });
  // Until then, one whose file is on a later page would come and go above the diff.
  const ordered: Remark[] = [...written, ...unfinished].filter(({ path, origin }) => path || !origin.path || !changes.next);
  return groupBy(
    ordered.sort((a, b) => (a.lines?.endLine ?? 0) - (b.lines?.endLine ?? 0)),
    ({ path }) => path,
  );
}
