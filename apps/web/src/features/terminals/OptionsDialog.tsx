import { Minus, Plus } from "lucide-react";
import { Group, type Shortcut } from "@/features/palette/ShortcutsDialog";
import { apple } from "@/features/palette/shortcut";
import { usePhone } from "@/lib/media";
import { type Store, useStore } from "@/lib/store";
import { IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { openDialog } from "@/ui/Dialogs";
import { Switch } from "@/ui/Field";
import { ctrlVPastes, focusOnHover, fontSize, fontSizes, optionIsMeta, resizeFont, screenReader } from "./preferences";

const within: Shortcut[] = [
  ["Leave it for its tab", "Ctrl", "Shift", "F"],
  ["Previous or next terminal", "Ctrl", "Shift", "[", "or", "]"],
  ["Copy what is selected", apple ? "⌘" : "Ctrl", "C"],
  apple ? ["Paste", "⌘", "V"] : ["Paste", "Ctrl", "Shift", "V"],
  ["Select where a program has the mouse", apple ? "⌥" : "Shift", "drag"],
  ["Scroll by a page", "Shift", "PgUp", "or", "PgDn"],
];

export const onTab: Shortcut[] = [
  ["Move", "←", "→", "or", "1–9"],
  ["Type", "Enter"],
  ["New", "N"],
  ["Rename", "R"],
  ["Close", "X"],
  ["Tabs or tiles", "T"],
  ["Tile this", "Space"],
  ["Text size", "+", "−"],
];

export const openOptions = () => openDialog((close) => <OptionsDialog onClose={close} />);

function Option({ store, ...words }: { store: Store<boolean>; label: string; hint: string }) {
  return <Switch {...words} checked={useStore(store)} onChange={store.set} />;
}

function OptionsDialog({ onClose }: { onClose: () => void }) {
  const size = useStore(fontSize);
  const phone = usePhone();
  return (
    <Dialog title="Terminal options and keys" wide onClose={onClose}>
      <div className="flex items-center gap-1">
        <span className="flex-1 font-medium">Text size</span>
        <IconButton label="Smaller text" tone="plain" icon={Minus} disabled={size <= fontSizes.least} onClick={() => resizeFont(-1)} />
        <output className="w-14 text-center tabular-nums">{size} px</output>
        <IconButton label="Larger text" tone="plain" icon={Plus} disabled={size >= fontSizes.most} onClick={() => resizeFont(1)} />
      </div>
      {!phone && <Option store={focusOnHover} label="Focus on hover" hint="What you type goes to the tile under the pointer." />}
      {apple ? (
        <Option store={optionIsMeta} label="Option is Meta" hint="For Emacs and the shell. Option then types no special characters." />
      ) : (
        <Option store={ctrlVPastes} label="Ctrl-V pastes" hint="Shells and editors then do not get that key." />
      )}
      <Option store={screenReader} label="Screen-reader mode" hint="Announces output and lets you read it by line. It is slower." />
      <div className="grid gap-x-8 gap-y-4 border-t pt-4 text-sm md:grid-cols-[5fr_3fr]">
        <Group title="In a terminal" shortcuts={within} />
        {!phone && <Group title="On its tab" shortcuts={onTab} />}
      </div>
    </Dialog>
  );
}
