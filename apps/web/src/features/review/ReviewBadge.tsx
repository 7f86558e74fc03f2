import { Archive, CircleAlert, CircleCheck, GitMerge, GitPullRequestArrow, Play } from "lucide-react";
import type { Worktree } from "@/features/worktrees/queries";
import { Badge } from "@/ui/Badge";

const looks = {
  none: undefined,
  working: { color: "accent", icon: Play, children: "Working" },
  waiting: { icon: GitPullRequestArrow, children: "To review" },
  approved: { color: "green", icon: CircleCheck, children: "Approved" },
  integrated: { color: "violet", icon: GitMerge, children: "Integrated" },
  missing: { color: "red", icon: CircleAlert, children: "Missing" },
  archived: { icon: Archive, children: "Archived" },
} as const;

/** Where a worktree's present work stands. */
export function ReviewBadge({ worktree: { state, review } }: { worktree: Worktree }) {
  const look = looks[state === "active" ? review.state : state];
  return look && <Badge {...look} />;
}
