import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bin } from "./support/build";
import { expect, expectSound, test } from "./support/test";

/** Leaves what the mock agent would after a conversation outside Fleet, and returns the file. */
function converse(stateDir, id, cwd, prompt, reply, hoursAgo = 0) {
  const chunk = (sessionUpdate, text) => ({ sessionUpdate, content: { type: "text", text } });
  const lines = [{ prompt, cwd, update: chunk("user_message_chunk", prompt) }, { update: chunk("agent_message_chunk", reply) }];
  const file = join(stateDir, `${id}.jsonl`);
  mkdirSync(stateDir, { recursive: true });
  writeFileSync(file, lines.map((line) => JSON.stringify(line)).join("\n"));
  const at = new Date(Date.now() - hoursAgo * 3_600_000);
  utimesSync(file, at, at);
  return file;
}

/** Starts a Node whose "copilot" is the mock agent, and returns the folder of that agent's sessions. */
async function laptop(fleet) {
  const stateDir = join(fleet.home, "agent");
  const program = join(fleet.home, "copilot");
  writeFileSync(program, `#!/bin/sh\nexec '${join(bin, "fleet-node")}' mock-agent --state-dir '${stateDir}'\n`, { mode: 0o755 });
  fleet.connect((await fleet.api("POST /api/enrollment-grants", { local: true })).command, "laptop", "--copilot-command", program);
  const online = async () => (await fleet.api("GET /api/nodes")).items.filter((node) => node.online).length;
  await expect.poll(online, { intervals: [50] }).toBe(2);
  return stateDir;
}

const menu = (page) => page.getByRole("main").getByRole("button", { name: /^Actions for/ });

test("a session in a terminal is followed, and then continued @phone", async ({ page, fleet }) => {
  const shop = fleet.folder("shop");
  converse(await laptop(fleet), "live", shop, "Why does the checkout test fail on Mondays?", "");
  const folder = join(fleet.home, ".copilot", "session-state", "live");
  mkdirSync(folder, { recursive: true });
  const event = (type, data = {}) =>
    appendFileSync(join(folder, "events.jsonl"), `${JSON.stringify({ type, data, timestamp: new Date() })}\n`);
  const lock = join(folder, `inuse.${process.pid}.lock`);
  writeFileSync(lock, "");
  event("session.start", { context: { cwd: shop } });
  event("user.message", { content: "Why does the checkout test fail on Mondays?" });
  event("assistant.message", { content: "The week starts on Sunday there. I will run it." });
  event("tool.execution_start", {
    toolCallId: "a",
    toolName: "bash",
    arguments: { command: "go test ./...", description: "Run the tests" },
  });
  event("permission.requested", { requestId: "r", permissionRequest: { fullCommandText: "go test ./checkout/..." } });

  await page.goto("/settings/nodes");
  await page.getByRole("region", { name: "laptop" }).getByRole("link", { name: "Continue from a terminal…" }).click();
  const open = page.getByRole("region", { name: "Open in a terminal" });
  await expect(open).toContainText("Mondays");
  await expectSound(page, ["light"]);
  await open.getByRole("button", { name: "Follow" }).click();
  await expect(page.getByRole("dialog")).toContainText(`Its folder will become a workspace: ${shop}`);
  await page.getByRole("dialog").getByRole("button", { name: "Follow" }).click();

  const panel = page.getByRole("region", { name: "Followed session" });
  await expect(panel).toContainText("Waiting in its terminal");
  await expect(panel).toContainText("go test ./checkout/...");
  await expect(page.getByRole("main").getByRole("textbox")).toHaveCount(0);
  await expectSound(page, ["light"]);
  event("permission.completed", { requestId: "r" });
  await expect(panel).toContainText("Working in its terminalRun the tests");
  event("tool.execution_complete", { toolCallId: "a", success: true, result: { content: "ok" } });
  event("assistant.message", { content: "They pass now." });
  event("assistant.turn_end");
  await expect(panel).toContainText("Idle in its terminal");
  rmSync(lock);
  await expect(panel).toContainText("Its terminal has closed");
  await panel.getByRole("button", { name: "Continue in Fleet" }).click();
  await expect(page.getByText("Fleet took over here.")).toBeVisible();
  await expect(page.getByRole("main").getByText("They pass now.")).toHaveCount(1);
  await expect(panel).toBeHidden();
  await page.goBack();
  await expect(page.getByRole("link", { name: "Open in Fleet" })).toBeVisible();
});

test("a session is adopted, handed back and deleted @desk", async ({ page, fleet }) => {
  const stateDir = await laptop(fleet);
  const old = converse(stateDir, "old", fleet.folder("it's the  ledger service"), "Add an index <b>now</b>", "Added it.", 30);
  const other = converse(stateDir, "older", fleet.folder("shop"), "Add an index", "Added it.");
  converse(stateDir, "private", fleet.home, "Tidy my letters", "Done.");

  await page.goto("/inbox");
  await page.getByRole("button", { name: "New session" }).first().click();
  await expect(page.getByRole("dialog").getByRole("link", { name: "Continue from a terminal…" })).toHaveAttribute("href", /\/continue/);
  await page.keyboard.press("Escape");
  await expect(page.locator("dialog")).toHaveCount(0);
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("combobox").fill("adopt");
  await page.getByRole("option", { name: "Continue from a terminal…" }).click();
  await page.getByRole("combobox", { name: "Node" }).selectOption({ label: "laptop" });
  await expect(page.getByText(/^Not shown: 1 session .* home folder/)).toBeVisible();
  await expect(page.getByRole("article")).toHaveCount(2);
  await page.getByRole("searchbox").fill("ledger INDEX");
  await expect(page.getByRole("article")).toHaveCount(1);
  await page.getByRole("article", { name: "Add an index <b>now</b>" }).getByRole("button", { name: "Continue" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Continue" }).click();
  await expect(page.getByText("Fleet took over here.")).toBeVisible();
  await menu(page).click();
  await page.getByRole("menuitem", { name: "Resume in a terminal…" }).click();
  const dialog = page.getByRole("dialog", { name: "Resume in a terminal" });
  const [go, resume] = (await dialog.getByRole("code").innerText()).split(" && ");
  expect(execFileSync("sh", ["-c", `${go} && pwd`], { encoding: "utf8" })).toContain("it's the  ledger");
  expect(resume).toBe("copilot --resume=old");
  await expectSound(page, ["light"]);
  await dialog.getByRole("button", { name: "Stop it in Fleet" }).click();
  await expect(dialog).not.toContainText("Stop it in Fleet");
  await dialog.getByRole("button", { name: "Done" }).click();

  await menu(page).click();
  await page.getByRole("menuitem", { name: "Dismiss…" }).click();
  await page.getByRole("switch", { name: "Also delete the agent's copy" }).click();
  await page.getByRole("button", { name: "Delete both" }).click();
  await expect(page).toHaveURL(/\/sessions$/);
  expect([old, other].map(existsSync)).toEqual([false, true]);
});
