import { addNode, addPlacement, drag, pickUp, pointOf } from "./support/filing";
import { expect, expectSound, test } from "./support/test";

const row = (page, name) => page.getByRole("treeitem", { name: new RegExp(`^${name}(,|$)`) });
const home = (isMobile) => (isMobile ? "/browse" : "/inbox");

/** Checks the names of the rows in view, from top to bottom. */
const expectRows = (page, names) =>
  expect.poll(() => page.getByRole("treeitem").evaluateAll((rows) => rows.map((row) => row.ariaLabel.split(",")[0]).join(" "))).toBe(names);

/** A workspace that is placed on the built-in Node, which this names "desk", with some sessions. */
async function project(fleet, name, ...sessionNames) {
  const node = (await fleet.api("GET /api/nodes")).items.find((node) => node.builtIn);
  await fleet.api(`PATCH /api/nodes/${node.id}`, { name: "desk" });
  const placement = await fleet.place(name, node.id);
  const sessions = [];
  for (const name of sessionNames) sessions.push(await fleet.session({ placementId: placement.id, name }));
  return { placement, sessions };
}

const stop = (fleet, session) => fleet.api(`POST /api/sessions/${session.id}/stop`);

test("rows fold when their work ends and open when work arrives, and nothing else moves them @desk", async ({ page, fleet }) => {
  const { placement, sessions } = await project(fleet, "api", "one", "two");
  await page.goto("/inbox");
  await expectRows(page, "Chats api desk one two");
  await stop(fleet, sessions[0]);
  await expect(row(page, "one")).toHaveAccessibleName("one, Stopped");
  await stop(fleet, sessions[1]);
  await expectRows(page, "Chats api");

  await row(page, "api").click();
  await row(page, "desk").click();
  await fleet.api(`PATCH /api/sessions/${sessions[0].id}`, { name: "uno", tags: [{ name: "urgent", color: "red" }] });
  await expectRows(page, "Chats api desk uno two");
  await expect(row(page, "uno").getByTitle("urgent")).toBeVisible();
  await page.reload();
  await expectRows(page, "Chats api desk uno two");

  const third = await fleet.session({ placementId: placement.id, name: "three", prompt: "mock: ask 'make'" });
  await expect(row(page, "three")).toHaveAccessibleName("three, Needs you");
  await row(page, "api").click();
  await expect(row(page, "api")).toHaveAccessibleName("api, 1 waiting for you, 1 live");
  await expectSound(page);
  const fourth = await fleet.session({ placementId: placement.id, name: "four" });
  await expectRows(page, "Chats api desk uno two three four");
  await stop(fleet, third);
  await fleet.api(`POST /api/sessions/${fourth.id}/prompt`, { prompt: "mock: exit 1" });
  await expect(row(page, "api")).toHaveAccessibleName("api, 1 waiting for you");
  await expectRows(page, "Chats api");
});

test("a Node that goes away says so and folds, and opens when it is back @desk", async ({ page, fleet }) => {
  const { placement } = await project(fleet, "api", "here");
  const lab = await addNode(fleet, "lab");
  await fleet.session({ placementId: (await addPlacement(fleet, placement.workspaceId, lab, "copy")).id, name: "there" });
  await page.goto("/inbox");
  await expect(row(page, "there")).toHaveAccessibleName("there, Idle");
  lab.process.kill("SIGTERM");
  await expect(row(page, "lab")).toContainText("Offline");
  await expectRows(page, "Chats api desk here lab");
  fleet.run("fleet-node", ["--data-dir", `${fleet.home}/.config/lab`, "--mock-agent", "--config-port=0"]);
  await expectRows(page, "Chats api desk here lab there");
});

test("the session being read stays in view, even once its placement and workspace are gone @desk", async ({ page, fleet }) => {
  const { placement, sessions } = await project(fleet, "api", "one");
  await page.goto("/inbox");
  await row(page, "one").click();
  await expect(page).toHaveURL(`/sessions/${sessions[0].id}`);
  await row(page, "desk").click();
  await expectRows(page, "Chats api desk");
  await row(page, "desk").click();
  await stop(fleet, sessions[0]);
  await expect(row(page, "one")).toHaveAccessibleName("one, Stopped");
  await expect(row(page, "one")).toHaveAttribute("aria-selected", "true");
  await page.getByRole("link", { name: "Inbox" }).click();
  await expectRows(page, "Chats api");
  await page.goBack();
  await expectRows(page, "Chats api desk one");
  await fleet.api(`DELETE /api/placements/${placement.id}`);
  await expectRows(page, "Chats api api on desk one");
  await fleet.api(`DELETE /api/workspaces/${placement.workspaceId}`);
  await expectRows(page, "Chats Unfiled api on desk one");
  await row(page, "Unfiled").click();
  await expectRows(page, "Chats Unfiled");
});

