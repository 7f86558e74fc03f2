import { queryOptions } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, byId, call, readAll } from "@/api/client";
import { onChange, streamSettled } from "@/api/stream";

const key = "notifications";

/** The stream says only that something changed, since not everyone may see what. Nor does it tell of a sign-in that ended. */
function list<T>(name: string[], read: Parameters<typeof readAll<T>>[0]) {
  return queryOptions({ queryKey: [key, ...name], queryFn: () => streamSettled().then(() => readAll(read)), staleTime: 0 });
}

export const devices = list(["devices"], (query) => api.GET("/api/push/devices", { params: { query } }));
export const webhooks = list(["webhooks"], (query) => api.GET("/api/webhooks", { params: { query } }));
export const deliveries = (id: string) =>
  list(["deliveries", id], (query) => api.GET("/api/webhooks/{id}/deliveries", { params: { ...byId(id), query } }));

const refresh = () => cache.invalidateQueries({ queryKey: [key] });

// A busy outbox changes many times a second.
let waiting = false;
onChange("notifications", () => {
  if (waiting) return;
  waiting = true;
  setTimeout(() => {
    waiting = false;
    void refresh();
  }, 300);
});

/** Waits for a request that changes one of the lists, and until they show it. */
export async function change<T>(request: Promise<{ data?: T }>): Promise<T> {
  const result = await call(request);
  await refresh();
  return result;
}

export const events = [
  { id: "signal.opened", name: "Something needs you", hint: "Approvals, questions, failed sessions: all that enters the Inbox." },
  { id: "signal.closed", name: "It no longer does", hint: "It was answered, dismissed or mended." },
  { id: "turn.failed", name: "A turn fails", hint: "The agent stopped with an error." },
  { id: "turn.ended", name: "Any turn ends", hint: "Completed, cancelled, failed or interrupted." },
  { id: "node.offline", name: "A Node goes offline", hint: "For two minutes, while it has live sessions." },
];
