import { useCan } from "@/api/auth";
import { useStore } from "@/lib/store";
import { Dialog } from "@/ui/Dialog";
import { Switch } from "@/ui/Field";
import { Keys } from "./Keys";
import { apple, singleKeys } from "./shortcut";

export type Shortcut = [does: string, ...keys: string[]];

const anywhere: Shortcut[] = [
  ["Search and commands", apple ? "⌘" : "Ctrl", "K"],
  ["Search transcripts", "/"],
  ["Go to the Inbox", "G", "then", "I"],
  ["Go to Sessions", "G", "then", "S"],
  ["Go to Review", "G", "then", "R"],
  ["Go to Settings", "G", "then", ","],
  ["Show this list", "?"],
];

const writing: Shortcut[] = [
  ["Send, or queue", "Enter"],
  ["New line", "Shift", "Enter"],
  ["The agent’s commands", "/"],
  ["Mention a file or folder", "@"],
  ["Clear the draft", "Esc", "then", "Esc"],
];

const reviewing: Shortcut[] = [
  ["Next or previous file", "J", "or", "K"],
  ["Next or previous comment", "N", "or", "P"],
  ["Mark the file as viewed, and go on", "V"],
  ["Fold or unfold the file", "X"],
  ["Filter the files", "F"],
  ["Unified or split", "U"],
];

const browsing: Shortcut[] = [
  ["Go to a file by name", "T"],
  ["Filter the folder", "/"],
  ["Open, or go up a folder", "→", "or", "←"],
];

const lists: Shortcut[] = [
  ["Next or previous in the Inbox", "J", "or", "K"],
  ["Move a row of the tree", apple ? "⌥" : "Alt", "↑", "or", "↓"],
];

export default function ShortcutsDialog({ onClose }: { onClose: () => void }) {
  const runs = useCan("run");
  const on = useStore(singleKeys);
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <Group title="Anywhere" shortcuts={runs ? anywhere.toSpliced(1, 0, ["New session", "C"]) : anywhere} />
      {runs && <Group title="Writing a prompt" shortcuts={writing} />}
      <Group title="In lists" shortcuts={runs ? lists : lists.slice(0, 1)} />
      <Group title="In a review" shortcuts={reviewing} />
      {runs && <Group title="In files" shortcuts={browsing} />}
      <div className="border-t pt-4">
        <Switch
          label="Single-key shortcuts"
          hint="C, G, / and ? never act while you type in a field."
          checked={on}
          onChange={singleKeys.set}
        />
      </div>
    </Dialog>
  );
}

export function Group({ title, shortcuts }: { title: string; shortcuts: Shortcut[] }) {
  return (
    <section>
      <h3 className="mb-1 font-medium text-ink-faint text-xs">{title}</h3>
      <dl>
        {shortcuts.map(([does, ...keys]) => (
          <div key={does} className="flex h-7 items-center justify-between gap-3">
            <dt>{does}</dt>
            <dd>
              <Keys keys={keys} />
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
