import { expect, expectSound, slowDoubleClick, test } from "./support/test";
import { allow, answer, asking, card, inboxLink, waitFor } from "./support/wall";

test("a fresh tab counts an approval that it is not showing, and the Inbox deals with each signal", async ({ page, fleet }) => {
  const crashed = await fleet.session({ name: "Crash", prompt: "mock: exit 3" });
  await waitFor(fleet, crashed, { state: "failed" });
  const deploy = await asking(fleet, "Deploy");
  const other = await fleet.session({ name: "Other" });
  await page.goto(`/sessions/${other.id}`);
  await expect(page).toHaveTitle("(2) Other · Fleet");
  await page.goto("/settings");
  await expect(inboxLink(page)).toHaveText("Inbox2");
  await inboxLink(page).click();
  await expect(page).toHaveTitle("(2) Inbox · Fleet");
  await expect(page.getByRole("article").getByRole("heading")).toHaveText(["Deploy", "Crash"]);
  await expect(card(page, "Deploy")).toContainText("make deploy");
  await expect(card(page, "Deploy").getByRole("button", { name: "Dismiss" })).toHaveCount(0);
  await expect(page.getByRole("article").getByRole("link", { name: "Crash" })).toHaveAttribute("href", `/sessions/${crashed.id}`);
  await expectSound(page);

  await allow(page).click();
  await waitFor(fleet, deploy, { lastOutcome: "completed" });
  await page.getByRole("button", { name: "Dismiss" }).click();
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect(page).toHaveTitle("Inbox · Fleet");
  await expectSound(page);
});

test("a double click dismisses one signal @desk", async ({ page, fleet }) => {
  for (const name of ["One", "Two"]) await waitFor(fleet, await fleet.session({ name, prompt: "mock: exit 3" }), { state: "failed" });
  await page.goto("/inbox");
  await slowDoubleClick(card(page, "One").getByRole("button", { name: "Dismiss" }), () => expect(card(page, "One")).toBeHidden());
  await asking(fleet, "Later");
  await expect(page.getByRole("article").getByRole("heading")).toHaveText(["Later", "Two"]);
});

test("keys move between signals, and no single key answers @desk", async ({ page, fleet }) => {
  await asking(fleet, "First");
  const second = await asking(fleet, "Second");
  await page.goto("/inbox");
  await expect(allow(card(page, "Second"))).toBeEnabled();
  for (const [key, name] of [
    ["j", "First"],
    ["ArrowDown", "Second"],
    ["ArrowUp", "First"],
    ["j", "Second"],
    ["j", "Second"],
    ["k", "First"],
  ]) {
    await page.keyboard.press(key);
    await expect(card(page, name)).toBeFocused();
  }
  for (const key of ["Enter", "Space", "a", "y", "j", "Tab", "Tab", "Tab", "Tab"]) await page.keyboard.press(key);
  await expect(allow(card(page, "Second"))).toBeFocused();
  await page.keyboard.press("Enter");
  await waitFor(fleet, second, { lastOutcome: "completed" });
  await expect(page.getByRole("article").getByRole("heading")).toHaveText(["First"]);
});

test("a tap lands on no approval that has just slid under it @phone", async ({ page, fleet }) => {
  const first = await asking(fleet, "First");
  const second = await asking(fleet, "Second");
  await page.clock.install();
  await page.goto("/inbox");
  await allow(card(page, "Second")).tap({ trial: true });
  const { x, y } = await allow(card(page, "First")).boundingBox();
  // The page's timers stand still, and only those due at once are let through.
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await answer(fleet, first);
  await expect.poll(() => page.clock.runFor(1).then(() => card(page, "First").count())).toBe(0);
  expect(await allow(page).boundingBox()).toMatchObject({ x, y });
  await page.touchscreen.tap(x + 20, y + 20);
  await page.clock.resume();
  await page.getByRole("button", { name: "Deny" }).tap();
  await waitFor(fleet, second, { lastOutcome: "completed" });
  expect((await fleet.api(`GET /api/sessions/${second.id}/transcript`)).items.map(({ text }) => text)).toContain("denied");
});

test("a viewer sees what waits, and can neither answer nor dismiss it @desk", async ({ browser, fleet }) => {
  await asking(fleet, "Deploy");
  await fleet.session({ name: "Crash", prompt: "mock: exit 3" });
  const context = await browser.newContext();
  await fleet.signIn(context, "viewer", "viewer");
  const page = await context.newPage();
  for (const place of ["inbox", "sessions"]) {
    await page.goto(`${fleet.url}/${place}`);
    await expect(card(page, "Deploy")).toContainText("make deploy");
    await expect(card(page, "Crash")).toContainText("exit");
    await expect(page.getByRole("button", { name: /Allow|Deny|Dismiss|New session/ })).toHaveCount(0);
  }
  await context.close();
});
