import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { byOrder, nodes, placements, settings, workspaces } from "@/api/resources";
import { Unread } from "@/ui/Unread";
import type { Catalog } from "./plan";

/** All that a new session is chosen from; until that has loaded, what to show in its place. */
export function useCatalog(): { catalog?: Catalog; waiting?: ReactNode } {
  const reads = useQueries({ queries: [workspaces.query(), placements.query(), nodes.query(), settings.query()] });
  const [w, p, n, s] = reads;
  if (w.data && p.data && n.data && s.data?.[0]) {
    const byName = n.data.toSorted((a, b) => a.name.localeCompare(b.name));
    const open = w.data.filter(({ archivedAt }) => !archivedAt).sort(byOrder);
    return { catalog: { workspaces: open, placements: p.data, nodes: byName, settings: s.data[0] } };
  }
  return { waiting: <Unread what="The Nodes and workspaces" queries={reads} /> };
}
