import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { VirtualizerHandle } from "virtua";
import type { Feed, View } from "./feed";
import type { Row } from "./rows";
import { indexFrom } from "./window";

/** Within this many pixels of the end, a reader who is scrolling down has arrived. */
const nearEnd = 24;
/** The next page is read when the reader is this many screens from the edge of what is loaded. */
const screensAhead = 2;
/** The room above the first row, which says whether there is more. */
export const startMargin = 40;

const gapBelow = (element: HTMLElement) => element.scrollHeight - element.scrollTop - element.clientHeight;

/** An entry that only continues another has no row of its own, and is found in the one before. */
export const rowIndexOf = (rows: readonly Row[], id: number) => Math.max(0, indexFrom(rows, id + 1) - 1);

/** Counts frames and not time, because what is waited for is layout, however busy the machine is. */
function afterFrames(count: number, run: () => void) {
  requestAnimationFrame(count > 1 ? () => afterFrames(count - 1, run) : run);
}

/** Holds a transcript's list at its end, or at an entry, until the reader moves, and reads pages ahead of them. */
export function useScrolling(feed: Feed, view: View) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const [following, setFollowing] = useState(view.openedAt === undefined);
  const [marked, setMarked] = useState(view.openedAt);

  const controls = useMemo(() => {
    /** What is kept in place while rows arrive and are measured. The list's own scrollToIndex loses its row if a page comes meanwhile. */
    let held: number | "end" | undefined = feed.view.get().openedAt ?? "end";
    let top = 0;
    /** How far into the row of an entry the reader is to be brought. */
    let inner = { id: 0, depth: 0 };

    function hold(place: typeof held) {
      held = place;
      setFollowing(place === "end");
    }

    /** Tells the feed where the reader is, and asks for what they are about to reach. */
    function report(element: HTMLElement) {
      if (!list.current?.viewportSize) return;
      const { rows, failure } = feed.view.get();
      const idAt = (offset: number) => rows[list.current?.findItemIndex(offset) ?? 0]?.id ?? Infinity;
      const first = idAt(top + 16);
      const last = held === "end" ? Infinity : idAt(top + element.clientHeight - 1);
      const before = feed.inSight.get();
      if (before.first !== first || before.last !== last) feed.inSight.set({ first, last });
      feed.window.reading = held === "end" ? Infinity : first;
      if (failure) return;
      if (gapBelow(element) < element.clientHeight * screensAhead) feed.window.loadNewer();
      if (top < element.clientHeight * screensAhead) feed.window.loadOlder();
    }

    function settle() {
      const element = scroller.current;
      if (!element || !list.current) return;
      if (held === "end") {
        element.scrollTop = element.scrollHeight;
      } else if (held !== undefined) {
        const { rows } = feed.view.get();
        const index = rowIndexOf(rows, held);
        const depth = rows[index]?.id === inner.id ? inner.depth : 0;
        const further = depth < 0 || depth > element.clientHeight * 0.7 ? depth - element.clientHeight / 2 : 0;
        element.scrollTop = startMargin + list.current.getItemOffset(index) - 8 + further;
      }
      top = element.scrollTop;
      report(element);
    }

    /** Leaves the end for a move that is about to happen, and follows it again if it is still in sight afterwards. */
    function letGo(place?: number) {
      hold(place);
      afterFrames(12, () => {
        if (scroller.current && gapBelow(scroller.current) < 2 && !feed.view.get().hasNewer) hold("end");
      });
    }

    return {
      settle,
      letGo,
      onScroll({ currentTarget: element }: { currentTarget: HTMLElement }) {
        // Each scroll that is not the reader's is followed at once by settle, so any difference is theirs.
        const moved = element.scrollTop - top;
        top = element.scrollTop;
        // A move up that ends at the very end is the end coming up to meet the reader, as when an answered approval shrinks.
        const arrived = moved !== 0 && gapBelow(element) < (moved > 0 ? nearEnd : 1);
        if (arrived && !feed.view.get().hasNewer) hold("end");
        else if (held === "end" ? moved < 0 && gapBelow(element) > 2 : moved !== 0) hold(undefined);
        report(element);
      },
      // A fast stream would undo the first pixels of a smooth scroll before they were noticed.
      onWheel({ deltaX, deltaY, target }: { deltaX: number; deltaY: number; target: EventTarget }) {
        const inner = target instanceof Element && target.closest("[data-scrolls]")?.scrollTop;
        if (-deltaY > Math.abs(deltaX) && held === "end" && top > 0 && !inner) letGo();
      },
      aimAt(id: number, depth: number) {
        inner = { id, depth };
        if (typeof held === "number") settle();
      },
      scrollTo(id?: number) {
        setMarked(id);
        if (id === undefined) hold("end");
        else letGo(id);
        settle();
      },
    };
  }, [feed]);

  useLayoutEffect(() => {
    controls.settle();
    // The list has scrolled past the new rows, but learns that only at the next frame. Correcting for their measured
    // heights before then, it would start from the old offset, and throw a reader who was at the top a page back.
    if (view.shifted) queueMicrotask(() => scroller.current?.dispatchEvent(new Event("scroll")));
  }, [controls, view]);
  useEffect(() => {
    feed.scrollTo = controls.scrollTo;
    const { openedAt } = feed.view.get();
    if (openedAt !== undefined) controls.scrollTo(openedAt);
    return () => {
      feed.scrollTo = undefined;
    };
  }, [feed, controls]);

  return { scroller, list, following, marked, ...controls };
}
