import { GitPullRequestArrow } from "lucide-react";
import { Empty } from "@/ui/Notice";
import { ReviewHeader } from "./ReviewHeader";

export default function QueueScreen() {
  return (
    <>
      <ReviewHeader />
      <Empty
        icon={GitPullRequestArrow}
        title="Nothing waits for review"
        text="When an agent finishes a turn in a worktree, its work waits here."
      />
    </>
  );
}
