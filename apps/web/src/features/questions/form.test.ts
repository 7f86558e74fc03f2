import { expect, test } from "vitest";
import { sentence } from "@/lib/format";
import { blame, type Field, valuesOf } from "./form";

const choices = ["", "a"].map((value) => ({ value, title: value }));

test("a form sends what it shows, and nothing for a blank", () => {
  const fields: Field[] = [
    { name: "zero", type: "number", default: 0 },
    { name: "no", type: "boolean", default: false },
    { name: "cleared", type: "boolean", default: true },
    { name: "empty", type: "choice", choices },
    { name: "none", type: "choices", choices, required: true },
    { name: "skipped", type: "choices", choices },
    { name: "toString", type: "text" },
    { name: "spaces", type: "integer" },
    { name: "ambiguous", type: "integer" },
    { name: "when", type: "text", format: "date-time", default: "2027-07-01T09:30:00+05:30" },
  ];
  expect(valuesOf(fields, { cleared: [], empty: [""], spaces: " ", ambiguous: "1,000" })).toEqual({
    zero: 0,
    no: false,
    empty: "",
    none: [],
    ambiguous: "1,000",
    when: "2027-07-01T04:00:00.000Z",
  });
});

test("a refusal is put beside the field that it names", () => {
  const fields = ["port", "port_2"].map((name): Field => ({ name, type: "text" }));
  expect(blame(fields, sentence("port_2: must match a: b"))).toEqual({ name: "port_2", problem: "Must match a: b." });
  expect(blame(fields, sentence("the action must be answer"))).toBeUndefined();
});
