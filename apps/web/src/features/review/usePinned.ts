import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useEffect, useId, useRef, useState } from "react";
import { cache } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useNode } from "@/api/resources";
import type { ReviewSearch } from "@/app/router";
import type { Worktree } from "@/features/worktrees/queries";
import { readChanges } from "./queries";

const from = "/worktrees/$worktreeId";

/** The diff on screen. It stays at the revision that it first read, whatever reads it again, until `load` is called. */
export function usePinned(worktree: Worktree) {
  const search = useSearch({ from });
  const navigate = useNavigate({ from });
  const screen = useId();
  const [loads, setLoads] = useState(0);
  /** `behind` is what the worktree's row said as the diff was read: it can lag a moment behind an edit by hand. */
  const pin = useRef<{ revision?: string; behind?: string }>({});
  const query = useQuery({
    queryKey: ["review", worktree.id, "diff", screen, loads, search.revision, search.since],
    async queryFn() {
      const held = pin.current;
      if (search.revision) return readChanges(worktree.id, search.revision, search.since);
      if (!held.revision) held.behind = worktree.revision;
      const changes = await readChanges(worktree.id, held.revision, search.since);
      held.revision ??= changes.revision;
      return changes;
    },
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });

  /** Shows the present work, or a revision that is known to hold the same files as the one on screen. */
  function load(revision?: string) {
    pin.current = { revision, behind: worktree.revision };
    setLoads((n) => n + 1);
    // The revision that it was compared with may be why it could not be read.
    const since = query.data?.since;
    void navigate({
      search: (search: ReviewSearch) => ({ ...search, since, revision: undefined, line: undefined, side: undefined }),
      replace: true,
    });
  }

  const shown = query.data?.revision;
  const lagging = !search.revision && worktree.revision === pin.current.behind;
  const moved = Boolean(shown && worktree.revision) && worktree.revision !== shown && !lagging;
  useEffect(() => {
    if (worktree.revision === shown) pin.current.behind = undefined;
  });
  // Nobody is in the middle of reading nothing.
  const catchUp = moved && query.data?.files === 0 && !query.isPlaceholderData && !search.revision;
  useEffect(() => {
    if (catchUp) load();
  });
  // Whoever comes back from an editor may have changed the work, and reading its row has the Node look.
  useEffect(() => {
    const look = () => api.GET("/api/worktrees/{id}", { params: byId(worktree.id) }).catch(() => {});
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [worktree.id]);
  const online = useNode(worktree.nodeId)?.online;
  useEffect(() => {
    if (online)
      void cache.refetchQueries({ queryKey: ["review", worktree.id], type: "active", predicate: ({ state }) => state.status === "error" });
  }, [online, worktree.id]);
  return { query, moved, load };
}
