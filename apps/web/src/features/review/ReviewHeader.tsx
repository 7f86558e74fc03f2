import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

const tab =
  "flex h-8 touch:h-11 items-center gap-1.5 rounded-md px-2.5 font-medium text-ink-soft hover:bg-hover aria-[current=page]:bg-hover aria-[current=page]:text-ink";

/** The bar above the queue and the list of worktrees. Its children go on the right. */
export function ReviewHeader({ children }: { children?: ReactNode }) {
  return (
    <header className="flex h-12 shrink-0 items-center gap-2 border-b pr-2 pl-4 max-md:h-14 md:pr-3 md:pl-5">
      <h1 className="mr-1 font-semibold text-base md:mr-3">Review</h1>
      <nav aria-label="Review" className="flex min-w-0 flex-1 gap-1">
        <Link to="/review" className={tab}>
          Queue
        </Link>
        <Link to="/worktrees" className={tab}>
          Worktrees
        </Link>
      </nav>
      {children}
    </header>
  );
}
