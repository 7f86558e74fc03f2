import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Cable, SquareTerminal } from "lucide-react";
import type { Target } from "@/features/palette/targets";
import { focusWanted } from "./layout";
import { openNewTerminal, useCanUseTerminals } from "./open";
import { openTmux } from "./TmuxDialog";
import { labelOf, terminals } from "./terminals";

/** What the palette offers of terminals, each with other words by which it is found. */
export function useTerminalTargets(): [Omit<Target, "name" | "words">, string][] {
  const allowed = useCanUseTerminals();
  const navigate = useNavigate();
  const open = useQuery({ ...terminals.query(), enabled: allowed }).data ?? [];
  if (!allowed) return [];
  return [
    [
      { id: "new-terminal", group: "Actions", label: "New terminal…", icon: SquareTerminal, run: () => openNewTerminal() },
      "shell cli open",
    ],
    [{ id: "tmux", group: "Actions", label: "Attach a tmux session…", icon: Cable, run: () => openTmux() }, "terminal"],
    ...open.map((terminal): ReturnType<typeof useTerminalTargets>[number] => {
      const { id, localPath } = terminal;
      const run = () => navigate({ to: "/terminals/{-$terminalId}", params: { terminalId: id } }).then(() => focusWanted.set(id));
      return [{ id, group: "Go to", label: labelOf(terminal), detail: localPath, icon: SquareTerminal, run }, "terminal"];
    }),
  ];
}
