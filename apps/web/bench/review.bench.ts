import { Repo } from "../e2e/support/repo";
import { expect, test } from "../e2e/support/test";
import { report } from "./support";

const runs = 7;
const files = 2000;

/** In the page: `shown(selector)` resolves to the time just after the first frame in which such an element is in sight. */
function instrument() {
  window.shown = async (selector) => {
    for (;;) {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const inSight = [...document.querySelectorAll(selector)].some((element) => {
        const { top } = element.getBoundingClientRect();
        return top > 0 && top < innerHeight && element.checkVisibility({ visibilityProperty: true });
      });
      if (inSight) return performance.now();
    }
  };
  window.opened = Promise.all([window.shown("nav[aria-label='Changed files'] button"), window.shown("ins")]);
}

const pathOf = (i) => `pkg${String(Math.floor(i / 40)).padStart(2, "0")}/file${String(i).padStart(4, "0")}.go`;
const source = (i, version) =>
  `package p\n\n${Array.from({ length: 60 }, (_, n) => `func f${n}() int { return ${i} + ${n % 20 === 9 ? version : 0} }\n`).join("")}`;
const tree = (version) => Object.fromEntries(Array.from({ length: files }, (_, i) => [pathOf(i), source(i, version)]));

test(`opening a diff of ${files} files`, async ({ browser, context, fleet }) => {
  const repo = await Repo.create(fleet, { files: tree(0) });
  const worktree = await repo.worktree();
  const storageState = await context.storageState();
  const times = { "the file list": [], "the first patch": [], "a jump to the last file": [] };
  const [list, patch, jump] = Object.values(times);
  for (let run = 1; run <= runs; run++) {
    // Each run has new, uncommitted work, as at the end of a turn, and a browser with an empty cache.
    repo.write(tree(run), worktree.path);
    await fleet.api(`POST /api/worktrees/${worktree.id}/refresh`);
    const fresh = await browser.newContext({ storageState });
    await fresh.addInitScript(instrument);
    const page = await fresh.newPage();
    await page.goto(`${fleet.url}/worktrees/${worktree.id}`);
    const [listed, patched] = await page.evaluate(() => window.opened);
    list.push(listed);
    patch.push(patched);
    await expect(page.getByRole("button", { name: "2,000 files" })).toBeVisible();
    await page.getByRole("searchbox", { name: "Filter the files" }).fill(pathOf(files - 1));
    const entry = page.getByRole("navigation", { name: "Changed files" }).getByRole("button");
    await expect(entry).toHaveCount(1);
    jump.push(
      await entry.evaluate(
        async (element, path) => {
          const start = performance.now();
          element.click();
          return (await window.shown(`section[aria-label="${path}"] ins`)) - start;
        },
        pathOf(files - 1),
      ),
    );
    await fresh.close();
  }
  for (const [name, samples] of Object.entries(times)) report(`${files} files, ${name}`, samples);
});
