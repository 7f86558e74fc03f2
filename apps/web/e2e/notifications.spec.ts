import { createHmac } from "node:crypto";
import { button, dialog, row, section, signInAs } from "./support/auth";
import { wholeChromium } from "./support/chromium";
import { startProxy } from "./support/proxy";
import { standInForPushManager, startReceiver } from "./support/receiver";
import { test as base, expect, expectSound } from "./support/test";
import { allow, answer, asking } from "./support/wall";

const test = base.extend({
  receiver: [
    async ({ context }, use) => {
      const receiver = await startReceiver();
      await context.addInitScript(standInForPushManager, { url: receiver.url, keys: receiver.keys });
      await use(receiver);
      receiver.close();
    },
    { auto: true },
  ],
});

const pushSwitch = (page) => page.getByRole("switch", { name: "Push notifications" });
const devices = async (fleet) => (await fleet.api("GET /api/push/devices")).items;

/** Turns push on, and returns ways to play the browser's part towards the real worker. */
async function turnOn(page, root) {
  const context = page.context();
  await page.goto(`${root}/settings/notifications`);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await pushSwitch(page).click();
  await expect(pushSwitch(page)).toBeChecked();
  const cdp = await context.newCDPSession(await context.newPage());
  const registered = new Promise((resolve) =>
    cdp.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => registrations[0] && resolve(registrations[0].registrationId)),
  );
  await cdp.send("ServiceWorker.enable");
  const registrationId = await registered;
  const [worker] = context.serviceWorkers();
  // Lets the test wait for the worker's own work, and lets an event that is made here ask for time.
  await worker.evaluate(() => {
    const { waitUntil } = ExtendableEvent.prototype;
    self.done = 0;
    ExtendableEvent.prototype.waitUntil = function (work) {
      self.work = work.finally(() => self.done++);
      if (this.isTrusted) waitUntil.call(this, work);
    };
  });
  return {
    worker,
    async deliver(data) {
      const before = await worker.evaluate(() => self.done);
      await cdp.send("ServiceWorker.deliverPushMessage", { origin: new URL(root).origin, registrationId, data });
      await expect.poll(() => worker.evaluate(() => self.done), { intervals: [20] }).toBeGreaterThan(before);
    },
    shown: () =>
      worker.evaluate(async () =>
        (await registration.getNotifications()).map(({ title, body, actions }) => `${title}: ${body} [${actions.map((a) => a.title)}]`),
      ),
    /** Nothing can press a notification of a headless browser, so the event is made here. */
    press: (text, action = "") =>
      worker.evaluate(
        async ([text, action]) => {
          const notification = (await registration.getNotifications()).find(({ body }) => body.includes(text));
          dispatchEvent(new NotificationEvent("notificationclick", { notification, action }));
          await self.work.catch(() => {}); // only a real press may move the focus
        },
        [text, action],
      ),
  };
}

test.use(wholeChromium);

