import { entryIdOf, fold } from "@/api/fold";
import type { Entry, SessionEvent } from "@/api/types";

/** All that a card keeps of a transcript. */
export interface Tail {
  /** Oldest first. */
  entries: Entry[];
  /** The plan of the latest prompt. */
  plan?: Entry;
  /** When the last event came. */
  activeAt: number;
}

export const mostEntries = 7;
export const mostText = 1200;

/** Cuts seldom, and at the end of a line if it can, since a cut anywhere else makes the visible words wrap afresh. */
function endOf(text: string): string {
  if (text.length <= mostText) return text;
  const end = text.slice(-mostText * 0.75);
  const line = end.indexOf("\n");
  return line >= 0 && line < mostText / 4 ? end.slice(line + 1) : end.slice(-mostText / 2);
}

/** What a card shows of an entry, if anything. */
function slim({ id, seq, at, kind, text = "", tool, level, outcome, error, continues, attachments, question }: Entry): Entry | undefined {
  const entry = { id, seq, at, kind };
  if (kind === "message" || kind === "thought") return { ...entry, continues, text: endOf(text) };
  if (kind === "prompt" && !continues) return { ...entry, text: (text || (attachments?.[0]?.name ?? "")).slice(0, 200) };
  if (kind === "notice" && level === "error") return { ...entry, text: text.slice(0, 200) };
  if (kind === "turn" && outcome !== "completed") return { ...entry, outcome, error: error?.slice(0, 200) };
  if (question) return { ...entry, text: question.message.slice(0, 200) };
  if (tool) return { ...entry, tool: { kind: tool.kind, status: tool.status, title: tool.title.slice(0, 200) } };
}

/** Puts an entry in its place, which need not be the last. */
export function withEntry(tail: Tail, entry: Entry): Tail {
  let { entries, plan } = tail;
  if (entry.kind === "plan" && entry.seq >= (plan?.seq ?? 0)) plan = entry;
  const kept = slim(entry);
  if (kept) entries = [...entries.filter(({ id }) => id !== entry.id), kept].sort((a, b) => a.id - b.id).slice(-mostEntries);
  if (entries.some(({ kind, seq }) => kind === "prompt" && plan && seq > plan.seq)) plan = undefined;
  return { ...tail, entries, plan };
}

/** Returns the tail as an event leaves it, or the seq to go back to if the event does not fit. */
export function withEvent(tail: Tail, event: SessionEvent): Tail | number {
  const held = tail.entries.find(({ id }) => id === entryIdOf(event));
  if (event.append !== undefined && held?.kind !== "message" && held?.kind !== "thought") return tail;
  const entry = fold(held, event);
  if (entry === "stale") return held?.seq ?? 0;
  return entry && entry !== held ? withEntry(tail, entry) : tail;
}
