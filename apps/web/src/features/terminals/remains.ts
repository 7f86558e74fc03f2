import { useState } from "react";
import { onChange } from "@/api/stream";
import { createStore, useStore } from "@/lib/store";
import type { Terminal } from "./terminals";

/**
 * What this page knows better than the list. The Host drops a terminal once a viewer has been sent its end, and may say so before that
 * end has arrived; so one that is on screen stays until its own connection tells how it ended, and after a failure until it is dismissed.
 */
export interface Remains {
  /** Absent once it is dismissed. */
  terminal?: Terminal;
  /** What a program that failed left on the screen. */
  text?: string;
}

const most = 50;

export const remains = createStore(new Map<string, Remains>());

export function keep(id: string, kept: Remains) {
  remains.set(new Map([...remains.get(), [id, kept] as const].slice(-most)));
}

export const dismiss = (id: string) => keep(id, {});

/**
 * The terminals to show, oldest first. A Host that has just started lists none until their Nodes are back, so one that is in use and
 * leaves the list with no word stays, as offline: its screen, the layout and the focus then outlast the restart.
 */
export function useWithRemains(listed: Terminal[], inUse: (id: string) => boolean): Terminal[] {
  const kept = useStore(remains);
  const [last, setLast] = useState({ listed, all: listed });
  const unlisted = last.all.filter(({ id }) => inUse(id) && !listed.some((other) => other.id === id));
  const all = [...listed, ...unlisted.map((terminal) => ({ ...terminal, online: false }))];
  if (last.listed !== listed) setLast({ listed, all });
  return [...all.filter(({ id }) => !kept.has(id)), ...[...kept.values()].flatMap(({ terminal }) => terminal ?? [])].sort(byAge);
}

const byAge = (a: Terminal, b: Terminal) => Date.parse(a.createdAt) - Date.parse(b.createdAt) || a.id.localeCompare(b.id);

// One that tmux kept can come back, as when its Node allows terminals again.
onChange("terminal", ({ id, value }) => {
  if (value && !value.ended && remains.get().has(id)) remains.set(new Map([...remains.get()].filter(([other]) => other !== id)));
});
