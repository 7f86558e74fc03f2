import { lazy } from "react";
import { api, byId, call } from "@/api/client";
import { openDialog } from "@/ui/Dialogs";
import { toast, toastError } from "@/ui/toasts";
import { patiently, type Worktree, worktrees } from "./queries";

const ArchiveDialog = lazy(() => import("./ArchiveDialog"));
const SyncDialog = lazy(() => import("./SyncDialog"));

/** Syncs it from its base at once, in a dialog that stays only if there is something to read. */
export const syncWorktree = (worktree: Worktree) => openDialog((close) => <SyncDialog worktree={worktree} onClose={close} />);

export const askToArchive = (worktree: Worktree) => openDialog((close) => <ArchiveDialog worktree={worktree} onClose={close} />);

export const restoreWorktree = ({ id }: Worktree) =>
  call(api.POST("/api/worktrees/{id}/restore", { params: byId(id), ...patiently() }))
    .then(worktrees.put)
    .then(({ name }) => toast(`Restored “${name}”.`), toastError);
