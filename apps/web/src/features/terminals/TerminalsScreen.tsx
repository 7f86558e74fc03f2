import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { Cable, Grid2x2, Lock, Plus, Settings2, SquareTerminal } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useState } from "react";
import { onChange } from "@/api/stream";
import { usePhone } from "@/lib/media";
import { useStore } from "@/lib/store";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { hasDialog } from "@/ui/Dialogs";
import { Empty } from "@/ui/Notice";
import { PageHeader } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { Hints } from "./Hints";
import { shortcutOf } from "./keys";
import { focusWanted, lastActive, setTiled, tiles, tilesAmong, tiling, toggleTiling } from "./layout";
import { openOptions } from "./OptionsDialog";
import { openNewTerminal, useCanUseTerminals } from "./open";
import { Panes } from "./Panes";
import { resizeFont } from "./preferences";
import { keep, remains, useWithRemains } from "./remains";
import { useShow } from "./start";
import { focusTab, renaming, Tabs } from "./Tabs";
import { TerminalList } from "./TerminalList";
import { openTmux } from "./TmuxDialog";
import { closeTerminal, type Terminal, terminals } from "./terminals";

export default function TerminalsScreen() {
  const allowed = useCanUseTerminals();
  const read = useQuery({ ...terminals.query(), enabled: allowed });
  if (allowed && read.data) return <Terminals listed={read.data} />;
  return (
    <>
      <PageHeader title="Terminals" />
      {allowed ? (
        <Unread what="The terminals" queries={[read]} />
      ) : (
        <Empty
          icon={Lock}
          title="Terminals are for operators"
          text="A terminal can run anything on its Node. Ask an administrator for that role."
        />
      )}
    </>
  );
}

