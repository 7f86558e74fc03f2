import { chmodSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { button, expectEntries } from "./support/composer";
import { Repo } from "./support/repo";
import { expect, expectSound, test } from "./support/test";

test.use({ hostEnv: { PATH: resolve("e2e/testdata/bin") + delimiter + process.env.PATH } });

const filler = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => `// note ${from + i}\n`).join("");
const cart = (sum, head = "") => `${head}package shop\n${filler(2, 40)}func total() int {\n\treturn ${sum}\n}\n${filler(44, 60)}`;

const file = (page, path) => page.getByRole("region", { name: path, exact: true });
const number = (within, n) => button(within, `Line ${n}`);

/** Opens the box for a comment on some lines, as a finger or a mouse does. */
async function pick(within, isMobile, first, last = first) {
  if (isMobile) {
    for (const n of new Set([first, last])) await number(within, n).tap();
    await button(within, "Comment").tap();
  } else await number(within, first).dragTo(number(within, last));
}

test("from a new worktree, through comments and a second turn, to integration", async ({ page, fleet, isMobile }) => {
  test.slow();
  const repo = await Repo.create(fleet, { files: { "cart.go": cart("price * count") } });
  const main = page.getByRole("main");
  const dialog = page.getByRole("dialog");
  const code = file(page, "cart.go");
  const notes = file(page, "docs/café notes.md");
  const comments = page.getByRole("article", { name: /^Comment on/ });
  const mended = cart("max(0, price*count-discount)", "// Package shop sells.\n");

  const { session, worktree } = await test.step("start a session in a worktree", async () => {
    await page.goto("/review");
    await button(main, "New session").click();
    await dialog.getByLabel("Workspace").selectOption("shop");
    await dialog.getByLabel("Work in").selectOption("A new worktree");
    await dialog.getByRole("textbox", { name: "Name" }).fill("Discounts");
    await dialog.getByRole("textbox", { name: "First prompt" }).fill(`mock: write tax.go 'package shop'`);
    await button(dialog, "Start session").click();
    await expect(button(main, "Allow once")).toBeVisible();
    const [session] = (await fleet.api("GET /api/sessions")).items;
    const worktree = await fleet.api(`GET /api/worktrees/${session.worktreeId}`);
    repo.commit({ "docs/café notes.md": "Discounts\u202e apply.\n" }, "Explain discounts", worktree.path);
    repo.write({ "cart.go": cart("price * count - discount") }, worktree.path);
    await button(main, "Allow once").click();
    await expectEntries(fleet, session, "turn").toEqual(["completed"]);
    return { session, worktree };
  });

  await test.step("find it from the Inbox, and read it", async () => {
    await page.goto("/inbox");
    await main.getByRole("link", { name: "1 worktree waits for review" }).click();
    await expect(page.getByRole("navigation", { name: "Places" }).getByRole("link", { name: /^Review/ })).toHaveText("Review1");
    await expectSound(page, ["light"]);
    await main
      .getByRole("region", { name: "Waiting for review" })
      .getByRole("link", { name: /3 files/ })
      .click();
    await expect(code.getByRole("insertion").locator("[data-changed]")).toHaveText("- discount");
    await expect(code.getByText("func", { exact: true })).toHaveAttribute("style", /violet/);
    await expect(notes.getByRole("insertion")).toHaveText("DiscountsU+202E apply.");
    await button(code, "Show the previous 20 lines").click();
    await expect(code).toContainText(/18 unchanged lines.*note 19/);
  });

  await test.step("comment, across a reload", async () => {
    await pick(code, isMobile, 41, 42);
    await page.keyboard.type("A total must not be negative");
    await file(page, "tax.go").getByRole("checkbox", { name: "Viewed" }).check();
    await page.reload();
    await expect(page).toHaveURL(/file=cart\.go&line=41-42/);
    await expect(code.getByRole("textbox", { name: "Comment on lines 41–42" })).toHaveValue("A total must not be negative");
    await button(code, "Add comment").click();
    await expect(comments).toHaveCount(1);
    await pick(code, isMobile, 45);
    await page.keyboard.type("Keep thsi");
    if (isMobile) {
      // The keyboard rises.
      await page.setViewportSize({ width: 390, height: 420 });
      await expect(button(code, "Add comment")).toBeInViewport({ ratio: 1 });
      await expect(button(main, "Integrate")).toBeHidden();
      await page.setViewportSize({ width: 390, height: 844 });
    }
    await button(code, "Cancel").click();
    await button(dialog, "Cancel").click();
    await code.getByRole("textbox").press("Control+Enter");
    await button(comments.last().filter({ hasText: "thsi" }), "Edit or delete").click();
    await page.getByRole("menuitem", { name: "Edit" }).click();
    await code.getByRole("textbox", { name: "Edit the comment" }).fill("Keep this");
    await expectSound(page);
    await code.getByRole("checkbox", { name: "Viewed" }).check();
  });

  await test.step("request changes", async () => {
    await main.getByRole("button", { name: /^Request changes/ }).click();
    await button(dialog, "Save it").click();
    await dialog.getByRole("textbox").fill(`Nearly there.\n\n\`\`\`mock\nwrite cart.go '${mended}'\n\`\`\``);
    const prompt = dialog.getByRole("figure", { name: /This goes to “Discounts”/ }).locator("pre");
    await expect(prompt).toContainText(/Nearly there.*negative.*Keep this/s);
    const shown = await prompt.textContent();
    await expectSound(page, ["light"]);
    await button(dialog, "Send to the agent").click();
    await expectEntries(fleet, session, "prompt").toEqual([expect.stringContaining("tax.go"), shown]);
    await expect(page.getByRole("list", { name: "History" }).getByRole("link", { name: "Open the session" })).toHaveAttribute(
      "href",
      `/sessions/${session.id}`,
    );
  });

  await test.step("the second turn changes nothing under the reader", async () => {
    // The agent follows the script in the note, and asks before it writes.
    await expect.poll(async () => (await fleet.api("GET /api/approvals")).items).toHaveLength(1);
    await expect(button(main, "Integrate")).toBeDisabled();
    await fleet.api(`POST /api/approvals/${(await fleet.api("GET /api/approvals")).items[0].id}`, { decision: "allow_once" });
    await expectEntries(fleet, session, "turn").toEqual(["completed", "completed"]);
    await expectEntries(fleet, session, "prompt").toHaveLength(2);
    await expect(main.getByRole("status").filter({ hasText: "The work has changed" })).toBeVisible();
    if (!isMobile) {
      // A page that has lost its Host reads everything again.
      await fleet.kill();
      const reread = page.waitForResponse((response) => response.url().includes("/diff?") && response.ok());
      await fleet.start();
      await reread;
    }
    await code.getByRole("button", { name: /cart\.go/ }).click();
    await expect(code.getByRole("insertion")).toHaveText(/count - discount/);

    await button(main, "Integrate").click();
    await button(dialog, "Integrate").click();
    await expect(dialog.getByRole("alert")).toContainText(/changed/);
    await expectSound(page, ["light"]);
    expect(repo.git("log", "--format=%s")).toBe("Begin");
    await button(dialog, "Load the latest").click();
    await expect(code.getByRole("insertion")).toHaveText([/Package shop/, /max\(0/]);
    await expect(code.getByRole("checkbox", { name: "Viewed" })).not.toBeChecked();
    await expect(file(page, "tax.go").getByRole("checkbox", { name: "Viewed" })).toBeChecked();
    await expect(comments).toHaveText([/Sent.*Outdated.*count - discount.*negative/s, /edited.*Sent.*Keep this$/]);
    await expect(comments.last()).toHaveAccessibleName("Comment on line 46");

    await button(main, "Since last review").click();
    await expect(code.getByRole("deletion")).toHaveText(/count - discount/);
    await expect(notes).toHaveCount(0);
  });

  await test.step("approve, integrate and archive", async () => {
    await button(main, "Approve").click();
    await button(dialog, "Approve").click();
    await expect(page.getByRole("list", { name: "History" })).toContainText("owner approved");
    await button(main, "Integrate").click();
    await expect(dialog).toContainText("more than your screen shows: what was there at an earlier review.");
    await dialog.getByLabel("How").selectOption("squash");
    await dialog.getByLabel("Commit message").fill("Apply discounts");
    await button(dialog, "Integrate").click();
    await expect(main.getByRole("region", { name: "Integrated into trunk" })).toBeInViewport();
    expect(repo.git("log", "--format=%s")).toBe("Apply discounts\nBegin");
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(repo.read("cart.go")).toBe(mended);
    expect(repo.read("tax.go")).toContain("package shop");

    await fleet.api(`POST /api/sessions/${session.id}/stop`);
    await expect.poll(async () => (await fleet.api(`GET /api/worktrees/${worktree.id}`)).liveSessions).toBe(0);
    await button(main, "Archive the worktree…").click();
    await button(dialog, "Archive").click();
    await expect(main.getByText("Archived", { exact: true })).toBeVisible();
    expect(existsSync(worktree.path)).toBe(false);
  });
});

test("a block and a conflict name their files and leave the base untouched, and a viewer only reads @desk", async ({
  page,
  fleet,
  newDevice,
}) => {
  test.slow();
  const files = { "cart.go": cart("1"), "old.txt": filler(1, 9), "run.sh": "true\n" };
  const repo = await Repo.create(fleet, { files, remote: true });
  const worktree = await repo.worktree({ name: "Rounding" });
  const main = page.getByRole("main");
  const dialog = page.getByRole("dialog");
  const at = (name) => join(worktree.path, name);
  repo.write({ "cart.go": cart("2"), "data.bin": "\0\x01", "long.txt": filler(1, 6000) }, worktree.path);
  writeFileSync(at("icon.png"), readFileSync("public/icon-192.png"));
  renameSync(at("old.txt"), at("new.txt"));
  chmodSync(at("run.sh"), 0o755);
  await fleet.api(`POST /api/worktrees/${worktree.id}/comments`, { body: "Why two?", path: "cart.go", line: 5 });
  const address = `${fleet.url}/worktrees/${worktree.id}`;

  await test.step("every kind of change shows, by keyboard and by URL", async () => {
    await page.goto(address);
    await expect(file(page, "cart.go")).toContainText(/note 5.*Why two\?/);
    await page.keyboard.press("u");
    const top = async (role) => (await file(page, "cart.go").getByRole(role).boundingBox()).y;
    await expect.poll(async () => (await top("insertion")) - (await top("deletion"))).toBe(0);
    await page.keyboard.type("jj");
    await expect(page).toHaveURL(/file=data\.bin/);
    await expect(file(page, "data.bin")).toContainText("A binary file: 2 B");
    await expect(file(page, "icon.png")).toContainText("192 × 192");
    await page.keyboard.type("fRUN\n");
    await expect(file(page, "run.sh")).toContainText("plain file → executable");
    await expect(file(page, "new.txt")).toContainText("Renamed from old.txt");
    await expectSound(page);
    await page.goto(`${address}?file=long.txt&line=5500`);
    await expect(page.getByText("// note 5500", { exact: true })).toBeInViewport();
    expect(await page.getByRole("insertion").count()).toBeLessThan(700);
  });

  await test.step("a pull request pushes what is on screen", async () => {
    await button(main, "Actions for Rounding").click();
    await page.getByRole("menuitem", { name: "Open a pull request…" }).click();
    await dialog.getByLabel("Title").fill("Round totals");
    await button(dialog, "Push and open").click();
    await expect(main.getByRole("link", { name: "Pull request #12" })).toHaveAttribute("href", "https://forge.example/shop/pull/12");
    await expect(main.getByText(`Pushed ${worktree.branch} to origin`)).toBeInViewport();
    expect(repo.read("gh-arguments", fleet.home)).toContain("--title=Round totals");
    expect(repo.git("-C", repo.origin, "show", `${worktree.branch}:cart.go`)).toContain("return 2");
    await expect(file(page, "cart.go")).not.toContainText("uncommitted");
  });

  const base = () => [
    repo.git("rev-parse", "trunk"),
    repo.git("status", "--porcelain"),
    repo.read("cart.go"),
    existsSync(join(repo.path, ".git/MERGE_HEAD")),
  ];
  async function expectRefusal(title) {
    const before = base();
    await button(main, "Integrate").click();
    await button(dialog, "Integrate").click();
    const outcome = main.getByRole("region", { name: title });
    await expect(outcome.getByRole("listitem")).toHaveText(["cart.go"]);
    await expect(outcome).toBeInViewport();
    expect(base()).toEqual(before);
  }
  repo.write({ "cart.go": cart("3") });
  await expectRefusal("The checkout of trunk is in the way");
  repo.commit({});
  await expectRefusal("It conflicts with trunk");
  expect(repo.read("cart.go", worktree.path)).toBe(cart("2"));
  await expectSound(page);

  await test.step("a viewer", async () => {
    const viewer = await newDevice();
    await fleet.signIn(viewer.context(), "viewer", "viewer");
    await viewer.goto(address);
    await expect(viewer.getByRole("region", { name: "It conflicts with trunk" })).toContainText("cart.go");
    await number(file(viewer, "cart.go"), 42).click();
    await expect(viewer).toHaveURL(/line=42/);
    await expect(viewer.getByRole("article")).toContainText("Why two?");
    await expect(viewer.getByRole("textbox")).toHaveCount(0);
    await expect(viewer.getByRole("button", { name: /Approve|Integrate|Request|resolve|Sync|Edit|note/ })).toHaveCount(0);
  });

  await button(main, "Sync, and resolve it…").click();
  await button(dialog, "Ask the agent to resolve it").click();
  await expect(page.getByRole("textbox", { name: "First prompt" })).toHaveValue(/cart\.go/);
});

test("a long list waits for nothing else, and a sync or an offline Node hides nothing @desk", async ({ page, context, fleet }) => {
  test.slow();
  const repo = await Repo.create(fleet, { files: { "cart.go": cart("1"), "z é#.py": "if a:\n  b()\nc()\n" }, remote: true });
  const program = fleet.connect((await fleet.api("POST /api/enrollment-grants")).command, "laptop");
  const laptop = async () => (await fleet.api("GET /api/nodes")).items.find(({ name, online }) => name === "laptop" && online);
  await expect.poll(laptop).toBeDefined();
  const { workspaceId } = repo.placement;
  const placement = await fleet.api("POST /api/placements", { workspaceId, nodeId: (await laptop()).id, localPath: repo.path });
  const worktree = await repo.worktree({ name: "Many", placementId: placement.id });
  const route = `/api/worktrees/${worktree.id}`;
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`many/${i}`, ""]));
  repo.commit({ ...many, "cart.go": cart("2"), "z é#.py": "if a:\n  b()\n  c()\n" }, "Change", worktree.path);
  await fleet.api(`POST ${route}/comments`, { body: "Why indent it?", path: "z é#.py", line: 3 });
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  const [first, last] = [file(page, "cart.go"), file(page, "z é#.py")];
  const choose = async (opener, name) => {
    await opener.click();
    await page.getByRole("menu").getByText(name).click();
  };

  await test.step("the diff is asked for before the row and the script have come, and drawn before its second page has", async () => {
    let release = () => {};
    const drawn = new Promise((resolve) => (release = resolve));
    const asked = page.waitForRequest(/\/diff\?/);
    await page.route(/\/api\/worktrees\?|\/ReviewScreen-/, (held) => asked.then(() => held.continue()));
    await page.route(/\/diff\?.*cursor/, (held) => drawn.then(() => held.continue()));
    await page.goto(`/worktrees/${worktree.id}?file=${encodeURIComponent("z é#.py")}`);
    await first.getByRole("checkbox", { name: "Viewed" }).check();
    await expect(page.getByRole("article")).toHaveCount(0);
    release();
    await expect(last.getByRole("article")).toBeInViewport();
  });

  await test.step("a link, a download, and white space", async () => {
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await choose(button(last, "More for this file"), "Copy a link");
    const link = new URL(await page.evaluate(() => navigator.clipboard.readText()));
    expect(Object.fromEntries(link.searchParams)).toEqual({ file: "z é#.py", revision: (await fleet.api(`GET ${route}/diff`)).revision });
    const download = page.waitForEvent("download");
    await choose(button(last, "More for this file"), "Download the file");
    expect(readFileSync(await (await download).path(), "utf8")).toBe("if a:\n  b()\n  c()\n");
    await choose(button(main, "How the diff is shown"), "Hide them");
    await expect(last).toContainText(/Only white space has changed.*Why indent it\?/);
    await button(main, "Integrate").click();
    await expect(dialog).toContainText("more than your screen shows: changes of white space.");
    await button(dialog, "Cancel").click();
  });

  await test.step("a viewed file opens again when it comes to undo the base's work", async () => {
    repo.commit({ "cart.go": cart("3") });
    repo.git("-C", worktree.path, "merge", "--strategy=ours", "trunk");
    await page.goto(`/worktrees/${worktree.id}`);
    await expect(first.getByRole("deletion")).toHaveText("\treturn 3");
  });

  await test.step("integrate, and push the base", async () => {
    await button(main, "Integrate").click();
    await button(dialog, "Integrate").click();
    await expect(main.getByRole("region", { name: "Integrated into trunk" })).toBeVisible();
    await choose(button(main, "Actions for Many"), "Push trunk…");
    await button(dialog, "Push").click();
    await expect(main.getByText("Pushed trunk to origin")).toBeVisible();
    expect(repo.git("-C", repo.origin, "rev-parse", "trunk")).toBe(repo.git("rev-parse", "trunk"));
  });

  await test.step("comments can be read while the Node is offline", async () => {
    program.kill("SIGINT");
    await expect(main.getByRole("status").filter({ hasText: "laptop is offline" })).toBeVisible();
    await page.getByRole("searchbox", { name: "Filter the files" }).fill(".py");
    await page.keyboard.press("Enter");
    await expect(last).toContainText(/This file did not load.*Why indent it\?/);
    await page.reload();
    await expect(main).toContainText(/The diff did not load.*integrated it.*Why indent it\?/);
  });
});
