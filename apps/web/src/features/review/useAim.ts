import { type RefObject, useCallback, useEffect, useRef } from "react";
import type { VirtualizerHandle } from "virtua";
import { cache } from "@/api/cache";

/** How many frames a place must keep still for, with nothing loading, before it is let go. */
const calmFrames = 8;
const patienceMs = 10_000;

/**
 * Scrolls to an item of the list, or to an element in it, and holds that in place while the files around it load and take
 * their real heights. The reader's first move ends it.
 */
export function useAim(scroller: RefObject<HTMLElement | null>, list: RefObject<VirtualizerHandle | null>) {
  const frame = useRef(0);
  const stop = useCallback(() => {
    cancelAnimationFrame(frame.current);
    frame.current = 0;
  }, []);
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["wheel", "pointerdown", "keydown"])
      addEventListener(type, stop, { signal: done.signal, capture: true, passive: true });
    return () => {
      done.abort();
      stop();
    };
  }, [stop]);
  const aim = useCallback(
    (index: number, selector?: string) => {
      stop();
      const until = performance.now() + patienceMs;
      let calm = 0;
      function step() {
        const box = scroller.current;
        if (!box || !list.current) return stop();
        const found = selector ? box.querySelector(`[data-item="${index}"] ${selector}`) : null;
        const before = box.scrollTop;
        // The extra pixel puts the file before wholly out of sight, where the list makes up for changes in its height.
        if (found) box.scrollTop += found.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
        else box.scrollTop = index && list.current.getItemOffset(index) + 1;
        calm =
          Math.abs(box.scrollTop - before) > 1 || cache.isFetching({ queryKey: ["review"] }) || box.querySelector("[role=status]")
            ? 0
            : calm + 1;
        frame.current = calm < calmFrames && performance.now() < until ? requestAnimationFrame(step) : 0;
      }
      frame.current = requestAnimationFrame(step);
    },
    [stop, scroller, list],
  );
  return { aim, isAiming: () => frame.current !== 0 };
}
