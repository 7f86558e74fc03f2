import { expect, test } from "vitest";
import { blocksOf, linesOf, readLines } from "./lines";
import { mentionOf, restOfMention, typedAt } from "./mention";
import { resolveLink } from "./paths";

const typed = (text: string) => typedAt(text, text.length);

test("a mention starts a word, and ends at the caret", () => {
  expect(typed("@")).toEqual({ start: 0, query: "" });
  expect(typed("see (@src/ma")).toEqual({ start: 5, query: "src/ma" });
  expect(typed('a\n@folder:"my d')).toEqual({ start: 2, query: "my d", type: "folder" });
  expect(typedAt("@file:main and more", 10)).toEqual({ start: 0, query: "main", type: "file" });
  for (const text of ["owner@example.com", "owner@", "@src/main.go ", '@"a b" ', '@"a b"', "npm i @scope/name@1"])
    expect(typed(text), text).toBeUndefined();
});

test("a path is quoted when it needs to be, and an open one goes on being completed", () => {
  expect([mentionOf("src/é.go", false), mentionOf("src", true), mentionOf("a b", false), mentionOf('a"\n', false)]).toEqual([
    "@src/é.go",
    "@src/",
    '@"a b"',
    '@"a\\"\\n"',
  ]);
  expect(typed(mentionOf("my docs", true, true))?.query).toBe("my docs/");
});

test("a pick replaces the rest of a mention, and no word that only follows the caret", () => {
  expect(["rt.go now", " now", "this bug", "file, please"].map((after) => restOfMention(after, "src/Makefile"))).toEqual([
    "rt.go ",
    " ",
    "",
    "file",
  ]);
});

test("a link stays within the root", () => {
  const path = (href: string) => resolveLink("docs/guide.md", href)?.path;
  expect(["a%20b.png", "./x/../y.md?raw=1#top", "../README.md", "/src/", "#top", "100%.md"].map(path)).toEqual([
    "docs/a b.png",
    "docs/y.md",
    "README.md",
    "src",
    "docs/guide.md",
    "docs/100%.md",
  ]);
  for (const href of ["../../x", "%2e%2e/%2e%2e/x", "//example.com/x", "https://example.com/x", "JavaScript:x", "data:,x", ""])
    expect(path(href), href).toBeUndefined();
});

test("blocks hold every line once, and colours follow lines", () => {
  const lines = Array.from({ length: 5000 }, (_, i) => (i % 37 ? ` ${"x".repeat((i * i) % 90)}` : ""));
  const blocks = blocksOf(lines);
  expect(blocks.length).toBeGreaterThan(5);
  for (const { first, code } of blocks)
    expect(
      lines
        .slice(first - 1)
        .join("\n")
        .startsWith(code),
    ).toBe(true);
  expect(blocks.map(({ code }) => code).join("\n")).toBe(lines.join("\n"));
  expect(linesOf([["a"], ["/*\n\n*/", "grey"]])).toEqual([
    [
      ["a", undefined],
      ["/*", "grey"],
    ],
    [],
    [["*/", "grey"]],
  ]);
  expect(["7", "L9-L3", "x", undefined].map(readLines)).toEqual([[7, 7], [3, 9], undefined, undefined]);
});
