import { clsx } from "clsx";
import {
  type DragEvent,
  type MouseEvent,
  type PointerEvent,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
  useSyncExternalStore,
} from "react";
import { offeredBy } from "@/features/composer/attach";
import { createStore, useStore } from "@/lib/store";
import { useHasDialog } from "@/ui/Dialogs";
import type { Link } from "./attachment";
import { pasteFiles, pasteText } from "./clipboard";
import { KeyRow } from "./KeyRow";
import { focusWanted } from "./layout";
import { PaneHeader } from "./PaneHeader";
import { Ending, PaneNotices } from "./PaneNotices";
import { focusOnHover } from "./preferences";
import { dismiss, keep, remains } from "./remains";
import { statusOf } from "./Status";
import { closeTerminal, labelOf, type Terminal } from "./terminals";
import { View } from "./view";

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** How long no key must be pressed before a terminal that has ended hands the focus to the next. */
const quietMs = 1000;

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
  const covered = useHasDialog(); // nothing behind one can take the focus
  const wanted = useStore(focusWanted) === id && !covered;
  // A hidden browser tab's timers run once a second at best, and its acknowledgements would hold the program to that pace.
  const seen = useSyncExternalStore(onVisibility, () => !document.hidden) && shown;
  const label = labelOf(terminal);
  const status = statusOf(terminal, link);
  const ended = terminal.ended || link.state === "ended";
  const kept = useStore(remains).get(id);
  const failed = kept?.text !== undefined;

  useEffect(() => {
    const made = new View(id, box.current as HTMLElement);
    made.restore(remains.get().get(id)?.text);
    setView(made);
    return () => made.dispose();
  }, [id]);
  useEffect(() => view?.attachment.run(seen && online && !failed), [view, seen, online, failed]);
  const settle = useEffectEvent(() => {
    // The next terminal must not get the keys that are meant for this one. So one that goes with no word, as when its Node restarts,
    // stays as a failure does, and so does one that is closed from elsewhere while it has the focus.
    const focused = box.current?.contains(document.activeElement);
    const exitCode = link.state === "ended" ? (link.exitCode ?? (focused ? undefined : 0)) : terminal.exitCode;
    if (exitCode !== 0) return keep(id, { terminal: { ...terminal, ended: true, exitCode }, text: view?.text() ?? "" });
    if (!focused) return dismiss(id);
    let timer: ReturnType<typeof setTimeout>;
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => dismiss(id), quietMs);
    };
    wait();
    const typing = view?.xterm.onData(wait);
    return () => {
      clearTimeout(timer);
      typing?.dispose();
      dismiss(id);
    };
  });
  const over = link.state === "ended" || (kept !== undefined && !(seen && online && ["live", "connecting"].includes(link.state)));
  useEffect(() => (over && !failed ? settle() : undefined), [over, failed]);
  useEffect(() => {
    if (!view || !wanted || !shown) return;
    // After a dialog that has just closed gives it back.
    queueMicrotask(() => {
      if (focusWanted.get() !== id) return;
      view.xterm.focus();
      focusWanted.set("");
    });
  }, [id, view, wanted, shown]);
  useEffect(() => {
    view?.xterm.textarea?.setAttribute("aria-label", "Terminal input");
    view?.xterm.textarea?.setAttribute("aria-description", "Control Shift F leaves the terminal.");
  }, [view]);

  function onPointerMove({ pointerType, buttons, movementX, movementY, currentTarget }: PointerEvent) {
    // A layout that changes under a resting pointer moves nothing, and a menu or a field keeps the focus.
    if (!focusOnHover.get() || pointerType !== "mouse" || buttons || !(movementX || movementY)) return;
    if (!currentTarget.querySelector(".xterm.focus") && !document.querySelector("[role=menu], input[type=text]:focus")) view?.xterm.focus();
  }

  /** A tile's header and margins choose it too. */
  function onClick({ target }: MouseEvent) {
    if (tile && !(target as Element).closest("button, input, [role=menu]") && getSelection()?.type !== "Range") view?.xterm.focus();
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
      data-active={active || undefined}
      style={{ gridColumn: `span ${span}` }}
      className={clsx(
        "relative isolate flex min-h-0 min-w-0 flex-col bg-surface",
        tile && "overflow-hidden rounded-md border",
        tile && active && "border-ink-faint ring-accent has-[textarea:focus]:border-accent has-[textarea:focus]:ring-1",
      )}
      onPointerMove={onPointerMove}
      onClickCapture={onClick}
      // A shell that is left with Ctrl-D has the code of its last command, so once more closes it.
      onKeyDownCapture={(event) =>
        (failed || terminal.exitCode) && event.ctrlKey && event.key === "d" && !event.repeat && closeTerminal(terminal)
      }
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      {view && <PaneHeader terminal={terminal} view={view} status={status} />}
      <div className="relative min-h-0 flex-1 overflow-clip" onFocusCapture={onFocus}>
        <div
          ref={box}
          className={clsx(
            "absolute inset-y-1.5 right-0 left-2 md:left-3",
            !ended && link.state !== "live" && "opacity-60 transition-opacity delay-300",
          )}
        />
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
