import { lazy } from "react";
import type { Workspace } from "@/api/types";
import { openDialog } from "@/ui/Dialogs";

const ArchiveDialog = lazy(() => import("./ArchiveDialog"));
const WorktreeSettingsDialog = lazy(() => import("./WorktreeSettingsDialog"));

export const archiveWorkspace = (workspace: Workspace) => openDialog((close) => <ArchiveDialog workspace={workspace} onClose={close} />);

export const editWorktreeSettings = (workspace: Workspace) =>
  openDialog((close) => <WorktreeSettingsDialog workspace={workspace} onClose={close} />);
