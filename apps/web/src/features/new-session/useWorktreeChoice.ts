import { useQuery } from "@tanstack/react-query";
import { api, byId, call } from "@/api/client";
import { worktrees } from "@/features/worktrees/queries";
import { sentence } from "@/lib/format";
import { savedStore } from "@/lib/saved";
import type { Choices, Plan } from "./plan";

/** By workspace, whether its last session here got a new worktree. */
const isolated = savedStore<Record<string, boolean | undefined>>("new-worktree", {});

/** Where in its placement a session is to work: "" is the folder itself, "new" a new worktree, and anything else a worktree's id. */
export function useWorktreeChoice({ workspace, node, placement }: Plan, chosen: Choices, offered: boolean) {
  const applies = Boolean(offered && placement && !workspace?.builtIn);
  const all = useQuery({ ...worktrees.query(), enabled: applies });
  const existing = all.data?.filter(({ placementId, state }) => placementId === placement?.id && state === "active") ?? [];

  // A branch or a worktree belongs to one placement. The wish for a new one goes anywhere.
  const own = chosen.worktreeOf === placement?.id ? chosen : {};
  const usual = chosen.worktree === "new" || isolated.get()[workspace?.id ?? ""] ? "new" : "";
  const value = applies ? (own.worktree ?? usual) : "";
  const worktree = existing.find(({ id }) => id === value);

  const branches = useQuery({
    queryKey: ["branches", placement?.id, workspace?.worktrees?.base],
    queryFn: () => call(api.GET("/api/placements/{id}/branches", { params: byId(placement?.id ?? "") })),
    enabled: value === "new" && Boolean(node?.online),
    staleTime: 0,
  });
  const problem = value === "new" ? branches.data?.problem : value && all.data && !worktree ? "That worktree is gone. Choose again." : "";

  // A worktree that has had a session is past its set-up, unless that failed. The Node has the last word.
  const setup = value === "new" || (worktree && !worktree.sessionId) ? workspace?.worktrees?.setup : undefined;
  const skipSetup = Boolean(setup && (own.setup === "off" || node?.limits.noTerminals));
  const base = own.base ?? "";
  return {
    applies,
    value,
    base,
    existing,
    worktree,
    branches,
    setup,
    skipSetup,
    problem: problem && sentence(problem),
    /** Its part of the request. */
    fields: value ? { skipSetup, ...(value === "new" ? { worktree: { base } } : { worktreeId: value }) } : {},
    /** The choices that make a change to it. */
    changed: (change: Choices): Choices => ({ worktreeOf: placement?.id, worktree: value, base, setup: own.setup ?? "", ...change }),
    remember() {
      if (applies && workspace && !worktree) isolated.set({ ...isolated.get(), [workspace.id]: value === "new" });
    },
  };
}
