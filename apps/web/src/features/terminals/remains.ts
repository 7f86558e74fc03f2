import { onChange } from "@/api/stream";
import { createStore } from "@/lib/store";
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

export const withRemains = (listed: Terminal[], kept: Map<string, Remains>) => [
  ...listed.filter(({ id }) => !kept.has(id)),
  ...[...kept.values()].flatMap(({ terminal }) => terminal ?? []),
];

// One that tmux kept can come back, as when its Node allows terminals again.
onChange("terminal", ({ id, value }) => {
  if (value && !value.ended && remains.get().has(id)) remains.set(new Map([...remains.get()].filter(([other]) => other !== id)));
});
