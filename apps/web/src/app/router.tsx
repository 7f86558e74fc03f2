import { createRootRoute, createRoute, createRouter, Link, parseSearchWith, redirect, stringifySearchWith } from "@tanstack/react-router";
import { Compass } from "lucide-react";
import { lazy } from "react";
import type { FilesSearch } from "@/features/files/root";
import { InboxScreen } from "@/features/inbox/InboxScreen";
import { OpeningReview } from "@/features/review/Opening";
import { SessionScreen } from "@/features/session/SessionScreen";
import { TreeScreen } from "@/features/tree/TreeScreen";
import { WallScreen } from "@/features/wall/WallScreen";
import { baseURL } from "@/lib/base";
import { savedStore } from "@/lib/saved";
import { buttonClass } from "@/ui/Button";
import { Empty, Loading } from "@/ui/Notice";
import { Broken } from "./Recover";
import { Shell } from "./Shell";

const lastPlace = savedStore("place", "/sessions");

const root = createRootRoute({ component: Shell });
const getParentRoute = () => root;

const text = (value: unknown) => (value === undefined || value === "" ? undefined : String(value));

export interface WallSearch {
  workspace?: string;
  tag?: string;
  q?: string;
  /** "needs-me", or a kind of state. */
  show?: string;
}

export interface TranscriptSearch {
  q?: string;
  workspace?: string;
  session?: string;
  kind?: string;
}

export interface ReviewSearch {
  file?: string;
  /** "12" or "12-15". */
  line?: string;
  side?: string;
  revision?: string;
  since?: string;
}

export interface WorktreeSearch {
  q?: string;
  workspace?: string;
  node?: string;
  show?: string;
  sort?: string;
  reverse?: string;
}

const routeTree = root.addChildren([
  createRoute({
    getParentRoute,
    path: "/",
    beforeLoad: () => {
      throw redirect({ to: lastPlace.get() as "/sessions", replace: true });
    },
  }),
  createRoute({ getParentRoute, path: "/inbox", component: InboxScreen }),
  createRoute({
    getParentRoute,
    path: "/continue",
    component: lazy(() => import("@/features/continuing/ContinueScreen")),
    validateSearch: (search): { node?: string } => ({ node: text(search.node) }),
  }),
  createRoute({ getParentRoute, path: "/review", component: lazy(() => import("@/features/review/QueueScreen")) }),
  createRoute({ getParentRoute, path: "/terminals/{-$terminalId}", component: lazy(() => import("@/features/terminals/TerminalsScreen")) }),
  createRoute({
    getParentRoute,
    path: "/worktrees",
    component: lazy(() => import("@/features/worktrees/WorktreesScreen")),
    validateSearch: (search): WorktreeSearch =>
      Object.fromEntries(["q", "workspace", "node", "show", "sort", "reverse"].map((name) => [name, text(search[name])])),
  }),
  createRoute({
    getParentRoute,
    path: "/worktrees/$worktreeId",
    component: OpeningReview,
    remountDeps: ({ params }) => params,
    validateSearch: ({ file, line, side, revision, since }): ReviewSearch => ({
      file: text(file),
      line: text(line),
      side: text(side),
      revision: text(revision),
      since: text(since),
    }),
  }),
  createRoute({ getParentRoute, path: "/files", component: lazy(() => import("@/features/files/RootsScreen")) }),
  createRoute({
    getParentRoute,
    path: "/files/$kind/$id",
    component: lazy(() => import("@/features/files/FilesScreen")),
    remountDeps: ({ params }) => params,
    validateSearch: ({ path, line, view, session }): FilesSearch => ({
      path: text(path),
      line: text(line),
      view: text(view),
      session: text(session),
    }),
  }),
  createRoute({ getParentRoute, path: "/browse", component: TreeScreen }),
  createRoute({
    getParentRoute,
    path: "/sessions",
    component: WallScreen,
    validateSearch: (search): WallSearch => ({
      workspace: text(search.workspace),
      tag: text(search.tag),
      q: text(search.q),
      show: text(search.show),
    }),
  }),
  createRoute({
    getParentRoute,
    path: "/sessions/$sessionId",
    component: SessionScreen,
    remountDeps: ({ params }) => params,
    validateSearch: (search): { entry?: number; mark?: string } => ({ entry: Number(search.entry) || undefined, mark: text(search.mark) }),
  }),
  createRoute({
    getParentRoute,
    path: "/search",
    component: lazy(async () => ({ default: (await import("@/features/search/SearchScreen")).SearchScreen })),
    validateSearch: ({ q, workspace, session, kind }): TranscriptSearch => ({
      q: text(q),
      workspace: text(workspace),
      session: text(session),
      kind: text(kind),
    }),
  }),
  createRoute({
    getParentRoute,
    path: "/sessions/$sessionId/usage",
    component: lazy(() => import("@/features/context/UsageScreen")),
    remountDeps: ({ params }) => params,
  }),
  createRoute({
    getParentRoute,
    path: "/settings/{-$section}",
    // The router's own lazyRouteComponent would reload the page when its script is gone, whatever that lost.
    component: lazy(async () => ({ default: (await import("@/features/settings/SettingsScreen")).SettingsScreen })),
  }),
]);

export const router = createRouter({
  routeTree,
  basepath: baseURL.pathname,
  // Read as JSON, which is the default, a search for "a phrase" would lose its quotes, and one for 1.10 its nought.
  parseSearch: parseSearchWith(String),
  stringifySearch: stringifySearchWith(String),
  defaultErrorComponent: Broken,
  defaultPendingComponent: Loading,
  defaultPendingMinMs: 0,
  defaultNotFoundComponent: () => (
    <Empty icon={Compass} title="There is no such page" text="Check the address for a typing mistake.">
      <Link to="/sessions" className={buttonClass("primary")}>
        All sessions
      </Link>
    </Empty>
  ),
});

router.subscribe("onResolved", ({ toLocation: { pathname } }) => {
  if (/^\/(inbox|review|browse|sessions|settings)/.test(pathname)) lastPlace.set(pathname);
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
