import { api, byId, call } from "@/api/client";
import type { Schema } from "@/api/types";

export type PageQuery = { revision?: string; since?: string; cursor?: string };

let ahead: { key: string; page: Promise<Schema<"ChangePage"> | undefined> } | undefined;

/** Reads a page of changed files, or takes the one that was read ahead. */
export async function readPage(id: string, query: PageQuery) {
  const early = ahead?.key === JSON.stringify([id, query]) ? ahead.page : undefined;
  ahead = undefined;
  return (await early) ?? call(api.GET("/api/worktrees/{id}/diff", { params: { ...byId(id), query: { ...query, limit: 1000 } } }));
}

/** Starts on a page that is about to be wanted. The function that it returns gives the page up, so that it is never taken stale. */
export function readAhead(id: string, query: PageQuery) {
  const own = { key: JSON.stringify([id, query]), page: readPage(id, query).catch(() => undefined) };
  ahead = own;
  // The screen that replaces the caller reads just after the caller has gone.
  return () => {
    setTimeout(() => {
      if (ahead === own) ahead = undefined;
    });
  };
}
