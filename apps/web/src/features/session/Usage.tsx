import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import type { Schema, Session } from "@/api/types";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const short = (n: number) => compact.format(n).replace("K", "k");

/** "1.2k in, 340 out". */
export const formatTokens = ({ input, output, cached }: Schema<"Tokens">) =>
  `${short(input)} tokens in, ${short(output)} out${cached ? `, ${short(cached)} cached` : ""}`;

// An agent names the currency, and Intl throws at one that it does not know.
export const formatCost = (cost: number, currency = "") => {
  const amount = cost.toFixed(cost < 0.01 ? 4 : 2);
  return currency === "USD" ? `$${amount}` : `${amount} ${currency.slice(0, 12)}`;
};

export const percentOf = ({ contextUsed = 0, contextSize }: Schema<"Usage"> = {}) =>
  contextSize ? Math.min(100, Math.round((100 * contextUsed) / contextSize)) : 0;

export const isNearlyFull = (usage?: Schema<"Usage">) => percentOf(usage) >= 80;

/** How full the context is, and what the session has used, as a link to the rest. What the agent has not reported is left out. */
export function Usage({ session: { id, usage = {} } }: { session: Session }) {
  const { contextSize, tokens, uncounted, cost, currency } = usage;
  const high = isNearlyFull(usage);
  return (
    <Link
      to="/sessions/$sessionId/usage"
      params={{ sessionId: id }}
      title="Context and usage"
      className="-mx-1.5 flex touch:min-h-11 flex-wrap items-center gap-x-4 rounded-md px-1.5 tabular-nums hover:bg-hover hover:text-ink"
    >
      <span className={clsx("flex items-center gap-1.5", high && "text-danger")}>
        <svg aria-hidden viewBox="0 0 16 16" className="size-3.5 -rotate-90" fill="none" strokeWidth="3">
          <circle cx="8" cy="8" r="6" className="stroke-line" />
          <circle
            cx="8"
            cy="8"
            r="6"
            pathLength="100"
            strokeDasharray={`${percentOf(usage)} 100`}
            className={high ? "stroke-danger" : "stroke-accent"}
          />
        </svg>
        {contextSize ? `Context ${percentOf(usage)}% of ${short(contextSize)}` : "Usage"}
      </span>
      {tokens && <span>{(uncounted ? "At least " : "") + formatTokens(tokens)}</span>}
      {cost && <span>{formatCost(cost, currency)}</span>}
    </Link>
  );
}
