import { useQuery } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, byId, call, readAll } from "@/api/client";
import { liveList } from "@/api/live";
import { onChange, streamSettled } from "@/api/stream";
import type { Schema } from "@/api/types";

export type Worktree = Schema<"Worktree">;

const current = liveList({
  resource: "worktree",
  idOf: ({ id }) => id,
  read: () => readAll((query) => api.GET("/api/worktrees", { params: { query } })),
  keep: ({ state }) => state !== "archived",
});

const later = (worktree: Worktree, held?: Worktree) => (held && held.rev > worktree.rev ? held : worktree);

/** Keeps one that leaves the list at hand, so that a screen which shows it does not blink. */
function remember(worktree: Worktree) {
  const key = ["worktree", worktree.id];
  const held = cache.getQueryData<Worktree>(key);
  if (held || worktree.state === "archived") cache.setQueryData(key, later(worktree, held));
}
onChange("worktree", ({ value }) => value && remember(value));

/** All those that are not archived. */
export const worktrees = {
  query: current.query,
  put(worktree: Worktree) {
    remember(worktree);
    return current.put(worktree);
  },
};

/** One worktree, archived or not. It suits `Unread`. */
export function useWorktreeRead(id: string | undefined) {
  const list = useQuery({ ...worktrees.query(), enabled: Boolean(id), select: (all) => all.find((worktree) => worktree.id === id) });
  const queryKey = ["worktree", id];
  const single = useQuery({
    queryKey,
    async queryFn() {
      await streamSettled();
      return later(await call(api.GET("/api/worktrees/{id}", { params: byId(id ?? "") })), cache.getQueryData(queryKey));
    },
    enabled: Boolean(id) && list.isSuccess && !list.data,
  });
  const { error, isFetching, refetch } = list.data || list.error ? list : single;
  return { data: list.data ?? single.data, error, isFetching, refetch };
}

export const useWorktree = (id: string | undefined) => useWorktreeRead(id).data;

/** Part of a request that checks files out or fetches, which in a large repository takes minutes. */
export const patiently = () => ({ signal: AbortSignal.timeout(15 * 60_000) });
