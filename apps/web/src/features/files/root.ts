import { linkOptions } from "@tanstack/react-router";

/** A folder whose files can be browsed. Its kind is the word in its routes. */
export interface Root {
  kind: "placements" | "worktrees" | "roots";
  id: string;
}

export interface FilesSearch {
  path?: string;
  /** "12", or "12-20". */
  line?: string;
  /** "source", for Markdown and SVG. */
  view?: string;
  /** The session from which the person came, and to which a mention goes. */
  session?: string;
}

/** Where a session's agent works. */
export const rootOf = ({ worktreeId, placementId }: { worktreeId?: string; placementId: string }): Root =>
  worktreeId ? { kind: "worktrees", id: worktreeId } : { kind: "placements", id: placementId };

export const filesAt = ({ kind, id }: Root, search: FilesSearch = {}) =>
  linkOptions({ to: "/files/$kind/$id", params: { kind, id }, search: { ...search, path: search.path || undefined } });
