import { baseURL } from "@/lib/base";
import { authQuery, refreshAccess, refreshAuth } from "./auth";
import { cache } from "./cache";
import { Socket } from "./socket";
import { type Follower, Subscriptions } from "./subscriptions";
import type { Schema } from "./types";

/** A resource has changed, or is deleted if there is no value. */
export interface Change<T> {
  id: string;
  rev: number;
  value?: T;
}

interface Resources {
  node: Schema<"Node">;
  workspace: Schema<"Workspace">;
  placement: Schema<"Placement">;
  session: Schema<"Session">;
  turn: Schema<"Turn">;
  approval: Schema<"Approval">;
  question: Schema<"Question">;
  rule: Schema<"Rule">;
  signal: Schema<"Signal">;
  settings: Schema<"Settings">;
  controls: Schema<"Controls">;
  activity: Schema<"Activity">;
  terminal: Schema<"Terminal">;
  worktree: Schema<"Worktree">;
  comment: Schema<"Comment">;
  notifications: { rev?: never };
}

export type Resource = keyof Resources;
export type ValueOf<R extends Resource> = Resources[R];

const listeners = new Set<(frame: Schema<"ChangeFrame">) => void>();

/** Calls a listener with each change to a resource, until the function that it returns is called. */
export function onChange<R extends Resource>(resource: R, listener: (change: Change<ValueOf<R>>) => void): () => void {
  const filtered = ({ resource: changed, id, rev = 0, value }: Schema<"ChangeFrame">) => {
    if (changed === resource) listener({ id, rev, value: value as ValueOf<R> | undefined });
  };
  listeners.add(filtered);
  return () => listeners.delete(filtered);
}

const subscriptions: Subscriptions = new Subscriptions((frame) => socket.send(frame));

// Gathering makes a hundred busy sessions twenty messages a second.
const socket = new Socket(new URL("ws/browser?gatherMs=50", baseURL).href.replace(/^http/, "ws"), {
  opened(again) {
    subscriptions.opened();
    if (again) void reload();
  },
  received(frame) {
    if (frame.type === "events") subscriptions.received(frame.events);
    else if (frame.type === "subscribed") subscriptions.confirmed(frame.sessionId);
    else if (frame.type === "reset") subscriptions.reset(frame.sessionId);
    else if (frame.type === "change") for (const listener of listeners) listener(frame);
    else if (frame.type === "access") void refreshAccess();
    else if (frame.type === "error" && frame.sessionId) subscriptions.confirmed(frame.sessionId);
  },
  dropped: refreshAuth,
});

/** Changes are not replayed, so everything is read again, reads that were under way included. */
async function reload() {
  const predicate = ({ queryKey }: { queryKey: readonly unknown[] }) => queryKey[0] !== authQuery.queryKey[0];
  await cache.cancelQueries({ predicate });
  await cache.invalidateQueries();
}

export const connection = socket.connection;

/** Resolves once the first socket has opened or failed. A read that waits for it misses no change. */
export function streamSettled(): Promise<void> {
  return new Promise((resolve) => {
    if (connection.get() !== "connecting") return resolve();
    const stop = connection.subscribe(() => {
      stop();
      resolve();
    });
  });
}

/** Follows a session's events after a seq, through lost connections. */
export const follow = (sessionId: string, after: number, follower: Follower) => subscriptions.follow(sessionId, after, follower);

/** Keeps the stream open until the function that it returns is called. */
export function openStream(): () => void {
  const closing = new AbortController();
  const nudge = () => document.hidden || socket.nudge();
  document.addEventListener("visibilitychange", nudge, closing);
  for (const type of ["online", "offline"]) addEventListener(type, nudge, closing);
  socket.start();
  return () => {
    closing.abort();
    socket.stop();
  };
}