test.describe("push", () => {
  test.use({ serviceWorkers: "allow", permissions: ["notifications"] });

  test("shows with every tab closed, denies, says when it could not, and clears what is settled @phone", async ({
    page,
    fleet,
    receiver,
  }) => {
    const { worker, deliver, shown, press } = await turnOn(page, fleet.url);
    await expect(row(page, "My devices", /Chrome/)).toContainText("This device");
    await expectSound(page);
    await page.close();

    const denied = await asking(fleet, "One", "make one");
    await deliver(await receiver.nextPush());
    expect(await shown()).toEqual([expect.stringMatching(/^An agent needs your approval: .*make one \[Deny\]$/)]);
    await press("make one", "deny");
    expect(await shown()).toEqual([]);
    const { items } = await fleet.api(`GET /api/sessions/${denied.id}/transcript`);
    expect(items.find(({ approval }) => approval).approval).toMatchObject({ status: "denied", decidedBy: "owner" });

    const settled = await asking(fleet, "Two", "make two");
    await deliver(await receiver.nextPush());
    await answer(fleet, settled);
    const late = await asking(fleet, "Three", "make three");
    await deliver(await receiver.nextPush());
    expect(await shown()).toEqual([expect.stringContaining("make three")]);
    await answer(fleet, late);
    await press("make three", "deny");
    expect(await shown()).toEqual([expect.stringMatching(/^Too late to deny: .*allowed/)]);

    await worker.evaluate(standInForPushManager, { url: receiver.url, keys: receiver.keys });
    await worker.evaluate(() => dispatchEvent(new ExtendableEvent("pushsubscriptionchange")) && self.work);
    const [device, ...others] = await devices(fleet);
    await fleet.api(`POST /api/push/devices/${device.id}/test`);
    expect([(await receiver.next()).path, others]).toEqual(["/worker", []]);

    await asking(fleet, "Four", "make four");
    await deliver(await receiver.nextPush());
    await fleet.kill();
    await press("make four", "deny");
    expect(await shown()).toContainEqual(expect.stringMatching(/^Deny did not go through: The Host cannot be reached/));
  });

  test("a burst is one notification, and a tap with no tab of the app opens one @desk", async ({ page, context, fleet, receiver }) => {
    const { worker, deliver, shown, press } = await turnOn(page, fleet.url);
    await page.goto("/api/health"); // a tab that would not hear the worker
    const deliverOnly = async (text) => {
      let push = "";
      while (!push.includes(text)) push = await receiver.nextPush();
      await deliver(push);
    };
    receiver.status = 503; // so the first still waits when the second comes, however slow the machine
    const burst = [await asking(fleet, "Two", "make two"), await asking(fleet, "Three", "make three")];
    await deliverOnly("things need you");
    expect(await shown()).toEqual([expect.stringMatching(/^2 things need you: .*make t.*\n.*make t.* \[\]$/)]);
    for (const session of burst) await answer(fleet, session);
    await asking(fleet, "Four", "make four");
    await deliverOnly("make four");
    expect(await shown()).toEqual([expect.stringContaining("make four")]);

    await worker.evaluate(() => {
      clients.openWindow = async (url) => Object.assign(self, { opened: url }); // only a real press may open one
    });
    await press("make four");
    const tab = await context.newPage();
    await tab.goto(await worker.evaluate(() => self.opened));
    await allow(tab).click();
    await expect(tab.getByRole("main").getByText("allowed", { exact: true })).toBeVisible();
  });

  const prefixed = test.extend({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the pattern
    front: async ({}, use) => {
      const proxy = await startProxy(true);
      await use(proxy);
      proxy.close();
    },
    hostArgs: ({ front }, use) => use(["--public-url", front.url]),
  });

  prefixed(
    "does not double a tab's own, and opens the card under a prefix and through sign-in @desk",
    async ({ page, context, fleet, front, receiver }) => {
      front.target = fleet.url;
      await context.clearCookies();
      await page.goto(`${front.url}/inbox`);
      await signInAs(page, "owner");
      await expect(page.getByRole("tree")).toBeVisible();
      const { deliver, shown, press } = await turnOn(page, front.url);
      const failures = page.getByRole("checkbox", { name: "A turn fails" });
      await failures.click(); // uncheck would look at once, and the box follows its request a task later
      await expect(failures).not.toBeChecked();
      await expect.poll(() => devices(fleet)).toMatchObject([{ events: ["signal.opened", "node.offline"] }]);

      const session = await asking(fleet, "Deploy");
      await page.waitForFunction(() => Object.keys(localStorage).some((key) => key.endsWith("notified")));
      const push = await receiver.nextPush();
      await deliver(push);
      expect(await shown()).toEqual([expect.stringMatching(/make deploy \[Deny\]$/)]);

      await page.getByRole("link", { name: "Account" }).click();
      await button(page.getByRole("region", { name: "You" }), "Sign out").click();
      await expect(page.getByRole("heading", { name: "Sign in to Fleet" })).toBeVisible();
      await expect.poll(shown).toEqual([]);
      expect(await devices(fleet)).toEqual([]);
      await deliver(push); // it was already on its way
      await press("make deploy");
      await expect(page).toHaveURL(new RegExp(`^${front.url}/sessions/${session.id}\\?entry=\\d+$`));
      await signInAs(page, "owner");
      await allow(page).click();
      await expect(page.getByRole("main").getByText("allowed", { exact: true })).toBeVisible();
      await expect.poll(() => devices(fleet)).toMatchObject([{ events: ["signal.opened", "node.offline"] }]);

      await deliver(push); // later than the answer, which this tab saw
      await expect.poll(shown).toEqual([]);
      await fleet.api(`DELETE /api/push/devices/${(await devices(fleet))[0].id}`);
      await page.reload();
      await expect(page.getByText("Push to this device has been turned off")).toBeVisible();
      expect([await devices(fleet), front.strays]).toEqual([[], []]);
    },
  );
});

