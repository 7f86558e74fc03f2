import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { CirclePause, CircleStop, CircleX, CloudOff, Hourglass, type LucideIcon } from "lucide-react";
import { lazy, Suspense } from "react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { useNode, useWorkspace } from "@/api/resources";
import { isEnded, isWaiting, type Session } from "@/api/types";
import { CheckLink } from "@/features/nodes/CheckLink";
import { formatDuration, sentence } from "@/lib/format";
import { Prose } from "@/ui/Notice";
import { useClock } from "@/ui/Time";
import type { Feed } from "./feed";

const SetupChoices = lazy(() => import("@/features/worktrees/SetupChoices"));

/** A working agent is often silent for less than this. */
const quietAfterMs = 30_000;

const doing = {
  queued: "waiting to start",
  starting: "starting",
  running: "working",
  cancelling: "cancelling its turn",
  idle: "idle",
};

function stateOf(
  session: Session,
  node: string,
  quiet: string,
  runs: boolean,
  archived: boolean,
): [icon: LucideIcon, text: string, failed?: boolean] | undefined {
  if (session.state === "offline") {
    const last = session.lastState ? ` It was ${doing[session.lastState]} when last heard from.` : "";
    return [
      CloudOff,
      `${node} is offline, so the state of this session is unknown.${last}${session.stopping ? " It will be stopped when the Node is back." : ""}`,
    ];
  }
  if (session.following && session.state !== "failed" && !session.heldUp) return undefined; // what is in place of its composer says it
  if (isEnded(session)) {
    // The composer says the same to those who have one.
    const next = archived
      ? "Its workspace is archived, and takes no new work."
      : runs
        ? ""
        : session.resumable
          ? "It can be resumed."
          : "It cannot be resumed.";
    return session.state === "failed"
      ? [CircleX, `This session failed. ${session.error ? sentence(session.error) : ""} ${next}`, true]
      : [CircleStop, `This session was stopped. ${next}`];
  }
  if (session.heldUp) return [CirclePause, `The agent is held up. ${sentence(session.heldUp)}`, true];
  if (!quiet) return undefined;
  return [
    Hourglass,
    `Quiet for ${quiet}.${session.state === "cancelling" ? " The agent has not answered the cancel. Stop ends it for certain." : ""}`,
  ];
}

/** How long a busy session has been quiet, if that is worth saying. */
function useQuiet(session: Session, feed: Feed): string {
  const busy = session.state !== "idle" && session.state !== "offline" && !isEnded(session) && !isWaiting(session);
  const seemsQuiet = useClock((now) => busy && now - Math.max(Date.parse(session.activeAt), feed.window.heardAt) >= quietAfterMs);
  // The stream does not say when only `activeAt` has changed, so the list may have missed what came before this screen opened.
  const { data: read } = useQuery({
    queryKey: ["activeAt", session.id],
    queryFn: async () => (await call(api.GET("/api/sessions/{id}", { params: byId(session.id) }))).activeAt,
    enabled: seemsQuiet,
    gcTime: 0,
  });
  return useClock((now) => {
    if (!busy || !read) return "";
    const ms = now - Math.max(Date.parse(session.activeAt), Date.parse(read), feed.window.heardAt);
    return ms >= quietAfterMs ? formatDuration(ms) : "";
  });
}

/** Says what the transcript cannot: why nothing is happening. */
export function SessionState({ session, feed }: { session: Session; feed: Feed }) {
  const node = useNode(session.nodeId)?.name ?? "Its Node";
  const quiet = useQuiet(session, feed);
  const runs = useCan("run");
  const archived = Boolean(useWorkspace(session.workspaceId)?.archivedAt);
  const [Icon, text, failed] = stateOf(session, node, quiet, runs, archived) ?? [];
  return (
    // A count of seconds is not worth reading out.
    <div role="status" aria-live={quiet ? "off" : undefined} className="mx-auto w-full max-w-3xl shrink-0 px-3 md:px-4">
      {Icon && text && (
        <p
          className={clsx(
            "mb-2 flex gap-2 rounded-lg px-3 py-2 text-sm",
            failed ? "bg-danger-wash text-danger" : "bg-sunken text-ink-soft",
          )}
        >
          <Icon className="h-5" />
          <span
            tabIndex={text.length > 240 ? 0 : undefined}
            className={clsx("min-w-0 flex-1 whitespace-pre-line", text.length > 240 && "max-h-32 overflow-y-auto")}
          >
            <Prose text={text} />
            {session.state === "failed" && session.error?.startsWith(`start ${session.agent}:`) && <CheckLink nodeId={session.nodeId} />}
          </span>
        </p>
      )}
      {runs && session.setup === "unfinished" && session.resumable && (
        <Suspense>
          <SetupChoices session={session} />
        </Suspense>
      )}
    </div>
  );
}
