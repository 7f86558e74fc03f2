import { expect, expectSound, test } from "./support/test";

const sections = (page) => page.getByRole("navigation", { name: "Settings sections" }).getByRole("link");

test("a phone has a list of sections, and a way back to it @phone", async ({ page }) => {
  await page.goto("/settings/nonsense");
  await expect(sections(page)).toHaveText([/^General/, /^Nodes/, /^Workspaces/, /^Rules/, /^Notifications/, /^Account/, /^Security/]);
  await expectSound(page);
  await page.getByRole("link", { name: "Nodes" }).click();
  await expect(page.getByRole("region", { name: "local" })).toBeVisible();
  await page.getByRole("link", { name: "Back to Settings" }).click();
  await expect(page).toHaveURL("/settings");
});

test("each role sees only what it can use @desk", async ({ page, context, fleet }) => {
  await fleet.signIn(context, "operator", "operator");
  await page.goto("/settings/security");
  await expect(page).toHaveURL("/settings/general");
  await expect(sections(page)).toHaveText(["General", "Nodes", "Workspaces", "Rules", "Notifications", "Account"]);
  await expect(page.getByRole("region", { name: "Alerts" })).toBeVisible();
  await expect(page.getByRole("region", { name: "New sessions" })).toBeHidden();

  await page.goto("about:blank"); // an open page reloads itself when its sign-in ends
  await fleet.signIn(context, "viewer", "viewer");
  await page.goto("/settings/nodes");
  await expect(sections(page)).toHaveText(["General", "Nodes", "Rules", "Notifications", "Account"]);
  await expect(page.getByRole("region", { name: "local" })).toBeVisible();
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
});

test("a contributor has only Account, and no stream", async ({ page, context, fleet }) => {
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await fleet.signIn(context, "contributor", "contributor");
  await page.goto("/inbox");
  await expect(page.getByRole("heading", { name: "Account", level: 1 })).toBeVisible();
  await expect(page.getByRole("navigation")).toHaveCount(0);
  await expectSound(page);
  expect(sockets).toEqual([]);
});

test("General saves each change, however quickly they come, and shows those of others", async ({ page, fleet }) => {
  const { workspaceId } = await fleet.place("shop");
  const held = {};
  held.promise = new Promise((resolve) => (held.resolve = resolve));
  await page.route("**/api/settings", async (route) => {
    if (route.request().method() === "PUT") await held.promise;
    await route.continue();
  });
  await page.goto("/settings/general");
  const yolo = page.getByRole("switch", { name: "Start with YOLO on" });
  await expect(yolo).not.toBeChecked();
  await expect(yolo).toHaveAccessibleDescription(/without asking/);
  await page.getByRole("combobox", { name: "Workspace" }).selectOption("shop");
  await page.getByRole("combobox", { name: "Agent" }).selectOption("mock");
  await yolo.click();
  await page.getByRole("switch", { name: "Resume its sessions automatically" }).click();
  await expect(yolo).toBeChecked();
  held.resolve();
  await expect
    .poll(() => fleet.api("GET /api/settings"))
    .toMatchObject({ defaultWorkspaceId: workspaceId, defaultAgent: "mock", defaultYolo: true, autoResume: false });
  await expect(page.getByRole("region", { name: "This Host" })).toContainText((await fleet.api("GET /api/host")).version);
  await expectSound(page);

  await fleet.api("PUT /api/settings", { autoResume: true });
  await expect(yolo).not.toBeChecked();
  await page.route("**/api/settings", (route) => route.abort());
  await yolo.click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(yolo).not.toBeChecked();
});

test("a Node is connected, described, renamed and forgotten", async ({ page, context, fleet }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto("/settings/nodes");
  await page.getByRole("button", { name: "Connect a Node" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Where it will run").selectOption("On the Host’s own machine");
  await dialog.getByRole("button", { name: "Make the command" }).click();
  await expect(dialog).toContainText(/expires in 1[45]m/);
  await expect(dialog).toContainText("go install");
  await expectSound(page);
  await dialog.getByRole("button", { name: "Copy the connect command" }).click();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const folder = fleet.folder("allowed");
  const program = fleet.connect(
    command,
    "builder",
    "--max-sessions=3",
    "--no-yolo",
    `--allow-folder=${folder}`,
    "--agent=other=no-such-agent",
  );
  await expect(dialog.getByRole("status")).toContainText("builder has joined");
  await dialog.getByRole("button", { name: "Done" }).click();

  const node = (await fleet.api("GET /api/nodes")).items[1];
  const chats = await fleet.api(`GET /api/placements?nodeId=${node.id}`);
  await fleet.session({ placementId: chats.items[0].id });
  const card = page.getByRole("region", { name: "builder" });
  for (const text of [
    "Online",
    "1 of 3 in use",
    "other is missing",
    "no-such-agent",
    folder,
    "Forbidden",
    node.version,
    node.fingerprint,
  ]) {
    await expect(card).toContainText(text);
  }
  await expectSound(page);

  await card.getByRole("button", { name: "Actions for builder" }).click();
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await dialog.getByLabel("Name").fill("local");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("already a Node");
  await dialog.getByLabel("Name").fill("old builder");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Actions for old builder" }).click();
  await page.getByRole("menuitem", { name: "Forget" }).click();
  await expect(dialog).toContainText("This ends 1 live session");
  await dialog.getByRole("button", { name: "Cancel" }).click();

  program.kill("SIGINT");
  await expect(card).toContainText("Offline, last seen just now");
  await page.getByRole("button", { name: "Actions for old builder" }).click();
  await page.getByRole("menuitem", { name: "Forget" }).click();
  await dialog.getByRole("button", { name: "Forget" }).click();
  await expect(card).toBeHidden();
  expect((await fleet.api("GET /api/nodes")).items).toHaveLength(1);
});

test.describe("with no Node", () => {
  test.use({ hostArgs: ["--no-local-node"] });

  // None of these commands is run.
  test("a command for another machine has the Host's note or another address, and expires @desk", async ({ page }) => {
    await page.goto("/settings/nodes");
    await expect(page.getByRole("heading", { name: "No Nodes yet" })).toBeVisible();
    await page.getByRole("button", { name: "Connect a Node" }).click();
    const dialog = page.getByRole("dialog");
    const make = dialog.getByRole("button", { name: "Make the command" });
    await make.click();
    await expect(dialog).toContainText("The Host has no address that another machine can reach");
    await dialog.getByRole("button", { name: "Back" }).click();
    await dialog.getByLabel("Address of the Host").fill("http://localhost:1");
    await make.click();
    await expect(dialog.getByRole("alert")).toContainText("loopback");
    await expectSound(page);
    await dialog.getByLabel("Address of the Host").fill(" https://fleet.example.com/ ");
    await make.click();
    await expect(dialog).toContainText("--url=https://fleet.example.com ");

    await page.clock.setFixedTime(Date.now() + 16 * 60_000);
    await expect(dialog).toContainText("expired");
    await expect(dialog).not.toContainText("--enrollment-grant");
    await expect(dialog.getByRole("button", { name: "Make a new command" })).toBeVisible();
  });
});
