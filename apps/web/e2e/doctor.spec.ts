import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bin } from "./support/build";
import { expect, expectSound, test } from "./support/test";

const mock = `exec "${join(bin, "fleet-node")}" mock-agent`;

const install = (fleet, name, script) => writeFileSync(join(fleet.folder("bin"), name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

/** Starts the Host again with a PATH of its own, so that none of this machine's agents is found. */
async function restart(fleet, ...args) {
  await fleet.kill();
  await fleet.start(args, { PATH: fleet.folder("bin"), API_KEY: "a-value-to-keep" });
}

test("a failed start leads to the check, which shows each fix and is remembered", async ({ page, context, fleet }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const [ran, gate] = [join(fleet.home, "ran"), join(fleet.home, "gate")];
  install(fleet, "copilot", `${mock} --signed-out`);
  install(fleet, "crash", `echo "Error: <b>cannot</b> open /var/lib/${"very-long-folder-name/".repeat(5)} with $API_KEY" >&2; exit 3`);
  install(fleet, "slow", `: > "${ran}"; while [ -e "${gate}" ]; do /bin/sleep 0.05; done; ${mock}`);
  await restart(fleet, "--agent=house-agent=crash", "--agent=slow=slow");
  const session = await fleet.session({ agent: "copilot" });
  await page.goto(`/sessions/${session.id}`);
  await page.getByRole("link", { name: "Check the Node’s agents" }).click();

  const card = page.getByRole("region", { name: "local" });
  const agent = (name) => card.getByRole("listitem", { name, exact: true });
  await expect(card.getByRole("status")).toHaveText("Not checked yet");
  expect(existsSync(ran)).toBe(false);
  writeFileSync(gate, "");
  await card.getByRole("button", { name: "Check agents" }).click();
  await expect(card.getByRole("status")).toHaveText("Checking, 1 to go…");
  await expect(agent("slow")).toContainText("Checking");
  await expect(agent("mock")).toContainText("Ready");
  rmSync(gate);
  await expect(card.getByRole("status")).toHaveText("Checked just now");

  rmSync(ran);
  await page.reload();
  await expect(agent("copilot")).toContainText("Signed out");
  await agent("copilot").getByRole("button", { name: "Copy the command for copilot" }).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("copilot login");
  await expect(agent("house-agent")).toContainText(/Broken.*exit status 3.*<b>cannot<\/b>.*with \[hidden\]/);
  await agent("slow").getByText("slow", { exact: true }).click();
  await expect(agent("slow").getByText("Unknown. Only a prompt would show.")).toBeVisible();
  await expect(agent("slow")).toContainText("CannotResume sessions");
  await expectSound(page);
  expect(existsSync(ran)).toBe(false);
});

test("the guide leads from no agent to one that was installed meanwhile @phone", async ({ page, fleet }) => {
  await restart(fleet, "--no-mock-agent");
  await page.goto("/sessions");
  await expect(page.getByRole("alert")).toContainText("No agent is installed on local.");
  await page.getByRole("link", { name: "Check the Node’s agents" }).click();
  await expect(page.getByText("npm install -g @github/copilot")).toBeVisible();
  await expectSound(page);

  install(fleet, "copilot", mock);
  await page.getByRole("button", { name: "Check agents" }).click();
  await expect(page.getByRole("listitem", { name: "copilot" })).toContainText("Ready");
  await page.goBack();
  await page.getByRole("textbox", { name: "First prompt" }).fill("mock: say Found it");
  await page.getByRole("button", { name: "Start session" }).click();
  await expect(page.getByText("Found it", { exact: true })).toBeVisible();

  // Its login lapses later.
  await page.getByRole("textbox").fill("mock: fail 'Your credentials may be expired or invalid'");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.getByRole("main").getByText("copilot login")).toBeVisible();
  await page.getByRole("link", { name: "Check the Node’s agents" }).click();
  await expect(page.getByRole("button", { name: "Check agents" })).toBeVisible();
});
