import { expect, test } from "vitest";
import { isPatchOf, pathWithin, readInput } from "./input";

test.each([
  [null, { fields: [] }],
  ["cut {", { fields: [["", "cut {"]] }],
  [
    { command: "ls", cwd: "/" },
    { command: "ls", fields: [["cwd", "/"]] },
  ],
  [{ command: ["sh", "-c", "rm 'a b'", ""] }, { command: String.raw`sh -c 'rm '\''a b'\''' ''`, fields: [] }],
  [{ command: 7 }, { fields: [["command", "7"]] }],
])("nothing of the input %j is left out", (input, shown) => expect(readInput(input)).toEqual(shown));

test("the command that rules see leads, and hides no other form of it", () =>
  expect(readInput({ command: ["bash", "-lc", "ls"] }, "ls")).toEqual({ command: "ls", fields: [["as given", "bash -lc ls"]] }));

test("a path is shortened only if it is surely within the folder", () => {
  expect(pathWithin("/code/shop", "/code/shop/src/cart.ts")).toBe("src/cart.ts");
  expect(pathWithin("C:\\shop", "C:\\shop\\cart.ts")).toBe("cart.ts");
  for (const path of ["/code/shop-old/a", "/code/shop/../a", "/code/shop//etc/a", "/code/shop\\a", "/code/shop", "/etc/a"]) {
    expect(pathWithin("/code/shop", path)).toBe(path);
  }
  expect(pathWithin(undefined, "/a")).toBe("/a");
});

test("what Copilot repeats is left out, unless it says more", () => {
  expect(readInput({ command: "a && b", commands: ["a", "b"] }).fields).toEqual([]);
  expect(readInput({ command: "a", commands: ["a", "b"] }).fields).toHaveLength(1);
  const diff = { path: "/p/a", oldText: "one\n", newText: "two\n" };
  const patch = "\ndiff --git a/p/a b/p/a\n--- a/p/a\n+++ b/p/a\n@@ -1 +1 @@\n-one\n+two\n";
  expect(isPatchOf(patch, diff)).toBe(true);
  for (const other of [`${patch}+three\n`, `${patch}diff --git a/q b/q\n`, patch.replaceAll("/p/a", "/q"), "two"]) {
    expect(isPatchOf(other, diff)).toBe(false);
  }
});
