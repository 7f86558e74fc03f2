import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, call } from "@/api/client";
import { onChange, streamSettled } from "@/api/stream";
import type { WorktreeSearch } from "@/app/router";

/** Each choice of "Show", by its word in the URL, and what it asks of the Host. */
export const shows = [
  { value: "", label: "All current", query: {} },
  { value: "changed", label: "With changes", query: { hasChanges: "true" } },
  { value: "unchanged", label: "With no changes", query: { hasChanges: "false" } },
  { value: "conflicted", label: "Sync conflicted", query: { lastSync: "conflicted" } },
  { value: "missing", label: "Missing", query: { state: "missing" } },
  { value: "archived", label: "Archived", query: { state: "archived" } },
] as const;

export const sorts = [
  { value: "", label: "Newest" },
  { value: "activeAt", label: "Last changed" },
  { value: "name", label: "Name" },
  { value: "changedFiles", label: "Most files" },
  { value: "ahead", label: "Most ahead" },
  { value: "behind", label: "Most behind" },
  { value: "lastSync", label: "Last synced" },
] as const;

const queryKey = ["worktree-listing"];
// Any change can move a worktree into the list, out of it, or within it. A read that is under way may have missed it.
onChange("worktree", () => void cache.cancelQueries({ queryKey }).then(() => cache.invalidateQueries({ queryKey })));

/** The worktrees that a URL asks for, as the Host filters, sorts and pages them. */
export function useListing({ q, workspace, node, show, sort, reverse }: WorktreeSearch) {
  const by = sorts.find(({ value }) => value === sort)?.value || undefined;
  const rises = (by === "name") !== Boolean(reverse);
  const query = {
    ...shows.find(({ value }) => value === show)?.query,
    match: q,
    workspaceId: workspace,
    nodeId: node,
    sort: by,
    order: rises ? "asc" : "desc",
    limit: 50,
  } as const;
  return useInfiniteQuery({
    queryKey: [...queryKey, query],
    async queryFn({ pageParam }) {
      await streamSettled();
      return call(api.GET("/api/worktrees", { params: { query: { ...query, cursor: pageParam || undefined } } }));
    },
    initialPageParam: "",
    getNextPageParam: (page) => page.next,
    placeholderData: keepPreviousData,
    // A read is what has the Host look again at those that were edited by hand.
    gcTime: 0,
    refetchOnWindowFocus: "always",
  });
}
