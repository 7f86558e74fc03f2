import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { wholeChromium } from "./support/chromium";
import { expect, test } from "./support/test";
import { answer, asking, blockedTone, card, doneTone, listen, prompt, rested, waitFor } from "./support/wall";

test.use(wholeChromium);

/** Opens the wall, and gives it the click that a browser wants before it makes a sound. */
async function watch(page, name) {
  await page.goto("/sessions");
  await expect(card(page, name)).toBeVisible();
  await page.getByRole("heading", { name: "Sessions", level: 1 }).click();
}

test("each tone sounds once, and only for news @desk", async ({ page, context, fleet }) => {
  const notes = await listen(context);
  await asking(fleet, "Earlier");
  const one = await fleet.session({ name: "One", prompt: "mock: say done" });
  const two = await fleet.session({ name: "Two" });
  await waitFor(fleet, one, { lastOutcome: "completed" });
  await watch(page, "One");
  await watch(await context.newPage(), "One");

  await prompt(fleet, one, "mock: fail Overloaded");
  await prompt(fleet, two, "mock: say waiting; wait");
  await expect(card(page, "Two").getByText("waiting", { exact: true })).toBeVisible();
  await fleet.api(`POST /api/sessions/${two.id}/cancel`);
  await expect(card(page, "Two")).toContainText("Cancelled");
  await expect(card(page, "One")).toContainText("Turn failed");
  await prompt(fleet, two, "mock: say again; wait");
  await expect(card(page, "Two").getByText("again", { exact: true })).toBeVisible();
  await fleet.api(`POST /api/sessions/${two.id}/stop`);
  await expect(page.getByRole("complementary", { name: "Activity" })).toContainText("Turn interrupted");
  await rested(page);
  expect(notes).toEqual([]);
  await asking(fleet, "Later");
  await expect.poll(() => notes).toEqual(blockedTone);
  await rested(page);

  const go = join(fleet.home, "go");
  for (const session of [one, two]) await prompt(fleet, session, `mock: say set; await ${go}`);
  await expect(page.getByRole("article").getByText("set", { exact: true })).toHaveCount(2);
  writeFileSync(go, "");
  await expect.poll(() => notes).toEqual([...blockedTone, ...doneTone]);
  await rested(page);
  expect(notes).toHaveLength(4);
});

test("the mute is remembered, and each tone can be heard in Settings", async ({ page, context, fleet }) => {
  const notes = await listen(context);
  await fleet.session({ name: "One" });
  await watch(page, "One");
  await page.getByRole("button", { name: "Mute sounds" }).click();
  await watch(page, "One");
  await expect(page.getByRole("button", { name: "Unmute sounds" })).toBeVisible();
  await asking(fleet, "Deploy");
  await expect(page).toHaveTitle("(1) Sessions · Fleet");
  await rested(page);
  await page.goto("/settings/general");
  await expect(page.getByRole("switch", { name: "Sounds" })).not.toBeChecked();
  await page.getByRole("button", { name: "Hear “done”" }).click();
  await expect.poll(() => notes).toEqual(doneTone);
  await page.getByRole("button", { name: "Hear “needs you”" }).click();
  await expect.poll(() => notes).toEqual([...doneTone, ...blockedTone]);
});

for (const serviceWorkers of ["allow", "block"]) {
  test.describe(`with service workers set to ${serviceWorkers}`, () => {
    test.use({ serviceWorkers });
    test("a notification is asked for by a button, shown once, and closed by an answer elsewhere @desk", async ({
      page,
      context,
      fleet,
    }) => {
      const log = [];
      await context.exposeFunction("note", (line) => log.push(line));
      await context.exposeFunction("grant", () => context.grantPermissions(["notifications"]));
      // The browser's own notifications, watched; only the question to the person is stood in for.
      await context.addInitScript(() => {
        if (!isSecureContext) return; // a new tab's blank page
        const shown = (by, { body, requireInteraction, data }) => window.note({ by, body, requireInteraction, url: data.url });
        const { showNotification } = ServiceWorkerRegistration.prototype;
        ServiceWorkerRegistration.prototype.showNotification = function (title, options) {
          return showNotification.call(this, title, options).then(() => shown("worker", options));
        };
        const { close } = Notification.prototype;
        Notification.prototype.close = function () {
          window.note("closed");
          close.call(this);
        };
        Notification.requestPermission = () =>
          window
            .note("asked")
            .then(window.grant)
            .then(() => "granted");
        window.Notification = class extends Notification {
          constructor(title, options) {
            super(title, options);
            window.shown = this;
            shown("page", options);
          }
        };
        navigator.setAppBadge = async (count) => (window.badge = count);
      });
      await page.goto("/inbox");
      await expect(page.getByText("Nothing needs you")).toBeVisible();
      if (serviceWorkers === "allow") await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
      expect(log).toEqual([]);
      await page.getByRole("button", { name: "Turn on notifications" }).click();
      await expect(page.getByText("Notifications are on")).toBeVisible();
      const second = await context.newPage();
      await second.goto("/inbox");
      await expect(second.getByText("Nothing needs you")).toBeVisible();

      const session = await asking(fleet, "Deploy");
      const url = `${fleet.url}/sessions/${session.id}`;
      const shown = {
        by: serviceWorkers === "allow" ? "worker" : "page",
        body: expect.stringMatching(/Deploy.*make deploy/),
        requireInteraction: true,
        url,
      };
      await expect.poll(() => log).toEqual(["asked", shown]);
      await expect.poll(() => second.evaluate(() => window.badge)).toBe(1);
      await answer(fleet, session);
      await expect.poll(() => log).toContain("closed");
      expect(log.filter((line) => line.by)).toHaveLength(1);
      await expect.poll(() => second.evaluate(() => window.badge)).toBe(0);

      if (serviceWorkers === "allow") return;
      await second.close();
      await prompt(fleet, session, "mock: ask again");
      await page.waitForFunction(() => window.shown?.body.endsWith("again"));
      await page.evaluate(() => window.shown.dispatchEvent(new Event("click")));
      await expect(page).toHaveURL(url);
    });
  });
}

test.describe("signing out", () => {
  test.use({ serviceWorkers: "allow", permissions: ["notifications"] });
  test("closes the notifications that are left @desk", async ({ page, fleet }) => {
    const shown = () => page.evaluate(async () => (await (await navigator.serviceWorker.ready).getNotifications()).length);
    await page.goto("/settings/account");
    await expect(page.getByRole("tree")).toBeVisible();
    expect(await shown()).toBe(0);
    await asking(fleet, "Deploy");
    await expect.poll(shown).toBe(1);
    await page.getByRole("region", { name: "You" }).getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByRole("heading", { name: "Sign in to Fleet" })).toBeVisible();
    await expect.poll(shown).toBe(0);
  });
});
