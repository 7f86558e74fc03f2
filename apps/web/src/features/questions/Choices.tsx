import { clsx } from "clsx";
import { LoaderCircle } from "lucide-react";
import { type ComponentProps, useId } from "react";
import { Badge } from "@/ui/Badge";
import { type Choice, choicesOf, type Field, mostShown, suggested } from "./form";

const frame = "rounded-md border border-line-strong/70 bg-surface";
const row = "flex min-h-8 touch:min-h-11 w-full items-center gap-2.5 rounded-md px-2.5 py-1.5 text-left -outline-offset-1";

function Words({ field, choice }: { field: Field; choice: Choice }) {
  return (
    <>
      <span className="wrap-anywhere min-w-0 flex-1">
        <span className="block font-medium">{choice.title}</span>{" "}
        {choice.description && <span className="block text-ink-soft text-xs">{choice.description}</span>}
      </span>{" "}
      {suggested(field).includes(choice.value) && <Badge>Suggested</Badge>}
    </>
  );
}

function Preview({ choice }: { choice: Choice }) {
  return choice.preview ? (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <pre tabIndex={0} className="max-h-48 overflow-auto rounded-b-md border-t bg-canvas px-2.5 py-2 text-xs leading-5 -outline-offset-1">
      {choice.preview}
    </pre>
  ) : null;
}

interface TapProps {
  field: Field;
  /** The choice that is being sent. */
  sending?: string;
  press: (value: string) => ComponentProps<"button">;
}

/** Choices that are each the whole answer. */
export function TapChoices({ field, sending, press }: TapProps) {
  return (
    <div className={field.type === "boolean" ? "grid grid-cols-2 gap-1.5" : "space-y-1.5"}>
      {choicesOf(field).map((choice) => (
        <div key={choice.value} className={frame}>
          <button type="button" className={clsx(row, "enabled:hover:bg-hover")} {...press(choice.value)}>
            <Words field={field} choice={choice} />
            {sending === choice.value && <LoaderCircle className="motion-safe:animate-spin" />}
          </button>
          <Preview choice={choice} />
        </div>
      ))}
    </div>
  );
}

/** Radio buttons or tick boxes. A second press clears a choice that is not required. */
export function TickChoices({ field, chosen, onChange }: { field: Field; chosen: string[]; onChange: (chosen: string[]) => void }) {
  const name = useId();
  const choices = choicesOf(field);
  const several = field.type === "choices";
  const toggled = (value: string) => choices.map((c) => c.value).filter((other) => chosen.includes(other) !== (other === value));
  return (
    <div
      className={clsx(
        field.type === "boolean" ? "grid grid-cols-2 gap-1.5" : "space-y-1.5",
        choices.length > mostShown && "max-h-80 overflow-y-auto",
      )}
    >
      {choices.map((choice) => {
        const checked = chosen.includes(choice.value);
        return (
          <div key={choice.value} className={clsx(frame, "has-checked:border-accent")}>
            <label className={clsx(row, "has-enabled:hover:bg-hover")}>
              <input
                type={several ? "checkbox" : "radio"}
                name={name}
                checked={checked}
                onChange={() => onChange(several ? toggled(choice.value) : [choice.value])}
                onClick={() => !several && checked && !field.required && onChange([])}
                className="size-4 shrink-0 accent-accent-solid"
              />
              <Words field={field} choice={choice} />
            </label>
            <Preview choice={choice} />
          </div>
        );
      })}
    </div>
  );
}
