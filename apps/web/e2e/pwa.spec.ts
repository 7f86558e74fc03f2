import { join } from "node:path";
import { wholeChromium } from "./support/chromium";
import { expect, expectSound, test } from "./support/test";

test.use(wholeChromium);

test.describe("the service worker @desk", () => {
  test.use({ serviceWorkers: "allow" });

  async function openControlled(page, path) {
    await page.goto(path);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
  }

  test("Chromium finds the app installable", async ({ playwright, launchOptions, fleet }) => {
    // The usual context is an incognito one, where nothing can be installed.
    const context = await playwright.chromium.launchPersistentContext(join(fleet.home, "profile"), launchOptions);
    const page = await context.newPage();
    const devtools = await context.newCDPSession(page);
    const errors = async () => (await devtools.send("Page.getInstallabilityErrors")).installabilityErrors;
    await page.goto(`${fleet.url}/api/health`);
    expect(await errors()).not.toEqual([]);
    await openControlled(page, `${fleet.url}/settings/nodes`);
    expect(await errors()).toEqual([]);
    await context.close();
  });

  test("keeps no copy of the app, leaves the API alone, and waits for a Host that is down", async ({ page, context, fleet }) => {
    await openControlled(page, "/settings/nodes");
    await page.reload();
    expect(await page.evaluate(() => caches.keys())).toEqual([]);
    const other = await context.newPage();
    expect((await other.goto("/api/health")).fromServiceWorker()).toBe(false);
    await other.close();

    await fleet.kill();
    await page.reload();
    await expect(page.getByRole("heading", { name: "The Host cannot be reached" })).toBeVisible();
    await expectSound(page);
    await fleet.start();
    await expect(page.getByRole("heading", { name: "Nodes" })).toBeVisible();
  });

  test("opens a notification's address in the tab that is there, with no reload", async ({ page, context, fleet }) => {
    await context.grantPermissions(["notifications"]);
    await openControlled(page, "/settings/nodes");
    await page.evaluate(() => (window.sameDocument = true));
    // A test cannot click the system's notification, so the worker is handed the event.
    const click = (url) =>
      context.serviceWorkers()[0].evaluate((url) => {
        const event = Object.assign(new Event("notificationclick"), { notification: { data: { url }, close() {} } });
        self.dispatchEvent(Object.assign(event, { waitUntil: (work) => work.catch(() => {}) }));
      }, url);
    await click(`${fleet.url}/inbox`);
    await expect(page).toHaveURL("/inbox");
    expect(await page.evaluate(() => window.sameDocument)).toBe(true);
  });
});

test.describe("an upgrade", () => {
  /** From now on, the Host's page names another style sheet, as a new version's would. `fetches` limits that to what the app asks for. */
  async function publish(page, fleet, { fetches = false } = {}) {
    await page.route(/-next\.css$/, (route) => route.continue({ url: route.request().url().replace("-next.css", ".css") }));
    await page.route(
      (url) => url.origin === fleet.url && !/^\/(api|assets)\/|\./.test(url.pathname),
      async (route) => {
        if (fetches && route.request().isNavigationRequest()) return route.continue();
        const response = await route.fetch().catch(() => undefined);
        await (response ? route.fulfill({ response, body: (await response.text()).replace(".css", "-next.css") }) : route.abort());
      },
    );
  }

  async function restart(page, fleet) {
    await fleet.kill();
    await expect(page.getByText("No connection to the Host")).toBeVisible();
    await fleet.start();
  }

  async function open(page) {
    const loads = { count: 0 };
    page.on("domcontentloaded", () => loads.count++);
    await page.goto("/settings/nodes");
    await expect(page.getByRole("region", { name: "local" })).toBeVisible();
    return loads;
  }

  const newSheet = (page) => page.locator("link[href$='-next.css'][rel=stylesheet]").first();

  test("reloads an idle tab, which a mere restart does not @desk", async ({ page, fleet }) => {
    const loads = await open(page);
    const checked = page.waitForResponse(`${fleet.url}/`);
    await restart(page, fleet);
    await (await checked).finished();
    await expect(page.getByText("No connection to the Host")).toBeHidden();
    expect(loads.count).toBe(1);

    await publish(page, fleet);
    await restart(page, fleet);
    await expect(newSheet(page)).toBeAttached();
    await expect(page.getByRole("region", { name: "local" })).toBeVisible();
    expect(loads.count).toBe(2);
  });

  test("only offers to reload a tab in which something would be lost", async ({ page, fleet }) => {
    await open(page);
    await page.getByRole("button", { name: "Connect a Node" }).click();
    await page.getByLabel("Address of the Host").fill("https://half.typed");
    await publish(page, fleet);
    await restart(page, fleet);
    await expect(page.getByText("Fleet has been upgraded")).toBeVisible();
    await expect(page.getByLabel("Address of the Host")).toHaveValue("https://half.typed");
    await page.getByRole("button", { name: "Cancel" }).click();
    await expectSound(page);
    await page.getByRole("button", { name: "Reload" }).click();
    await expect(newSheet(page)).toBeAttached();
    await expect(page.getByText("Fleet has been upgraded")).toBeHidden();
  });

  test("reloads once, and no more, if reloading does not bring it @desk", async ({ page, fleet }) => {
    const loads = await open(page);
    await publish(page, fleet, { fetches: true });
    await restart(page, fleet);
    await expect(page.getByText("Fleet has been upgraded")).toBeVisible();
    expect(loads.count).toBe(2);
  });

  test("is noticed when a script is gone @desk", async ({ page, fleet }) => {
    await open(page);
    await publish(page, fleet);
    await page.route(/GeneralSection/, (route) => route.fulfill({ status: 404 }), { times: 1 });
    await page.getByRole("link", { name: "General" }).click();
    await expect(newSheet(page)).toBeAttached();
    await expect(page.getByRole("region", { name: "This Host" })).toBeVisible();
  });

  test("a dialog whose script never loads takes nothing with it, and causes no loop @desk", async ({ page }) => {
    const loads = await open(page);
    await page.route(/ConnectDialog/, (route) => route.fulfill({ status: 404 }));
    await page.getByRole("button", { name: "Connect a Node" }).click();
    await expect.poll(() => loads.count).toBe(2);
    await page.getByRole("button", { name: "Connect a Node" }).click();
    await expect(page.getByText("Part of Fleet did not load")).toBeVisible();
    await expect(page.getByRole("region", { name: "local" })).toBeVisible();
    expect(loads.count).toBe(2);
  });
});

test("a screen that fails to render leaves the rest working, and can be tried again", async ({ page }) => {
  await page.route("**/api/nodes?*", async (route) => {
    const response = await route.fetch();
    const { items } = await response.json();
    await route.fulfill({ response, json: { items: items.map((node) => ({ ...node, limits: null })) } });
  });
  await page.goto("/settings/nodes");
  await expect(page.getByRole("heading", { name: "This screen failed" })).toBeVisible();
  await expect(page.getByRole("link", { name: "Inbox" })).toBeVisible();
  await expectSound(page);
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("region", { name: "local" })).toBeVisible();
});
