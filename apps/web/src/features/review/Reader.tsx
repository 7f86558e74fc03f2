import { useNavigate, useSearch } from "@tanstack/react-router";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useCan } from "@/api/auth";
import type { ReviewSearch } from "@/app/router";
import type { Worktree } from "@/features/worktrees/queries";
import { usePhone, useWide } from "@/lib/media";
import { createStore, useStore } from "@/lib/store";
import { Dialog } from "@/ui/Dialog";
import { changeState, type FileState, hidesFiles, prefersSplit, type Reading, ReadingContext, type Target } from "./context";
import { reviewDrafts, useAnchors } from "./drafts";
import { openDraft } from "./Editor";
import { FileCard } from "./FileCard";
import { FileList } from "./FileList";
import type { Changes, Comment } from "./queries";
import { placeRemarks } from "./remarks";
import { Toolbar } from "./Toolbar";
import { searchOf, targetOf } from "./url";
import { useAim } from "./useAim";
import { useReviewKeys } from "./useReviewKeys";
import { markViewed, stampOf, viewedFiles } from "./viewed";

const from = "/worktrees/$worktreeId";

/** A diff within both of these is rendered whole, so that the browser's own Find sees all of it. */
const fewFiles = 25;
const fewLines = 1200;

interface Props {
  worktree: Worktree;
  changes: Changes;
  comments: Comment[];
  /** Rises when there is news above the first file, to which the reader is then taken. */
  news: number;
  ignoreWhitespace: boolean;
  onIgnoreWhitespace: (ignore: boolean) => void;
  /** What goes above the first file. */
  children: ReactNode;
}

/** The diff, with its list of files. The first item of its virtual list is the overview, and each other is a file. */
export function Reader({ worktree, changes, comments, news, ignoreWhitespace, onIgnoreWhitespace, children }: Props) {
  const search = useSearch({ from });
  const navigate = useNavigate({ from });
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const filter = useRef<HTMLInputElement>(null);
  const { aim, isAiming } = useAim(scroller, list);
  const [stores] = useState(() => ({
    states: createStore<Record<string, FileState>>({}),
    selection: createStore<Target>({}),
    target: createStore<Target>({}),
    current: createStore(""),
  }));
  const [listing, setListing] = useState(false);
  const [phone, wide] = [usePhone(), useWide()];
  const split = useStore(prefersSplit) && !phone;
  const beside = !useStore(hidesFiles) && wide;
  const marks = useStore(viewedFiles)[worktree.id];
  const canComment = useCan("run");
  const anchors = useAnchors(worktree.id);
  const remarks = useMemo(() => placeRemarks(changes, comments, canComment ? anchors : []), [changes, comments, anchors, canComment]);
  const inURL = useRef("");

  const reading = useMemo((): Reading => {
    const { worktreeId, revision, since } = changes;
    function select(to: Target) {
      stores.selection.set(to);
      inURL.current = JSON.stringify(searchOf(to));
      void navigate({ search: (search: ReviewSearch) => ({ ...search, ...searchOf(to) }), replace: true });
    }
    return {
      ...stores,
      changes,
      remarks,
      split,
      ignoreWhitespace,
      canComment,
      select,
      isViewed: (file) => marks?.[file.path] === stampOf(file),
      setViewed(file, viewed) {
        markViewed(worktreeId, file, viewed);
        changeState(stores.states, file.path, { folded: undefined });
      },
      go(to) {
        const { path = "", lines, remarkId } = to;
        if (lines || remarkId) changeState(stores.states, path, { folded: false, asked: true });
        stores.target.set(to);
        stores.current.set(path);
        select(remarkId ? { path: to.path } : to);
        const selector = remarkId ? `[data-remark="${CSS.escape(remarkId)}"]` : lines && `[data-${lines.side}="${lines.line}"]`;
        aim(changes.items.findIndex((file) => file.path === path) + 1, selector);
      },
      write(place) {
        const { path = "", side, line, endLine, blob } = place;
        // Shift has stretched the lines of a box, or the reader has thought better of an empty one.
        const all = Object.entries(reviewDrafts.get());
        reviewDrafts.set(Object.fromEntries(all.filter(([, { anchor, text }]) => !anchor || text !== "")));
        const id = [worktreeId, path, blob, side, line, endLine].join(" ");
        openDraft(id, reviewDrafts.get()[id]?.text ?? "", { ...place, revision, since });
        if (!line) reading.go({ path: place.path, remarkId: id });
      },
    };
  }, [stores, changes, remarks, split, ignoreWhitespace, canComment, marks, aim, navigate]);

  const lists = (path?: string) => changes.items.some((file) => file.path === path);
  /** A file may be on a page of the list that is still to come. */
  const awaits = (path?: string) => Boolean(path && changes.next) && !lists(path);

  const linked = awaits(search.file) ? "" : JSON.stringify(searchOf(targetOf(search)));
  useEffect(() => {
    if (linked && linked !== inURL.current && search.file) reading.go(targetOf(search));
  }, [linked]);

  // Another revision, or another way of showing it, keeps the reader at the file that they were in.
  const layout = `${changes.revision} ${changes.since} ${split} ${ignoreWhitespace}`;
  const laidOut = useRef(layout);
  useEffect(() => {
    const path = stores.current.get();
    if (laidOut.current === layout || awaits(path)) return;
    laidOut.current = layout;
    reading.go(lists(path) ? { path } : {});
  });

  const seen = useRef(news);
  useEffect(() => {
    if (seen.current !== news) reading.go({});
    seen.current = news;
  });

  // With the focus there, Space and the arrows scroll the diff.
  const focus = () => scroller.current?.focus({ preventScroll: true });
  useEffect(focus, []);
  useReviewKeys(reading, () => (beside ? filter.current?.focus() : setListing(true)));
  const items = useMemo(() => [undefined, ...changes.items], [changes]);
  const small = changes.files <= fewFiles && changes.additions + changes.deletions <= fewLines;
  return (
    <ReadingContext value={reading}>
      <Toolbar
        worktree={worktree}
        listed={beside}
        onList={() => (wide ? hidesFiles.set(beside) : setListing(true))}
        onIgnoreWhitespace={onIgnoreWhitespace}
      />
      <div className="flex min-h-0 flex-1">
        {beside && changes.files > 0 && (
          <div className="w-64 shrink-0 border-r">
            <FileList filterRef={filter} onChosen={focus} />
          </div>
        )}
        <div ref={scroller} data-diff tabIndex={-1} className="isolate min-w-0 flex-1 overflow-y-auto outline-none [overflow-anchor:none]">
          <Virtualizer
            key={`${changes.revision} ${changes.since}`}
            ref={list}
            data={items}
            itemSize={280}
            bufferSize={700}
            keepMounted={small ? [...items.keys()] : undefined}
            onScroll={(offset) =>
              isAiming() ||
              laidOut.current !== layout ||
              stores.current.set(items[list.current?.findItemIndex(offset + 40) ?? 0]?.path ?? "")
            }
          >
            {(file, index) =>
              file ? (
                <FileCard key={file.path} file={file} index={index} />
              ) : (
                // With no height at all it would count as out of sight, and grow upwards.
                <div key="" data-item={0} className="min-h-0.5">
                  {children}
                </div>
              )
            }
          </Virtualizer>
          <div className="h-24" />
        </div>
      </div>
      {listing && (
        <Dialog title="Changed files" onClose={() => setListing(false)}>
          <div className="-mx-4 -mt-1 -mb-5 h-[65dvh]">
            <FileList onChosen={() => setListing(false)} />
          </div>
        </Dialog>
      )}
    </ReadingContext>
  );
}
