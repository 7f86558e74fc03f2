import { Link, useSearch } from "@tanstack/react-router";
import { GitBranch, Plus, SearchX } from "lucide-react";
import { useCan } from "@/api/auth";
import { openNewSession } from "@/features/new-session/open";
import { ReviewHeader } from "@/features/review/ReviewHeader";
import { Button, buttonClass } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { Filters } from "./Filters";
import { useListing } from "./listing";
import { WorktreeRow } from "./WorktreeRow";

export default function WorktreesScreen() {
  const search = useSearch({ from: "/worktrees" });
  const runs = useCan("run");
  const read = useListing(search);
  // One that moves between two pages' reads is in both.
  const items = [...new Map(read.data?.pages.flatMap((page) => page.items.map((worktree) => [worktree.id, worktree] as const))).values()];
  const start = () => openNewSession({ workspaceId: search.workspace, worktreeId: "new" });
  return (
    <>
      <ReviewHeader>
        {runs && (
          <Button icon={Plus} aria-label="New worktree" onClick={start}>
            <span className="max-md:hidden">New worktree</span>
          </Button>
        )}
      </ReviewHeader>
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        <div className="mx-auto flex w-full max-w-6xl flex-1 flex-col gap-3 px-3 py-4 md:p-6">
          <Filters search={search} />
          {!read.data || read.error ? (
            <Unread what="The worktrees" queries={[read]} />
          ) : items.length > 0 ? (
            <>
              <ul aria-label="Worktrees" className="divide-y overflow-hidden rounded-lg border">
                {items.map((worktree) => (
                  <WorktreeRow key={worktree.id} worktree={worktree} />
                ))}
              </ul>
              {read.hasNextPage && (
                <Button tone="quiet" className="self-center" busy={read.isFetchingNextPage} onClick={() => read.fetchNextPage()}>
                  Show more
                </Button>
              )}
            </>
          ) : search.q || search.workspace || search.node || search.show ? (
            <Empty icon={SearchX} title="No worktree matches" text="Try fewer filters.">
              <Link to="/worktrees" className={buttonClass()}>
                Clear the filters
              </Link>
            </Empty>
          ) : (
            <Empty
              icon={GitBranch}
              title="No worktrees"
              text="A worktree is a checkout and a branch of its own, so that agents can work on one repository side by side."
            >
              {runs && (
                <Button tone="primary" onClick={start}>
                  Start a session in one
                </Button>
              )}
            </Empty>
          )}
        </div>
      </div>
    </>
  );
}