test("Settings says why there is no push @phone", async ({ page, context }) => {
  await context.addInitScript(() => {
    const state = new URLSearchParams(location.search).get("as");
    if (state === "plain") Object.defineProperty(window, "isSecureContext", { value: false });
    if (state === "ios") Object.defineProperties(navigator, { standalone: { value: false }, maxTouchPoints: { value: 5 } });
    if (state === "denied") Object.defineProperty(Notification, "permission", { value: "denied" });
  });
  for (const [state, why] of Object.entries({ plain: "needs HTTPS", ios: "Add to Home Screen", denied: "blocks Fleet" })) {
    await page.goto(`/settings/notifications?as=${state}`);
    await expect(section(page, "This device")).toContainText(why);
    await expect(pushSwitch(page)).toBeDisabled();
  }
  await page.route(/\/api\/(push|webhooks)/, async (route) =>
    route.fulfill({ response: await route.fetch({ url: new URL("/api/absent", page.url()).href }) }),
  );
  await page.reload();
  await expect(page.getByText("was built without them")).toBeVisible();
});

test("a webhook is added, tested, mended and removed @desk", async ({ page, fleet, receiver }) => {
  await page.goto("/settings/notifications");
  await button(page, "New webhook").click();
  await page.getByLabel("URL").fill("example.com/hook");
  await page.getByLabel("Name").fill("Builds");
  await button(page, "Add the webhook").click();
  await expect(page.getByRole("alert")).toContainText("https://");
  await expectSound(page);
  await page.getByLabel("URL").fill(` ${receiver.url}/hook `);
  await button(page, "Add the webhook").click();
  const secret = await page.getByText(/^whsec_/).textContent();
  await button(page, "Done").click();

  const webhook = row(page, "Webhooks", "Builds");
  await button(webhook, "Test").click();
  await expect(webhook).toContainText("Last delivered");
  const { headers, body } = await receiver.next();
  const signed = createHmac("sha256", Buffer.from(secret.slice(6), "base64"));
  expect(headers["webhook-signature"]).toBe(
    `v1,${signed.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`).digest("base64")}`,
  );

  await button(webhook, "More").click();
  await page.getByRole("menuitem", { name: "Deliveries" }).click();
  receiver.status = 500;
  await asking(fleet, "Deploy");
  const delivery = dialog(page, "Deliveries to Builds").getByRole("article", { name: "An agent needs your approval" });
  await expect(delivery).toContainText("500 Internal Server Error");
  await expectSound(page);
  receiver.status = 200;
  await delivery.getByRole("button").click();
  await expect(delivery).toContainText("Delivered");
  await page.keyboard.press("Escape");

  await button(webhook, "More").click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await page.getByLabel("Form").selectOption("slack");
  await button(page, "Save").click();
  await expect(webhook).toContainText("Chat message");
  await button(webhook, "More").click();
  await page.getByRole("menuitem", { name: "Remove" }).click();
  await button(page, "Remove").click();
  await expect(section(page, "Webhooks")).toContainText("None yet");
});
