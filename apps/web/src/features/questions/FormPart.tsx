import { clsx } from "clsx";
import { type ReactNode, useId, useRef } from "react";
import { TextBox } from "@/features/composer/TextBox";
import { composes } from "@/lib/keys";
import { Input, Select } from "@/ui/Field";
import { Prose } from "@/ui/Notice";
import { TickChoices } from "./Choices";
import { choicesOf, type Draft, type Field, filledIn, labelOf, limitsOf, mostShown, type Part } from "./form";

const inputTypes = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" };

interface Common {
  draft?: Draft;
  fill: (field: Field, filled: Draft[string]) => void;
  onEnter: () => void;
}

interface TypedProps extends Common {
  field: Field;
  label: string;
  placeholder?: string;
  invalid: boolean;
  describedBy: string;
}

function Typed({ field, label, placeholder, invalid, describedBy, draft, fill, onEnter }: TypedProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  const props = {
    "aria-label": label,
    "aria-describedby": describedBy,
    "aria-invalid": invalid,
    "aria-required": field.required,
    placeholder,
    value: String(filledIn(draft, field)),
    onChange: (event: { target: { value: string } }) => fill(field, event.target.value),
  };
  if (field.type === "text" && !field.format && !field.pattern) {
    return (
      <div className="rounded-md border border-line-strong bg-surface -outline-offset-1 outline-accent focus-within:outline-2">
        <TextBox ref={box} onSubmit={onEnter} className="min-h-8! touch:min-h-11! px-2.5! py-1.5! touch:py-2.5! text-sm" {...props} />
      </div>
    );
  }
  // A phone's number pad has no minus sign.
  const pad = field.type !== "text" && (field.min ?? -1) >= 0;
  return (
    <Input
      type={field.format ? inputTypes[field.format] : "text"}
      inputMode={pad ? (field.type === "integer" ? "numeric" : "decimal") : undefined}
      autoComplete="off"
      autoCapitalize="none"
      spellCheck={false}
      onKeyDown={(event) => event.key === "Enter" && !composes(event) && !event.repeat && onEnter()}
      {...props}
    />
  );
}

interface Props extends Common {
  part: Part;
  /** It is all that is asked, so the question's message can stand for a title. */
  alone: boolean;
  blamed?: { name: string; problem: string };
  /** In place of the field's own control. */
  children?: ReactNode;
}

/** One field, with its title, its limits, the box for another answer, and what the Host found wrong. */
export function FormPart({ part: { field, other }, alone, blamed, children, ...common }: Props) {
  const id = useId();
  const choices = choicesOf(field);
  const filled = filledIn(common.draft, field);
  const label = labelOf(field);
  const problem = blamed && (blamed.name === field.name || blamed.name === other?.name) ? blamed.problem : undefined;
  const hint = [field.description, limitsOf(field)].filter(Boolean).join(" ");
  const typed = (f: Field) => ({ ...common, field: f, invalid: blamed?.name === f.name, describedBy: `${id}-hint ${id}-problem` });
  return (
    <fieldset
      data-part
      data-blamed={problem && ""}
      aria-describedby={`${id}-hint ${id}-problem`}
      className="min-w-0 scroll-my-4 space-y-1.5"
    >
      <legend className={clsx("wrap-anywhere mb-0.5 font-medium", alone && (!field.title || other) && "sr-only")}>
        {label}
        {field.required && !alone && <span className="ml-1.5 font-normal text-ink-soft text-xs"> Required</span>}
      </legend>
      <p id={`${id}-hint`} className="wrap-anywhere whitespace-pre-line text-ink-soft empty:hidden">
        {hint && <Prose text={hint} />}
      </p>
      {children ??
        (!Array.isArray(filled) ? (
          <Typed label={label} {...typed(field)} />
        ) : field.type === "choice" && choices.length > mostShown ? (
          <Select
            aria-label={label}
            value={choices.findIndex(({ value }) => value === filled[0])}
            onChange={({ target }) =>
              common.fill(
                field,
                choices.filter((_, i) => i === Number(target.value)).map(({ value }) => value),
              )
            }
          >
            <option value={-1}>Choose…</option>
            {choices.map(({ value, title, description }, i) => (
              <option key={value} value={i}>
                {description ? `${title}: ${description}` : title}
              </option>
            ))}
          </Select>
        ) : (
          <TickChoices field={field} chosen={filled} onChange={(chosen) => common.fill(field, chosen)} />
        ))}
      {other && (
        <Typed
          label={alone ? labelOf(other) : `${label}: ${labelOf(other)}`}
          placeholder={field.type === "choices" ? "Something else…" : "Something else, or a note…"}
          {...typed(other)}
        />
      )}
      <p id={`${id}-problem`} role="alert" className="wrap-anywhere font-medium text-danger empty:hidden">
        {problem}
      </p>
    </fieldset>
  );
}
