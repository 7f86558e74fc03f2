import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { Archive, CloudOff, RefreshCw, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/auth";
import { hasCode } from "@/api/client";
import { useNode, useWorkspace } from "@/api/resources";
import { Visible } from "@/features/approvals/Visible";
import { restoreWorktree } from "@/features/worktrees/actions";
import { useWorktreeRead, type Worktree } from "@/features/worktrees/queries";
import { WorktreeMenu } from "@/features/worktrees/WorktreeMenu";
import { count } from "@/lib/format";
import { usePhone } from "@/lib/media";
import { Back } from "@/ui/Back";
import { Button, buttonClass } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { Publishing, Verdicts } from "./Actions";
import { useReading } from "./context";
import type { Subject } from "./decisions";
import { Failed } from "./Failed";
import { History } from "./History";
import { Overview } from "./Overview";
import { type Changes, comments } from "./queries";
import { Reader } from "./Reader";
import { Remarks } from "./RemarkCard";
import { ReviewBadge } from "./ReviewBadge";
import { usePinned } from "./usePinned";

function Header({ worktree, subject }: { worktree: Worktree; subject?: Subject }) {
  const phone = usePhone();
  const { name, branch, base, behind } = worktree;
  const where = [useWorkspace(worktree.workspaceId)?.name, useNode(worktree.nodeId)?.name];
  const facts = [`${branch} → ${base}`, behind > 0 && worktree.changedFiles > 0 && `${behind} behind`, ...where]
    .filter(Boolean)
    .join(" · ");
  return (
    <header className="flex h-14 shrink-0 items-center border-b px-1 md:gap-2 md:pr-3 md:pl-5">
      {phone && <Back to="/review" />}
      <div className="min-w-0 flex-1">
        <div className="flex items-center gap-2">
          <h1 title={name} className="truncate font-semibold text-base">
            {name}
          </h1>
          <ReviewBadge worktree={worktree} />
        </div>
        <p title={facts} className="truncate text-ink-faint text-xs">
          <Visible text={facts} />
        </p>
      </div>
      {subject && !phone && <Verdicts subject={subject} />}
      <WorktreeMenu worktree={worktree}>{subject && <Publishing subject={subject} />}</WorktreeMenu>
    </header>
  );
}

const Bar = ({ className, children }: { className: string; children: ReactNode }) => (
  <div role="status" className={`flex min-h-9 shrink-0 items-center gap-2 border-b pr-1 pl-3 text-sm md:pr-2 md:pl-5 ${className}`}>
    {children}
  </div>
);

/** Comments and verdicts are on the Host, so they can be read when the diff cannot. */
function Stranded({ worktree, children }: { worktree: Worktree; children: ReactNode }) {
  return (
    <div className="space-y-3 p-3 md:px-4">
      {children}
      <History worktree={worktree} />
      <Remarks remarks={useReading().remarks.get("") ?? []} />
    </div>
  );
}

/** What the diff on screen does not show of the work. */
const leftOut = ({ since, files, items }: Changes, ignoreWhitespace: boolean) =>
  [
    since && "what was there at an earlier review",
    ignoreWhitespace && "changes of white space",
    files > items.length && count(files - items.length, "file"),
  ].filter((what) => typeof what === "string");

function Active({ id, read }: { id: string; read: ReturnType<typeof useWorktreeRead> }) {
  const worktree = read.data;
  const { query, moved, load } = usePinned(id, worktree);
  const written = useQuery(comments.query(id));
  const [news, setNews] = useState(0);
  const [ignoreWhitespace, onIgnoreWhitespace] = useState(false);
  const phone = usePhone();
  const node = useNode(worktree?.nodeId);
  const changes = query.data;
  if (!worktree) return <Unread what="The worktree" queries={[read]} />;
  const shared = { worktree, news, ignoreWhitespace, onIgnoreWhitespace };
  if (!changes || !written.data) {
    const none = { worktreeId: id, revision: "", mergeBase: "", items: [], files: 0, additions: 0, deletions: 0 };
    return (
      <>
        <Header worktree={worktree} />
        {hasCode(query.error, "not_found") ? (
          <Empty icon={SearchX} title="That revision is no longer kept" text="The link is to an old state of this work.">
            <Button onClick={() => load()}>Load the latest</Button>
          </Empty>
        ) : query.error && written.data ? (
          <Reader {...shared} changes={none} comments={written.data}>
            <Stranded worktree={worktree}>
              <Unread what="The diff" queries={[query]} />
            </Stranded>
          </Reader>
        ) : (
          <Unread what="The diff" queries={[query, written]} />
        )}
      </>
    );
  }
  const announce = () => setNews((n) => n + 1);
  const subject = { worktree, revision: changes.revision, unseen: leftOut(changes, ignoreWhitespace), load, announce };
  const { state, integration } = worktree.review;
  const taken = state === "integrated" && integration?.revision === changes.revision;
  return (
    <div className="group/review flex min-h-0 flex-1 flex-col max-md:[container-type:size]">
      <Header worktree={worktree} subject={subject} />
      {node?.online === false ? (
        <Bar className="bg-sunken text-ink-soft">
          <CloudOff />
          <span className="py-1">
            {node.name} is offline, so no more of the diff can be read.{moved && !taken && " The work has changed since."}
          </span>
        </Bar>
      ) : moved && !taken ? (
        <Bar className="bg-accent-wash text-accent">
          <span className="min-w-0 flex-1">The work has changed{phone ? "" : " since this diff"}.</span>
          <Button tone="quiet" icon={RefreshCw} busy={query.isPlaceholderData} className="text-accent!" onClick={() => load()}>
            Load the latest
          </Button>
        </Bar>
      ) : (
        <Failed what="The diff" query={query} />
      )}
      <Reader {...shared} changes={changes} comments={written.data}>
        <Overview subject={subject} />
      </Reader>
      {phone && (
        // Between a comment and the keyboard, these would be taken for the comment's own buttons.
        <div className="flex shrink-0 gap-2 border-t bg-canvas p-2 pb-[max(0.5rem,var(--safe-bottom,env(safe-area-inset-bottom)))] text-sm *:flex-auto *:px-2! empty:hidden [@container(height<38rem)]:group-has-[textarea:focus]/review:hidden">
          <Verdicts subject={subject} />
        </div>
      )}
    </div>
  );
}

/** It has no files to compare, but what was decided about it is still known. */
function Gone({ worktree }: { worktree: Worktree }) {
  const runs = useCan("run");
  const { state, problem, savedRef } = worktree;
  const saved = savedRef ? ` Its work is saved as \`${savedRef}\`.` : "";
  return (
    <>
      <Header worktree={worktree} />
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto p-4">
        <History worktree={worktree} />
        {state === "archived" ? (
          <Empty icon={Archive} title="This worktree is archived" text={`Its folder has been removed.${saved}`}>
            <Link to="/review" className={buttonClass("primary")}>
              Back to the queue
            </Link>
            {runs && <Button onClick={() => restoreWorktree(worktree)}>Restore</Button>}
          </Empty>
        ) : (
          <Empty icon={SearchX} title="This worktree is missing" text={problem ?? "Its Node no longer has it."} />
        )}
      </div>
    </>
  );
}

export default function ReviewScreen() {
  const { worktreeId } = useParams({ from: "/worktrees/$worktreeId" });
  const read = useWorktreeRead(worktreeId);
  if (read.data && read.data.state !== "active") return <Gone worktree={read.data} />;
  if (read.data || !hasCode(read.error, "not_found")) return <Active id={worktreeId} read={read} />;
  return (
    <Empty icon={SearchX} title="There is no such worktree" text="It has been deleted, or the address has a mistake.">
      <Link to="/review" className={buttonClass()}>
        The review queue
      </Link>
    </Empty>
  );
}
