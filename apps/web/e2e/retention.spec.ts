import { expect, expectSound, test } from "./support/test";

test("an age for ended sessions is saved, and asks first if it would delete some @desk", async ({ page, fleet }) => {
  await page.goto("/settings/general");
  await expect(page.getByRole("region", { name: "Ended sessions" })).toContainText(/The database takes \d+ kB/);
  const age = page.getByRole("combobox", { name: "Keep them" });
  await expect(age).toHaveValue("0");
  await age.selectOption("For 90 days");
  await expect.poll(() => fleet.api("GET /api/settings")).toMatchObject({ retentionDays: 90 });

  // No session here is a week old.
  await page.route("**/api/retention?days=7", async (route) =>
    route.fulfill({ response: await route.fetch(), json: { days: 7, sessions: 3 } }),
  );
  await age.selectOption("For 7 days");
  const dialog = page.getByRole("dialog", { name: "Delete 3 ended sessions?" });
  await expect(dialog).toBeVisible();
  await expectSound(page);
  await dialog.getByRole("button", { name: "Cancel" }).click();
  await expect(age).toHaveValue("90");
  await age.selectOption("For 7 days");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect.poll(() => fleet.api("GET /api/settings")).toMatchObject({ retentionDays: 7 });
});
