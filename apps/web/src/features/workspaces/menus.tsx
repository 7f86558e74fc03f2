import { Archive, ArrowDown, ArrowUp, FolderInput, FolderPen, FolderPlus, GitBranch, Pencil, Trash2 } from "lucide-react";
import { useCan } from "@/api/auth";
import { chatsId, type Placement, type Workspace } from "@/api/types";
import { BrowseItem } from "@/features/files/BrowseItem";
import type { Catalog } from "@/features/filing/arrange";
import { step } from "@/features/filing/moves";
import { type Item, stepOf } from "@/features/filing/plan";
import { TerminalItem } from "@/features/terminals/open";
import { VSCodeItem } from "@/features/vscode/open";
import { MenuItem, MenuSeparator } from "@/ui/Menu";
import { addPlacement, chooseWorkspace, deleteWorkspace, removePlacement, renameWorkspace, repointPlacement } from "./actions";
import { archiveWorkspace, editWorktreeSettings } from "./open";

export function MoveItems({ catalog, item }: { catalog: Catalog; item: Item }) {
  return (
    <>
      <MenuItem icon={ArrowUp} disabled={!stepOf(catalog, item, -1)} onSelect={() => step(catalog, item, -1)}>
        Move up
      </MenuItem>
      <MenuItem icon={ArrowDown} disabled={!stepOf(catalog, item, 1)} onSelect={() => step(catalog, item, 1)}>
        Move down
      </MenuItem>
    </>
  );
}

/** The menu of a workspace other than Chats, in the tree and on its card. */
export function WorkspaceItems({ catalog, workspace }: { catalog: Catalog; workspace: Workspace }) {
  const approves = useCan("approve");
  return (
    <>
      <MenuItem icon={FolderPlus} onSelect={() => addPlacement(catalog, workspace)}>
        Add a placement…
      </MenuItem>
      <MenuItem icon={Pencil} onSelect={() => renameWorkspace(workspace)}>
        Rename…
      </MenuItem>
      {approves && (
        <MenuItem icon={GitBranch} onSelect={() => editWorktreeSettings(workspace)}>
          Worktree settings…
        </MenuItem>
      )}
      <MoveItems catalog={catalog} item={{ kind: "workspace", id: workspace.id }} />
      <MenuSeparator />
      <MenuItem icon={Archive} onSelect={() => archiveWorkspace(workspace)}>
        Archive…
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => deleteWorkspace(workspace)}>
        Delete…
      </MenuItem>
    </>
  );
}

/** The menu of a placement. Those of Chats can only be put in order. */
export function PlacementItems({ catalog, placement }: { catalog: Catalog; placement: Placement }) {
  const item: Item = { kind: "placement", id: placement.id };
  return (
    <>
      <TerminalItem placementId={placement.id} />
      <BrowseItem root={{ kind: "placements", id: placement.id }} />
      <MoveItems catalog={catalog} item={item} />
      {placement.workspaceId !== chatsId && (
        <>
          <VSCodeItem nodeId={placement.nodeId} path={placement.localPath} />
          <MenuItem icon={FolderInput} onSelect={() => chooseWorkspace(catalog, item)}>
            Move to workspace…
          </MenuItem>
          <MenuItem icon={FolderPen} onSelect={() => repointPlacement(placement)}>
            Change the folder…
          </MenuItem>
          <MenuSeparator />
          <MenuItem icon={Trash2} danger onSelect={() => removePlacement(catalog, placement)}>
            Remove…
          </MenuItem>
        </>
      )}
    </>
  );
}
