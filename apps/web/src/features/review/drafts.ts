import { useMemo, useSyncExternalStore } from "react";
import { savedStore } from "@/lib/saved";

/** Where a comment will go: as a request gives it, with the content of that side of the file, and the lines themselves. */
export interface Anchor {
  revision: string;
  since?: string;
  path?: string;
  side?: "old" | "new";
  line?: number;
  endLine?: number;
  blob?: string;
  quote?: string;
}

export interface Draft {
  text: string;
  /** The same for as long as the text is, so that sending it again doubles nothing. */
  key: string;
  at: number;
  /** Only a new comment has one. The others rewrite a comment, or belong to a dialog. */
  anchor?: Anchor;
}

/** All that has been written in reviews, and that the Host does not yet have. Each id starts with that of its worktree. */
export const reviewDrafts = savedStore<Record<string, Draft>>("review-drafts", {});

const maxDrafts = 200;

export function writeDraft(id: string, text: string, anchor = reviewDrafts.get()[id]?.anchor) {
  const all = Object.entries({ ...reviewDrafts.get(), [id]: { text, anchor, key: crypto.randomUUID(), at: Date.now() } });
  reviewDrafts.set(Object.fromEntries(all.length > maxDrafts ? all.sort(([, a], [, b]) => a.at - b.at).slice(1) : all));
}

export function dropDraft(id: string) {
  const { [id]: _, ...others } = reviewDrafts.get();
  reviewDrafts.set(others);
}

export const useDraft = (id: string): Draft | undefined => useSyncExternalStore(reviewDrafts.subscribe, () => reviewDrafts.get()[id]);

/** The id of the draft that rewrites a comment. */
export const rewriteId = ({ worktreeId, id }: { worktreeId: string; id: string }) => `${worktreeId} ${id}`;

export const commentDrafts = (all: Record<string, Draft>, worktreeId: string) =>
  Object.entries(all).flatMap(([id, { anchor, ...draft }]) =>
    anchor && id.startsWith(`${worktreeId} `) ? [{ id, anchor, ...draft }] : [],
  );

/** Where a worktree's unfinished comments are. Typing in one does not change this. */
export function useAnchors(worktreeId: string): [id: string, anchor: Anchor][] {
  const json = useSyncExternalStore(reviewDrafts.subscribe, () =>
    JSON.stringify(commentDrafts(reviewDrafts.get(), worktreeId).map(({ id, anchor }) => [id, anchor])),
  );
  return useMemo(() => JSON.parse(json), [json]);
}
