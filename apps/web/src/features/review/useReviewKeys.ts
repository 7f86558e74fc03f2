import { useEffect, useRef } from "react";
import { singleKeys } from "@/features/palette/shortcut";
import { hasDialog } from "@/ui/Dialogs";
import { changeState, prefersSplit, type Reading } from "./context";

/** The single keys of a review. None of them decides anything. */
export function useReviewKeys(reading: Reading, filter: () => void) {
  const lastRemark = useRef("");
  useEffect(() => {
    const { changes, remarks, current, states, go, isViewed, setViewed } = reading;
    const files = changes.items;
    const at = () => files.findIndex(({ path }) => path === current.get());
    const stepFile = (by: number) => go({ path: files[Math.min(at() + by, files.length - 1)]?.path });
    function stepRemark(by: number) {
      const all = ["", ...files.map(({ path }) => path)].flatMap((path) => remarks.get(path) ?? []);
      const last = all.findIndex(({ id }) => id === lastRemark.current);
      const next = all.at((last < 0 && by < 0 ? -1 : last + by) % all.length);
      if (!next) return;
      lastRemark.current = next.id;
      go({ path: next.path || undefined, lines: next.lines, remarkId: next.id });
    }
    const keys: Record<string, (() => void) | undefined> = {
      j: () => stepFile(1),
      k: () => stepFile(-1),
      n: () => stepRemark(1),
      p: () => stepRemark(-1),
      f: filter,
      u: () => prefersSplit.set(!prefersSplit.get()),
      v() {
        const file = files[Math.max(at(), 0)];
        if (!file) return;
        const viewed = !isViewed(file);
        setViewed(file, viewed);
        const next = viewed ? files.slice(files.indexOf(file) + 1).find((other) => !isViewed(other)) : undefined;
        go({ path: (next ?? file).path });
      },
      x() {
        const file = files[Math.max(at(), 0)];
        if (!file) return;
        changeState(states, file.path, { folded: !(states.get()[file.path]?.folded ?? isViewed(file)) });
        go({ path: file.path });
      },
    };
    function onKey(event: KeyboardEvent) {
      const act = keys[event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || !singleKeys.get() || hasDialog()) return;
      if (
        event.target instanceof Element &&
        event.target.closest("input:not([type=checkbox]), textarea, select, dialog, [role=menu], [role=tree]")
      )
        return;
      event.preventDefault();
      // A key that is held down must not mark files that nobody has seen.
      if (!event.repeat || "jk".includes(event.key)) act();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [reading, filter]);
}
