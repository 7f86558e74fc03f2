import { useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { byOrder, nodes, placements, sessions, workspaces } from "@/api/resources";
import { createStore, useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Loading, Problem } from "@/ui/Notice";
import { type Move, withMove } from "./arrange";

/** The moves that the Host has yet to answer. They are laid over its lists, so dropping one undoes it. */
export const pendingMoves = createStore<Move[]>([]);

/** The catalogue, less what is archived, with this browser's moves already made, and what to show for as long as there is none. */
export function useCatalog() {
  const reads = useQueries({ queries: [nodes.query(), workspaces.query(), placements.query(), sessions.query()] });
  const [{ data: n }, { data: w }, { data: p }, { data: s }] = reads;
  const moves = useStore(pendingMoves);
  const catalog = useMemo(() => {
    if (!n || !w || !p || !s) return undefined;
    const archived = new Set(w.filter(({ archivedAt }) => archivedAt).map(({ id }) => id));
    const shown = ({ workspaceId }: { workspaceId: string }) => !archived.has(workspaceId);
    return moves.reduce(withMove, {
      nodes: n,
      workspaces: w.filter(({ archivedAt }) => !archivedAt).sort(byOrder),
      placements: p.filter(shown).sort(byOrder),
      sessions: s.filter(shown).sort(byOrder),
    });
  }, [n, w, p, s, moves]);
  const failed = reads.filter((read) => read.error);
  const fallback = failed[0] ? (
    <div className="space-y-2 p-2">
      <Problem error={failed[0].error} />
      <Button onClick={() => Promise.all(failed.map((read) => read.refetch()))}>Try again</Button>
    </div>
  ) : (
    <Loading />
  );
  return { catalog, fallback };
}
