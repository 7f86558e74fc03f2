import { Link } from "@tanstack/react-router";
import { FolderTree, GitPullRequestArrow, Inbox, LayoutGrid, Settings } from "lucide-react";
import { InboxCount } from "@/features/inbox/InboxCount";
import { useReviewLink } from "@/features/review/place";
import { ReviewCount } from "@/features/review/Waiting";

const place =
  "relative flex h-14 flex-1 flex-col items-center justify-center gap-1 font-medium text-ink-faint text-xs aria-[current=page]:text-accent";

export function BottomBar() {
  return (
    <nav aria-label="Places" className="flex shrink-0 border-t bg-canvas pb-[env(safe-area-inset-bottom)]">
      <Link to="/inbox" className={place}>
        <Inbox className="size-5" />
        Inbox
        <span className="absolute top-1 left-1/2 ml-1">
          <InboxCount />
        </span>
      </Link>
      <Link to="/sessions" className={place}>
        <LayoutGrid className="size-5" />
        Sessions
      </Link>
      <Link {...useReviewLink()} className={place}>
        <GitPullRequestArrow className="size-5" />
        Review
        <span className="absolute top-1 left-1/2 ml-1">
          <ReviewCount />
        </span>
      </Link>
      <Link to="/browse" className={place}>
        <FolderTree className="size-5" />
        Browse
      </Link>
      <Link to="/settings/{-$section}" params={{ section: undefined }} className={place}>
        <Settings className="size-5" />
        Settings
      </Link>
    </nav>
  );
}
