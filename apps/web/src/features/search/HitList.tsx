import { Link } from "@tanstack/react-router";
import { Brain, CircleHelp, CircleX, Info, ListChecks, type LucideIcon, MessageSquare, Shield, User, Wrench } from "lucide-react";
import { useEffect, useRef } from "react";
import { useWorkspace } from "@/api/resources";
import { Ago } from "@/ui/Time";
import type { Hit } from "./results";

export const kinds = new Map<string, [one: string, many: string, icon: LucideIcon]>([
  ["prompt", ["Prompt", "Prompts", User]],
  ["message", ["Message", "Messages", MessageSquare]],
  ["thought", ["Thought", "Thoughts", Brain]],
  ["tool", ["Tool call", "Tool calls", Wrench]],
  ["plan", ["Plan", "Plans", ListChecks]],
  ["approval", ["Approval", "Approvals", Shield]],
  ["question", ["Question", "Questions", CircleHelp]],
  ["notice", ["Notice", "Notices", Info]],
  ["turn", ["Turn error", "Turn errors", CircleX]],
]);

const keyOf = (hit: Hit) => `${hit.sessionId}/${hit.entryId}`;

/** The result that was opened last, and from which step of the history, so that Back returns to it. */
let opened: { key: string; step: unknown } | undefined;
const currentStep = (): unknown => history.state?.__TSR_key;

function Result({ hit }: { hit: Hit }) {
  const link = useRef<HTMLAnchorElement>(null);
  const workspace = useWorkspace(hit.workspaceId);
  const [label, , Icon] = kinds.get(hit.kind) ?? ["Entry", "", Info];
  const key = keyOf(hit);
  useEffect(() => {
    if (opened?.key !== key || opened.step !== currentStep()) return;
    opened = undefined;
    link.current?.scrollIntoView({ block: "center" });
    link.current?.focus({ preventScroll: true });
  }, [key]);
  const matches = new Set(hit.parts.filter((part) => part.match).map((part) => part.text.slice(0, 60)));
  return (
    <li>
      <Link
        ref={link}
        to="/sessions/$sessionId"
        params={{ sessionId: hit.sessionId }}
        search={{ entry: hit.entryId, mark: [...matches].slice(0, 6).join("\n") }}
        onClick={() => {
          opened = { key, step: currentStep() };
        }}
        className="flex gap-2.5 rounded-md px-2.5 py-2 -outline-offset-2 hover:bg-hover focus-visible:bg-hover"
      >
        <Icon role="img" aria-label={label} className="h-5 text-ink-faint" />
        <span className="min-w-0 flex-1">
          <span className="flex items-baseline gap-2 text-sm">
            <span className="truncate font-medium">{hit.sessionName || "New session"}</span>
            <span className="min-w-0 flex-1 truncate text-ink-faint text-xs">{workspace?.name}</span>
            <Ago time={hit.at} className="shrink-0 text-ink-faint text-xs" />
          </span>
          <span className="wrap-anywhere mt-0.5 line-clamp-3 text-ink-soft text-sm md:line-clamp-2">
            {hit.parts.map(({ text, match }, i) =>
              match ? (
                <mark key={i} className="rounded-xs bg-accent-wash font-semibold text-accent">
                  {text}
                </mark>
              ) : (
                text
              ),
            )}
          </span>
        </span>
      </Link>
    </li>
  );
}

export function HitList({ hits }: { hits: Hit[] }) {
  return (
    <ul aria-label="Results">
      {hits.map((hit) => (
        <Result key={keyOf(hit)} hit={hit} />
      ))}
    </ul>
  );
}

/** Whether the screen was reached by Back from a result, which then takes the focus. */
export const isReturning = () => opened !== undefined && opened.step === currentStep();
