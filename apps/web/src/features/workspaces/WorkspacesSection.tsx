import { Box, CloudOff, Plus, Server } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/auth";
import { useCatalog } from "@/features/filing/catalog";
import DragLayer from "@/features/filing/DragLayer";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { Archived } from "./Archived";
import { chooseWorkspace, createWorkspace } from "./actions";
import { WorkspaceCard } from "./WorkspaceCard";

/** Settings → Workspaces: a card for each workspace, with its placements. */
export function WorkspacesSection() {
  const { catalog, fallback } = useCatalog();
  const places = useCan("place");
  const [area, setArea] = useState<HTMLElement | null>(null);
  if (!catalog) return fallback;
  const hasProjects = catalog.workspaces.some((workspace) => !workspace.builtIn);
  const create = places && (
    <Button tone="primary" icon={Plus} onClick={createWorkspace}>
      New workspace
    </Button>
  );
  return (
    <div ref={setArea} className="space-y-4">
      <div className="flex items-center gap-3">
        <p className="flex-1 text-ink-soft text-sm">A workspace is a project. A placement is its folder on one Node.</p>
        {hasProjects && create}
      </div>
      {places && hasProjects && catalog.nodes.length > 0 && (
        <fieldset className="flex min-w-0 flex-wrap gap-1.5">
          <legend className="mb-1.5 text-ink-faint text-sm">Drag a Node onto a workspace, or press it.</legend>
          {catalog.nodes.map(({ id, name, online }) => (
            <Button
              key={id}
              icon={online ? Server : CloudOff}
              data-drag="node"
              data-node={id}
              className="max-w-full cursor-grab rounded-full!"
              onClick={() => chooseWorkspace(catalog, { kind: "node", id })}
            >
              <span className="max-w-48 truncate">{name}</span>
              {!online && <span className="font-normal text-ink-faint">Offline</span>}
            </Button>
          ))}
        </fieldset>
      )}
      {catalog.workspaces.map((workspace) => (
        <WorkspaceCard key={workspace.id} catalog={catalog} workspace={workspace} editable={places && !workspace.builtIn} />
      ))}
      {!hasProjects && (
        <Empty icon={Box} title="No projects yet" text="Each project gets a workspace, with a folder on every Node that has a copy of it.">
          {create}
        </Empty>
      )}
      <Archived />
      {area && <DragLayer area={area} catalog={catalog} />}
    </div>
  );
}
