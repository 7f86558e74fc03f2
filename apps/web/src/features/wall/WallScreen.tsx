import { useQueries } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { History, LayoutGrid, ListFilter, Plus, Search } from "lucide-react";
import { lazy, Suspense, useMemo, useState } from "react";
import { useCan } from "@/api/auth";
import { approvals, nodes, placements, questions, sessions, signals, workspaces } from "@/api/resources";
import { Recover } from "@/app/Recover";
import { MuteButton } from "@/features/alerts/MuteButton";
import { byUrgency } from "@/features/inbox/signals";
import { openNewSession } from "@/features/new-session/open";
import { FirstSession } from "@/features/onboarding/FirstSession";
import { openPalette } from "@/features/palette/shortcut";
import { groupBy } from "@/lib/group";
import { usePhone, useWide } from "@/lib/media";
import { savedStore } from "@/lib/saved";
import { useStore } from "@/lib/store";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { PageHeader } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { matcher } from "./arrange";
import { Cards } from "./Cards";
import { Counts, Filters, kinds } from "./Filters";

const Timeline = lazy(() => import("./Timeline"));

const panelOpen = savedStore("activity-panel", true);

export function WallScreen() {
  const search = useSearch({ from: "/sessions" });
  const show = kinds.find(([kind]) => kind === search.show)?.[0];
  const narrowed = Boolean(search.workspace || search.tag || search.q);
  const phone = usePhone();
  const wide = useWide();
  const runs = useCan("run");
  const panel = useStore(panelOpen) && wide;
  const [sheet, setSheet] = useState(false);
  const [filtering, setFiltering] = useState(narrowed);

  const reads = useQueries({
    queries: [
      sessions.query(),
      signals.query(),
      approvals.query(),
      workspaces.query(),
      placements.query(),
      nodes.query(),
      questions.query(),
    ],
  });
  const [
    { data: all = [] },
    { data: open },
    { data: pending = [] },
    { data: spaces = [] },
    { data: placed = [] },
    { data: machines = [] },
  ] = reads;
  const loaded = reads.every((read) => read.isSuccess);
  const needs = useMemo(() => groupBy(open?.toSorted(byUrgency) ?? [], (signal) => signal.sessionId), [open]);
  const catalogue = { workspaces: spaces, placements: placed, nodes: machines };
  const populated = loaded && all.length > 0;

  const newSession = () => openNewSession({ workspaceId: search.workspace });
  const empty = (
    <Empty
      icon={LayoutGrid}
      title={narrowed || (show && show !== "needs-me") ? "No session matches" : show ? "Nothing needs you" : "No live sessions"}
      text={narrowed || show ? "The filters hide the rest of the fleet." : "Each running agent has a card here, with its transcript live."}
    >
      {narrowed || show ? (
        <Link to="/sessions" className={buttonClass()}>
          Show all sessions
        </Link>
      ) : (
        runs && (
          <Button tone="primary" onClick={newSession}>
            Start a session
          </Button>
        )
      )}
    </Empty>
  );

  return (
    <>
      <PageHeader title="Sessions">
        <div className="flex items-center md:gap-2">
          {phone && <IconButton label="Search and commands" icon={Search} onClick={openPalette} />}
          {phone && populated && (
            <IconButton label="Filters" icon={ListFilter} aria-pressed={filtering || narrowed} onClick={() => setFiltering(!filtering)} />
          )}
          {populated && (
            <IconButton
              label="Activity"
              icon={History}
              aria-pressed={wide ? panel : undefined}
              onClick={() => (wide ? panelOpen.set(!panel) : setSheet(true))}
            />
          )}
          {phone && <MuteButton />}
          {runs && phone && <IconButton label="New session" tone="primary" icon={Plus} className="ml-1" onClick={newSession} />}
          {runs && !phone && (
            <Button tone="primary" icon={Plus} onClick={newSession}>
              New session
            </Button>
          )}
        </div>
      </PageHeader>
      {!loaded ? (
        <Unread what="The sessions" queries={reads} />
      ) : !populated ? (
        <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
          <FirstSession />
        </div>
      ) : (
        <>
          <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-1 border-b px-2 py-1 md:px-3 md:py-2">
            <Counts sessions={all} needs={needs} nodes={machines} show={show} />
            {(!phone || filtering) && <Filters search={search} sessions={all} workspaces={spaces} />}
          </div>
          <div className="flex min-h-0 flex-1">
            <Cards
              sessions={all.filter(matcher(search, catalogue))}
              show={show}
              needs={needs}
              approvals={pending}
              catalogue={catalogue}
              unfold={show === "ended" || Boolean(search.q || search.tag)}
              empty={empty}
            />
            {panel && (
              <aside aria-label="Activity" className="flex w-64 shrink-0 flex-col overflow-y-auto border-l px-2 pt-1 pb-2 contain-strict">
                <h2 className="flex h-9 shrink-0 items-center px-2 font-semibold">Activity</h2>
                <Recover>
                  <Suspense>
                    <Timeline workspaceId={search.workspace} />
                  </Suspense>
                </Recover>
              </aside>
            )}
          </div>
        </>
      )}
      {sheet && (
        <Suspense>
          <Timeline workspaceId={search.workspace} onClose={() => setSheet(false)} />
        </Suspense>
      )}
    </>
  );
}
