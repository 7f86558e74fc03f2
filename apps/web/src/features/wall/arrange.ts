import { blocks, type FleetNode, type Placement, type Session, type Signal, sessionLabel, type Workspace } from "@/api/types";
import type { WallSearch } from "@/app/router";
import { plain } from "@/features/palette/rank";
import { type Status, statusOf } from "@/features/sessions/status";
import { groupBy } from "@/lib/group";

export type Kind = Status["kind"];

export interface Catalogue {
  workspaces: Workspace[];
  placements: Placement[];
  nodes: FleetNode[];
}

/** The open signals of each session, the most urgent first. */
export type Needs = Map<string | undefined, Signal[]>;

/** Each session is of one kind. It needs a person exactly when the Inbox says so, even if it has failed or is offline. */
export function kindOf(session: Session, needs: Needs): Kind {
  if (needs.has(session.id)) return "needs-me";
  const { kind } = statusOf(session);
  return kind === "needs-me" ? "working" : kind; // its approval or question is answered, and the answer is on its way
}

export const sameTag = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Returns a test for the workspace, tag and text filters. Each word of the text must be found somewhere. */
export function matcher({ workspace, tag, q = "" }: WallSearch, { workspaces, nodes }: Catalogue) {
  const words = plain(q).split(/\s+/).filter(Boolean);
  const names = new Map([...workspaces, ...nodes].map(({ id, name }) => [id, name]));
  return (session: Session): boolean => {
    const tags = session.tags?.map(({ name }) => name) ?? [];
    if ((workspace && session.workspaceId !== workspace) || (tag && !tags.some((name) => sameTag(name, tag)))) return false;
    if (words.length === 0) return true;
    const about = [sessionLabel(session), session.title, names.get(session.workspaceId), names.get(session.nodeId), session.agent];
    const text = plain([...about, ...tags, session.yolo ? "yolo" : ""].join(" "));
    return words.every((word) => text.includes(word));
  };
}

/** Groups sessions by workspace in the tree's order, which nothing that an agent does can change. */
export function byWorkspace(sessions: Session[], { workspaces, placements }: Catalogue) {
  const placed = new Map(placements.map(({ id, order }) => [id, order]));
  const rank = (session: Session) => placed.get(session.placementId) ?? 0;
  const groups = groupBy(
    sessions.toSorted((a, b) => rank(a) - rank(b) || a.order - b.order),
    (session) => session.workspaceId,
  );
  const known = new Map(workspaces.map((workspace) => [workspace.id, workspace]));
  return [...groups]
    .map(([id, members]) => ({ id, name: known.get(id)?.name ?? "Deleted workspace", order: known.get(id)?.order ?? 2 ** 53, members }))
    .sort((a, b) => a.order - b.order);
}

/** A session's place at the front of the wall. */
export interface Slot {
  id: string;
  /** It has had an approval or a question here. */
  asked: boolean;
  /** When it stopped needing a person. */
  settledAt?: number;
}

/** Gives each session that needs a person a slot, and moves no slot that has had an approval. Returns `slots` if nothing changes. */
export function seat(slots: Slot[], needs: Needs, now: number): Slot[] {
  const asks = (id: string) => blocks(needs.get(id)?.[0]);
  const seated = new Set(slots.map(({ id }) => id));
  const next = slots.map((slot) => {
    const asked = slot.asked || asks(slot.id);
    const settledAt = needs.has(slot.id) ? undefined : (slot.settledAt ?? now);
    return asked === slot.asked && settledAt === slot.settledAt ? slot : { id: slot.id, asked, settledAt };
  });
  for (const id of needs.keys()) if (id && !seated.has(id)) next.push({ id, asked: asks(id) });
  next.sort((a, b) => Number(b.asked) - Number(a.asked));
  return next.every((slot, i) => slot === slots[i]) ? slots : next;
}

/** Frees settled slots, a while after they settled. While a person is `aiming`, it keeps those whose going would move an approval. */
export function release(slots: Slot[], now: number, aiming: boolean): Slot[] {
  const lastAsking = slots.findLastIndex((slot) => slot.asked && slot.settledAt === undefined);
  const next = slots.filter(({ settledAt }, i) => {
    if (settledAt === undefined) return true;
    // A finger gives no sign that it is coming, so it gets the longer wait.
    return i < lastAsking ? aiming || now - settledAt < 4000 : now - settledAt < 1200;
  });
  return next.length === slots.length ? slots : next;
}
