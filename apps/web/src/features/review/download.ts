import { baseURL } from "@/lib/base";

type Query = Record<string, string | undefined>;

export const queryString = (query: Query) =>
  new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));

/** Has the browser save a revision's patch, or one of its files. */
export function download({ worktreeId, revision }: { worktreeId: string; revision: string }, what: "patch" | "content", query: Query = {}) {
  const { href } = new URL(`api/worktrees/${worktreeId}/diff/${what}?${queryString({ ...query, revision })}`, baseURL);
  Object.assign(document.createElement("a"), { href, download: query.path?.split("/").at(-1) ?? "" }).click();
}
