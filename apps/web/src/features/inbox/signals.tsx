import { useMutation } from "@tanstack/react-query";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { blocks, type Signal } from "@/api/types";
import { sentence } from "@/lib/format";
import { Button } from "@/ui/Button";

/** Approvals and questions first, since each blocks an agent; then oldest first, so that a new signal moves none of its kind. */
export const byUrgency = (a: Signal, b: Signal) =>
  Number(blocks(b)) - Number(blocks(a)) || Date.parse(a.createdAt) - Date.parse(b.createdAt) || a.id.localeCompare(b.id);

/** A signal's title, for a place that already names its session. */
export const gistOf = (signal: Signal) => sentence(signal.title.replace(/^The session "(?:[^"\\]|\\.)*" /, ""));

/** The other kinds close only when their cause ends. */
const dismissible = ["session", "cloned_node", "clock"];

export function DismissButton({ signal }: { signal: Signal }) {
  const dismiss = useMutation({ mutationFn: () => call(api.DELETE("/api/signals/{id}", { params: byId(signal.id) })) });
  return useCan("run") && dismissible.includes(signal.kind) ? (
    <Button
      className="z-2"
      title="Close this signal. Nothing is deleted."
      busy={dismiss.isPending}
      // The next signal takes this one's place, where the rest of a double click would land.
      onClick={(event) => event.detail < 2 && dismiss.mutate()}
    >
      Dismiss
    </Button>
  ) : null;
}
