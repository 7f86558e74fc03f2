import { clsx } from "clsx";
import { type DragEvent, type PointerEvent, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { offeredBy } from "@/features/composer/attach";
import { createStore, useStore } from "@/lib/store";
import type { Link } from "./attachment";
import { pasteFiles, pasteText } from "./clipboard";
import { KeyRow } from "./KeyRow";
import { focusWanted } from "./layout";
import { PaneHeader } from "./PaneHeader";
import { Ending, PaneNotices } from "./PaneNotices";
import { focusOnHover } from "./preferences";
import { statusOf } from "./Status";
import { labelOf, type Terminal } from "./terminals";
import { View } from "./view";

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

const unmade = createStore<Link>({ state: "connecting" });

interface Props {
  terminal: Terminal;
  shown: boolean;
  active: boolean;
  /** One of several on screen. */
  tile: boolean;
  /** How many columns of the grid it takes. */
  span: number;
  onFocus: () => void;
}

export function Pane({ terminal, shown, active, tile, span, onFocus }: Props) {
  const { id, online } = terminal;
  const box = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<View>();
  const [dropping, setDropping] = useState(false);
  const link = useStore(view?.attachment.link ?? unmade);
  const wanted = useStore(focusWanted) === id;
  // A hidden browser tab's timers run once a second at best, and its acknowledgements would hold the program to that pace.
  const seen = useSyncExternalStore(onVisibility, () => !document.hidden) && shown;
  const label = labelOf(terminal);
  const status = statusOf(terminal, link);
  const ended = terminal.ended || link.state === "ended";

  useEffect(() => {
    const made = new View(id, box.current as HTMLElement);
    setView(made);
    return () => made.dispose();
  }, [id]);
  useEffect(() => view?.attachment.run(seen && online), [view, seen, online]);
  useEffect(() => {
    if (!view || !wanted || !shown) return;
    view.xterm.focus();
    focusWanted.set("");
  }, [view, wanted, shown]);
  useEffect(() => {
    view?.xterm.textarea?.setAttribute("aria-label", "Terminal input");
    view?.xterm.textarea?.setAttribute("aria-description", "Control Shift F leaves the terminal.");
  }, [view]);

  function onPointerMove({ pointerType, buttons, movementX, movementY, currentTarget }: PointerEvent) {
    // A layout that changes under a resting pointer moves nothing, and a menu or a field keeps the focus.
    if (!focusOnHover.get() || pointerType !== "mouse" || buttons || !(movementX || movementY)) return;
    if (!currentTarget.querySelector(".xterm.focus") && !document.querySelector("[role=menu], input[type=text]:focus")) view?.xterm.focus();
  }

  function onDrag(event: DragEvent) {
    event.preventDefault();
    setDropping(event.type === "dragover" && event.dataTransfer.types.includes("Files"));
    if (event.type !== "drop" || !view) return;
    view.xterm.focus();
    const files = offeredBy(event.dataTransfer);
    if (files.length > 0) void pasteFiles(view, files);
    else pasteText(view, event.dataTransfer.getData("text/plain"));
  }

  return (
    <section
      aria-label={`Terminal ${label}`}
      hidden={!shown}
      style={{ gridColumn: `span ${span}` }}
      className={clsx(
        "relative isolate flex min-h-0 min-w-0 flex-col bg-surface",
        tile && "overflow-hidden rounded-md border",
        tile && active && "border-accent ring-1 ring-accent",
      )}
      onPointerMove={onPointerMove}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      {view && <PaneHeader terminal={terminal} view={view} status={status} />}
      <div className="relative min-h-0 flex-1 overflow-clip" onFocusCapture={onFocus}>
        <div ref={box} className={clsx("absolute inset-y-1.5 right-0 left-2 md:left-3", !ended && link.state !== "live" && "opacity-60")} />
        {view && <PaneNotices terminal={terminal} view={view} link={link} status={status} />}
      </div>
      {ended ? <Ending terminal={terminal} status={status} /> : view && active && <KeyRow view={view} />}
      {dropping && (
        <p className="pointer-events-none absolute inset-2 z-30 grid place-items-center rounded-lg border-2 border-accent border-dashed bg-accent-wash/90 font-medium text-accent">
          Drop to upload it and type its path
        </p>
      )}
    </section>
  );
}
