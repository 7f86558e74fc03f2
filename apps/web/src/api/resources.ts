import { useQuery } from "@tanstack/react-query";
import { createStore } from "@/lib/store";
import { cache } from "./cache";
import { api, call, readAll } from "./client";
import { liveList } from "./live";

const idOf = (item: { id: string }) => item.id;

export const nodes = liveList({ resource: "node", idOf, read: () => readAll((query) => api.GET("/api/nodes", { params: { query } })) });

export const workspaces = liveList({
  resource: "workspace",
  idOf,
  read: () => readAll((query) => api.GET("/api/workspaces", { params: { query } })),
});

export const placements = liveList({
  resource: "placement",
  idOf,
  read: () => readAll((query) => api.GET("/api/placements", { params: { query } })),
});

/** The approvals that can still be answered. */
export const approvals = liveList({
  resource: "approval",
  idOf,
  read: () => readAll((query) => api.GET("/api/approvals", { params: { query } })),
  keep: (approval) => approval.status === "pending" && !approval.decision,
});

/** The questions that can still be answered. */
export const questions = liveList({
  resource: "question",
  idOf,
  read: () => readAll((query) => api.GET("/api/questions", { params: { query } })),
  keep: (question) => question.status === "pending" && !question.answer,
});

export const signals = liveList({
  resource: "signal",
  idOf,
  read: () => readAll((query) => api.GET("/api/signals", { params: { query } })),
});

export const settings = liveList({ resource: "settings", idOf: () => "host", read: async () => [await call(api.GET("/api/settings"))] });

const sessionsPerLoad = 500;
let sessionsWanted = sessionsPerLoad;

/** Whether the Host may have ended sessions that are older than those in the list. */
export const hasOlderSessions = createStore(false);

/** Every live session, and the newest of those that have ended. */
export const sessions = liveList({
  resource: "session",
  idOf,
  async read() {
    const newest = await readAll((query) => api.GET("/api/sessions", { params: { query } }), sessionsWanted);
    hasOlderSessions.set(newest.length >= sessionsWanted);
    if (!hasOlderSessions.get()) return newest;
    const live = await readAll((query) => api.GET("/api/sessions", { params: { query: { ...query, live: true } } }));
    return [...new Map([...newest, ...live].map((session) => [session.id, session])).values()];
  },
});

export function loadOlderSessions() {
  sessionsWanted += sessionsPerLoad;
  return cache.refetchQueries(sessions.query());
}

// Each list is undefined until it has loaded, and is in no order: sort by `order` or by time.
export const useNodes = () => useQuery(nodes.query()).data;
export const useWorkspaces = () => useQuery(workspaces.query()).data;
export const usePlacements = () => useQuery(placements.query()).data;
export const useSessions = () => useQuery(sessions.query()).data;
export const useApprovals = () => useQuery(approvals.query()).data;
export const useQuestions = () => useQuery(questions.query()).data;
export const useSignals = () => useQuery(signals.query()).data;

// These render again only when their own item changes.
const withId =
  (id: string | undefined) =>
  <T extends { id: string }>(items: T[]) =>
    items.find((item) => item.id === id);
export const useNode = (id: string | undefined) => useQuery({ ...nodes.query(), select: withId(id) }).data;
export const useWorkspace = (id: string | undefined) => useQuery({ ...workspaces.query(), select: withId(id) }).data;
export const useQuestion = (id: string | undefined) => useQuery({ ...questions.query(), select: withId(id) }).data;
export const useSession = (id: string | undefined) => useQuery({ ...sessions.query(), select: withId(id) }).data;

export const byOrder = (a: { order: number }, b: { order: number }) => a.order - b.order;
