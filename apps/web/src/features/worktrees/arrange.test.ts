import { expect, test } from "vitest";
import { arrange, pageSize, sorts } from "./arrange";
import type { Worktree } from "./queries";

const all = Array.from({ length: 120 }, (_, i) => ({
  id: `w${i}`,
  name: i === 7 ? "Café menu" : `task ${i}`,
  branch: `fleet/${i}`,
  base: "trunk",
  workspaceId: i % 2 ? "odd" : "even",
  changedFiles: i % 3,
  ahead: i % 5,
  behind: i % 7,
  createdAt: new Date(i * 1000).toISOString(),
})) as Worktree[];

test("in every order, the pages have each worktree once", () => {
  for (const sort of [...Object.keys(sorts), "constructor"]) {
    for (const reverse of [undefined, "1"]) {
      const ids = [1, 2, 3].flatMap((page) => arrange(all, { sort, reverse, page }).items.map(({ id }) => id));
      expect(ids.toSorted()).toEqual(all.map(({ id }) => id).toSorted());
    }
  }
  expect(arrange(all, { page: 99 })).toMatchObject({ page: 3, items: { length: 120 - 2 * pageSize } });
  expect(arrange(all, { page: -1 }).items[0]?.id).toBe("w119");
});

test("filters add up, and ignore case and accents", () => {
  expect(arrange(all, { workspace: "odd", show: "unchanged" }).total).toBe(20);
  expect(arrange(all, { q: " MENU cafe" }).items.map(({ id }) => id)).toEqual(["w7"]);
});
