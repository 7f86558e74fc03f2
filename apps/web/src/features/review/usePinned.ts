import { type InfiniteData, useInfiniteQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useEffect, useId, useRef, useState } from "react";
import { cache } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useNode } from "@/api/resources";
import type { ReviewSearch } from "@/app/router";
import type { Worktree } from "@/features/worktrees/queries";
import { type Changes, readChanges } from "./queries";

const from = "/worktrees/$worktreeId";

const joined = ({ pages }: InfiniteData<Changes>) => ({ ...(pages.at(-1) as Changes), items: pages.flatMap(({ items }) => items) });

/**
 * The diff on screen. It stays at the revision that it first read, whatever reads it again, until `load` is called.
 * It does not wait for the worktree's row, and has the first page of a long list as soon as that comes.
 */
export function usePinned(id: string, worktree?: Worktree) {
  const search = useSearch({ from });
  const navigate = useNavigate({ from });
  const screen = useId();
  const [loads, setLoads] = useState(0);
  /** `behind` is what the worktree's row first said of this diff: it can lag a moment behind an edit by hand. */
  const pin = useRef<{ revision?: string; behind?: string }>({});
  const query = useInfiniteQuery({
    queryKey: ["review", id, "diff", screen, loads, search.revision, search.since],
    async queryFn({ pageParam: cursor }) {
      const held = pin.current;
      const page = await readChanges(id, { revision: search.revision ?? held.revision, since: search.since, cursor });
      if (!search.revision) held.revision ??= page.revision;
      return page;
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    select: joined,
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });
  const readOn = query.hasNextPage && !query.isFetching && !query.error;
  useEffect(() => {
    if (readOn) void query.fetchNextPage();
  });

  /** Shows the present work, or a revision that is known to hold the same files as the one on screen. */
  function load(revision?: string) {
    pin.current = { revision };
    setLoads((n) => n + 1);
    // The revision that it was compared with may be why it could not be read.
    const since = query.data?.since;
    void navigate({
      search: (search: ReviewSearch) => ({ ...search, since, revision: undefined, line: undefined, side: undefined }),
      replace: true,
    });
  }

  const shown = query.data?.revision;
  const present = worktree?.revision;
  const lagging = !search.revision && present === (pin.current.behind ?? present);
  const moved = Boolean(shown && present) && present !== shown && !lagging;
  useEffect(() => {
    if (query.isPlaceholderData || present !== shown) pin.current.behind ??= present;
    else if (shown) pin.current.behind = "";
  });
  // Nobody is in the middle of reading nothing.
  const catchUp = moved && query.data?.files === 0 && !query.isPlaceholderData && !search.revision;
  useEffect(() => {
    if (catchUp) load();
  });
  // Whoever comes back from an editor may have changed the work, and reading its row has the Node look.
  useEffect(() => {
    const look = () => api.GET("/api/worktrees/{id}", { params: byId(id) }).catch(() => {});
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [id]);
  const online = useNode(worktree?.nodeId)?.online;
  useEffect(() => {
    if (online) void cache.refetchQueries({ queryKey: ["review", id], type: "active", predicate: ({ state }) => state.status === "error" });
  }, [online, id]);
  return { query, moved, load };
}
