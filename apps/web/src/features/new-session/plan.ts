import { chatsId, type FleetNode, type Placement, type Schema, type Workspace } from "@/api/types";

export interface Preset {
  workspaceId?: string;
  placementId?: string;
  agent?: string;
  /** One of the placement's, or "new". */
  worktreeId?: string;
}

/** What a person has chosen in the form. */
export type Choices = Partial<
  Record<"workspaceId" | "nodeId" | "agent" | "name" | "yolo" | "worktreeOf" | "worktree" | "base" | "setup", string>
>;

export interface Catalog {
  workspaces: Workspace[];
  placements: Placement[];
  nodes: FleetNode[];
  settings: Schema<"Settings">;
}

export const isFull = (node: FleetNode) => node.liveSessions >= node.maxSessions;

/** The item that has the first of these keys to be found. */
const firstOf = <T>(items: T[], keyOf: (item: T) => string, keys: (string | undefined)[]) =>
  keys.map((key) => items.find((item) => keyOf(item) === key)).find(Boolean);

const idOf = (item: { id: string }) => item.id;

/** Fills in what has not been chosen: from Settings, then from the last session started here, then with whatever can run. */
export function planOf({ workspaces, placements, nodes, settings }: Catalog, chosen: Choices, last: Choices) {
  const project = workspaces.find(({ id }) => id !== chatsId && placements.some(({ workspaceId }) => workspaceId === id));
  const workspace = firstOf(workspaces, idOf, [chosen.workspaceId, settings.defaultWorkspaceId, last.workspaceId, project?.id, chatsId]);
  const placementOn = (node?: FleetNode) =>
    placements.find(({ workspaceId, nodeId }) => workspaceId === workspace?.id && nodeId === node?.id);

  const merit = (node: FleetNode) =>
    [placementOn(node), node.online, !isFull(node), node.agents.some(({ available }) => available), node.id === last.nodeId, node.builtIn]
      .map((has) => (has ? 1 : 0))
      .join("");
  const node = firstOf(nodes, idOf, [chosen.nodeId]) ?? nodes.toSorted((a, b) => merit(b).localeCompare(merit(a)))[0];

  const agents = node?.agents ?? [];
  const ready = agents.filter(({ available }) => available);
  const nameOf = (agent: Schema<"Agent">) => agent.name;
  const agent =
    firstOf(agents, nameOf, [chosen.agent]) ?? firstOf(ready, nameOf, [settings.defaultAgent, last.agent]) ?? ready[0] ?? agents[0];
  // The built-in agents that are not installed are listed only while there is nothing else to choose.
  const offered = agents.filter((other) => !other.install || other === agent || ready.length === 0);

  const yoloByDefault = Boolean(settings.defaultYolo || node?.yolo);
  const yolo = !node?.limits.noYolo && (chosen.yolo ? chosen.yolo === "on" : yoloByDefault);
  return { workspace, node, placement: placementOn(node), placementOn, agent, offered, yolo, yoloByDefault, name: chosen.name ?? "" };
}

export type Plan = ReturnType<typeof planOf>;

/** The last part of a path of any system. */
export const folderName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;
