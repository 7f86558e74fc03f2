import { SquareTerminal } from "lucide-react";
import { lazy } from "react";
import { useCan } from "@/api/auth";
import type { Session } from "@/api/types";
import { openDialog } from "@/ui/Dialogs";
import { MenuItem } from "@/ui/Menu";

/** Where a new terminal is offered first. */
export interface Preset {
  placementId?: string;
  worktreeId?: string;
  session?: Session;
}

const NewTerminalDialog = lazy(() => import("./NewTerminalDialog"));

let closeLast: (() => void) | undefined;

export function openNewTerminal(preset: Preset = {}) {
  closeLast?.(); // a second click can come before it has loaded
  openDialog((close) => {
    closeLast = close;
    return <NewTerminalDialog preset={preset} onClose={close} />;
  });
}

export const useCanUseTerminals = () => [useCan("run"), useCan("approve")].every(Boolean);

/** For the menu of a session, a placement or a worktree. */
export function TerminalItem(preset: Preset) {
  return (
    useCanUseTerminals() && (
      <MenuItem icon={SquareTerminal} onSelect={() => openNewTerminal(preset)}>
        New terminal here…
      </MenuItem>
    )
  );
}
