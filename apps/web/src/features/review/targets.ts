import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { GitBranch } from "lucide-react";
import { worktrees } from "@/features/worktrees/queries";

/** Each worktree's review, for the palette. */
export function useReviewTargets() {
  const navigate = useNavigate();
  return (useQuery(worktrees.query()).data ?? []).map(({ id, name, branch }) => ({
    id,
    group: "Worktrees" as const,
    label: `Changes of ${name}`,
    detail: branch,
    icon: GitBranch,
    run: () => navigate({ to: "/worktrees/$worktreeId", params: { worktreeId: id } }),
  }));
}