test("the keyboard walks, renames and reorders the tree, which is one tab stop @desk", async ({ page, fleet }) => {
  const { sessions } = await project(fleet, "api", "one", "two", "three");
  await project(fleet, "web");
  await page.goto("/inbox");
  await row(page, "Chats").focus();
  const press = async (keys, name) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
    await expect(row(page, name)).toBeFocused();
  };
  await press("End", "web");
  await press("Home ArrowDown ArrowRight ArrowRight", "one");
  await press("ArrowLeft ArrowLeft", "desk");
  await expectRows(page, "Chats api desk web");
  await press("ArrowRight o", "one");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("button", { name: "Add a workspace" })).toBeFocused();
  await press("Shift+Tab Alt+ArrowDown", "one");
  await expectRows(page, "Chats api desk two one three web");
  await press("Alt+ArrowDown", "one");
  await expectRows(page, "Chats api desk two three one web");
  await expect(page.locator("[aria-live]").getByText("Moved one to position 3 of 3.")).toBeAttached();

  await page.keyboard.press("Shift+F10");
  await expect(page.getByRole("menuitem", { name: "Move down" })).toBeDisabled();
  await expectSound(page);
  await page.getByRole("menuitem", { name: "Move up" }).press("Enter");
  await expectRows(page, "Chats api desk two one three web");
  await expect(row(page, "one")).toBeFocused();
  await page.keyboard.press("F2");
  await page.getByLabel("Name", { exact: true }).fill("uno");
  await press("Enter", "uno");
  await page.keyboard.press(".");
  await page.getByRole("menuitem", { name: "Rename…" }).press("Enter");
  await expect(page.getByRole("dialog")).toBeVisible();
  await press("Escape", "uno");

  await press("End Alt+ArrowUp", "web");
  await expectRows(page, "Chats web api desk two uno three");
  await press("Alt+ArrowUp End", "three");
  await expect(page.locator("[aria-live]").getByText("web cannot move up.")).toBeAttached();
  // The focus is not lost with a row that folds away.
  await Promise.all(sessions.map((session) => stop(fleet, session)));
  await expect(row(page, "api")).toBeFocused();
  await press("ArrowRight ArrowRight ArrowRight ArrowRight", "two");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`/sessions/${sessions[1].id}`);
});

test("dragging orders every level and refiles a placement, the same in every browser", async ({ page, context, fleet, isMobile }) => {
  const api = await project(fleet, "api", "one", "two", "three");
  await project(fleet, "web");
  const lab = await addNode(fleet, "lab");
  const onLab = await addPlacement(fleet, api.placement.workspaceId, lab, "copy");
  const far = await fleet.session({ placementId: onLab.id, name: "far" });
  const other = await context.newPage();
  await other.goto(home(isMobile));
  await page.bringToFront();
  await page.goto(home(isMobile));
  await expectRows(page, "Chats api desk one two three lab far web");
  await expectSound(page);

  const hand = await pickUp(page, row(page, "one"), isMobile);
  for (const [down, edge] of [
    [0.25, 0],
    [0.75, 1],
  ]) {
    await hand.over(row(page, "three"), down);
    const { y } = await pointOf(row(page, "three"), edge);
    await expect.poll(async () => Math.abs((await pointOf(page.locator("[data-mark]"))).y - y)).toBeLessThan(1);
  }
  await hand.drop();
  await expectRows(page, "Chats api desk two three one lab far web");
  await drag(page, row(page, "lab"), row(page, "desk"), 0.25, isMobile);
  await expectRows(page, "Chats api lab far desk two three one web");
  await drag(page, row(page, "web"), row(page, "api"), 0.25, isMobile);
  await expectRows(page, "Chats web api lab far desk two three one");

  for (const [source, target, reason] of [
    ["one", "far", "A session stays with the Node and folder where it started."],
    ["desk", "web", "web already has a folder on desk."],
    ["lab", "Chats", "Chats has its own folder on each Node, and takes no other."],
    ["api", "Chats", "Chats is always first."],
  ]) {
    const refused = await pickUp(page, row(page, source), isMobile);
    await refused.over(row(page, target), 0.25);
    await expect(page.getByText(reason)).toBeVisible();
    await expect(page.locator("[data-mark]")).toBeHidden();
    await refused.drop();
  }
  await drag(page, row(page, "lab"), row(page, "web"), 0.5, isMobile);
  for (const browser of [page, other]) await expectRows(browser, "Chats web desk lab far api desk two three one");
  await expect.poll(async () => (await fleet.api(`GET /api/sessions/${far.id}`)).workspaceId).not.toBe(far.workspaceId);
  await fleet.session({ placementId: api.placement.id, name: "added" });
  await page.reload();
  await expectRows(page, "Chats web desk lab far api desk two three one added");
  await expect(page).toHaveURL(home(isMobile));
});

