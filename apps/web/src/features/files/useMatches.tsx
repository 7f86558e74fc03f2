import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import type { Schema } from "@/api/types";
import { FileIcon } from "./FileIcon";
import { nameOf, parentOf, shown } from "./paths";
import { findQuery } from "./queries";
import type { Root } from "./root";

export type Match = Schema<"FileMatch">;

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

interface Search {
  query: string;
  type?: Match["type"];
  /** `key` is the one that chose it, if one did. */
  onPick: (match: Match, key?: string) => void;
}

/** The files that match what is typed in a field, and what that field needs to drive their list. The focus stays in it. */
export function useMatches(root: Root, { query, type, onPick }: Search) {
  const id = useId();
  const found = useQuery({ ...findQuery(root, query, type), placeholderData: keepPreviousData });
  const items = found.data?.items ?? [];
  const waiting = found.isPending || found.isPlaceholderData;
  const [state, setState] = useState<{ query: string; at: number; early?: string }>({ query, at: 0 });
  if (state.query !== query) setState({ query, at: 0 });
  const at = Math.min(state.at, items.length - 1);
  const selected = items[at];

  // A key that came before the answer waits for it, and neither takes an earlier match nor sends the message.
  useEffect(() => {
    if (!state.early || waiting) return;
    setState({ ...state, early: undefined });
    if (selected) onPick(selected, state.early);
  });

  /** Takes a key, if it is the list's. */
  function press(key: string, picks: boolean): boolean {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (picks && waiting) setState({ ...state, early: key });
    else if (picks && selected) onPick(selected, key);
    else if (step && selected) setState({ ...state, at: (at + step + items.length) % items.length });
    else return false;
    return true;
  }

  const list = (className: string) =>
    selected && (
      <div
        id={id}
        role="listbox"
        aria-label="Files"
        aria-busy={waiting}
        className={className}
        onMouseDown={(event) => event.preventDefault()}
      >
        {items.map((match, i) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the field has the keys
          <div
            key={match.path}
            ref={i === at ? reveal : undefined}
            id={`${id}-${i}`}
            role="option"
            tabIndex={i === at ? 0 : -1}
            aria-selected={i === at}
            className="flex h-8 touch:h-11 cursor-pointer items-center gap-2 rounded-lg px-2 aria-selected:bg-sunken"
            onMouseMove={() => i !== at && setState({ ...state, at: i })}
            onClick={() => onPick(match)}
          >
            <FileIcon type={match.type} />
            <span className="max-w-3/4 shrink-0 truncate">{shown(nameOf(match.path))}</span>
            <span dir="rtl" className="truncate text-ink-faint text-xs">
              <bdi dir="ltr">{shown(parentOf(match.path))}</bdi>
            </span>
          </div>
        ))}
      </div>
    );
  const aria = selected && { "aria-autocomplete": "list" as const, "aria-controls": id, "aria-activedescendant": `${id}-${at}` };
  return { found, waiting, list, press, aria };
}
