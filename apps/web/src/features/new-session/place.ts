import { cache } from "@/api/cache";
import { api, byId, call, hasCode } from "@/api/client";
import { placements, workspaces } from "@/api/resources";
import type { Placement } from "@/api/types";
import { folderName } from "./plan";

export const place = async (workspaceId: string, nodeId: string, localPath: string) =>
  placements.put(await call(api.POST("/api/placements", { body: { workspaceId, nodeId, localPath } })));

/** The placement of a folder: the one that it has, or else that of a new workspace which is named after it. */
export async function placeFolder(nodeId: string, path: string): Promise<Placement> {
  const catalog = { workspaces: await cache.fetchQuery(workspaces.query()), placements: await cache.fetchQuery(placements.query()) };
  const placed = catalog.placements.find((other) => other.nodeId === nodeId && other.localPath === path);
  const archived = catalog.workspaces.find(({ id, archivedAt }) => archivedAt && id === placed?.workspaceId);
  if (archived) throw new Error(`That is the folder of ${archived.name}, which is archived. Unarchive it in Settings → Workspaces.`);
  if (placed) return placed;
  const named = (name: string) => catalog.workspaces.find((other) => other.name.toLowerCase() === name.toLowerCase());
  const inUse = (name: string) =>
    named(name)?.builtIn || named(name)?.archivedAt || catalog.placements.some(({ workspaceId }) => workspaceId === named(name)?.id);
  const base = folderName(path).slice(0, 190);
  let name = base;
  for (let n = 2; inUse(name); n++) name = `${base} (${n})`;
  const unplaced = named(name); // as an earlier try may have left
  const workspace = unplaced ?? workspaces.put(await call(api.POST("/api/workspaces", { body: { name } })));
  try {
    return await place(workspace.id, nodeId, path);
  } catch (error) {
    if (!unplaced && !hasCode(error, "unreachable"))
      await api.DELETE("/api/workspaces/{id}", { params: byId(workspace.id) }).catch(() => {});
    throw error;
  }
}
