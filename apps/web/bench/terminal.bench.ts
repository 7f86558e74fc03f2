import { enter, pane, prompted, screen, tab, test } from "../e2e/support/terminal";
import { expect } from "../e2e/support/test";
import { quantile } from "./support";

const keys = 300;

/** In the page: times each key, from before it waited for the main thread to just after the frame that painted its echo. */
function instrument(terminal) {
  const rows = terminal.querySelector(".xterm-rows");
  const { port1, port2 } = new MessageChannel();
  let waiting = false;
  let typed = 0;
  terminal.addEventListener(
    "keydown",
    ({ timeStamp }) => {
      waiting = true;
      typed++;
      window.echoed = new Promise((resolve) => (port1.onmessage = () => resolve(performance.now() - timeStamp)));
    },
    true,
  );
  // The rows change in an animation frame, so a message from there arrives once that frame is painted.
  new MutationObserver(() => {
    if (!waiting || rows.textContent.split("z").length - 1 < typed) return;
    waiting = false;
    port2.postMessage(0);
  }).observe(rows, { childList: true, subtree: true });
}

for (const neighbour of ["", "yes"]) {
  test(`typing in a tile ${neighbour ? `beside ${neighbour}` : "alone"}`, async ({ page, fleet, placement }) => {
    for (const name of ["other", "typed"]) await fleet.api("POST /api/terminals", { placementId: placement.id, name });
    const [other, typed] = [pane(page, "other"), pane(page, "typed")];
    await page.goto("/terminals");
    await page.getByRole("button", { name: "Tiles" }).click();
    for (const terminal of [other, typed]) await prompted(terminal);
    if (neighbour) {
      await tab(page, "other").click();
      await enter(page, neighbour);
      await expect(screen(other)).toContainText("yyyyy");
    }
    await typed.click();
    await typed.evaluate(instrument);
    const times = [];
    for (let i = 0; i < keys; i++) {
      await page.keyboard.press("z");
      times.push(await page.evaluate(() => window.echoed));
      await page.waitForTimeout(20 + (i % 17)); // so that keys fall in every part of a frame
    }
    const figures = [0.5, 0.95, 0.99].map((q) => `p${q * 100} ${quantile(times, q).toFixed(0)} ms`).join(", ");
    console.log(`Key to paint, ${neighbour ? `beside ${neighbour}` : "alone"}: ${figures} (${keys} keys)`);
    if (neighbour) await expect(other.getByRole("status")).toHaveText("Connected");
  });
}
