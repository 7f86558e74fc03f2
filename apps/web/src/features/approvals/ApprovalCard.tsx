import { clsx } from "clsx";
import { ChevronsUpDown, Folder, Hand, Server } from "lucide-react";
import { lazy, type MouseEvent, useCallback, useLayoutEffect, useRef, useState } from "react";
import { useCan } from "@/api/auth";
import { useNode, useSession } from "@/api/resources";
import type { Approval } from "@/api/types";
import { Button } from "@/ui/Button";
import { openDialog } from "@/ui/Dialogs";
import { Until } from "@/ui/Time";
import { isOpen, useAnswer, useJudged, useLatest, useSettled } from "./answers";
import { CallDetails, hasDetails } from "./CallDetails";
import { DecidedApproval } from "./DecidedApproval";
import { Truncated } from "./Truncated";
import { Visible } from "./Visible";
import { Why } from "./Why";

const AlwaysDialog = lazy(() => import("@/features/rules/AlwaysDialog"));

/** An approval, with all that it approves. A compact one starts cut to size, and offers no Allow until it shows everything. */
export function ApprovalCard({ approval, compact = false }: { approval: Approval; compact?: boolean }) {
  const latest = useLatest(approval);
  // The key keeps what was expanded or armed for one approval from passing to the next in the same place.
  return isOpen(latest) ? <OpenApproval key={latest.id} approval={latest} compact={compact} /> : <DecidedApproval approval={latest} />;
}

function useOverflow(watch: boolean) {
  const box = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const element = box.current;
    if (!watch || !element?.firstElementChild) return;
    const measure = () => setOverflows(element.scrollHeight > element.clientHeight + 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element.firstElementChild);
    measure();
    return () => observer.disconnect();
  }, [watch]);
  return [box, watch && overflows] as const;
}

function OpenApproval({ approval, compact }: { approval: Approval; compact: boolean }) {
  const session = useSession(approval.sessionId);
  const node = useNode(session?.nodeId);
  const may = useCan("approve");
  const answer = useAnswer(approval);
  const [expanded, setExpanded] = useState(!compact);
  const [shown, setShown] = useState(false);
  const onShown = useCallback(() => setShown(true), []);
  const [box, cut] = useOverflow(!expanded);
  const judged = useJudged(approval);
  const settled = useSettled(`${shown} ${cut} ${JSON.stringify(judged.ruling)}`);
  const always = () => openDialog((close) => <AlwaysDialog approval={judged} folder={session?.localPath} onClose={close} />);

  const answering = (decision: "allow_once" | "deny") => ({
    "aria-disabled": !settled || answer.isPending,
    busy: answer.isPending && answer.variables === decision,
    onClick: (event: MouseEvent) => settled && !answer.isPending && event.detail < 2 && answer.mutate(decision),
  });

  return (
    // biome-ignore lint/a11y/useSemanticElements: it is no form, and as a section each card would be a landmark
    <div
      role="group"
      aria-label={`Approval: ${approval.title || approval.kind}`}
      className={clsx(
        "@container rounded-lg border border-attention-solid/60 bg-attention-wash text-sm",
        compact ? "space-y-2 p-2.5" : "space-y-2.5 p-3",
      )}
    >
      <div className="flex items-start gap-2 text-attention">
        <Hand className="h-5" />
        <p className={clsx("wrap-anywhere min-w-0 flex-1 font-medium text-ink", !expanded && "line-clamp-2")}>
          <Visible text={approval.title || "The agent asks for a permission"} />
        </p>
        <p className="shrink-0 text-xs leading-5" title="With no answer by then, it is denied">
          <Until time={approval.expiresAt} /> left
        </p>
      </div>
      <div ref={box} className={clsx(!expanded && "max-h-36 overflow-hidden", cut && "mask-b-from-60%")}>
        <div>
          <CallDetails call={approval} folder={session?.localPath} onShown={onShown} />
          {!hasDetails(approval) && (
            <p className="wrap-anywhere text-ink-soft">
              The agent gave no details of what it would do{approval.kind && <Visible text={` (kind: ${approval.kind})`} />}.
            </p>
          )}
        </div>
      </div>
      {approval.truncated && <Truncated />}
      <div className="flex items-center justify-end gap-2 empty:hidden">
        {(judged.ruling?.rules || judged.ruling?.reason) && (
          <p className={clsx("wrap-anywhere min-w-0 flex-1 text-ink-soft text-xs", !expanded && "line-clamp-2")}>
            <Why ruling={judged.ruling} />
          </p>
        )}
        {may && judged.always && shown && !cut && (
          <Button tone="quiet" className="-my-1 -mr-2 px-2! underline underline-offset-2" onClick={always}>
            Always allow…
          </Button>
        )}
      </div>
      <div className="flex @lg:flex-row flex-col @lg:items-center gap-x-4 gap-y-2">
        <div className="flex min-w-0 flex-1 flex-wrap gap-x-3 gap-y-0.5 text-ink-soft text-xs">
          {session && (
            <span className="flex min-w-0 gap-1.5" title={session.localPath}>
              <Folder className="h-4 w-3.5" />
              <span className={expanded ? "wrap-anywhere" : "truncate [direction:rtl]"}>
                <bdi dir="ltr">
                  <Visible text={session.localPath} />
                </bdi>
              </span>
            </span>
          )}
          {node && (
            <span className="flex min-w-0 gap-1.5">
              <Server className="h-4 w-3.5" />
              <span className="wrap-anywhere">{node.online ? node.name : `${node.name} (offline: an answer waits for it)`}</span>
            </span>
          )}
        </div>
        <div className="flex @lg:*:flex-none gap-2 *:flex-1 empty:hidden">
          {may && <Button {...answering("deny")}>Deny</Button>}
          {cut ? (
            <Button icon={ChevronsUpDown} onClick={() => setExpanded(true)}>
              Show all
            </Button>
          ) : (
            may && (
              <Button tone="attention" disabled={!shown} {...answering("allow_once")}>
                Allow once
              </Button>
            )
          )}
        </div>
      </div>
    </div>
  );
}
