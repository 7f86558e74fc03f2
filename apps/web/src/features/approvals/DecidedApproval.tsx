import { Hourglass, type LucideIcon, ShieldCheck, ShieldX, TimerOff } from "lucide-react";
import { useSession } from "@/api/resources";
import type { Approval } from "@/api/types";
import { formatDateTime } from "@/lib/format";
import { Fold } from "@/ui/Fold";
import { CallDetails } from "./CallDetails";
import { Truncated } from "./Truncated";
import { Visible } from "./Visible";
import { Why } from "./Why";

function verdictOf({ status, decision, decidedBy }: Approval): [icon: LucideIcon, color: string, words: string] {
  const by = decidedBy ? ` by ${decidedBy}` : "";
  if (status === "allowed") return [ShieldCheck, "text-success", `Allowed${by}`];
  if (status === "expired") return [TimerOff, "text-danger", "Expired, so denied"];
  // An allow that was overtaken is not a denial by whoever gave it.
  if (status === "denied") return [ShieldX, "text-danger", decision === "allow_once" ? "Denied" : `Denied${by}`];
  return [Hourglass, "text-ink-soft", `${decision === "deny" ? "Denied" : "Allowed"}${by}`];
}

/** An approval that can no longer be answered: one line, which opens to what it was about. */
export function DecidedApproval({ approval }: { approval: Approval }) {
  const [Icon, color, words] = verdictOf(approval);
  const offline = useSession(approval.sessionId)?.state === "offline";
  const { ruling, status, decision } = approval;
  const ruled = ruling && ruling.effect !== "ask" && (status === "pending" || status === (decision === "deny" ? "denied" : "allowed"));
  return (
    <div>
      <Fold
        id={approval.id}
        icon={<Icon className={color} />}
        summary={
          <>
            <span className={`mr-1 font-medium ${color}`}>{words}</span> <Visible text={approval.title} />
          </>
        }
      >
        <CallDetails call={approval} />
        {approval.truncated && <Truncated />}
        <p className="text-ink-faint text-xs">
          Asked {formatDateTime(approval.createdAt)}. {approval.decidedAt && `Settled ${formatDateTime(approval.decidedAt)}.`}{" "}
          {approval.reason} {ruled && ruling.rules?.map(({ id }) => `Rule ${id}.`).join(" ")}
        </p>
      </Fold>
      {ruled && (
        <p className="wrap-anywhere pl-6 text-ink-faint text-xs">
          <Why ruling={ruling} />
        </p>
      )}
      {status === "pending" && (!ruled || offline) && (
        <p className="pl-6 text-ink-faint text-xs">
          The agent has not been told yet. The answer is kept for its Node, and counts if it arrives in time.
        </p>
      )}
    </div>
  );
}
