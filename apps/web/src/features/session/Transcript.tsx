import { useNavigate, useSearch } from "@tanstack/react-router";
import { ArrowDown, CloudOff, Hand, MessageSquare } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { Virtualizer } from "virtua";
import { useCan } from "@/api/auth";
import { useApprovals, useQuestions, useSession } from "@/api/resources";
import { isEnded } from "@/api/types";
import { useMarks } from "@/features/search/marks";
import { count } from "@/lib/format";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Folds } from "@/ui/Fold";
import { Empty, Loading, Notice } from "@/ui/Notice";
import { messageOf } from "@/ui/toasts";
import { EntryRow } from "./EntryRow";
import type { Feed, View } from "./feed";
import { PromptRail } from "./PromptRail";
import type { Row } from "./rows";
import { rowIndexOf, startMargin, useScrolling } from "./scrolling";

export { ContextNote } from "@/features/context/ContextNote";

// The list turns the pointer off while it scrolls, which under a stream would be always.
const column = "pointer-events-auto mx-auto w-full max-w-3xl px-4 md:px-7";

/** A guess at a row's height. With a low one, the first paint would lay out a score of long rows that are out of sight. */
function typicalHeight(rows: readonly Row[]): number {
  const prose = rows.reduce((sum, row) => sum + (row.entry.kind === "message" ? row.text.length : 0), 0);
  return Math.min(900, 48 + prose / 4 / Math.max(1, rows.length));
}

function Unstarted({ sessionId }: { sessionId: string }) {
  const session = useSession(sessionId);
  const open = useCan("run") && session && !session.following && (!isEnded(session) || session.resumable);
  if (session?.agentSessionId && (session.state === "queued" || session.state === "starting")) {
    return <Empty icon={MessageSquare} title="Reading its history" text="What was said outside Fleet will appear here." />;
  }
  return (
    <Empty
      icon={MessageSquare}
      title="Nothing has been said yet"
      text={open ? "Write a prompt below, and the agent's work will appear here." : "This session has had no prompt."}
    />
  );
}

/** Leads to an approval or a question that waits out of sight. */
function Waiting({ feed }: { feed: Feed }) {
  const { first, last } = useStore(feed.inSight);
  const [next, ...others] = [...(useApprovals() ?? []), ...(useQuestions() ?? [])]
    .filter(({ sessionId, entryId }) => sessionId === feed.sessionId && first < Infinity && (entryId < first || entryId > last))
    .sort((a, b) => a.entryId - b.entryId);
  const [noun = "", another] = new Set([next, ...others].map((item) => (item && "fields" in item ? "question" : "approval")));
  return next ? (
    <Button tone="attention" icon={Hand} className="shadow-float" onClick={() => feed.show(next.entryId)}>
      Go to {others.length > 0 ? count(others.length + 1, another ? "request" : noun) : `the ${noun}`}
    </Button>
  ) : null;
}

function List({ feed, view }: { feed: Feed; view: View }) {
  const { rows, shifted, hasOlder, hasNewer, failure } = view;
  const { scroller, list, following, marked, settle, letGo, aimAt, onScroll, onWheel } = useScrolling(feed, view);
  const [itemSize] = useState(() => typicalHeight(rows));
  const { mark, entry } = useSearch({ from: "/sessions/$sessionId" });
  const target = marked === undefined ? undefined : rows[rowIndexOf(rows, marked)];
  // What a search has found starts unfolded.
  const [open] = useState(
    () => new Set<string | number>(mark && target ? [target.id, target.entry.approval?.id ?? target.entry.question?.id ?? 0] : []),
  );
  const folds = useMemo(() => ({ open, opened: letGo }), [open, letGo]);
  useMarks(scroller, marked === entry ? target?.id : undefined, mark, aimAt);
  const navigate = useNavigate({ from: "/sessions/$sessionId" });
  function jumpToLatest() {
    feed.show();
    scroller.current?.focus({ preventScroll: true });
    void navigate({ search: {}, replace: true });
  }
  return (
    <>
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        // Rows come and go as it scrolls, and a stream would be read out a few letters at a time.
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        onScroll={onScroll}
        onWheel={onWheel}
        onKeyDown={(event) => {
          const { key } = event;
          if (event.target !== event.currentTarget) return;
          // The browser's own glide would go only as far as what is loaded, and would undo the next jump.
          if (key === "Home" || key === "End") event.preventDefault();
          if (key === "End") jumpToLatest();
          else if (key === "Home") feed.show(1);
          else if (key === "ArrowUp" || key === "PageUp") letGo();
        }}
        className="min-h-0 flex-1 overflow-y-auto overflow-x-hidden overscroll-contain -outline-offset-2 [overflow-anchor:none] [scrollbar-gutter:stable_both-edges]"
      >
        <p style={{ height: startMargin }} className="grid place-items-center text-ink-faint text-xs">
          {hasOlder && !failure && "Loading earlier entries…"}
        </p>
        <Folds value={folds}>
          <Virtualizer
            ref={list}
            data={rows}
            shift={shifted}
            itemSize={itemSize}
            bufferSize={600}
            startMargin={startMargin}
            keepMounted={following ? [rows.length - 1] : undefined}
            onResize={settle}
          >
            {(row) => (
              <div key={row.id} data-entry={row.id} className={column}>
                <EntryRow entry={row.entry} text={row.text} marked={row.id === target?.id} />
              </div>
            )}
          </Virtualizer>
        </Folds>
        <p className="grid h-6 place-items-center text-ink-faint text-xs">{hasNewer && !failure && "Loading later entries…"}</p>
      </div>
      <PromptRail feed={feed} />
      <div className="pointer-events-none absolute inset-x-3 bottom-3 flex flex-wrap justify-center gap-2 *:pointer-events-auto">
        <Waiting feed={feed} />
        {!following && (
          <Button icon={ArrowDown} className="shadow-float" onClick={jumpToLatest}>
            Jump to latest
          </Button>
        )}
      </div>
    </>
  );
}

/** What a session has said and done. It renders by itself, so a stream never renders the header or the composer. */
export const Transcript = memo(({ feed }: { feed: Feed }) => {
  const view = useStore(feed.view);
  const { failure } = view;
  const retry = failure && <Button onClick={failure.retry}>Try again</Button>;
  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      {view.rows.length > 0 ? (
        <>
          <List key={view.epoch} feed={feed} view={view} />
          {failure && (
            <Notice failed className="absolute inset-x-3 top-3 mx-auto max-w-lg shadow-float">
              <p className="mb-2">Part of the transcript did not load. {messageOf(failure.error)}</p>
              {retry}
            </Notice>
          )}
        </>
      ) : (
        <div className="flex min-h-0 flex-1 overflow-hidden">
          {failure ? (
            <Empty icon={CloudOff} title="The transcript did not load" text={messageOf(failure.error)}>
              {retry}
            </Empty>
          ) : view.epoch > 0 ? (
            <Unstarted sessionId={feed.sessionId} />
          ) : (
            <Loading />
          )}
        </div>
      )}
    </div>
  );
});
