import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { say, script, update } from "./support/script";
import { expect, expectSound, test } from "./support/test";

const usage = (used, amount) => update({ sessionUpdate: "usage_update", used, size: 200_000, cost: { amount, currency: "USD" } });

test("a nearly full session is compacted into another workspace, with the agent's summary @phone", async ({ page, fleet }) => {
  const shop = await fleet.place("shop");
  await fleet.place("warehouse");
  const work = script("plan Lex Parse", "diff src/parser.go a b", say("The parser is **half done**."), usage(170_000, 1.5));
  const old = await fleet.session({ placementId: shop.id, name: "Parser", yolo: true, prompt: `${work}\nawait go` });
  await page.goto(`/sessions/${old.id}`);
  await expect(page.getByText("The context is 85% full.")).toBeVisible();
  await page.getByRole("button", { name: "Compact…" }).click();

  const dialog = page.getByRole("dialog", { name: "Continue in a fresh session" });
  const summary = dialog.getByLabel("Summary");
  await expect(summary).toHaveValue(/- `src\/parser.go`[\s\S]*half done[\s\S]*still under way/);
  await expect(dialog.getByRole("switch", { name: "YOLO" })).not.toBeChecked();
  await summary.fill("My own words");
  await dialog.getByRole("button", { name: "Ask the agent to write it" }).click();
  await expect(dialog.getByRole("status")).toHaveText("The agent will write it when its turn ends.");
  await expect(dialog.getByRole("button", { name: "Compact" })).toBeDisabled();
  await dialog.getByLabel("Workspace").selectOption("warehouse");
  await expect(dialog).toContainText("Files do not move.");
  await expectSound(page);

  // Neither closing it nor the agent's reply costs what was typed.
  await page.keyboard.press("Escape");
  await page
    .getByRole("button", { name: /^Actions for Parser/ })
    .last()
    .click();
  await page.getByRole("menuitem", { name: "Compact…" }).click();
  await expect(dialog.getByRole("status")).toContainText("The agent will write it");
  writeFileSync(join(shop.localPath, "go"), "");
  const takeAgents = dialog.getByRole("button", { name: "Use the agent's instead" });
  await expect(takeAgents).toBeVisible();
  await expect(summary).toHaveValue("My own words");
  await takeAgents.click();
  await expect(summary).toHaveValue(/^## Goal/);
  await summary.fill(`${await summary.inputValue()}\n\nKeep the <b>public</b> API.`);
  await dialog.getByRole("switch", { name: "Stop the old session" }).click();

  // The reply is lost, and the second try starts no second session.
  await page.route("**/compact", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await dialog.getByRole("button", { name: "Compact" }).click();
  await expect(dialog.getByRole("alert")).toContainText("cannot be reached");
  await dialog.getByRole("button", { name: "Compact" }).click();

  const seed = page.getByRole("region", { name: "Summary of the earlier session" });
  await expect(seed).toContainText("It goes with your next prompt.");
  await seed.getByRole("button", { name: "Show all" }).click();
  await expect(seed).toContainText("Keep the <b>public</b> API.");
  await expectSound(page, ["light"]);
  const { items } = await fleet.api("GET /api/sessions");
  expect(items).toMatchObject([{ name: "Parser", yolo: false, compactedFrom: old.id }, { id: old.id }]);
  await fleet.api(`POST /api/sessions/${items[0].id}/prompt`, { prompt: "mock: background" });
  await expect(page.getByRole("log")).toContainText(/not a request.*Keep the <b>public<\/b> API.*no files were copied/s);
  await seed.getByText("The agent has been given it.").scrollIntoViewIfNeeded();

  await seed.getByRole("link", { name: "Earlier session" }).click();
  await expect(page.getByText("This session was stopped.")).toBeVisible();
  await page.getByRole("link", { name: "Go there" }).click();
  await expect(page).toHaveURL(`/sessions/${items[0].id}`);
});

test("the usage view starts as unknown, and follows what the agent reports", async ({ page, fleet, isMobile }) => {
  const { id } = await fleet.session({ name: "Checkout" });
  await page.goto(`/sessions/${id}`);
  if (isMobile) {
    await page.getByRole("button", { name: "Details" }).click();
    await page.getByRole("link", { name: "Usage" }).click();
  } else {
    await expect(page.getByRole("link", { name: "Usage" })).toBeVisible();
    await page.keyboard.press("Control+k");
    await page.getByRole("dialog").getByRole("combobox").fill("usage");
    await page.getByRole("option", { name: "Context and usage" }).click();
  }
  const section = (name) => page.getByRole("region", { name, exact: true });
  await expect(section("Tokens and cost").getByText("Unknown")).toHaveCount(4);
  await expect(section("Context")).toContainText("Unknown");

  const at = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
  const meters = [
    { label: "5-hour limit", usedPercent: 92, status: "warning", resetsAt: at(2.5) },
    { label: "Weekly limit", usedPercent: 41.5, resetsAt: at(80) },
    { label: "Daily limit", usedPercent: 100, status: "exceeded", resetsAt: at(-1) },
  ];
  const quota = `raw ${JSON.stringify({ jsonrpc: "2.0", method: "quota/status_update", params: { pools: [{ label: "Plan usage", meters }] } })}`;
  for (const prompt of [script("say first", usage(40_000, 0.25)), script(usage(50_000, 1.75), quota)]) {
    await fleet.api(`POST /api/sessions/${id}/prompt`, { prompt });
  }
  await expect(section("Context")).toContainText("25% full50k of 200k tokens");
  await expect(section("Tokens and cost")).toContainText("$1.75");
  await expect(section("Account")).toContainText("92% used · Near the limitPlan usageResets in 2h");
  await expect(section("Account")).toContainText("Daily limitReset since then");
  await expect(section("By turn").getByRole("row")).toHaveText([/Cost$/, /\$1\.50$/, /say first.*\$0\.25$/]);
  await expectSound(page);

  await page.getByRole("button", { name: "Send /context" }).click();
  await expect(page.getByRole("log")).toContainText(/Context: \d+ of 200000 tokens/);
});
