import { structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Schema } from "@/api/types";
import { linesOf, reveal } from "./layout";
import type { Changes, Comment } from "./queries";
import { placeRemarks } from "./remarks";
import { searchOf, targetOf } from "./url";

const kinds = { " ": "context", "+": "added", "-": "deleted" } as const;
const text = (lines: string[]) => lines.map((line) => `${line}\n`).join("");

function hunksOf(before: string[], after: string[]): Schema<"Hunk">[] {
  return structuredPatch("", "", text(before), text(after), "", "", { context: 3 }).hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map((line) => ({ kind: kinds[line[0] as " "], text: line.slice(1) })),
  }));
}

test("whatever is revealed, each line has its true numbers, and the gaps account for the rest", () => {
  const edits = fc
    .array(fc.constantFrom(..."==========+-"), { minLength: 1, maxLength: 90, size: "max" })
    .filter((all) => all.some((edit) => edit !== "="));
  const ranges = fc.array(fc.record({ side: fc.constantFrom("old" as const, "new" as const), line: fc.nat(90), endLine: fc.nat(90) }), {
    maxLength: 2,
  });
  fc.assert(
    fc.property(edits, ranges, (edits, wanted) => {
      const without = (sign: string) => edits.flatMap((edit, i) => (edit === sign ? [] : `line ${i}`));
      const sides = { old: without("+"), new: without("-") };
      const rows = reveal(linesOf(hunksOf(sides.old, sides.new), true), text(sides.new), wanted);
      for (const side of ["old", "new"] as const) {
        let next = 1;
        for (const row of rows.filter((row) => row[side] !== undefined)) {
          expect(row[side]).toBe(next);
          if (row.kind !== "gap") expect(row.text).toBe(sides[side][next - 1]);
          const length = row.kind === "gap" ? row.lines : 1;
          const asked = wanted.some(
            (range) => range.side === side && Math.max(range.line, next) <= Math.min(range.endLine, next + length - 1),
          );
          expect(row.kind === "gap" && asked).toBe(false);
          next += length;
        }
        expect(next - 1).toBe(sides[side].length);
      }
    }),
    { seed: 1 },
  );
});

test("a carriage return shows only in a file that mixes its endings", () => {
  const shown = (crlf: boolean) => {
    const lines: Schema<"DiffLine">[] = [
      { kind: "deleted", text: "a", crlf },
      { kind: "added", text: "b", crlf: true },
    ];
    return linesOf([{ oldStart: 1, oldLines: 1, newStart: 1, newLines: 1, lines }], false).map((row) => row.kind !== "gap" && row.text);
  };
  expect([shown(true), shown(false)]).toEqual([
    ["a", "b"],
    ["a", "b\r"],
  ]);
});

test("a remark is put only on lines that are its own, and is never dropped", () => {
  const changes = { revision: "r2", since: "r1", items: [{ path: "a", blob: "b2" }] } as Changes;
  const comment = (id: string, fields: Partial<Comment>) =>
    ({ id, path: "a", side: "new", line: 4, endLine: 4, revision: "r1", ...fields }) as Comment;
  const moved = { revision: "r2", path: "a", line: 9, endLine: 9 };
  const placed = placeRemarks(
    changes,
    [
      comment("fresh", { revision: "r2" }),
      comment("moved", { current: moved }),
      comment("followed elsewhere", { current: { ...moved, revision: "r3" } }),
      comment("on another old side", { revision: "r2", side: "old", current: moved }),
      comment("file gone", { path: "b" }),
    ],
    [
      ["same content", { revision: "r1", path: "a", line: 2, blob: "b2" }],
      ["other content", { revision: "r1", path: "a", line: 2, blob: "b1" }],
    ],
  );
  expect(Object.fromEntries([...placed.values()].flat().map(({ id, path, lines }) => [id, [path, lines?.line]]))).toEqual({
    fresh: ["a", 4],
    moved: ["a", 9],
    "followed elsewhere": ["a", undefined],
    "on another old side": ["a", undefined],
    "file gone": ["", undefined],
    "same content": ["a", 2],
    "other content": ["a", undefined],
  });
});

test("a URL's lines are read as people type them", () => {
  expect(searchOf(targetOf({ file: "a", line: "9-3", side: "old" }))).toEqual({ file: "a", line: "3-9", side: "old" });
  expect(["", "x", "0", "2.5"].map((line) => targetOf({ file: "a", line }))).toEqual(Array(4).fill({ path: "a" }));
});
