import type { Question, Schema } from "@/api/types";
import { formatDateTime, sentence } from "@/lib/format";

export type Field = Schema<"Field">;
export type Choice = Schema<"FieldChoice">;

/** What is in a field's control: a list for choices of any kind, and otherwise the text as typed. */
export type Filled = string | string[];
export type Draft = Record<string, Filled>;

/** A field, with the box for an answer of one's own that belongs to its choices. */
export interface Part {
  field: Field;
  other?: Field;
}

export const partsOf = (fields: Field[]): Part[] =>
  fields.flatMap((field, i) => (field.otherOf ? [] : [{ field, other: fields[i + 1]?.otherOf ? fields[i + 1] : undefined }]));

export const labelOf = (field: Field) => field.title || field.name;

const yesOrNo = [
  { value: "true", title: "Yes" },
  { value: "false", title: "No" },
];

/** A boolean is a choice too: a tick box could not tell "no" from "not answered". */
export const choicesOf = (field: Field): Choice[] => (field.type === "boolean" ? yesOrNo : (field.choices ?? []));

/** More choices than this are too many to show at once. */
export const mostShown = 8;

/** Whether a question is one choice among a few, which a tap answers. */
export function isOneTap({ fields }: Question): boolean {
  const [first, ...rest] = partsOf(fields);
  if (!first || rest.length > 0 || first.other?.required) return false;
  return first.field.type === "boolean" || (first.field.type === "choice" && choicesOf(first.field).length <= mostShown);
}

/** A name such as "constructor" must not find what every object inherits. */
export const own = <T>(record: Record<string, T> | undefined, { name }: Field) =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;

/** A time as a datetime-local input has it. */
const localTime = (time: Date) => new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);

/** What the asker suggests, as its control shows it. */
export function suggested(field: Field): Filled {
  const value = field.default;
  if (choicesOf(field).length > 0) return value === undefined ? [] : [value].flat().map(String);
  if (value === undefined) return "";
  return field.format === "date-time" && !Number.isNaN(Date.parse(String(value))) ? localTime(new Date(String(value))) : String(value);
}

export const filledIn = (draft: Draft | undefined, field: Field) => own(draft, field) ?? suggested(field);

/** What is not a number goes as it was typed, for the Host to refuse: guessing at "1,000" could send 1. */
function valueFor(field: Field, filled: Filled): unknown {
  if (Array.isArray(filled)) {
    if (field.type === "choices") return filled.length > 0 || field.required ? filled : undefined;
    return field.type === "boolean" && filled[0] ? filled[0] === "true" : filled[0];
  }
  if (filled.trim() === "") return undefined;
  if (field.type !== "text") return Number.isFinite(Number(filled)) ? Number(filled) : filled;
  return field.format === "date-time" && !Number.isNaN(Date.parse(filled)) ? new Date(filled).toISOString() : filled;
}

/** The values of an answer: all that the form shows, and nothing for a blank. */
export const valuesOf = (fields: Field[], draft: Draft | undefined) =>
  Object.fromEntries(
    fields.map((field) => [field.name, valueFor(field, filledIn(draft, field))] as const).filter(([, v]) => v !== undefined),
  );

/** A value as a person reads it. */
export function describe(field: Field, value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => describe(field, item)).join(", ") || "None";
  if (field.format === "date-time") return formatDateTime(String(value));
  return choicesOf(field).find((choice) => choice.value === String(value))?.title ?? String(value);
}

/** A part's value and the text beside it, or "" if it was left blank. */
export const describePart = ({ field, other }: Part, values?: Record<string, unknown>) =>
  [field, other].flatMap((f) => (f && own(values, f) !== undefined ? describe(f, own(values, f)) : [])).join("; ");

/** The limits of a field, in a few words. */
export function limitsOf({ type, min, max }: Field): string {
  const range =
    min !== undefined && max !== undefined
      ? min === max
        ? `${min}`
        : `from ${min} to ${max}`
      : min !== undefined
        ? `at least ${min}`
        : max !== undefined && `at most ${max}`;
  if (type === "choices") return `Choose ${range || "any"}.`;
  return range ? sentence(type === "text" ? `${range} characters` : range) : "";
}

/** The Host starts its refusal of a value with the name of the field. */
export function blame(fields: Field[], message: string): { name: string; problem: string } | undefined {
  const field = fields.find(({ name }) => message.startsWith(sentence(`${name}: `).slice(0, -1)));
  return field && { name: field.name, problem: sentence(message.slice(message.indexOf(": ", field.name.length) + 2)) };
}