test("a move shows at once and is undone with the Host's reason, and Escape abandons a drag @desk", async ({ page, fleet }) => {
  const { sessions } = await project(fleet, "api", "one", "two", "three");
  await page.goto("/inbox");
  const requests = [];
  await page.route("**/move", (route) => requests.push(route));
  const hand = await pickUp(page, row(page, "one"));
  await hand.over(row(page, "two"), 0.75);
  await page.keyboard.press("Escape");
  await expect(page.locator("[data-mark]")).toBeHidden();
  await hand.over(row(page, "one"));
  await hand.drop();

  await drag(page, row(page, "one"), row(page, "three"), 0.75);
  await expectRows(page, "Chats api desk two three one");
  await expect.poll(() => requests.map((route) => route.request().postDataJSON())).toEqual([{ after: sessions[2].id }]);
  await stop(fleet, sessions[2]);
  await fleet.api(`DELETE /api/sessions/${sessions[2].id}`);
  await requests[0].continue();
  await expect(page.getByRole("alert")).toContainText(/one was not moved\. .*session/);
  await expectRows(page, "Chats api desk one two");
  await expect(page).toHaveURL("/inbox");
});

test("a swipe scrolls, a tap opens, and a drag scrolls at the edge @phone", async ({ page, context, fleet }) => {
  const { sessions } = await project(fleet, "api", "one");
  for (let i = 1; i <= 24; i++) await fleet.api("POST /api/workspaces", { name: `w${i}` });
  await page.goto("/browse");
  const hand = await pickUp(page, row(page, "w1"), true);
  const bar = await page.getByRole("navigation", { name: "Places" }).boundingBox();
  await hand.to({ x: 100, y: bar.y - 4 });
  await expect(page.getByRole("button", { name: "Add a workspace" })).toBeInViewport({ ratio: 1 });
  await hand.over(row(page, "w24"), 0.75);
  await hand.drop();
  await expect.poll(async () => (await fleet.api("GET /api/workspaces")).items.at(-1).name).toBe("w1");

  const cdp = await context.newCDPSession(page);
  // Sent without waiting, since on a busy machine the wait for each would make a long press of it.
  const touch = (type, ...touchPoints) => cdp.send("Input.dispatchTouchEvent", { type, touchPoints });
  await Promise.all([touch("touchStart", { x: 100, y: 140 }), touch("touchMove", { x: 100, y: 180 })]);
  for (const y of [360, 560, 760, 840]) await touch("touchMove", { x: 100, y });
  await expect(page.locator("[data-held]")).toBeHidden();
  await expect(row(page, "Chats")).toBeInViewport();
  // Lifting the finger would add a fling, whose speed depends on how busy the machine is.
  await touch("touchCancel");

  await fleet.api(`POST /api/workspaces/${sessions[0].workspaceId}/move`);
  await expect(row(page, "one")).not.toBeInViewport();
  await page.getByRole("button", { name: "Add a workspace" }).scrollIntoViewIfNeeded();
  await row(page, "one").tap();
  await expect(page).toHaveURL(`/sessions/${sessions[0].id}`);
  await expect(page.getByRole("tree")).toBeHidden();
  await page.goBack();
  await expect(row(page, "one")).toBeInViewport();
});

