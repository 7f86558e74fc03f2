import type { Schema } from "@/api/types";
import { Until, useClock } from "@/ui/Time";
import { Gauge } from "./Gauge";

const statuses = { ok: "Within the limit", warning: "Near the limit", exceeded: "Used up" };

/** One limit of the agent's account. A figure from before its reset says nothing about now. */
export function AccountMeter({ meter: { pool, name, status, percent, used, limit, unit, resetsAt } }: { meter: Schema<"Meter"> }) {
  const reset = useClock((now) => resetsAt !== undefined && Date.parse(resetsAt) <= now);
  const high = !reset && (status === "warning" || status === "exceeded");
  const figures = [
    used !== undefined && limit !== undefined && `${used} of ${limit} ${unit ?? ""}`.trim(),
    percent !== undefined && `${percent}% used`,
    status && (high || percent === undefined) && statuses[status],
  ].filter(Boolean);
  return (
    <div className="space-y-2">
      <p className="flex flex-wrap justify-between gap-x-4">
        <span className="wrap-anywhere min-w-0 font-medium">{name}</span>
        <span className={high ? "text-danger" : "text-ink-soft"}>{reset ? "Reset since then" : figures.join(" · ") || "Unknown"}</span>
      </p>
      {percent !== undefined && !reset && <Gauge label={name} percent={percent} high={high} />}
      <p className="flex justify-between gap-4 text-ink-faint text-xs empty:hidden">
        {pool && <span className="wrap-anywhere min-w-0">{pool}</span>}
        {resetsAt && !reset && (
          <span className="shrink-0">
            Resets in <Until time={resetsAt} />
          </span>
        )}
      </p>
    </div>
  );
}
