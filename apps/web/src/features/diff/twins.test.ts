import fc from "fast-check";
import { expect, test } from "vitest";
import { diffLines, type Line } from "./lines";
import { changedWords, sideBySide } from "./twins";

const marked = (line: Line) => changedWords(line).map((range) => line.text.slice(...range));

test("a changed line finds its twin past a new one, and only the words that differ are marked", () => {
  const lines = diffLines("return price * count\n", "// Prices include tax.\nreturn price * amount + fée\n") as Line[];
  expect(lines.map(marked)).toEqual([["count"], [], ["amount + fée"]]);
  expect(sideBySide(lines)).toMatchObject([
    { left: undefined, right: { new: 1 } },
    { left: { old: 1 }, right: { new: 2 } },
  ]);
});

test("side by side, each side has all of its lines in order, and twins are opposite", () => {
  const text = fc
    .array(fc.constantFrom("let a = 1", "let a = 2", "let b = 2", "", "}", "other words"), { maxLength: 60, size: "max" })
    .map((lines) => lines.join("\n"));
  fc.assert(
    fc.property(text, text, (before, after) => {
      const lines = diffLines(before, after);
      const pairs = sideBySide(lines).filter((row) => row.kind === "pair");
      expect(pairs.flatMap(({ left }) => left ?? [])).toEqual(lines.filter(({ kind }) => kind === "same" || kind === "removed"));
      expect(pairs.flatMap(({ right }) => right ?? [])).toEqual(lines.filter(({ kind }) => kind === "same" || kind === "added"));
      for (const { left, right } of pairs) if (left?.twin !== undefined) expect([left.twin, right?.twin]).toEqual([right?.text, left.text]);
    }),
    { seed: 1 },
  );
});
