import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { ChevronLeft, ClipboardPaste, Copy, ImagePlus, Pencil, Settings2, TextSelect, X } from "lucide-react";
import { useRef } from "react";
import { useNode } from "@/api/resources";
import { Path } from "@/features/folders/Path";
import { usePhone } from "@/lib/media";
import { IconButton, iconButtonClass } from "@/ui/Button";
import { askName, openDialog } from "@/ui/Dialogs";
import { Menu, MenuItem, MenuSeparator } from "@/ui/Menu";
import { pasteFiles, pasteFromClipboard } from "./clipboard";
import { openOptions } from "./OptionsDialog";
import { type Status, StatusIcon } from "./Status";
import { TextDialog } from "./TextDialog";
import { closeTerminal, copy, doingOf, labelOf, rename, type Terminal } from "./terminals";
import type { View } from "./view";

export function PaneHeader({ terminal, view, status }: { terminal: Terminal; view: View; status: Status }) {
  const phone = usePhone();
  const node = useNode(terminal.nodeId);
  const picker = useRef<HTMLInputElement>(null);
  const { name, attachCommand } = terminal;
  const label = labelOf(terminal);
  const doing = doingOf(terminal);
  const Title = phone ? "h1" : "h2";
  const selectText = () => openDialog((close) => <TextDialog text={view.text()} onClose={close} />);
  const pick = () => picker.current?.click();
  return (
    <header className="@container flex h-9 touch:h-14 shrink-0 items-center border-b pr-1 pl-1 md:gap-2 md:pl-3">
      {phone && (
        <Link to="/terminals/{-$terminalId}" params={{ terminalId: undefined }} aria-label="All terminals" className={iconButtonClass()}>
          <ChevronLeft className="size-5" />
        </Link>
      )}
      <div className="flex min-w-0 flex-1 gap-x-3 max-md:flex-col md:items-center">
        <div className="flex min-w-0 items-center gap-1.5 md:flex-auto">
          <span role="status">
            <StatusIcon status={status} className="size-3.5" />
          </span>
          <Title className={clsx("truncate font-medium", name && "md:max-w-2/3 md:shrink-0")}>{label}</Title>
          {doing !== label && (
            <span title={doing} className="min-w-0 flex-1 truncate text-ink-faint text-xs md:flex-initial">
              {doing}
            </span>
          )}
        </div>
        <div className="flex min-w-0 items-center gap-1.5 text-ink-faint text-xs md:max-w-1/2">
          <span className="max-w-32 shrink-0 truncate">{node?.name}</span>
          <Path path={terminal.localPath} />
        </div>
      </div>
      {phone && <IconButton label="Select text" icon={TextSelect} onClick={selectText} />}
      <Menu label={`Actions for ${label}`}>
        <MenuItem
          icon={Pencil}
          disabled={terminal.ended}
          onSelect={() =>
            askName({
              title: "Rename the terminal",
              action: "Rename",
              initial: name,
              placeholder: doing,
              run: (to) => rename(terminal, to),
            })
          }
        >
          Rename…
        </MenuItem>
        <MenuItem icon={TextSelect} onSelect={selectText}>
          Select text…
        </MenuItem>
        {!terminal.ended && (
          <>
            <MenuItem icon={ClipboardPaste} onSelect={() => pasteFromClipboard(view).then(() => view.xterm.focus())}>
              Paste
            </MenuItem>
            <MenuItem icon={ImagePlus} onSelect={pick}>
              Add an image…
            </MenuItem>
            {attachCommand && (
              <MenuItem icon={Copy} onSelect={() => copy(attachCommand, `Copied. Run it on ${node?.name ?? "the Node"}.`)}>
                Copy the attach command
              </MenuItem>
            )}
          </>
        )}
        <MenuItem icon={Settings2} onSelect={openOptions}>
          Options and keys…
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={X} danger={terminal.kind !== "tmux"} onSelect={() => closeTerminal(terminal)}>
          {terminal.kind === "tmux" ? "Detach" : "Close"}
        </MenuItem>
      </Menu>
      <input
        ref={picker}
        type="file"
        accept="image/*"
        multiple
        hidden
        onChange={({ target }) => {
          void pasteFiles(
            view,
            [...(target.files ?? [])].map((file) => ({ file })),
          );
          target.value = "";
          view.xterm.focus();
        }}
      />
    </header>
  );
}
