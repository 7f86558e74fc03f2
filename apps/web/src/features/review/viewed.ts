import { savedStore } from "@/lib/saved";
import type { ChangedFile } from "./queries";

/** By worktree, the one last marked at the end, and then by path: what each file held when it was viewed. */
export const viewedFiles = savedStore<Record<string, Record<string, string | undefined>>>("viewed", {});

const maxWorktrees = 30;

/** A mark lapses when either side changes: after a sync, the same content can undo what the base has done. */
export const stampOf = ({ oldBlob = "", blob = "", mode = "" }: ChangedFile) => `${oldBlob.slice(0, 12)} ${blob.slice(0, 12)} ${mode}`;

export function markViewed(worktreeId: string, file: ChangedFile, viewed: boolean) {
  const { [worktreeId]: marks, ...others } = viewedFiles.get();
  const kept = Object.fromEntries(Object.entries(others).slice(1 - maxWorktrees));
  viewedFiles.set({ ...kept, [worktreeId]: { ...marks, [file.path]: viewed ? stampOf(file) : undefined } });
}
