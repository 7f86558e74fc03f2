import { Keys } from "@/features/palette/Keys";
import type { Shortcut } from "@/features/palette/ShortcutsDialog";
import { onTab } from "./OptionsDialog";

const within: Shortcut[] = [
  ["Leave the terminal, for more keys", "Ctrl", "Shift", "F"],
  ["Switch", "Ctrl", "Shift", "[", "or", "]"],
];

/** The keys that work where the focus is. */
export function Hints({ tab }: { tab: boolean }) {
  return (
    <footer className="flex touch:hidden h-8 shrink-0 flex-wrap gap-x-4 overflow-hidden border-t px-3 text-ink-faint text-xs">
      {(tab ? onTab : within).map(([does, ...keys]) => (
        <span key={does} className="flex h-8 items-center gap-1.5">
          <Keys keys={keys} />
          {does}
        </span>
      ))}
    </footer>
  );
}
