import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useEffect, useId, useRef, useState } from "react";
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
    void navigate({
      search: (search: ReviewSearch) => ({ ...search, revision: undefined, line: undefined, side: undefined }),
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
  return { query, moved, load };
}
