import { useNavigate, useSearch } from "@tanstack/react-router";
import { Search, SearchX, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { byOrder, useSession, useWorkspaces } from "@/api/resources";
import { sessionLabel } from "@/api/types";
import type { TranscriptSearch } from "@/app/router";
import { count } from "@/lib/format";
import { composes } from "@/lib/keys";
import { usePhone } from "@/lib/media";
import { useTypedInto } from "@/lib/typed";
import { Button } from "@/ui/Button";
import { Input, Select } from "@/ui/Field";
import { Empty, Loading, Notice, Problem } from "@/ui/Notice";
import { PageHeader } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { HitList, isReturning, kinds } from "./HitList";
import { maxQuery, useResults } from "./results";

type Change = (change: TranscriptSearch, replace?: boolean) => void;

const column = "mx-auto w-full max-w-3xl";

function Filters({ search: { workspace = "", session, kind = "" }, change }: { search: TranscriptSearch; change: Change }) {
  const workspaces = useWorkspaces() ?? [];
  const within = useSession(session);
  const name = within ? sessionLabel(within) : "one session";
  return (
    <>
      {session ? (
        <Button
          aria-label={`Only in ${name}. Search all sessions`}
          className="min-w-0 md:max-w-48"
          onClick={() => change({ session: undefined })}
        >
          <span className="truncate">In {name}</span>
          <X className="text-ink-faint" />
        </Button>
      ) : (
        <Select aria-label="Workspace" className="md:w-36" value={workspace} onChange={(e) => change({ workspace: e.target.value })}>
          <option value="">All workspaces</option>
          {workspaces.toSorted(byOrder).map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
          {workspace && !workspaces.some(({ id }) => id === workspace) && <option value={workspace}>Deleted workspace</option>}
        </Select>
      )}
      <Select aria-label="Kind" className="md:w-32" value={kind} onChange={(e) => change({ kind: e.target.value })}>
        <option value="">Everything</option>
        {[...kinds].map(([value, [, label]]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Select>
    </>
  );
}

function Outcome({ search, results, change }: { search: TranscriptSearch; results: ReturnType<typeof useResults>; change: Change }) {
  if (!search.q?.trim()) {
    return (
      <Empty
        icon={Search}
        title={search.session ? "Search this session" : "Search every transcript"}
        text='Find words, code or paths in prompts, replies and tool output. Put "double quotes" around a phrase.'
      />
    );
  }
  const first = results.data?.pages[0];
  if (!first) return <Unread what="The results" queries={[results]} />;
  const hits = results.data?.pages.flatMap((page) => page.items) ?? [];
  const filtered = Boolean(search.workspace || search.session || search.kind);
  if (hits.length === 0 && results.isPlaceholderData) return <Loading />;
  return (
    <>
      <p role="status" className="sr-only">
        {results.hasNextPage ? `More than ${hits.length} results` : count(hits.length, "result")}
      </p>
      <div className={`${column} space-y-2 p-1.5 empty:hidden md:px-2.5`}>
        {first.partial && <Notice>The Host could not store what was said last, so that was not searched.</Notice>}
        {results.data?.pages.some((page) => page.loose) && <Notice>Nothing has that punctuation. These have the words.</Notice>}
        {hits.length > 0 && <HitList hits={hits} />}
        <Problem error={results.error} />
        {(results.hasNextPage || results.error) && !results.isPlaceholderData && (
          <div className="flex justify-center pb-3">
            <Button
              busy={results.isFetchingNextPage}
              onClick={() => (results.isRefetchError ? results.refetch() : results.fetchNextPage())}
            >
              {results.error ? "Try again" : "Show older results"}
            </Button>
          </div>
        )}
      </div>
      {hits.length === 0 && !results.hasNextPage && (
        <Empty icon={SearchX} title="Nothing matches" text="Every word must be in the same entry. Try fewer words.">
          {filtered && <Button onClick={() => change({ workspace: "", session: "", kind: "" })}>Search everywhere</Button>}
        </Empty>
      )}
    </>
  );
}

/** The arrow keys go from the field through the results, and Escape back to it. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, li > a")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (at < 0 || composes(event) || event.altKey || event.ctrlKey || event.metaKey) return;
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Escape: 0, "/": 0 }[event.key];
  if (to === undefined || to === at || !stops[to]) return;
  event.preventDefault();
  stops[to].focus();
}

export function SearchScreen() {
  const search = useSearch({ from: "/search" });
  const navigate = useNavigate({ from: "/search" });
  const change: Change = (next, replace = false) => {
    const entries = (old: TranscriptSearch) => Object.entries({ ...old, ...next }).filter(([, value]) => value);
    void navigate({ search: (old: TranscriptSearch) => Object.fromEntries(entries(old)), replace });
  };
  const results = useResults(search);
  const field = useTypedInto(search.q, (q) => change({ q }, true));
  const phone = usePhone();
  const scroller = useRef<HTMLDivElement>(null);
  // On a phone, the keyboard would cover results that a link has brought.
  const startsInField = useRef(!isReturning() && !(phone && search.q));
  useEffect(() => {
    if (startsInField.current) field.ref.current?.focus();
  }, [field.ref]);
  const asked = JSON.stringify(search);
  const shown = useRef(asked);
  useEffect(() => {
    if (shown.current !== asked) scroller.current?.scrollTo(0, 0);
    shown.current = asked;
  }, [asked]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears keys for the field and the links within it
    <div className="flex min-h-0 flex-1 flex-col" onKeyDown={moveFocus}>
      <PageHeader title="Search" />
      <search className="border-b">
        <form
          className={`${column} grid grid-cols-2 gap-2 px-4 py-3 md:flex md:px-5`}
          onSubmit={(event) => {
            event.preventDefault();
            const q = field.ref.current?.value ?? "";
            if (q === search.q) void results.refetch();
            else change({ q }, true);
            if (phone) field.ref.current?.blur();
          }}
        >
          <Input
            {...field}
            type="search"
            aria-label="Search transcripts"
            placeholder="Search transcripts"
            maxLength={maxQuery}
            enterKeyHint="search"
            autoCapitalize="none"
            autoCorrect="off"
            autoComplete="off"
            spellCheck={false}
            className="col-span-full md:flex-1"
          />
          <Filters search={search} change={change} />
        </form>
      </search>
      <div
        ref={scroller}
        aria-busy={results.isPlaceholderData && results.isFetching}
        className="flex min-h-0 flex-1 flex-col overflow-y-auto"
      >
        <Outcome search={search} results={results} change={change} />
      </div>
    </div>
  );
}
