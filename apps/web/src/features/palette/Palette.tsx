import { useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { History, Search, X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { hasOlderSessions, loadOlderSessions, sessions } from "@/api/resources";
import { SessionBadges, SessionStatus } from "@/features/sessions/SessionStatus";
import { groupBy } from "@/lib/group";
import { composes } from "@/lib/keys";
import { useStore } from "@/lib/store";
import { IconButton } from "@/ui/Button";
import { Problem } from "@/ui/Notice";
import { Keys } from "./Keys";
import type { TypeAhead } from "./open";
import { rank } from "./rank";
import { apple } from "./shortcut";
import { type Target, useOtherTargets, useSessionTargets, useTranscriptTarget, useWorktreeTargets } from "./targets";

/** However many match, only these are drawn. */
const maxRows = 50;
const sessionsAtRest = 6;

const row = "flex h-9 touch:h-11 cursor-pointer select-none items-center gap-2.5 rounded-md px-2.5 aria-selected:bg-sunken";

export function Palette({ ahead, onClose }: { ahead: TypeAhead; onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [query, setQuery] = useState("");
  const [entered, setEntered] = useState(false);
  const sessionTargets = useSessionTargets();
  const others = useOtherTargets();
  const worktrees = useWorktreeTargets();
  const list = useQuery(sessions.query());
  const older = useStore(hasOlderSessions);
  const searching = query.trim() !== "";
  const found = searching
    ? rank([...others, ...(sessionTargets ?? []), ...worktrees], query)
    : [...(sessionTargets ?? []).slice(0, sessionsAtRest), ...others];
  const transcripts = useTranscriptTarget(query);
  // Not before the sessions have loaded, or it would keep the selection from the one that was meant.
  const shown = [...found.slice(0, maxRows), ...(searching && sessionTargets ? [transcripts] : [])];

  function choose(target: Target) {
    dialog.current?.close(); // now, so that the focus is back before the target moves it
    onClose();
    target.run();
  }

  useLayoutEffect(() => {
    ahead.stop();
    setQuery(ahead.text);
    setEntered(ahead.entered);
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.focus();
  }, [ahead]);

  // An Enter that came early waits for all that it could have meant.
  useEffect(() => {
    if (!entered || !sessionTargets) return;
    setEntered(false);
    if (shown[0]) choose(shown[0]);
  });

  return (
    <dialog
      ref={dialog}
      aria-label="Search and commands"
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && dialog.current.close()}
      onKeyDown={(event) => {
        if (event.key !== "k" || !(apple ? event.metaKey : event.ctrlKey)) return;
        event.preventDefault();
        dialog.current?.close();
      }}
      className="mx-auto mt-3 w-[calc(100%-1.5rem)] max-w-2xl overflow-hidden rounded-xl border bg-surface text-ink shadow-float backdrop:bg-scrim md:mt-[14dvh]"
    >
      <Command
        label="Search sessions and commands"
        shouldFilter={false}
        vimBindings={false}
        loop
        onKeyDown={(event) => {
          if (event.key === "Enter" && !composes(event) && !dialog.current?.querySelector("[aria-selected=true]")) setEntered(true);
        }}
      >
        <div className="flex items-center gap-2.5 border-b pr-2 pl-4">
          <Search className="text-ink-faint" />
          <Command.Input
            value={query}
            onValueChange={setQuery}
            placeholder="Search sessions and commands"
            className="h-12 min-w-0 flex-1 text-base touch:text-[1rem] outline-none"
          />
          <IconButton
            label="Close"
            icon={X}
            onClick={() => dialog.current?.close()}
            onKeyDown={(event) => event.key === "Enter" && event.stopPropagation()}
          />
        </div>
        <Problem error={list.error} className="m-2" />
        {found.length === 0 && (
          <p role="status" className="px-4 pt-5 pb-2 text-center text-ink-soft">
            {sessionTargets ? "Nothing matches among sessions’ names, tags, workspaces and Nodes." : "Loading…"}
          </p>
        )}
        <Command.List
          label="Results"
          hidden={shown.length === 0 && !older}
          className="max-h-[min(28rem,60dvh)] scroll-py-8 overflow-y-auto p-1.5"
        >
          {[...groupBy(shown, (target) => target.group)].map(([group, targets]) => (
            <Command.Group
              key={group}
              value={group}
              heading={<p className="px-2.5 pt-2 pb-1 font-medium text-ink-faint text-xs">{group}</p>}
            >
              {targets.map((target) => (
                <Row key={target.id} target={target} onSelect={() => choose(target)} />
              ))}
            </Command.Group>
          ))}
          {older && searching && (
            <Command.Item value="older" className={row} onSelect={() => list.isFetching || loadOlderSessions()}>
              <History className="text-ink-faint" />
              {list.isFetching ? "Searching older sessions…" : "Search older sessions too"}
            </Command.Item>
          )}
        </Command.List>
        {found.length > maxRows && (
          <p className="border-t px-4 py-2 text-ink-faint text-xs">{found.length - maxRows} more match. Type more to narrow them.</p>
        )}
      </Command>
    </dialog>
  );
}

function Row({ target: { id, label, detail, icon: Icon, session, keys }, onSelect }: { target: Target; onSelect: () => void }) {
  return (
    <Command.Item value={id} onSelect={onSelect} className={row}>
      <span className="grid w-4 shrink-0 place-items-center text-ink-faint">
        {session ? <SessionStatus session={session} iconOnly /> : Icon && <Icon />}
      </span>
      <span className={detail ? "max-w-[65%] shrink-0 truncate" : "truncate"}>{label}</span>
      <span className="min-w-0 flex-1 truncate text-ink-faint text-xs">{detail}</span>
      <span className="flex max-w-[30%] gap-1 overflow-hidden max-md:hidden">
        {session && <SessionBadges session={session} />}
        {keys && <Keys keys={keys} />}
      </span>
    </Command.Item>
  );
}
