import { ask, script } from "./support/script";
import { expect, expectSound, test } from "./support/test";

const cards = (page) => page.getByRole("group", { name: /^Approval: / });

test("always allowing makes a rule that answers the next time, until it is deleted", async ({ page, fleet }) => {
  const placement = await fleet.place("shop");
  const { id } = await fleet.session({
    placementId: placement.id,
    name: "checkout",
    prompt: script("ask 'go test ./cart'", "ask 'go test -race ./...'", "ask 'go test ./... > out.txt'"),
  });
  await page.goto(`/sessions/${id}`);
  await expect(cards(page)).toContainText("go test ./cart");
  await expect(cards(page)).not.toContainText("No rule allows");
  await cards(page).getByRole("button", { name: "Always allow…" }).click();

  const dialog = page.getByRole("dialog", { name: "Always allow this" });
  const pattern = dialog.getByLabel("Allow the command");
  await expect(pattern).toHaveValue("go test ./cart");
  await expect(dialog.getByLabel("Workspace")).toHaveValue(placement.workspaceId);
  await pattern.fill("go vet *");
  await dialog.getByRole("button", { name: "Save and allow" }).click();
  await expect(dialog.getByRole("alert")).toContainText("would still ask next time");
  await dialog.getByRole("button", { name: "go test *" }).click();
  await expectSound(page);
  await dialog.getByRole("button", { name: "Save and allow" }).click();

  const log = page.getByRole("log");
  await expect(log.getByRole("button", { name: "Allowed by owner go test ./cart" })).toBeVisible();
  await expect(log.getByRole("button", { name: "Allowed by a rule go test -race ./..." })).toBeVisible();
  await expect(log.getByText("Rule: allow go test * (in shop)")).toBeVisible();
  await expect(cards(page)).toContainText("It redirects to or from a file.");
  await expect(cards(page).getByRole("button", { name: "Always allow…" })).toHaveCount(0);

  await page.goto("/settings/rules");
  const row = page.getByRole("group", { name: "Allow go test *" });
  await expect(row).toContainText("In shop · Added by owner");
  await row.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No rules yet")).toBeVisible();
  await page.goto(`/sessions/${id}`);
  await expect(log.getByText("Rule: allow go test * (in shop)")).toBeVisible();
});

test("a rule is tried as it is written, and settles what is waiting @phone", async ({ page, fleet }) => {
  const run = (id, command) => ask(id, { title: "Tidy up", kind: "execute", rawInput: { command } });
  const long = `sudo rm -fr /var/cache/${"very-long-".repeat(20)}name`;
  await fleet.api("POST /api/rules", { effect: "allow", kind: "edit", path: "src/**" });
  const { id } = await fleet.session({ name: "clean-up", prompt: script(run("a", long), run("b", "ls"), "wait") });
  await expect.poll(async () => (await fleet.api("GET /api/approvals")).items.length).toBe(2);

  await page.goto("/settings/rules");
  await page.getByRole("button", { name: "New rule" }).click();
  const dialog = page.getByRole("dialog", { name: "New rule" });
  await dialog.getByLabel("Effect").selectOption("deny");
  await dialog.getByLabel("Command", { exact: true }).fill("rm -rf * | sh");
  await expect(dialog).toContainText("write a rule for each command");
  await dialog.getByLabel("Command", { exact: true }).fill("rm -rf *");
  await expect(dialog.getByRole("listitem")).toHaveText([/^Deny.*sudo rm -fr.*This rule: deny rm -rf \*Waiting/]);
  await dialog.getByLabel("Try a command").fill("ls && /bin/rm -r -f x");
  await expect(dialog.getByRole("status")).toHaveText("DenyThis rule: deny rm -rf *");
  await expectSound(page);
  await dialog.getByRole("button", { name: "Save the rule" }).click();
  await expect(dialog).toBeHidden();

  await expect(page.getByRole("listitem").filter({ hasText: "sudo rm" })).toContainText("Rule: deny rm -rf *");
  await page.getByRole("group", { name: "Deny rm -rf *" }).getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Effect").selectOption("allow");
  await page.getByLabel("Command", { exact: true }).fill("ls");
  await page.getByRole("button", { name: "Save the rule" }).click();
  await expect(page.getByRole("group", { name: "Allow ls" })).toBeVisible();
  await page.getByLabel("Try a command").fill("ls $(pwd)");
  await expect(page.getByRole("status", { name: "What the rules would do" })).toContainText("AskIt has a substitution");
  await expectSound(page);

  await page.goto(`/sessions/${id}`);
  await expect(page.getByRole("log").getByText(/^Rule: /)).toHaveText(["Rule: deny rm -rf *", "Rule: allow ls"]);
  await expect(cards(page)).toHaveCount(0);
});

test("a viewer sees the rules, and cannot change them @desk", async ({ fleet, newDevice }) => {
  const { workspaceId } = await fleet.place("old");
  await fleet.api("POST /api/rules", { effect: "allow", command: "make *", workspaceId });
  const page = await newDevice();
  await fleet.signIn(page.context(), "viewer", "viewer");
  await page.goto(`${fleet.url}/settings/rules`);
  const rules = page.getByRole("region", { name: "Saved rules" });
  await expect(rules).toContainText("In old");
  await fleet.api(`DELETE /api/workspaces/${workspaceId}`);
  await expect(rules).toContainText("Unused: its workspace is gone");
  await expect(rules.getByRole("button")).toHaveCount(0);
});
