import { useQuery } from "@tanstack/react-query";
import { byOrder, nodes, placements, workspaces } from "@/api/resources";
import type { FleetNode } from "@/api/types";
import { worktrees } from "@/features/worktrees/queries";
import type { Root } from "./root";

/** A root as a person knows it. */
export interface NamedRoot extends Root {
  name: string;
  /** The heading that it goes under. */
  group: string;
  path: string;
  node?: FleetNode;
}

/** Every root, by workspace and then those that Nodes offer. It is undefined until the `queries` have loaded. */
export function useRoots() {
  const queries = [
    useQuery(nodes.query()),
    useQuery(workspaces.query()),
    useQuery(placements.query()),
    useQuery(worktrees.query()),
  ] as const;
  const [{ data: allNodes }, { data: allWorkspaces }, { data: allPlacements }, { data: allWorktrees }] = queries;
  if (!allNodes || !allWorkspaces || !allPlacements || !allWorktrees) return { queries: [...queries] };
  const nodeOf = ({ nodeId }: { nodeId: string }) => allNodes.find(({ id }) => id === nodeId);
  const placed = allWorkspaces.toSorted(byOrder).flatMap(({ id, name: group }): NamedRoot[] => [
    ...allPlacements
      .filter(({ workspaceId }) => workspaceId === id)
      .sort(byOrder)
      .map((p) => ({ kind: "placements" as const, id: p.id, name: group, group, path: p.localPath, node: nodeOf(p) })),
    ...allWorktrees
      .filter(({ workspaceId, state }) => workspaceId === id && state === "active")
      .sort((a, b) => a.name.localeCompare(b.name))
      .map((w) => ({ kind: "worktrees" as const, id: w.id, name: w.name, group, path: w.path, node: nodeOf(w) })),
  ]);
  const extra = allNodes.flatMap((node) =>
    (node.extraRoots ?? []).map(
      ({ id, path }): NamedRoot => ({ kind: "roots", id, name: /[^/\\]+$/.exec(path)?.[0] ?? path, group: "Other folders", path, node }),
    ),
  );
  return { queries: [...queries], roots: [...placed, ...extra] };
}
