import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { composes } from "@/lib/keys";
import { createStore, useStore } from "@/lib/store";
import { toastError } from "@/ui/toasts";
import { focusWanted, mostTiles } from "./layout";
import { StatusIcon, statusOf } from "./Status";
import { closeTerminal, doingOf, labelOf, rename, type Terminal } from "./terminals";

/** The terminal whose tab is a field for its name. */
export const renaming = createStore("");

export const focusTab = (id: string) => document.getElementById(`tab-${id}`)?.focus();

interface Props {
  list: Terminal[];
  active?: string;
  /** Given while tiling. */
  tiled?: string[];
  onTile: (id: string, tiled: boolean, byPointer: boolean) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

export function Tabs({ list, active, tiled, onTile, onKeyDown }: Props) {
  const edited = useStore(renaming);
  useEffect(() => {
    document.getElementById(`tab-${active}`)?.parentElement?.scrollIntoView({ inline: "nearest", block: "nearest" });
  }, [active]);
  return (
    <nav aria-label="Terminals" className="flex min-w-0 gap-1 overflow-x-auto p-1">
      {list.map((terminal) => {
        const { id } = terminal;
        const label = labelOf(terminal);
        return (
          <div
            key={id}
            className={clsx(
              "group flex h-8 touch:h-11 w-44 min-w-28 touch:min-w-40 items-center rounded-md",
              id === active ? "bg-sunken text-ink" : "text-ink-soft hover:bg-hover",
            )}
          >
            {tiled && (
              <label className="grid h-full w-6 touch:w-11 shrink-0 cursor-pointer place-items-center pl-1.5">
                <input
                  type="checkbox"
                  aria-label={`Tile ${label}`}
                  className="size-3.5 accent-accent-solid"
                  checked={tiled.includes(id)}
                  disabled={tiled.length >= mostTiles && !tiled.includes(id)}
                  onChange={({ target }) => onTile(id, target.checked, !target.matches(":focus-visible"))}
                />
              </label>
            )}
            {edited === id ? (
              <NameField terminal={terminal} />
            ) : (
              <Link
                id={`tab-${id}`}
                data-tab
                to="/terminals/{-$terminalId}"
                params={{ terminalId: id }}
                title={`${label}\nDouble-click to rename`}
                className="flex h-full min-w-0 flex-1 select-none items-center gap-1.5 rounded-md pl-2 font-medium -outline-offset-2"
                onClick={() => focusWanted.set(id)}
                onDoubleClick={() => {
                  focusWanted.set("");
                  renaming.set(id);
                }}
                onKeyDown={onKeyDown}
              >
                <span className="truncate">{label}</span>
                <span className={clsx("order-first", tiled && terminal.online && !terminal.ended && "hidden")}>
                  <StatusIcon status={statusOf(terminal)} className="size-3.5" />
                </span>
              </Link>
            )}
            <button
              type="button"
              aria-label={`Close ${label}`}
              title="Close"
              tabIndex={id === active ? 0 : -1}
              className={clsx(
                "mr-1 grid size-6 touch:size-11 shrink-0 place-items-center rounded text-ink-faint hover:bg-hover hover:text-ink",
                id !== active && "opacity-0 touch:opacity-100 group-hover:opacity-100",
              )}
              onClick={() => closeTerminal(terminal)}
            >
              <X className="size-3.5" />
            </button>
          </div>
        );
      })}
    </nav>
  );
}

function NameField({ terminal }: { terminal: Terminal }) {
  const [name, setName] = useState(terminal.name ?? "");
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  function finish(refocus: boolean) {
    if (renaming.get() !== terminal.id) return;
    renaming.set("");
    if (refocus) focusWanted.set(terminal.id);
  }
  function save(refocus: boolean) {
    if (renaming.get() !== terminal.id) return;
    if (name.trim() === (terminal.name ?? "")) finish(refocus);
    else rename(terminal, name).then(() => finish(refocus && document.activeElement === field.current), toastError);
  }
  return (
    <input
      ref={field}
      type="text"
      aria-label="Name of the terminal"
      className="mx-1 h-6 w-full min-w-0 rounded bg-surface px-1 touch:text-[1rem] outline-offset-0"
      maxLength={200}
      placeholder={doingOf(terminal)}
      value={name}
      onChange={(event) => setName(event.target.value)}
      onBlur={() => save(false)}
      onKeyDown={(event) => {
        if (composes(event)) return;
        if (event.key === "Enter") save(true);
        else if (event.key === "Escape") finish(true);
      }}
    />
  );
}