function Terminals({ listed }: { listed: Terminal[] }) {
  const { terminalId } = useParams({ strict: false });
  const phone = usePhone();
  const show = useShow();
  const [onTab, setOnTab] = useState(false);
  const picked = useStore(tiles);
  const asTiles = useStore(tiling) && !phone;
  const list = useWithRemains(listed, (id) => id === terminalId || (asTiles && picked.includes(id)));
  const ids = list.map(({ id }) => id);
  const active = list.find(({ id }) => id === terminalId);
  const tiled = asTiles ? tilesAmong(ids, picked) : undefined;
  // A terminal that is no tile shows alone, as a tab does.
  const shown = !active ? [] : tiled?.includes(active.id) ? ids.filter((id) => tiled.includes(id)) : [active.id];
  const at = ids.indexOf(terminalId ?? "");
  const beside = (by: number) => ids.at((at + by) % ids.length);

  const start = phone || terminalId ? undefined : (ids.find((id) => id === lastActive.get()) ?? ids[0]);
  const arrive = useEffectEvent(() => {
    if (start) void show(start, { replace: true });
    if (!terminalId) return;
    lastActive.set(terminalId);
    // After Back or Forward, the keys must go to the terminal that is marked.
    if (!phone && document.activeElement?.matches("body, section:not([data-active]) .xterm *")) focusWanted.set(terminalId);
  });
  useEffect(() => void ((start || terminalId) && arrive()), [start, terminalId]);
  const focusFirst = useEffectEvent(() => phone || (terminalId && focusWanted.set(terminalId)));
  useEffect(() => void focusFirst(), []);

  const dropped = useEffectEvent((id: string) => {
    if (!remains.get().has(id)) keep(id, { terminal: shown.includes(id) ? list[ids.indexOf(id)] : undefined });
  });
  useEffect(() => onChange("terminal", ({ id, value }) => value || dropped(id)), []);
  const moveOn = useEffectEvent(() => {
    const kept = active && remains.get().get(active.id);
    if (!kept || kept.terminal) return;
    const others = (shown.length > 1 ? shown : ids).filter((other) => other !== terminalId);
    const next = others.findLast((other) => ids.indexOf(other) < at) ?? others[0];
    if (next && onTab) focusTab(next);
    void show(phone ? undefined : next, { focus: !onTab, replace: true });
  });
  useEffect(() => remains.subscribe(() => moveOn()), []);

  const onShortcut = useEffectEvent((event: globalThis.KeyboardEvent) => {
    const shortcut = shortcutOf(event);
    if (!shortcut || !active || hasDialog()) return;
    event.preventDefault();
    if (shortcut !== "leave") void show(beside(shortcut === "next" ? 1 : -1), { replace: true });
    else if (phone) document.querySelector<HTMLElement>("main section:not([hidden]) header a")?.focus();
    else focusTab(active.id);
  });
  useEffect(() => {
    const stop = new AbortController();
    addEventListener("keydown", (event) => onShortcut(event), stop);
    // A file that misses a terminal would be opened in place of this page.
    for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault(), stop);
    return () => stop.abort();
  }, []);

  function onTabKey(event: KeyboardEvent) {
    const own = list.find(({ id }) => event.currentTarget.id === `tab-${id}`);
    if (!own || event.ctrlKey || event.metaKey || event.altKey) return;
    const move = (id?: string) => {
      if (!id) return;
      focusTab(id);
      void show(id, { focus: false, replace: true });
    };
    const step = (by: number) => () => move(ids.at((ids.indexOf(own.id) + by) % ids.length));
    const keys: Record<string, () => unknown> = {
      arrowleft: step(-1),
      arrowright: step(1),
      escape: () => focusWanted.set(terminalId ?? ""),
      n: () => openNewTerminal(own),
      r: () => renaming.set(own.id),
      f2: () => renaming.set(own.id),
      x: () => event.repeat || closeTerminal(own),
      t: () => toggleTiling(ids, own.id),
      " ": () => (tiled ? setTiled(own.id, !tiled.includes(own.id)) : toggleTiling(ids, own.id)),
      "+": () => resizeFont(1),
      "=": () => resizeFont(1),
      "-": () => resizeFont(-1),
      "?": openOptions,
    };
    const run = /^[1-9]$/.test(event.key) ? () => move(ids[Number(event.key) - 1]) : keys[event.key.toLowerCase()];
    if (!run) return;
    event.preventDefault();
    run();
  }

  /** Keeps the tiles on screen: unticking the active one would otherwise show it alone. */
  function onTile(id: string, ticked: boolean, focus: boolean) {
    setTiled(id, ticked);
    const now = tilesAmong(ids, tiles.get());
    void show(now.find((one) => one === terminalId) ?? now.at(-1) ?? terminalId, { focus, replace: true });
  }

  const add = () => openNewTerminal(active);
  const attach = <IconButton label="Attach a tmux session" icon={Cable} onClick={() => openTmux(active?.nodeId)} />;
  return (
    <div
      className="flex min-h-0 flex-1 flex-col"
      onFocusCapture={(event) => setOnTab(event.target.matches("[data-tab]"))}
      onBlurCapture={() => setOnTab(false)}
    >
      {phone || list.length === 0 ? (
        !active && (
          <PageHeader title="Terminals">
            {attach}
            <IconButton label="New terminal" tone="plain" icon={Plus} onClick={add} />
          </PageHeader>
        )
      ) : (
        <header
          className="flex h-12 touch:h-14 shrink-0 items-center gap-1 border-b pr-2 pl-1"
          // Its buttons leave the focus in the terminal.
          onMouseDownCapture={(event) => (event.target as Element).closest("button") && event.preventDefault()}
        >
          <h1 className="sr-only">Terminals</h1>
          <Tabs list={list} active={active?.id} tiled={tiled} onTile={onTile} onKeyDown={onTabKey} />
          <IconButton label="New terminal" icon={Plus} className="mr-auto" onClick={add} />
          {active && <IconButton label="Tiles" icon={Grid2x2} aria-pressed={Boolean(tiled)} onClick={() => toggleTiling(ids, active.id)} />}
          {attach}
          <IconButton label="Options and keys" icon={Settings2} onClick={openOptions} />
        </header>
      )}
      {active ? (
        <>
          <Panes list={list} shown={shown} active={active.id} />
          <Hints tab={onTab} />
        </>
      ) : terminalId ? (
        <Empty
          icon={SquareTerminal}
          title="This terminal is not here"
          text="It has closed, or its Node has not come back since the Host started."
        >
          <Link to="/terminals/{-$terminalId}" params={{ terminalId: undefined }} className={buttonClass("primary")}>
            All terminals
          </Link>
        </Empty>
      ) : list.length > 0 ? (
        phone && <TerminalList list={list} />
      ) : (
        <Empty
          icon={SquareTerminal}
          title="No terminals are open"
          text="Open a shell or an agent’s own CLI on any Node. It keeps running when you leave."
        >
          <Button tone="primary" icon={Plus} onClick={add}>
            Open a terminal
          </Button>
        </Empty>
      )}
    </div>
  );
}
