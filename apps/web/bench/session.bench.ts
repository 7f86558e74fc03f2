import { expect, test } from "../e2e/support/test";
import { report } from "./support";

const runs = 7;

/** In the page: `painted(text)` resolves to the time just after the first frame in which the transcript's end, with that text, is in sight. */
function instrument() {
  window.afterPaint = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      requestAnimationFrame(() => port2.postMessage(0));
    });
  window.painted = async (text) => {
    for (;;) {
      const time = await window.afterPaint();
      const log = document.querySelector("[role=log]");
      const inSight = [...(log?.querySelectorAll("[data-entry]") ?? [])].some((row) => {
        const { bottom } = row.getBoundingClientRect();
        return bottom > 0 && bottom < innerHeight && row.checkVisibility({ visibilityProperty: true }) && row.textContent.includes(text);
      });
      if (inSight) return time;
    }
  };
}

for (const chunks of [100_000, 1_000_000]) {
  test(`opening a session of ${chunks} chunks`, async ({ browser, context, fleet }) => {
    const { id } = await fleet.session({ name: "Long", prompt: `mock: stream ${chunks}` });
    await expect.poll(async () => (await fleet.api(`GET /api/sessions/${id}`)).state).toBe("idle");
    const last = `${chunks - 1} `;
    const storageState = await context.storageState();
    const times = { "cold navigation, empty cache": [], reload: [], "first opening in the app": [], "opening again in the app": [] };
    const [cold, reload, first, again] = Object.values(times);

    async function inFreshBrowser(use) {
      const fresh = await browser.newContext({ storageState });
      await fresh.addInitScript(instrument);
      await use(await fresh.newPage());
      await fresh.close();
    }
    for (let run = 0; run < runs; run++) {
      await inFreshBrowser(async (page) => {
        await page.addInitScript((text) => {
          window.opened = window.painted(text);
        }, last);
        for (const samples of [cold, reload]) {
          await (samples === cold ? page.goto(`${fleet.url}/sessions/${id}`) : page.reload());
          samples.push(await page.evaluate(() => window.opened));
        }
      });
      await inFreshBrowser(async (page) => {
        await page.goto(`${fleet.url}/sessions`);
        for (const samples of [first, again]) {
          const link = page.getByRole("main").getByRole("link", { name: "Long" }).first();
          await expect(page.getByRole("log", { name: "Transcript" })).toHaveCount(0);
          samples.push(
            await link.evaluate(async (element, text) => {
              await new Promise((resolve) => requestIdleCallback(resolve));
              const start = performance.now();
              element.click();
              return (await window.painted(text)) - start;
            }, last),
          );
          await page.goBack();
        }
      });
    }
    for (const [name, samples] of Object.entries(times)) report(`${chunks} chunks, ${name}`, samples);
  });
}

for (const rate of [0, 200, 5000]) {
  test(`typing under a stream of ${rate} chunks a second`, async ({ page, fleet }) => {
    const { id } = await fleet.session({ prompt: rate ? `mock: stream ${rate * 300} rate=${rate}` : "mock: stream 100; wait" });
    await page.addInitScript(instrument);
    await page.goto(`/sessions/${id}`);
    await expect(page.getByRole("log")).toContainText("99 ");
    const box = page.getByRole("textbox", { name: "Message" });
    await box.evaluate((element) => {
      window.keys = [];
      window.longTasks = [];
      // An event's time stamp is from before it waited for the main thread.
      element.addEventListener("keydown", ({ timeStamp }) => window.keys.push(window.afterPaint().then((time) => time - timeStamp)));
      new PerformanceObserver((list) => window.longTasks.push(...list.getEntries().map((task) => task.duration))).observe({
        type: "longtask",
      });
    });
    const text = "the quick brown fox jumps over the lazy dog ".repeat(4);
    await box.pressSequentially(text, { delay: 50 });
    await expect(box).toHaveValue(text);
    report(`${rate} chunks a second, keystroke to paint`, await page.evaluate(() => Promise.all(window.keys)));
    console.log(`${rate} chunks a second, tasks over 50 ms: ${await page.evaluate(() => window.longTasks.length)}`);
  });
}
