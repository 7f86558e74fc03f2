import { SquareArrowRight, SquareDot, SquareMinus, SquarePlus } from "lucide-react";
import type { ChangedFile } from "./queries";

const statuses = {
  added: { Icon: SquarePlus, label: "Added", colour: "text-success" },
  modified: { Icon: SquareDot, label: "Modified", colour: "text-ink-faint" },
  deleted: { Icon: SquareMinus, label: "Deleted", colour: "text-danger" },
  renamed: { Icon: SquareArrowRight, label: "Renamed", colour: "text-blue" },
};

export function StatusIcon({ file }: { file: ChangedFile }) {
  const { Icon, label, colour } = statuses[file.status];
  return (
    <span role="img" aria-label={label} title={label} className={colour}>
      <Icon className="size-3.5" />
    </span>
  );
}

const modes: Record<string, string | undefined> = { "100755": "executable", "120000": "symlink", "160000": "submodule" };

/** What sort of file it is, or has become, if that is anything but an ordinary one. */
export function modeNote({ mode, oldMode }: ChangedFile): string | undefined {
  if (mode && oldMode && mode !== oldMode) return `${modes[oldMode] ?? "plain file"} → ${modes[mode] ?? "plain file"}`;
  return mode === "100755" && oldMode ? undefined : modes[mode ?? oldMode ?? ""];
}
