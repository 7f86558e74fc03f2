import { expect, test } from "vitest";
import { patternOf } from "./marks";

test.each([
  ["C++\n[x]", "C, C++ and [x]", ["C++", "[x]"]],
  ["alpha, **beta", "alpha, beta", ["alpha, beta"]],
  ["test", "latest test", ["test"]],
  ["Request", "parseRequest", ["Request"]],
  ["登录", "修复登录页面", ["登录"]],
  ["\\(\n", "a\\(b", ["\\("]],
  [" ", "a b", []],
])("%j is marked in %j", (mark, text, want) => {
  expect(text.match(patternOf(mark)) ?? []).toEqual(want);
});
