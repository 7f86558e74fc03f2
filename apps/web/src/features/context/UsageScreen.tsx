import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { ChevronLeft, FoldVertical } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { isEnded, type Schema, type Session, sessionLabel } from "@/api/types";
import { useAnySession } from "@/features/session/SessionScreen";
import { formatCost, isNearlyFull, percentOf, short } from "@/features/session/Usage";
import { count } from "@/lib/format";
import { Button, iconButtonClass } from "@/ui/Button";
import { PageHeader, Section } from "@/ui/Page";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { AccountMeter } from "./Account";
import { Gauge } from "./Gauge";
import { openCompact } from "./open";
import { Turns } from "./Turns";

type Report = Schema<"UsageReport">;

const [fewTurns, mostTurns] = [20, 1000];

export default function UsageScreen() {
  const { sessionId } = useParams({ from: "/sessions/$sessionId/usage" });
  const { session } = useAnySession(sessionId);
  const [limit, setLimit] = useState(fewTurns);
  const read = useQuery({
    // The session changes with every figure that the agent reports.
    queryKey: ["usage", sessionId, session?.rev, limit],
    queryFn: () => call(api.GET("/api/sessions/{id}/usage", { params: { ...byId(sessionId), query: { limit } } })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const report = read.data;
  const back = (
    <Link to="/sessions/$sessionId" params={{ sessionId }} aria-label="Back to the session" className={`${iconButtonClass()} md:-ml-2`}>
      <ChevronLeft />
    </Link>
  );
  const title = (
    <>
      Usage <span className="ml-1 font-normal text-ink-faint">{session && sessionLabel(session)}</span>
    </>
  );
  return (
    <>
      <PageHeader lead={back} title={title} />
      {session && report ? (
        <div className="min-h-0 flex-1 overflow-y-auto">
          <div className="mx-auto max-w-2xl space-y-7 px-4 py-6">
            <Context session={session} report={report} />
            <Totals report={report} />
            <Account session={session} report={report} />
            {report.turns.length > 0 && (
              <Section title="By turn" hint="Newest first.">
                <Turns report={report} />
                {report.next && limit < mostTurns && (
                  <div>
                    <Button onClick={() => setLimit(Math.min(mostTurns, limit * 5))}>Show earlier turns</Button>
                  </div>
                )}
              </Section>
            )}
          </div>
        </div>
      ) : (
        <Unread what="The usage" queries={[read]} />
      )}
    </>
  );
}

function Context({ session, report }: { session: Session; report: Report }) {
  const { contextUsed = 0, contextSize } = report;
  const high = isNearlyFull(report);
  const compact = useCan("run") && (
    <Button tone={high ? "primary" : "plain"} icon={FoldVertical} onClick={() => openCompact(session.id)}>
      Compact…
    </Button>
  );
  return (
    <Section title="Context" hint="What the model holds in mind." action={compact}>
      {contextSize ? (
        <div className="space-y-2">
          <p className="flex justify-between gap-4">
            <span className="font-medium">{percentOf(report)}% full</span>
            <span className="text-ink-soft">
              {short(contextUsed)} of {short(contextSize)} tokens
            </span>
          </p>
          <Gauge label="Context used" percent={percentOf(report)} high={high} />
          {high && <p className="text-ink-soft text-sm">It is nearly full. Compact to carry on in a fresh session, from a summary.</p>}
        </div>
      ) : (
        <p className="text-ink-soft">Unknown. The agent has not reported it.</p>
      )}
    </Section>
  );
}

function Totals({ report: { tokens, uncounted, cost, currency } }: { report: Report }) {
  const figures = {
    "Fresh input": tokens && short(tokens.input),
    "Cached input": tokens && short(tokens.cached),
    Output: tokens && short(tokens.output),
    "Estimated cost": cost ? formatCost(cost, currency) : undefined,
  };
  const lacking = tokens && uncounted ? ` They lack ${count(uncounted, "turn")} that the agent did not count.` : "";
  return (
    <Section title="Tokens and cost" hint={`Over the whole session.${lacking}`}>
      <dl className="grid grid-cols-2 gap-4 md:grid-cols-4">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt className="text-ink-faint text-xs">{name}</dt>
            <dd className={figure ? "wrap-anywhere font-semibold text-lg" : "text-ink-faint leading-7"}>{figure ?? "Unknown"}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function Account({ session, report: { account = [], accountAt, commands = [] } }: { session: Session; report: Report }) {
  const navigate = useNavigate();
  const sessionId = session.id;
  const sending = useMutation({
    mutationFn: (name: string) => call(api.POST("/api/sessions/{id}/prompt", { params: byId(sessionId), body: { prompt: `/${name}` } })),
    onSuccess: () => navigate({ to: "/sessions/$sessionId", params: { sessionId } }),
  });
  // Any prompt would resume an ended session, or let a held queue run.
  const asks = useCan("run") && commands.length > 0 && !isEnded(session) && !session.queueHeld && !session.following;
  const hint = accountAt ? (
    <>
      As the agent reported it <Ago time={accountAt} />.
    </>
  ) : (
    "The limits of the plan that the agent is signed in to."
  );
  return (
    <Section title="Account" hint={hint}>
      {account.length === 0 && <p className="text-ink-soft">Unknown. The agent has reported no limits.</p>}
      {account.map((meter, i) => (
        <AccountMeter key={i} meter={meter} />
      ))}
      {asks && (
        <div className="flex flex-wrap items-center gap-2">
          <p className="flex-1 basis-56 text-ink-soft text-sm">The agent can say more, in the transcript.</p>
          {commands.map((name) => (
            <Button key={name} disabled={sending.isPending} onClick={() => sending.mutate(name)}>
              Send /{name}
            </Button>
          ))}
        </div>
      )}
    </Section>
  );
}
