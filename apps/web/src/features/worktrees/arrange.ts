import type { WorktreeSearch } from "@/app/router";
import type { Worktree } from "./queries";

export const pageSize = 50;

const time = (text?: string) => (text ? Date.parse(text) : 0);

/** What each filter keeps. */
export const shows: Record<string, [label: string, keeps: (worktree: Worktree) => boolean]> = {
  "": ["All current", () => true],
  changed: ["With changes", (w) => w.changedFiles > 0],
  unchanged: ["With no changes", (w) => w.changedFiles === 0],
  behind: ["Behind the base", (w) => w.behind > 0],
  conflicted: ["Sync conflicted", (w) => w.lastSync?.result === "conflicted"],
  missing: ["Missing", (w) => w.state === "missing"],
  archived: ["Archived", () => true], // they are a list of their own
};

/** Each in its natural order: names rise, and times and figures fall. */
export const sorts: Record<string, [label: string, compare: (a: Worktree, b: Worktree) => number]> = {
  "": ["Newest", (a, b) => time(b.createdAt) - time(a.createdAt)],
  activeAt: ["Last changed", (a, b) => time(b.activeAt) - time(a.activeAt)],
  name: ["Name", (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })],
  changedFiles: ["Most files", (a, b) => b.changedFiles - a.changedFiles],
  ahead: ["Most ahead", (a, b) => b.ahead - a.ahead],
  behind: ["Most behind", (a, b) => b.behind - a.behind],
  lastSync: ["Last synced", (a, b) => time(b.lastSync?.at) - time(a.lastSync?.at)],
};

/** The key of a table that a URL names, or its default. */
export const keyIn = (table: object, key = "") => (Object.hasOwn(table, key) ? key : "");

const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The page that a URL asks for. One past the end is the last. */
export function arrange(all: Worktree[], { q = "", workspace, node, show, sort, reverse, page }: WorktreeSearch) {
  const words = plain(q).split(/\s+/);
  const keeps = shows[keyIn(shows, show)]?.[1];
  const compare = sorts[keyIn(sorts, sort)]?.[1];
  const matches = all
    .filter((w) => (!workspace || w.workspaceId === workspace) && (!node || w.nodeId === node) && keeps?.(w))
    .filter((w) => words.every((word) => plain(`${w.name} ${w.branch} ${w.base}`).includes(word)))
    .sort((a, b) => (compare?.(a, b) || a.id.localeCompare(b.id)) * (reverse ? -1 : 1));
  const pages = Math.max(1, Math.ceil(matches.length / pageSize));
  const at = Math.min(Math.max(1, Math.floor(page ?? 1)), pages);
  return { items: matches.slice((at - 1) * pageSize, at * pageSize), total: matches.length, page: at, pages };
}
