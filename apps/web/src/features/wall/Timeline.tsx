import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import {
  Check,
  Circle,
  CircleCheck,
  CircleSlash,
  CircleStop,
  CircleX,
  Clock,
  Hand,
  type LucideIcon,
  MessageCircleQuestion,
  Play,
  X,
} from "lucide-react";
import { memo, useDeferredValue } from "react";
import { api, call } from "@/api/client";
import { liveList } from "@/api/live";
import { hasOlderSessions, useApprovals, useQuestions, useSessions } from "@/api/resources";
import { type Schema, sessionLabel } from "@/api/types";
import { formatDateTime, formatDuration } from "@/lib/format";
import { Dialog } from "@/ui/Dialog";
import { useClock } from "@/ui/Time";
import { Unread } from "@/ui/Unread";

type Activity = Schema<"Activity">;

const most = 60;

/** Oldest first, for the fleet or for one workspace. */
const activity = liveList({
  resource: "activity",
  idOf: (line) => line.id,
  scopeOf: (line) => line.workspaceId,
  read: async (scope) =>
    (await call(api.GET("/api/activity", { params: { query: { workspaceId: scope || undefined, limit: most } } }))).items.reverse(),
  most,
});

const wordings: Record<string, [string, LucideIcon, string?]> = {
  session_started: ["Started", Play],
  session_resumed: ["Resumed", Play],
  "session_ended stopped": ["Stopped", CircleStop],
  "session_ended failed": ["Failed", CircleX, "text-danger"],
  "turn_ended completed": ["Turn completed", CircleCheck, "text-success"],
  "turn_ended cancelled": ["Turn cancelled", CircleSlash],
  "turn_ended interrupted": ["Turn interrupted", CircleSlash],
  "turn_ended failed": ["Turn failed", CircleX, "text-danger"],
  approval_asked: ["Asked", Hand],
  "approval_decided allowed": ["Allowed", Check],
  "approval_decided denied": ["Denied", X],
  "approval_decided expired": ["Not answered in time", Clock],
  question_asked: ["Asked", MessageCircleQuestion],
  "question_settled answered": ["Answered", Check],
  "question_settled declined": ["Declined", X],
  "question_settled cancelled": ["Question cancelled", CircleSlash],
  "question_settled expired": ["Not answered in time", Clock],
};

const wordingOf = ({ kind, result }: Activity) => wordings[result ? `${kind} ${result}` : kind];

function Age({ time }: { time: string }) {
  const age = useClock((now) => (now - Date.parse(time) < 60_000 ? "now" : formatDuration(now - Date.parse(time))));
  return (
    <time dateTime={time} title={formatDateTime(time)} className="shrink-0 text-ink-faint text-xs tabular-nums">
      {age}
    </time>
  );
}

const Line = memo(function Line({ line, name, waiting }: { line: Activity; name: string; waiting: boolean }) {
  const [words, Icon = Circle, color = "text-ink-faint"] = wordingOf(line) ?? [];
  return (
    <li className="[contain-intrinsic-height:auto_3rem] [content-visibility:auto]">
      <Link
        to="/sessions/$sessionId"
        params={{ sessionId: line.sessionId }}
        search={{ entry: line.entryId }}
        className="flex gap-2.5 rounded-md px-2 py-1.5 -outline-offset-2 hover:bg-hover"
      >
        <Icon className={`h-[1lh] w-3.5 ${waiting ? "text-attention" : color}`} />
        <span className="min-w-0 flex-1">
          <span className="flex items-baseline gap-2">
            <span className="min-w-0 flex-1 truncate font-medium">{name}</span> <Age time={line.at} />
          </span>{" "}
          <span className="wrap-anywhere line-clamp-2 text-ink-faint text-xs">
            {words}
            {line.actor && ` by ${line.actor}`}
            {line.text && `: ${line.text}`}
          </span>
        </span>
      </Link>
    </li>
  );
});

const none: Activity[] = [];

function Lines({ workspaceId }: { workspaceId?: string }) {
  const read = useQuery(activity.query(workspaceId));
  const names = new Map(useSessions()?.map((session) => [session.id, sessionLabel(session)]));
  const pending = new Set(
    [...(useApprovals() ?? []), ...(useQuestions() ?? [])].map(({ sessionId, entryId }) => `${sessionId} ${entryId}`),
  );
  // Deferred, so that React draws sixty lines in slices.
  const items = useDeferredValue(read.data ?? none, none);
  if (!read.isSuccess) return <Unread what="The activity" queries={[read]} />;
  // A deleted session's lines go with it.
  const shown = (line: Activity) => wordingOf(line) && (names.has(line.sessionId) || hasOlderSessions.get());
  if (!read.data.some(shown)) return <p className="px-2 text-ink-faint">Starts, approvals and finished turns will be listed here.</p>;
  return (
    <ol>
      {items
        .filter(shown)
        .reverse()
        .map((line) => (
          <Line
            key={line.id}
            line={line}
            name={names.get(line.sessionId) ?? line.sessionName ?? "A session"}
            waiting={pending.has(`${line.sessionId} ${line.entryId}`)}
          />
        ))}
    </ol>
  );
}

/** What the fleet has done lately, newest first. With `onClose` it is a dialog. */
export default function Timeline({ workspaceId, onClose }: { workspaceId?: string; onClose?: () => void }) {
  const lines = <Lines workspaceId={workspaceId} />;
  return onClose ? (
    <Dialog title="Activity" onClose={onClose}>
      <div className="-mx-2">{lines}</div>
    </Dialog>
  ) : (
    lines
  );
}
