import { Link } from "@tanstack/react-router";
import type { Schema } from "@/api/types";
import { formatCost, short } from "@/features/session/Usage";
import { Ago } from "@/ui/Time";

const cell = "py-2 pl-3 text-right";

function Figure({ text }: { text?: string }) {
  return (
    <td className={cell}>
      {text ?? (
        <span role="img" aria-label="Unknown" title="Unknown" className="text-ink-faint">
          –
        </span>
      )}
    </td>
  );
}

export function Turns({ report: { sessionId, turns, cost: total, currency } }: { report: Schema<"UsageReport"> }) {
  return (
    <div className="py-1!">
      <table className="w-full text-sm tabular-nums max-md:text-xs">
        <thead className="text-ink-faint text-xs">
          <tr>
            <th className="w-full py-2 text-left font-medium">Prompt</th>
            {["Fresh", "Cached", "Output", ...(total ? ["Cost"] : [])].map((name) => (
              <th key={name} className={`${cell} font-medium md:min-w-20`}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {turns.map(({ turnId, entryId, prompt, outcome, endedAt, tokens, cost }) => (
            <tr key={turnId} className="border-t">
              <td className="max-w-0">
                <Link to="/sessions/$sessionId" params={{ sessionId }} search={{ entry: entryId }} className="group block py-1.5">
                  <span className="block truncate text-sm group-hover:underline">{prompt || "Begun by the agent"}</span>
                  <span className="block truncate text-ink-faint text-xs">
                    <Ago time={endedAt} />
                    {outcome !== "completed" && `, ${outcome}`}
                  </span>
                </Link>
              </td>
              <Figure text={tokens && short(tokens.input)} />
              <Figure text={tokens && short(tokens.cached)} />
              <Figure text={tokens && short(tokens.output)} />
              {total && <Figure text={cost ? formatCost(cost, currency) : undefined} />}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