test("a row starts a session there, and its menu refiles it", async ({ page, fleet, isMobile }) => {
  await project(fleet, "api", "one");
  const { placement } = await project(fleet, "web");
  await page.goto(home(isMobile));
  await page.getByRole("button", { name: "Add a workspace" }).click();
  await page.getByLabel("Name", { exact: true }).fill("docs");
  await page.keyboard.press("Enter");
  await expect(row(page, "docs")).toHaveAccessibleName("docs, No folder");
  await row(page, "desk").hover();
  await row(page, "desk").getByRole("button", { name: "Actions for desk" }).click();
  await page.getByRole("menuitem", { name: "Move to workspace…" }).click();
  await expect(page.getByRole("button", { name: "web already has a folder on desk." })).toBeDisabled();
  await expectSound(page);
  await page.getByRole("dialog").getByRole("button", { name: "docs" }).click();
  await expectRows(page, "Chats api web docs desk one");

  await row(page, "web").hover();
  await page.getByRole("button", { name: "Start a session in web" }).click();
  await expect(page.getByRole("dialog").getByRole("combobox", { name: "Workspace" })).toHaveValue(placement.workspaceId);
});

test("a viewer can browse, and is offered no change @desk", async ({ browser, fleet }) => {
  await project(fleet, "api", "one");
  const context = await browser.newContext();
  await fleet.signIn(context, "viewer", "viewer");
  const page = await context.newPage();
  await page.goto(`${fleet.url}/inbox`);
  await row(page, "api").hover();
  await expect(page.getByRole("tree").getByRole("button")).toHaveCount(0);
  await expect(page.locator("[data-drag]")).toHaveCount(0);
  await expect(page.getByRole("button", { name: "Add a workspace" })).toBeHidden();
  await row(page, "one").click({ button: "right" });
  await expect(page.getByRole("menuitem")).toHaveText(["Search this session", "Context and usage", "Export as Markdown"]);
  await context.close();
});

test("of 1,000 sessions only those in view are drawn, and a change redraws only its row @desk", async ({ page, fleet }) => {
  const { sessions } = await project(fleet, "api", "live");
  const ended = Array.from({ length: 999 }, (_, i) => ({ ...sessions[0], id: `s${i}`, name: `old${i}`, state: "stopped", order: -i }));
  let refuse = true;
  // Starting so many agents would take minutes, so the Host's list is lengthened on its way.
  await page.route("**/api/sessions?*", async (route) => {
    if (refuse) return route.abort();
    const response = await route.fetch();
    const query = new URL(route.request().url()).searchParams;
    const items = [...(await response.json()).items, ...(query.has("live") ? [] : ended)].slice(0, Number(query.get("limit")));
    await route.fulfill({ response, json: { items } });
  });
  await page.goto("/settings/workspaces");
  const retry = page.getByRole("complementary").getByRole("button", { name: "Try again" });
  await expect(retry).toBeVisible();
  refuse = false;
  await retry.click();
  await expect(row(page, "old498")).toHaveAttribute("aria-setsize", "500");
  await page.getByRole("button", { name: "Load older sessions" }).click();
  await row(page, "Chats").press("End");
  await expect(row(page, "live")).toBeFocused();
  await expect(row(page, "live")).toBeInViewport();
  await expect(row(page, "live")).toHaveAttribute("aria-setsize", "1000");
  await expect(row(page, "live")).toHaveAccessibleName("live, Idle");
  await expect.poll(() => page.getByRole("treeitem").count()).toBeLessThan(60);

  // React gives an element new props each time that its component renders.
  const redrawn = () =>
    page.getByRole("treeitem").evaluateAll((rows) =>
      rows.flatMap((row) => {
        const [before, now] = [row.seen, row[Object.keys(row).find((key) => key.startsWith("__reactProps"))]];
        row.seen = now;
        return before && before !== now ? row.ariaLabel : [];
      }),
    );
  await redrawn();
  await fleet.api(`PATCH /api/sessions/${sessions[0].id}`, { name: "renamed" });
  await expect(row(page, "renamed")).toBeVisible();
  expect(await redrawn()).toEqual(["renamed, Idle"]);
});
