import { useNavigate } from "@tanstack/react-router";
import { useEffect } from "react";
import { useCan } from "@/api/auth";
import { openNewSession } from "@/features/new-session/open";
import { savedStore } from "@/lib/saved";
import { hasDialog } from "@/ui/Dialogs";
import { openPalette, openShortcuts } from "./open";

export { openPalette };

/** On a Mac, Ctrl-K deletes the rest of a line. */
export const apple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** Single keys get in the way of dictation, so they can be turned off. */
export const singleKeys = savedStore("single-keys", true);

const places = { i: "/inbox", s: "/sessions", r: "/review", ",": "/settings/{-$section}" } as const;
const takesKeys = "input, textarea, select, [contenteditable], [role=menu], [role=listbox], [role=tree]";

/** Listens for the shortcuts that work on every screen. */
export function usePaletteShortcut() {
  const navigate = useNavigate();
  const reads = useCan("read");
  const runs = useCan("run");
  useEffect(() => {
    if (!reads) return;
    let goUntil = 0;
    function search() {
      const field = document.querySelector<HTMLElement>("search input");
      if (field) field.focus();
      else navigate({ to: "/search" });
    }
    function onKey(event: KeyboardEvent) {
      // A browser's autofill sends a keydown that has no key.
      if (!event.key || event.key === "Shift" || event.defaultPrevented || event.repeat || event.isComposing) return;
      if (hasDialog() || document.querySelector("dialog[open]")) return;
      const key = event.key.toLowerCase();
      const going = event.timeStamp < goUntil;
      goUntil = 0;
      if (key === "k" && (apple ? event.metaKey : event.ctrlKey) && !event.shiftKey && !event.altKey) openPalette();
      else if (event.ctrlKey || event.metaKey || event.altKey || !singleKeys.get()) return;
      else if (event.target instanceof Element && event.target.closest(takesKeys)) return;
      else if (going && (key === "i" || key === "s" || key === "r" || key === ","))
        navigate({ to: places[key], params: { section: undefined } });
      else if (key === "g") goUntil = event.timeStamp + 1500;
      else if (key === "c" && runs) openNewSession();
      else if (key === "/") search();
      else if (key === "?") openShortcuts();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [navigate, reads, runs]);
}
