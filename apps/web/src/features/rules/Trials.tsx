import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api, call, hasCode } from "@/api/client";
import type { Schema } from "@/api/types";
import { Visible } from "@/features/approvals/Visible";
import { Why } from "@/features/approvals/Why";
import { Button } from "@/ui/Button";
import { Notice } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { EffectBadge } from "./EffectBadge";
import { type Draft, useRulesVersion } from "./rules";

const perPage = 10;

/** Past approvals, with what the rules would now do. Given a draft, only those that it has a bearing on. */
export function Trials({ draft, replaces }: { draft?: Draft; replaces?: string }) {
  const version = useRulesVersion();
  const body = { rule: draft, replaces, matching: draft !== undefined };
  const query = useInfiniteQuery({
    queryKey: ["trials", body, version],
    queryFn: ({ pageParam, signal }) =>
      call(api.POST("/api/rules/try", { params: { query: { cursor: pageParam, limit: perPage } }, body, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (hasCode(query.error, "invalid", "not_found")) return <Notice>{`Not a rule yet: ${query.error?.message}.`}</Notice>;
  if (!query.data || query.error) return <Unread what="The past approvals" queries={[query]} />;
  const trials = query.data.pages.flatMap((page) => page.items);
  const none = draft ? `No ${query.hasNextPage ? "recent" : "past"} approval matches this rule.` : "No agent has asked for anything yet.";
  return (
    <div aria-busy={query.isPlaceholderData} className="space-y-1">
      {trials.length === 0 ? (
        <p className="text-ink-faint">{none}</p>
      ) : (
        <ul aria-label="Past approvals" className="-my-2 divide-y">
          {trials.map((trial) => (
            <TrialRow key={trial.approval.id} trial={trial} linked={!draft} />
          ))}
        </ul>
      )}
      {query.hasNextPage && (
        <div className="pt-2 text-center">
          <Button tone="quiet" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Look further back
          </Button>
        </div>
      )}
    </div>
  );
}

function TrialRow({ trial: { approval, ruling, sessionName = "a session" }, linked }: { trial: Schema<"Trial">; linked: boolean }) {
  const { status, decision, decidedBy, command, kind, paths } = approval;
  const answered = decidedBy && status === (decision === "deny" ? "denied" : "allowed");
  const happened =
    status === "pending" ? "Waiting" : status === "expired" ? "Expired" : `Was ${status}${answered ? ` by ${decidedBy}` : ""}`;
  // The exception that a rule is tried in order to find.
  const overturns = answered && ruling.effect === (status === "denied" ? "allow" : "deny");
  return (
    <li className="flex gap-2 py-2">
      <EffectBadge effect={ruling.effect} />
      <div className="min-w-0 flex-1">
        <p className="wrap-anywhere line-clamp-2 font-mono text-xs leading-5">
          <Visible text={command || `${kind} ${paths?.[0] ?? approval.title}`} />
        </p>
        <div className="wrap-anywhere text-ink-faint text-xs leading-5">
          <p>
            <Why ruling={ruling} />
          </p>
          <p className="truncate">
            <span className={overturns ? "font-semibold text-danger" : undefined}>{happened}</span> · <Ago time={approval.createdAt} /> ·{" "}
            {linked ? (
              <Link to="/sessions/$sessionId" params={{ sessionId: approval.sessionId }} className="underline underline-offset-2">
                {sessionName}
              </Link>
            ) : (
              sessionName
            )}
          </p>
        </div>
      </div>
    </li>
  );
}
