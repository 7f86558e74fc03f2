import { queryOptions, useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { ChevronLeft, ChevronRight, GitBranch, Plus, SearchX } from "lucide-react";
import { useCan } from "@/api/auth";
import { cache } from "@/api/cache";
import { api, readAll } from "@/api/client";
import { onChange, streamSettled } from "@/api/stream";
import { openNewSession } from "@/features/new-session/open";
import { ReviewHeader } from "@/features/review/ReviewHeader";
import { count } from "@/lib/format";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { arrange, pageSize } from "./arrange";
import { Filters, useFilter } from "./Filters";
import { worktrees } from "./queries";
import { WorktreeRow } from "./WorktreeRow";

const mostArchived = 5000;

const archived = queryOptions({
  queryKey: ["archived-worktrees"],
  async queryFn() {
    await streamSettled();
    return readAll((page) => api.GET("/api/worktrees", { params: { query: { ...page, state: "archived" } } }), mostArchived);
  },
});
onChange("worktree", ({ id, value }) => {
  const listed = cache.getQueryData(archived.queryKey)?.some((worktree) => worktree.id === id);
  if (listed || value?.state === "archived") void cache.invalidateQueries(archived);
});

export default function WorktreesScreen() {
  const search = useSearch({ from: "/worktrees" });
  const filter = useFilter();
  const runs = useCan("run");
  const past = search.show === "archived";
  // A read is what has the Host look again at those that were edited by hand.
  const current = useQuery({ ...worktrees.query(), refetchOnMount: "always", refetchOnWindowFocus: "always" });
  const old = useQuery({ ...archived, enabled: past });
  const read = past ? old : current;
  const { items, total, page, pages } = arrange(read.data ?? [], search);
  const start = () => openNewSession({ workspaceId: search.workspace, worktreeId: "new" });
  const turn = (to: number) => filter({ page: to > 1 ? to : undefined });
  return (
    <>
      <ReviewHeader>
        {runs && (
          <Button icon={Plus} aria-label="New worktree" onClick={start}>
            <span className="max-md:hidden">New worktree</span>
          </Button>
        )}
      </ReviewHeader>
      <div key={page} className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        <div className="mx-auto flex w-full max-w-6xl flex-1 flex-col gap-3 px-3 py-4 md:p-6">
          <Filters search={search} all={read.data ?? []} />
          {!read.data ? (
            <Unread what="The worktrees" queries={[read]} />
          ) : total > 0 ? (
            <>
              <ul aria-label="Worktrees" className="divide-y overflow-hidden rounded-lg border">
                {items.map((worktree) => (
                  <WorktreeRow key={worktree.id} worktree={worktree} />
                ))}
              </ul>
              <nav aria-label="Pages" className="flex min-h-8 items-center gap-1 pl-1 text-ink-faint text-xs">
                <span className="mr-auto tabular-nums">
                  {pages > 1 && `${(page - 1) * pageSize + 1}–${(page - 1) * pageSize + items.length} of `}
                  {count(total, "worktree")}
                  {read.data.length >= mostArchived && past && ", of the newest that are archived"}
                </span>
                {pages > 1 && (
                  <>
                    <IconButton label="Previous page" icon={ChevronLeft} disabled={page === 1} onClick={() => turn(page - 1)} />
                    <IconButton label="Next page" icon={ChevronRight} disabled={page === pages} onClick={() => turn(page + 1)} />
                  </>
                )}
              </nav>
            </>
          ) : read.data.length > 0 || past ? (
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
