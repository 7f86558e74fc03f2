import { expect, expectSound, test } from "./support/test";

const field = (page) => page.getByRole("searchbox", { name: "Search transcripts" });
const results = (page) => page.getByRole("list", { name: "Results" }).getByRole("link");
const landed = (page) => page.getByRole("log").locator("[aria-current]");

async function finished(fleet, request) {
  const session = await fleet.session(request);
  await expect.poll(async () => (await fleet.api(`GET /api/sessions/${session.id}`)).state, { timeout: 30_000 }).toBe("idle");
  return session;
}

/** The marked text that a reader can see: nothing has scrolled it away or covers it. */
const marksInSight = (page) =>
  page.evaluate(() =>
    [...(CSS.highlights.get("found") ?? [])]
      .filter((range) => {
        const { x, y, height } = range.getClientRects()[0] ?? { x: -9, y: -9, height: 0 };
        return document.elementFromPoint(x + 1, y + height / 2)?.contains(range.startContainer);
      })
      .map(String),
  );

test("a search lands on a line deep in a folded call, far back in a long transcript, and Back returns", async ({ page, fleet }) => {
  const shop = await fleet.place("shop");
  const log = `${"ok\\n".repeat(150)}<b>Crème</b> parseHTTPRequest 登录失败\\n${"ok\\n".repeat(150)}`;
  const call = `{"sessionUpdate":"tool_call","toolCallId":"t","title":"Run the tests","status":"completed","content":[{"type":"content","content":{"type":"text","text":"${log.replace("è", "\\u00e8")}"}}]}`;
  await finished(fleet, {
    name: "Checkout",
    placementId: shop.id,
    prompt: `mock: tools 300\nraw {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"$SESSION","update":${call}}}\ntools 700`,
  });
  await finished(fleet, { name: "Dessert", prompt: "mock: think 'a creme caramel'" });

  await page.goto("/inbox");
  if (page.viewportSize().width < 768) await page.getByRole("link", { name: "Browse" }).click();
  await page.getByRole("navigation").getByRole("link", { name: "Search" }).click();
  await expect(field(page)).toBeFocused();
  await page.keyboard.type("CREM");
  await expect(results(page)).toHaveText([/Dessert/, /Dessert/, /Checkout.*<b>Crème<\/b>/]);
  await expect(results(page).locator("mark")).toHaveText(["crem", "crem", "Crèm"]);
  await expectSound(page);
  await page.getByRole("combobox", { name: "Workspace" }).selectOption("shop");
  await expect(results(page)).toHaveCount(1);
  await page.getByRole("combobox", { name: "Kind" }).selectOption("Tool calls");
  await field(page).fill("http 失败");
  await expect(results(page).locator("mark")).toHaveText(["HTTP", "失败"]);

  await results(page).click();
  await expect(landed(page).getByRole("button", { name: "Run the tests" })).toHaveAttribute("aria-expanded", "true");
  await expect.poll(() => marksInSight(page)).toEqual(["HTTP", "失败"]);
  await expectSound(page, ["light"]);

  await page.goBack();
  await expect(field(page)).toHaveValue("http 失败");
  await expect(results(page)).toBeFocused();
  await field(page).fill("caramel");
  await page.getByRole("button", { name: "Search everywhere" }).click();
  await results(page).first().click();
  await expect(landed(page).getByRole("button", { name: "Thought" })).toHaveAttribute("aria-expanded", "true");
  await expect.poll(() => marksInSight(page)).toEqual(["caramel"]);
});

test("the keyboard, the palette and a session's menu reach it, and a match far into a long reply is shown @desk", async ({
  page,
  fleet,
}) => {
  const long = await finished(fleet, {
    name: "Long",
    prompt: `mock: say '${"A paragraph.\n\n".repeat(1600)}the need'; say 'le is here\n\n${"More.\n\n".repeat(100)}'`,
  });
  const many = await finished(fleet, { name: "Many", prompt: `mock: ${"tool 'step 1.10';".repeat(35)}` });

  await page.goto("/inbox");
  await expect(page.getByRole("heading", { name: "Inbox" })).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type('"needle is"');
  await page.keyboard.press("Enter");
  await expect(field(page)).toHaveValue('"needle is"');
  await expect(results(page)).toHaveCount(1);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect.poll(() => marksInSight(page)).toEqual(["needle is"]);

  await page.getByRole("main").getByRole("button", { name: "Actions for Long" }).click();
  await page.getByRole("menuitem", { name: "Search this session" }).click();
  await expect(page).toHaveURL(`/search?session=${long.id}`);
  await expect(field(page)).toBeFocused();
  await page.keyboard.type("step");
  await expect(page.getByRole("heading", { name: "Nothing matches" })).toBeVisible();
  await page.getByRole("button", { name: "Only in Long" }).click();
  await expect(results(page)).toHaveCount(30);
  await page.getByRole("button", { name: "Show older results" }).click();
  await expect(results(page)).toHaveCount(36);

  await page.goto("/search?q=1.10");
  await expect(results(page)).toHaveCount(30);
  await field(page).blur();
  await page.keyboard.type("/");
  await page.keyboard.press("End");
  await page.keyboard.type("?");
  await expect(field(page)).toHaveValue("1.10?");
  await expect(page.getByText("Nothing has that punctuation")).toBeVisible();
  await fleet.api(`POST /api/sessions/${many.id}/stop`);
  await fleet.api(`DELETE /api/sessions/${many.id}`);
  await expect(page.getByRole("heading", { name: "Nothing matches" })).toBeVisible();
});
