import { expect, expectSound, test } from "./support/test";

const palette = (page) => page.getByRole("dialog", { name: "Search and commands" });

async function open(page, path = "/settings/nodes") {
  await page.goto(path);
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
}

async function search(page, query) {
  await page.keyboard.press("Control+k");
  await palette(page).getByRole("combobox").fill(query);
}

test("the palette reaches sessions, workspaces, places, sections and actions", async ({ page, fleet }) => {
  const shop = await fleet.place("shop");
  const cart = await fleet.session({ name: "Cart total", placementId: shop.id });
  await fleet.api(`PATCH /api/sessions/${cart.id}`, { tags: [{ name: "urgent", color: "red" }] });
  await fleet.session({ name: "A question" });
  await open(page);
  await page.keyboard.press("Control+k");
  const options = palette(page).getByRole("option");
  await expect(options.first()).toContainText("A question");
  await expectSound(page);
  for (const query of ["cart", "URGENT", "shop local"]) {
    await palette(page).getByRole("combobox").fill(query);
    await expect(options).toHaveText([/Cart total/, /Search transcripts for/]);
  }
  await palette(page).getByRole("combobox").fill("no such thing");
  await expect(palette(page)).toContainText("Nothing matches");
  await expectSound(page);
  await page.keyboard.press("Escape");
  await expect(palette(page)).toBeHidden();

  for (const [query, url] of [
    ["cart", `/sessions/${cart.id}`],
    ["shop", `/sessions?workspace=${shop.workspaceId}`],
    ["inbox", "/inbox"],
    ["general", "/settings/general"],
  ]) {
    await search(page, query);
    await page.keyboard.press("Enter");
    await expect(page).toHaveURL(url);
  }
  await search(page, "mute");
  await options.first().click();
  await expect(page.getByRole("switch", { name: "Sounds" })).not.toBeChecked();
  await search(page, "new session");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "New session" })).toBeVisible();
});

test("keys typed while it loads are kept, and never reach the composer @desk", async ({ page, fleet }) => {
  const here = await fleet.session({ name: "Here" });
  const there = await fleet.session({ name: "Elsewhere" });
  for (const enter of [false, true]) {
    const held = [];
    await page.route(/assets\/Palette/, (route) => held.push(route));
    await open(page, `/sessions/${here.id}`);
    const composer = page.getByRole("main").locator("textarea");
    await composer.fill("a draft");
    await page.keyboard.press("Control+k");
    await page.keyboard.type("elsx");
    await page.keyboard.press("Backspace");
    if (enter) await page.keyboard.press("Enter");
    await expect(composer).toHaveValue("a draft");
    await expect.poll(() => held.length).toBe(1);
    await held[0].continue();
    if (enter) {
      await expect(page).toHaveURL(`/sessions/${there.id}`);
    } else {
      await expect(palette(page).getByRole("combobox")).toBeFocused();
      await page.keyboard.type("ew");
      await expect(palette(page).getByRole("combobox")).toHaveValue("elsew");
      await page.keyboard.press("Escape");
      await expect(composer).toBeFocused();
    }
  }
  expect((await fleet.api(`GET /api/sessions/${here.id}/prompts`)).items).toEqual([]);
});

test("of 1,000 sessions it draws fifty, and finds the oldest @desk", async ({ page, fleet }) => {
  const real = await fleet.session();
  const all = Array.from({ length: 1000 }, (_, i) => ({ ...real, id: `s${i}`, name: `Task ${i}`, state: "stopped" }));
  await page.route("**/api/sessions?*", async (route) => {
    const query = new URL(route.request().url()).searchParams;
    const items = query.get("live") ? [] : all.slice(0, Number(query.get("limit")));
    await route.fulfill({ response: await route.fetch(), json: { items } });
  });
  await open(page);
  await search(page, "task 999");
  await palette(page).getByRole("option", { name: "Search older sessions too" }).click();
  await expect(palette(page).getByRole("option").first()).toContainText("Task 999");
  await palette(page).getByRole("combobox").fill("task");
  await expect(palette(page).getByRole("option", { name: /Task/ })).toHaveCount(50);
  await expect(palette(page)).toContainText("950 more match");
});

test("single keys go places, but not while typing or when turned off @desk", async ({ page, fleet }) => {
  const session = await fleet.session();
  await open(page, `/sessions/${session.id}`);
  const composer = page.getByRole("main").locator("textarea");
  await composer.pressSequentially("gi c?");
  await expect(composer).toHaveValue("gi c?");
  await composer.blur();
  for (const [keys, url] of [
    ["gi", "/inbox"],
    ["gs", "/sessions"],
    ["g,", "/settings/general"],
  ]) {
    await page.keyboard.type(keys);
    await expect(page).toHaveURL(url);
  }
  await page.keyboard.press("c");
  await expect(page.getByRole("dialog", { name: "New session" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Go to the Inbox");
  await expectSound(page);
  await page.getByRole("switch", { name: "Single-key shortcuts" }).click();
  await page.keyboard.press("Escape");
  await page.keyboard.type("gi");
  await page.keyboard.press("Control+k");
  await expect(palette(page)).toBeVisible();
  await expect(page).toHaveURL("/settings/general");
});
