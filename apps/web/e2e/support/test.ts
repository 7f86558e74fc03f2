import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { Fleet } from "./fleet";

export { expect };

/** Each test has a Host of its own. Its page is signed in as the owner, unless it says test.use({ signedIn: false }). */
export const test = base.extend({
  signedIn: [true, { option: true }],
  hostArgs: [[], { option: true }],
  hostEnv: [{}, { option: true }],

  fleet: async ({ hostArgs, hostEnv }, use, info) => {
    const fleet = new Fleet();
    try {
      await fleet.start(hostArgs, hostEnv);
      await use(fleet);
    } finally {
      if (info.status !== info.expectedStatus) await info.attach("programs", { body: fleet.output });
      await fleet.close();
    }
  },
  baseURL: ({ fleet }, use) => use(fleet.url),

  /** Uncaught errors and violations of the Content-Security-Policy. Any that are left fail the test. */
  faults: [
    async ({ context, fleet, signedIn }, use) => {
      const faults = [];
      context.on("weberror", (error) => faults.push(error.error().message));
      context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
      if (signedIn) await fleet.signIn(context);
      await use(faults);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],

  /** Opens a page in another browser, which is not signed in. */
  newDevice: async ({ browser, faults }, use) => {
    const contexts = [];
    await use(async (options) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      context.on("weberror", (error) => faults.push(error.error().message));
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
});

/** A double click between whose two presses `settled` comes true, as it does for a hand on a quick connection. */
export async function slowDoubleClick(locator, settled) {
  await locator.click();
  await settled();
  await locator.page().mouse.down({ clickCount: 2 });
  await locator.page().mouse.up({ clickCount: 2 });
}

/** Checks the screen in both themes: axe finds nothing serious, and nothing scrolls sideways. */
export async function expectSound(page, themes = ["dark", "light"]) {
  for (const colorScheme of themes) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    // A theme changes nothing but colours.
    const { violations } = await (colorScheme === themes[0] ? axe : axe.withRules(["color-contrast", "link-in-text-block"])).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes.map((node) => `${node.html} ${node.failureSummary}`)}`)).toEqual(
      [],
    );
  }
  const overflowing = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("main, main > *, dialog")]
      .filter((element) => element.scrollWidth > element.clientWidth + 1)
      .map((element) => element.cloneNode().outerHTML),
  );
  expect(overflowing).toEqual([]);
}
