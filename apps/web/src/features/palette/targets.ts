import { useNavigate } from "@tanstack/react-router";
import {
  Box,
  GitBranch,
  GitPullRequestArrow,
  Inbox,
  Keyboard,
  LayoutGrid,
  type LucideIcon,
  Server,
  SquarePen,
  SquareTerminal,
  TextSearch,
  Volume2,
  VolumeX,
} from "lucide-react";
import { useMemo } from "react";
import { useCan } from "@/api/auth";
import { byOrder, useNodes, useSessions, useWorkspaces } from "@/api/resources";
import { type Session, sessionLabel } from "@/api/types";
import { useFurtherPlaces } from "@/app/places";
import { muted } from "@/features/alerts/tones";
import { useContextActions } from "@/features/context/targets";
import { openNewSession } from "@/features/new-session/open";
import { openConnectNode } from "@/features/nodes/open";
import { useReviewTargets } from "@/features/review/targets";
import { statusOf } from "@/features/sessions/status";
import { useSections } from "@/features/settings/sections";
import { useTerminalTargets } from "@/features/terminals/targets";
import { useStore } from "@/lib/store";
import { openShortcuts } from "./open";
import { type Findable, plain } from "./rank";

export interface Target extends Findable {
  id: string;
  group: "Sessions" | "Actions" | "Go to" | "Workspaces" | "Worktrees" | "Settings" | "Transcripts";
  label: string;
  detail?: string;
  icon?: LucideIcon;
  session?: Session;
  keys?: string[];
  run: () => void;
}

const target = (fields: Omit<Target, "name" | "words">, words = ""): Target => ({
  ...fields,
  name: plain(fields.label),
  words: plain(`${fields.detail ?? ""} ${words}`),
});

const urgency = ["needs-me", "working", "idle", "offline", "ended"];
// Not by activity, which would move a row from under the selection as agents work.
const byUrgency = (a: Session, b: Session) =>
  urgency.indexOf(statusOf(a).kind) - urgency.indexOf(statusOf(b).kind) || Date.parse(b.createdAt) - Date.parse(a.createdAt);

/** Every session that has been read, those that need a person first. It is undefined until they have been. */
export function useSessionTargets(): Target[] | undefined {
  const navigate = useNavigate();
  const sessions = useSessions();
  const workspaces = useWorkspaces();
  const nodes = useNodes();
  return useMemo(() => {
    if (!sessions || !workspaces || !nodes) return undefined;
    const names = new Map([...workspaces, ...nodes].map(({ id, name }) => [id, name]));
    return sessions.toSorted(byUrgency).map((session) =>
      target(
        {
          id: session.id,
          group: "Sessions",
          label: sessionLabel(session),
          detail: [names.get(session.workspaceId), names.get(session.nodeId)].filter(Boolean).join(" · "),
          session,
          run: () => navigate({ to: "/sessions/$sessionId", params: { sessionId: session.id } }),
        },
        [session.title, statusOf(session).label, session.yolo && "yolo", ...(session.tags ?? []).map((tag) => tag.name)]
          .filter(Boolean)
          .join(" "),
      ),
    );
  }, [sessions, workspaces, nodes, navigate]);
}

/** The actions, places, workspaces and sections of Settings that this person's role has. */
export function useOtherTargets(): Target[] {
  const navigate = useNavigate();
  const workspaces = useWorkspaces()?.filter(({ archivedAt }) => !archivedAt) ?? [];
  const sections = useSections();
  const runs = useCan("run");
  const admin = useCan("admin");
  const quiet = useStore(muted);
  const action = (label: string, icon: LucideIcon, run: () => void, words: string, keys?: string[]) =>
    target({ id: label, group: "Actions", label, icon, run, keys }, words);
  const place = (label: string, icon: LucideIcon, to: "/inbox" | "/sessions" | "/review", words: string, key: string) =>
    target({ id: to, group: "Go to", label, icon, keys: ["G", "then", key], run: () => navigate({ to }) }, words);
  return [
    ...(runs ? [action("New session", SquarePen, () => openNewSession(), "start create agent", ["C"])] : []),
    ...(runs ? [action("Continue from a terminal…", SquareTerminal, () => navigate({ to: "/continue" }), "adopt follow import cli")] : []),
    ...(admin ? [action("Connect a Node", Server, openConnectNode, "add machine enrol")] : []),
    ...useContextActions().map((fields) => action(...fields)),
    action(quiet ? "Unmute sounds" : "Mute sounds", quiet ? Volume2 : VolumeX, () => muted.set(!quiet), "alerts tones"),
    action("Keyboard shortcuts", Keyboard, openShortcuts, "help keys", ["?"]),
    place("Inbox", Inbox, "/inbox", "approvals questions signals", "I"),
    place("Sessions", LayoutGrid, "/sessions", "all wall home", "S"),
    place("Review", GitPullRequestArrow, "/review", "queue diff changes merge integrate", "R"),
    target(
      { id: "/worktrees", group: "Go to", label: "Worktrees", icon: GitBranch, run: () => navigate({ to: "/worktrees" }) },
      "branches sync",
    ),
    ...useFurtherPlaces().map(({ to, label, icon, keys, words }) =>
      target({ id: to, group: "Go to", label, icon, keys, run: () => navigate({ to }) }, words),
    ),
    ...useTerminalTargets().map((fields) => target(...fields)),
    ...workspaces.toSorted(byOrder).map(({ id, name }) => {
      const run = () => navigate({ to: "/sessions", search: { workspace: id } });
      return target({ id, group: "Workspaces", label: name, icon: Box, run }, "workspace");
    }),
    ...sections.map(({ id, title, hint, icon }) => {
      const run = () => navigate({ to: "/settings/{-$section}", params: { section: id } });
      return target({ id: `settings/${id}`, group: "Settings", label: title, detail: hint, icon, run }, "settings");
    }),
  ];
}

export const useWorktreeTargets = (): Target[] => useReviewTargets().map((fields) => target(fields, "review diff worktree"));

/** Takes what was typed to the search of all transcripts. */
export function useTranscriptTarget(query: string): Target {
  const navigate = useNavigate();
  const q = query.trim();
  const run = () => navigate({ to: "/search", search: { q } });
  return target({ id: "transcripts", group: "Transcripts", label: `Search transcripts for “${q}”`, icon: TextSearch, run });
}
