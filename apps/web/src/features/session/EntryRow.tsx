import { useParams } from "@tanstack/react-router";
import { clsx } from "clsx";
import { Brain, Circle, CircleCheck, CircleDot, CircleSlash, CircleX, ScrollText } from "lucide-react";
import { memo, useState } from "react";
import { useSession } from "@/api/resources";
import type { Entry, Schema } from "@/api/types";
import { ApprovalCard } from "@/features/approvals/ApprovalCard";
import { SummaryRow } from "@/features/context/SummaryRow";
import { Markdown } from "@/features/markdown/Markdown";
import { CheckLink } from "@/features/nodes/CheckLink";
import { QuestionCard } from "@/features/questions/QuestionCard";
import { isSetup, SetupRow } from "@/features/worktrees/SetupRow";
import { count, sentence } from "@/lib/format";
import { Button } from "@/ui/Button";
import { Fold } from "@/ui/Fold";
import { Notice, Prose } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { Output } from "./Output";
import { PromptRow } from "./PromptRow";
import { ToolRow } from "./ToolRow";
import { formatTokens } from "./Usage";

const thoughtPage = 32 * 1024;

function Thought({ text, whole }: { text: string; whole: boolean }) {
  const [length, setLength] = useState(whole ? Infinity : thoughtPage);
  return (
    <>
      <Markdown text={text.slice(0, length)} className="border-l-2 pl-3 text-ink-soft text-sm leading-6" />
      {text.length > length && <Button onClick={() => setLength(length + thoughtPage)}>Show more</Button>}
    </>
  );
}

function Plan({ items }: { items: Schema<"PlanItem">[] }) {
  const done = items.filter((item) => item.status === "completed").length;
  return (
    <div className="rounded-lg border px-3 py-2.5 text-sm">
      <p className="mb-1.5 flex justify-between text-ink-faint text-xs">
        <span className="font-medium">Plan</span>
        {done} of {items.length} done
      </p>
      <ul aria-label="Plan" className="space-y-1">
        {items.map(({ text, status }, i) => {
          const [Icon, label, color, look] =
            status === "completed"
              ? [CircleCheck, "Done", "text-success", "text-ink-faint"]
              : status === "in_progress"
                ? [CircleDot, "In progress", "text-accent", "font-medium"]
                : [Circle, "To do", "text-ink-faint", "text-ink-soft"];
          return (
            <li key={i} className="flex gap-2">
              <Icon role="img" aria-label={label} className={clsx("h-5", color)} />
              <span className={clsx("wrap-anywhere min-w-0", look)}>{text}</span>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

const endings = {
  completed: [CircleCheck, "Turn completed", "text-success"],
  cancelled: [CircleSlash, "Turn cancelled", "text-ink-soft"],
  interrupted: [CircleSlash, "Turn interrupted", "text-ink-soft"],
  failed: [CircleX, "Turn failed", "text-danger"],
} as const;

function CheckOfSession() {
  const session = useSession(useParams({ strict: false, select: (params) => params.sessionId }));
  return session && <CheckLink nodeId={session.nodeId} />;
}

function TurnEnd({ entry: { outcome = "interrupted", error, tokens, at } }: { entry: Entry }) {
  const [Icon, label, color] = endings[outcome] ?? endings.interrupted;
  return (
    <>
      <p className="flex flex-wrap items-center gap-x-3 text-ink-faint text-xs leading-5">
        <span className={clsx("flex items-center gap-2 font-medium", outcome !== "completed" && color)}>
          <Icon className={clsx("mx-px size-3.5", color)} />
          {label}
        </span>
        <Ago time={at} />
        {tokens && <span>{formatTokens(tokens)}</span>}
        <span className="flex-1 border-t" />
      </p>
      {error && (
        <p className={clsx("mt-1 whitespace-pre-line pl-6 text-sm", color)}>
          <Prose text={sentence(error)} />
          {error.startsWith("the agent is signed out") && <CheckOfSession />}
        </p>
      )}
    </>
  );
}

function Content({ entry, text, marked }: { entry: Entry; text: string; marked: boolean }) {
  const { id, kind, level, tool, plan, approval } = entry;
  if (kind === "prompt") return <PromptRow entry={entry} text={text} />;
  if (kind === "message") return <Markdown text={text} className="text-base leading-[1.65]" />;
  if (kind === "turn") return <TurnEnd entry={entry} />;
  if (tool && isSetup(entry)) return <SetupRow id={id} tool={tool} output={text} />;
  if (tool) return <ToolRow id={id} tool={tool} output={text} />;
  if (plan) return <Plan items={plan} />;
  if (approval) return <ApprovalCard approval={approval} />;
  if (entry.question) return <QuestionCard question={entry.question} />;
  if (kind === "thought") {
    return (
      <Fold id={id} icon={<Brain />} summary="Thought">
        <Thought text={text} whole={marked} />
      </Fold>
    );
  }
  if (level === "summary") return <SummaryRow id={id} text={text} />;
  if (level === "diagnostic") {
    return (
      <Fold id={id} icon={<ScrollText />} summary={`Diagnostics, ${count(text.trimEnd().split("\n").length, "line")}`}>
        <Output text={text} />
      </Fold>
    );
  }
  return text ? (
    <Notice failed={level === "error"} quiet className={clsx("whitespace-pre-line text-sm", level !== "error" && "bg-transparent! p-0!")}>
      {text}
    </Notice>
  ) : null;
}

/** The room around a row. One that is a single line has none. */
function paddingOf({ kind, level, approval }: Entry) {
  if (kind === "turn") return "pt-2 pb-4";
  if (kind === "tool" || kind === "thought" || level === "diagnostic" || (approval && approval.status !== "pending")) return undefined;
  return "py-1.5";
}

/** One row of a transcript. It is `marked` if the reader was brought to it. */
export const EntryRow = memo(({ entry, text, marked }: { entry: Entry; text: string; marked: boolean }) => (
  <div
    aria-current={marked || undefined}
    className={clsx(
      paddingOf(entry),
      marked && "relative before:absolute before:inset-y-1.5 before:-left-3 before:w-0.5 before:rounded-full before:bg-accent",
    )}
  >
    <Content entry={entry} text={text} marked={marked} />
  </div>
));
