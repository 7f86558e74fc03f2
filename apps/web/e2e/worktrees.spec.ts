import { button } from "./support/composer";
import { Repo } from "./support/repo";
import { expect, expectSound, test } from "./support/test";

const dialog = (page, name) => page.getByRole("dialog", { name });
const select = (within, name) => within.getByRole("combobox", { name, exact: true });
const rows = (page) => page.getByRole("list", { name: "Worktrees" }).getByRole("listitem");

async function choose(page, of, item) {
  await page
    .getByRole("main")
    .getByRole("button", { name: `Actions for ${of}` })
    .click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("a workspace's worktrees, from their settings through a failed set-up to its archive @phone", async ({ page, fleet }) => {
  const repo = await Repo.create(fleet, { name: "café shop" });
  repo.git("branch", "release");
  repo.write({ ".env": "KEY=1\n" });
  await page.goto("/settings/workspaces");
  await choose(page, "café shop", "Worktree settings…");
  const settings = dialog(page, "Worktrees of café shop");
  await settings.getByLabel("Files to copy in").fill("../.env");
  await settings.getByLabel("Set-up command").fill("cat .env\necho no such package\nfalse");
  await button(settings, "Save").click();
  await expect(settings.getByRole("alert")).toContainText("is not inside the placement");
  await expectSound(page, ["dark"]);
  await settings.getByLabel("Files to copy in").fill(".env");
  await button(settings, "Save").click();
  await expect(settings).toBeHidden();

  await page.goto("/worktrees");
  await button(page, "Start a session in one").click();
  const form = dialog(page, "New session");
  await expect(select(form, "Work in")).toHaveValue("new");
  await expect(form.getByLabel("Base branch")).toHaveAttribute("placeholder", "trunk");
  await form.getByLabel("Base branch").fill("release");
  await form.getByLabel("First prompt").fill("mock: write menu.txt tea; say Ready to serve");
  await form.getByLabel("Name", { exact: true }).fill("Add tea to the menu");
  await form.getByRole("switch", { name: "YOLO" }).click();
  await expectSound(page, ["light"]);
  await button(form, "Start session").click();

  await expect(page.getByText(/^KEY=1\s+no such package$/)).toBeVisible();
  await expect(page.getByRole("list", { name: "Queue" })).toContainText("Ready to serve");
  await expect(button(page, "Go on without it")).toBeVisible();
  await expectSound(page, ["light"]);
  await button(page, "Edit the command…").click();
  await settings.getByLabel("Set-up command").fill("true");
  await button(settings, "Save").click();
  await button(page, "Try again").click();
  await expect(page.getByText("Turn completed")).toBeVisible();
  await expect(page.getByRole("link", { name: /^Changes on .*tea.* 1 file/ })).toBeVisible();
  expect((await fleet.api("GET /api/worktrees")).items).toMatchObject([{ base: "release", changedFiles: 1 }]);

  await page.goto("/settings/workspaces");
  await choose(page, "café shop", "Archive…");
  await button(dialog(page, "Archive café shop?"), "Archive").click();
  const blockers = page.getByRole("list", { name: "Live work" }).getByRole("link");
  await expect(blockers).toHaveText([/This session is live/, /This worktree has work that is not in release/]);
  await expectSound(page, ["dark"]);
  await blockers.last().click();
  await expect(page).toHaveURL(/\/worktrees\/\w+/);

  await page.goto("/worktrees");
  await choose(page, "Add tea to the menu", "Archive…");
  const archive = dialog(page, "Archive Add tea");
  await expect(archive.getByRole("list", { name: /^Uncommitted/ })).toHaveText("menu.txt");
  await expect(archive.getByRole("list", { name: /^Ignored/ })).toHaveText(".env");
  await expect(button(archive, "Save and archive")).toBeDisabled();
  await expectSound(page, ["light"]);
  await button(archive, "Stop Add tea to the menu").click();
  await button(archive, "Save and archive").click();
  await expect(page.getByText("No worktrees")).toBeVisible();

  await page.goto("/settings/workspaces");
  await choose(page, "café shop", "Archive…");
  await button(dialog(page, "Archive café shop?"), "Archive").click();
  await expect(page.getByRole("region", { name: "Archived" })).toContainText("café shop");
  await page.goto(`/sessions/${(await fleet.api("GET /api/sessions")).items[0].id}`);
  await expect(page.getByText("Its workspace is archived")).toBeVisible();
  await expect(button(page, "Resume").or(page.getByLabel("Message", { exact: true }))).toHaveCount(0);
  await page.goto("/worktrees");
  await button(page, "New worktree").click();
  await expect(select(form, "Workspace").getByRole("option")).toHaveText(["Chats"]);
  await page.goto("/settings/workspaces");
  await button(page, "Unarchive café shop").click();
  await expect(page.getByRole("region", { name: "café shop" })).toBeVisible();

  // The last choice in this workspace is remembered.
  await page.goto("/sessions");
  await button(page, "New session").first().click();
  await select(form, "Workspace").selectOption("café shop");
  await expect(select(form, "Work in")).toHaveValue("new");
});

test("the list filters and sorts, syncs, restores, and opens VS Code @desk", async ({ page, fleet }) => {
  const repo = await Repo.create(fleet);
  await fleet.place("notes");
  const session = await repo.session({ name: "Reword the README", yolo: true, prompt: "mock: write README.md mine" });
  const spare = await repo.worktree({ name: "Spare" });
  const old = await repo.worktree({ name: "Old idea" });
  repo.commit({ "idea.txt": "kept" }, "Idea", old.path);
  await fleet.api(`POST /api/worktrees/${old.id}/archive`, { force: true });
  await page.goto("/sessions");
  await expect(page.getByRole("article", { name: "Reword the README" }).getByRole("link", { name: /^Changes on .* 1 file/ })).toBeVisible();
  repo.commit({ "README.md": "theirs\n" });

  await page.goto("/worktrees?sort=name");
  await expect(rows(page)).toHaveText([/Reword.*1 file/, /Spare.*No changes/]);
  await choose(page, "Spare", "Sync from trunk");
  await expect(rows(page).last()).toContainText("0 behindSynced just now");
  expect(repo.read("README.md", spare.path)).toBe("theirs\n");
  await choose(page, "Reword the README", "Sync from trunk");
  await expect(page.getByRole("list", { name: "Conflicting files" })).toHaveText("README.md");
  await expectSound(page, ["light"]);
  await button(page, "Ask the agent to resolve it").click();
  await expect(page).toHaveURL(`/sessions/${session.id}`);
  await expect(page.getByText(/The base branch .*trunk.* has moved on/).first()).toBeVisible();
  await page.goBack();

  await button(page, "Reverse the order").click();
  await expect(rows(page)).toHaveText([/Spare/, /Reword.*Conflicted/]);
  await expectSound(page);
  await select(page, "Show").selectOption("Sync conflicted");
  await page.reload();
  await expect(rows(page)).toHaveText([/Reword/]);
  await select(page, "Show").selectOption("Archived");
  await choose(page, "Old idea", "Restore");
  await expect(page.getByText("No worktree matches")).toBeVisible();
  expect(repo.read("idea.txt", old.path)).toBe("kept");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await page.getByRole("searchbox", { name: "Filter worktrees" }).fill("idea");
  await expect(rows(page)).toHaveText([/Old idea.*1 ahead/]);

  await choose(page, "Old idea", "Open in VS Code…");
  const local = page.getByRole("link", { name: /^On this computer/ });
  await expect(local).toHaveAttribute("href", `vscode://file${old.path}/?windowId=_blank`);
  await expect(local).toBeFocused();
  await button(page, "Change the SSH host…").click();
  await page.getByLabel("SSH host", { exact: true }).fill("ssh buildbox");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("link", { name: /^Over SSH/ })).toHaveAttribute(
    "href",
    `vscode://vscode-remote/ssh-remote+buildbox${old.path}/?windowId=_blank`,
  );
  await expectSound(page, ["dark"]);
  await button(dialog(page, "Open in VS Code"), "Close").click();

  await choose(page, "Old idea", "New session here…");
  const form = dialog(page, "New session");
  await expect(select(form, "Work in")).toHaveValue(old.id);
  await select(form, "Workspace").selectOption("notes");
  await select(form, "Work in").selectOption("A new worktree");
  await expect(form.getByRole("alert")).toContainText("is not in a git repository");
  await expect(button(form, "Start session")).toBeDisabled();
  await select(form, "Workspace").selectOption("shop");
  await select(form, "Work in").selectOption("Old idea");
  await button(form, "Start session").click();
  await expect(page.getByRole("link", { name: `Changes on ${old.branch}` })).toBeVisible();
});
