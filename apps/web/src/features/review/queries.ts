import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { api, byId, call, readAll } from "@/api/client";
import { liveList } from "@/api/live";
import type { Schema } from "@/api/types";
import type { Worktree } from "@/features/worktrees/queries";
import { type PageQuery, readPage } from "./pages";

export type Comment = Schema<"Comment">;
export type ChangedFile = Schema<"ChangedFile">;

/** One revision's changed files, by folder. While it has a `next`, more are still to come at the end. */
export type Changes = Schema<"ChangePage"> & { worktreeId: string };

export const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

/** Reads one page. It is sorted by itself, so that the next moves nothing that is on screen. */
export async function readChanges(id: string, query: PageQuery): Promise<Changes> {
  const page = await readPage(id, query);
  // Git lists a sub-folder in the midst of its parent's files.
  const items = page.items
    .map((file) => ({ file, folder: folderOf(file.path) }))
    .sort((a, b) => Number(a.folder > b.folder) - Number(a.folder < b.folder))
    .map(({ file }) => file);
  return { ...page, items, worktreeId: id };
}

/** A file is read by revision but remembered by content, so that loading newer work reads only what has changed. */
const contentKey = ({ worktreeId }: Changes, { path, oldPath, oldBlob, blob }: ChangedFile) => [
  "review",
  worktreeId,
  path,
  oldPath,
  oldBlob,
  blob,
];
const gcTime = 60_000;

export const hunksQuery = (changes: Changes, file: ChangedFile, ignoreWhitespace: boolean) =>
  infiniteQueryOptions({
    queryKey: [...contentKey(changes, file), "hunks", ignoreWhitespace],
    queryFn({ pageParam: offset }) {
      const query = { path: file.path, revision: changes.revision, since: changes.since, ignoreWhitespace, offset };
      return call(api.GET("/api/worktrees/{id}/diff/file", { params: { ...byId(changes.worktreeId), query } }));
    },
    initialPageParam: 0,
    getNextPageParam: (page) => page.nextOffset,
    gcTime,
  });

function readContent({ worktreeId, revision, since }: Changes, { path }: ChangedFile, side: "old" | "new") {
  const params = { ...byId(worktreeId), query: { path, side, revision, since } };
  return call(api.GET("/api/worktrees/{id}/diff/content", { params, parseAs: "blob" }));
}

/** All of a file as it now is. */
export const textQuery = (changes: Changes, file: ChangedFile) =>
  queryOptions({
    queryKey: [...contentKey(changes, file), "text"],
    queryFn: async () => (await readContent(changes, file, "new")).text(),
    gcTime,
  });

export const bytesQuery = (changes: Changes, file: ChangedFile, side: "old" | "new") =>
  queryOptions({ queryKey: [...contentKey(changes, file), side], queryFn: () => readContent(changes, file, side), gcTime });

export const comments = liveList({
  resource: "comment",
  idOf: (comment) => comment.id,
  scopeOf: (comment) => comment.worktreeId,
  read: (id) => readAll((query) => api.GET("/api/worktrees/{id}/comments", { params: { ...byId(id), query } })),
});

/** Newest first. Each new one changes the worktree's row, and so the key. */
export const verdictsQuery = ({ id, review }: Worktree) =>
  queryOptions({
    queryKey: ["review", id, "verdicts", review.verdict?.id],
    queryFn: () => readAll((query) => api.GET("/api/worktrees/{id}/verdicts", { params: { ...byId(id), query } })),
    placeholderData: (earlier) => earlier,
  });

export const remoteQuery = (id: string) =>
  queryOptions({
    queryKey: ["review", id, "remote"],
    queryFn: () => call(api.GET("/api/worktrees/{id}/remote", { params: byId(id) })),
    gcTime: 0,
  });
