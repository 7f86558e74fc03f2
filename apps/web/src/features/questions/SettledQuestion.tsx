import { CircleSlash, Hourglass, type LucideIcon, MessageCircleQuestion, TimerOff } from "lucide-react";
import type { Question } from "@/api/types";
import { Prose } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { useDraft } from "./answers";
import { describePart, labelOf, own, partsOf } from "./form";

const outcomes = { answer: "answered", decline: "declined", cancel: "cancelled" };

function verdictOf({ status, answer, answeredBy }: Question): [icon: LucideIcon, words: string] {
  const did = answer && outcomes[answer.action];
  // An answer that was overtaken is not a cancel by whoever gave it.
  const by = answeredBy && (status === "pending" || status === did) ? ` by ${answeredBy}` : "";
  if (status === "expired") return [TimerOff, "Not answered in time"];
  const word = status === "pending" ? (did ?? "") : status;
  const icon = status === "pending" ? Hourglass : status === "answered" ? MessageCircleQuestion : CircleSlash;
  return [icon, word.charAt(0).toUpperCase() + word.slice(1) + by];
}

/** A question that can no longer be answered, with its answer and who gave it. */
export function SettledQuestion({ question }: { question: Question }) {
  const { message, fields, status, answer, reason, settledAt } = question;
  const [Icon, verdict] = verdictOf(question);
  const parts = partsOf(fields);
  const answered = answer?.action === "answer";
  const [draft] = useDraft(question);
  const unsent = answered && !(status === "pending" || status === "answered");
  const typed = fields.flatMap((field) => {
    const text = own(draft, field);
    return typeof text === "string" && text.trim() && text !== own(answer?.values, field) ? text : [];
  });
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is no form
    <div role="group" aria-label={`Question: ${message.slice(0, 200)}`} className="flex gap-2 rounded-lg border px-3 py-2.5 text-sm">
      <Icon className="h-5 text-ink-faint" />
      <div className="wrap-anywhere min-w-0 flex-1 space-y-1.5 whitespace-pre-wrap">
        <p dir="auto" className="text-ink-soft">
          <Prose text={message} />
        </p>
        {parts.map((part) => (
          <p key={part.field.name} className="empty:hidden">
            {(parts.length > 1 || part.field.description) && (
              <span className="block text-ink-faint text-xs">{(part.other && part.field.description) || labelOf(part.field)} </span>
            )}
            {answered && (
              <span className="font-medium">{describePart(part, answer.values) || <i className="font-normal">Left blank</i>}</span>
            )}
          </p>
        ))}
        <p className="text-ink-faint text-xs">
          <span className={status === "answered" ? "font-medium text-success" : "font-medium text-ink-soft"}>{verdict}</span>
          {settledAt && (
            <>
              {" · "}
              <Ago time={settledAt} />
            </>
          )}
          {reason && ` · ${reason}`}
          {unsent && ` The answer above${question.answeredBy ? `, by ${question.answeredBy},` : ""} was not confirmed as delivered.`}
          {status === "pending" && " · The agent has not been told yet. This is kept for its Node."}
        </p>
        {typed.length > 0 && (
          <p className="rounded-md bg-sunken px-2.5 py-1.5 text-ink-soft">You had typed, and not sent: {typed.join("\n")}</p>
        )}
      </div>
    </div>
  );
}
