import { Choice, Choices } from "@/features/security/Choice";
import { events } from "./targets";

interface Props {
  legend: string;
  chosen: string[];
  /** A browser must show every push, so it cannot be told that something has closed. */
  forDevice?: boolean;
  onChange: (chosen: string[]) => void;
}

/** At least one stays chosen. */
export function EventChoices({ legend, chosen, forDevice, onChange }: Props) {
  return (
    <Choices legend={legend}>
      {events
        .filter(({ id }) => !forDevice || id !== "signal.closed")
        .map(({ id, name, hint }) => (
          <Choice
            key={id}
            type="checkbox"
            label={name}
            hint={hint}
            checked={chosen.includes(id)}
            disabled={chosen.length === 1 && chosen[0] === id}
            onChange={(event) => onChange(event.target.checked ? [...chosen, id] : chosen.filter((other) => other !== id))}
          />
        ))}
    </Choices>
  );
}
