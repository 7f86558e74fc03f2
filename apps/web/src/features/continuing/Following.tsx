import { useMutation } from "@tanstack/react-query";
import { Eye, Play, SquareTerminal } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { sessions } from "@/api/resources";
import { isEnded, type Session } from "@/api/types";
import { Button } from "@/ui/Button";
import { Problem } from "@/ui/Notice";

function describe(session: Session): [heading: string, text: string] {
  const state = session.terminal?.state;
  if (state === "closed") return ["Its terminal has closed", "It can go on in Fleet, where the agent asks before it acts."];
  if (isEnded(session)) return ["No longer followed", "It may still be running in its terminal."];
  if (session.state === "offline" || !state) return ["Read-only", "Fleet follows this session from its files."];
  if (state === "waiting") return ["Waiting in its terminal", "It can only be answered there."];
  return [
    state === "working" ? "Working in its terminal" : "Idle in its terminal",
    "Fleet only follows it. Write to it there, or leave it there to go on here.",
  ];
}

/** Stands in for the composer of a session that Fleet only follows. */
export default function Following({ session }: { session: Session }) {
  const runs = useCan("run");
  const { id, placementId, agent, agentSessionId } = session;
  const start = useMutation({
    meta: { inline: true },
    mutationFn: async (follow: boolean) =>
      sessions.put(
        await call(
          follow
            ? api.POST("/api/sessions", { body: { placementId, agent, agentSessionId, follow } })
            : api.POST("/api/sessions/{id}/resume", { params: byId(id) }),
        ),
      ),
  });
  const [heading, text] = describe(session);
  const doing = session.state === "running" && session.terminal?.title;
  return (
    <div className="mx-auto w-full max-w-3xl shrink-0 space-y-2 px-3 pb-[max(0.75rem,var(--safe-bottom,env(safe-area-inset-bottom)))] md:px-4">
      <Problem error={start.error} />
      <section aria-label="Followed session" className="flex flex-wrap items-center gap-3 rounded-xl border bg-sunken px-4 py-3">
        <div role="status" className="flex min-w-0 flex-1 basis-64 gap-3">
          <SquareTerminal className="h-[1lh] text-ink-soft" />
          <div className="min-w-0">
            <h2 className="font-medium">{heading}</h2>
            {doing && <code className="wrap-anywhere line-clamp-3 py-0.5 text-xs">{doing}</code>}
            <p className="text-ink-soft text-sm">{text}</p>
          </div>
        </div>
        {runs && session.resumable && (
          <div className="flex gap-2 max-md:w-full max-md:*:flex-1">
            <Button icon={Eye} busy={start.isPending && start.variables} onClick={() => start.mutate(true)}>
              Follow again
            </Button>
            <Button tone="primary" icon={Play} busy={start.isPending && !start.variables} onClick={() => start.mutate(false)}>
              Continue in Fleet
            </Button>
          </div>
        )}
      </section>
    </div>
  );
}
