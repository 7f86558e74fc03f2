import { clsx } from "clsx";
import { ChevronsUpDown, MessageCircleQuestion } from "lucide-react";
import { type MouseEvent, useEffect, useRef, useState } from "react";
import { useCan } from "@/api/auth";
import { hasCode } from "@/api/client";
import { useNode, useSession } from "@/api/resources";
import type { Question, Schema } from "@/api/types";
import { useSettled } from "@/features/approvals/answers";
import { Button } from "@/ui/Button";
import { Problem, Prose } from "@/ui/Notice";
import { Until } from "@/ui/Time";
import { messageOf } from "@/ui/toasts";
import { isOpen, useAnswer, useDraft, useLatest } from "./answers";
import { TapChoices } from "./Choices";
import { FormPart } from "./FormPart";
import { blame, choicesOf, type Draft, isOneTap, labelOf, own, partsOf, valuesOf } from "./form";
import { SettledQuestion } from "./SettledQuestion";

export function Card({ question, compact = false }: { question: Question; compact?: boolean }) {
  const latest = useLatest(question);
  return isOpen(latest) ? <OpenQuestion key={latest.id} question={latest} compact={compact} /> : <SettledQuestion question={latest} />;
}

/** Whether all of a question fits on a card of the wall. */
function isSmall({ message, fields }: Question) {
  const choices = fields.flatMap(choicesOf);
  return message.length <= 240 && partsOf(fields).length <= 1 && choices.length <= 4 && !choices.some(({ preview }) => preview);
}

function OpenQuestion({ question, compact }: { question: Question; compact: boolean }) {
  const { message, fields } = question;
  const node = useNode(useSession(question.sessionId)?.nodeId);
  const may = useCan("run");
  const answer = useAnswer(question);
  const [draft, setDraft] = useDraft(question);
  const [expanded, setExpanded] = useState(!compact || isSmall(question) || draft !== undefined);
  const ready = useSettled(String(expanded)) && !answer.isPending;
  const card = useRef<HTMLDivElement>(null);

  const parts = partsOf(fields);
  const tapped = isOneTap(question) ? fields[0] : undefined;
  // Where a tap answers, not even a suggested choice goes without one.
  const values = valuesOf(fields, tapped ? { ...draft, [tapped.name]: [] } : draft);
  const sendable = Object.keys(values).length > 0 || (!tapped && (fields.length === 0 || fields.some(({ required }) => required)));
  const blamed = hasCode(answer.error, "invalid") ? blame(fields, messageOf(answer.error)) : undefined;
  useEffect(() => {
    const part = answer.error && card.current?.querySelector("[data-blamed]");
    part?.querySelector<HTMLElement>("input, textarea, select")?.focus({ preventScroll: true });
    part?.scrollIntoView({ block: "nearest" });
  }, [answer.error]);

  const press = (body: Schema<"AnswerRequest">) => ({
    "aria-disabled": !ready,
    onClick: (event: MouseEvent) => ready && event.detail < 2 && answer.mutate(body),
  });
  const withChoice = (value: string): Draft => ({ ...draft, [tapped?.name ?? ""]: [value] });
  const sending = answer.isPending ? answer.variables : undefined;
  const sendingChoice = tapped && own(sending?.values, tapped);

  /** An answer cannot be taken back, so in a longer form Enter only moves on. */
  function onEnter(index: number) {
    if (parts.length === 1) return ready && sendable && answer.mutate({ action: "answer", values });
    const next = card.current?.querySelectorAll("[data-part]")[index + 1];
    (next ?? card.current)?.querySelector<HTMLElement>(next ? "input, textarea, select" : "[data-send]")?.focus();
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: as a named form or a section, each card would be a landmark
    <div
      ref={card}
      role="group"
      aria-label={`Question: ${message.slice(0, 200)}`}
      className={clsx(
        "@container rounded-lg border border-attention-solid/60 bg-attention-wash text-sm",
        compact ? "space-y-2 p-2.5" : "space-y-3 p-3",
      )}
    >
      <div className="flex items-start gap-2 text-attention">
        <MessageCircleQuestion className="h-5" />
        <p
          dir="auto"
          className={clsx("wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap font-medium text-ink", !expanded && "line-clamp-3")}
        >
          <Prose text={message || "The agent has a question"} />
        </p>
        <p className="shrink-0 text-xs leading-5" title="With no answer by then, the agent is told that none came">
          <Until time={question.expiresAt} /> left
        </p>
      </div>
      {!expanded ? (
        <>
          {parts.length > 1 && (
            <p className="wrap-anywhere line-clamp-2 text-ink-soft">{parts.map(({ field }) => labelOf(field)).join(" · ")}</p>
          )}
          <Button tone={may ? "attention" : "plain"} icon={ChevronsUpDown} className="w-full" onClick={() => setExpanded(true)}>
            {may ? "Answer" : "Show all"}
          </Button>
        </>
      ) : (
        <>
          <fieldset disabled={!may} className="min-w-0 space-y-4 empty:hidden">
            {parts.map((part, i) => (
              <FormPart
                key={part.field.name}
                part={may ? part : { field: part.field }}
                alone={parts.length === 1}
                blamed={blamed}
                draft={draft}
                fill={(field, filled) => {
                  setDraft({ ...draft, [field.name]: filled });
                  if (blamed?.name === field.name) answer.reset();
                }}
                onEnter={() => onEnter(i)}
              >
                {tapped && (
                  <TapChoices
                    field={tapped}
                    sending={sendingChoice === undefined ? undefined : String(sendingChoice)}
                    press={(value) => press({ action: "answer", values: valuesOf(fields, withChoice(value)) })}
                  />
                )}
              </FormPart>
            ))}
          </fieldset>
          {!blamed && <Problem error={answer.error} />}
          {node?.online === false && <p className="wrap-anywhere text-ink-soft text-xs">{node.name} is offline. An answer waits for it.</p>}
          {may && (
            <div className="flex justify-end @lg:*:flex-none gap-2 *:flex-1">
              <Button
                tone={tapped && !sendable ? "quiet" : "plain"}
                title="The agent goes on without an answer"
                busy={sending?.action === "decline"}
                {...press({ action: "decline" })}
              >
                Decline
              </Button>
              {(!tapped || sendable) && (
                <Button
                  data-send
                  tone="attention"
                  disabled={!sendable}
                  busy={sending?.action === "answer" && sendingChoice === undefined}
                  {...press({ action: "answer", values })}
                >
                  {fields.length > 0 ? "Send answer" : "Go on"}
                </Button>
              )}
            </div>
          )}
        </>
      )}
    </div>
  );
}
