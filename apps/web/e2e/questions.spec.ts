import { expect, expectSound, test } from "./support/test";
import { card, inboxLink, waitFor } from "./support/wall";

const question = (within) => within.getByRole("group", { name: /^Question: / });
const button = (within, name) => within.getByRole("button", { name });

async function asking(fleet, name, steps, request = {}) {
  const session = await fleet.session({ name, prompt: `mock: ${steps}`, ...request });
  await waitFor(fleet, session, { pendingQuestions: 1 });
  return session;
}

const said = (fleet, session) =>
  expect.poll(async () => {
    const { items } = await fleet.api(`GET /api/sessions/${session.id}/transcript`);
    return items.flatMap(({ kind, text }) => (kind === "message" ? text : []));
  });

const form = (message, schema) => `form '${message}' '${JSON.stringify(schema)}'`;
const which =
  "choose 'Which store should the <b>outbox</b> use?' 'SQLite: One file, and no server to run' 'Postgres: Already in production'";

test("a choice takes one tap, on the wall, in the Inbox and in the transcript", async ({ page, fleet }) => {
  const session = await asking(fleet, "Outbox", [which, which, which].join("; "));
  await page.goto("/sessions");
  await expect(page).toHaveTitle("(1) Sessions · Fleet");
  await expect(card(page, "Outbox")).toContainText("Needs you");
  await expect(question(page)).toContainText("<b>outbox</b>");
  await expectSound(page, ["dark"]);
  await button(card(page, "Outbox"), /^Postgres/).click();
  await said(fleet, session).toEqual(['answered {"choice":"Postgres"}']);

  await inboxLink(page).click();
  await expect(page).toHaveTitle("(1) Inbox · Fleet");
  await expect(button(page, "Send answer")).toHaveCount(0);
  await page.getByRole("textbox", { name: "Other" }).fill("Just files");
  await button(page, "Send answer").click();
  await said(fleet, session).toContain('answered {"choice_custom":"Just files"}');

  await card(page, "Outbox").getByRole("link", { name: "Outbox" }).click();
  await button(page.getByRole("log"), "Decline").click();
  await expect(question(page)).toHaveText([/Postgres.*Answered by owner/, /Just files.*Answered by owner/, /Declined by owner/]);
  await expect(page).toHaveTitle("Outbox · Fleet");
  await expectSound(page, ["light"]);
});

test("a form keeps what was filled in through navigation, a reload, a refusal and an outage", async ({ page, fleet }) => {
  const properties = {
    port: { type: "integer", title: "Port", description: "Where the service listens.", minimum: 1, maximum: 65535 },
    contact: { type: "string", title: "Contact", format: "email" },
    tls: { type: "boolean", title: "Serve TLS", default: true },
    constructor: { type: "string", title: "Region", enum: Array.from({ length: 12 }, (_, i) => `region-${i}`) },
    checks: { type: "array", title: "Checks", items: { anyOf: ["Lint", "Race"].map((title) => ({ const: title.toLowerCase(), title })) } },
    checks_custom: { type: "string", title: "Other" },
    when: { type: "string", title: "Day", format: "date" },
  };
  const session = await asking(fleet, "Deploy", form("How should it be deployed?", { properties, required: ["port"] }));
  await page.goto("/sessions");
  await button(card(page, "Deploy"), "Answer").click();
  const port = page.getByRole("textbox", { name: "Port" });
  await port.fill("70000");
  await port.press("Enter");
  await expect(page.getByRole("textbox", { name: "Contact" })).toBeFocused();
  await page.getByRole("checkbox", { name: "Race" }).check();

  await inboxLink(page).click();
  await expect(page).toHaveTitle("(1) Inbox · Fleet");
  await page.getByRole("textbox", { name: "Checks: Other" }).fill("Fuzz, briefly");
  await page.getByRole("combobox", { name: "Region" }).selectOption("region-9");
  await page.getByRole("textbox", { name: "Day" }).fill("2027-03-01");
  await button(page, "Send answer").click();
  await expect(page.getByRole("group", { name: "Port" }).getByRole("alert")).toHaveText("Must be at most 65535.");
  await expect(port).toBeFocused();
  await expectSound(page);
  await port.fill("8443");

  await page.goto(`/sessions/${session.id}`);
  await expect(port).toHaveValue("8443");
  await fleet.kill();
  await button(page, "Send answer").click();
  await expect(question(page).getByRole("alert")).toContainText("cannot be reached");
  await fleet.start();
  await button(page, "Send answer").click();
  await said(fleet, session).toEqual([
    'answered {"checks":["race"],"checks_custom":"Fuzz, briefly","constructor":"region-9","port":8443,"tls":true,"when":"2027-03-01"}',
  ]);
  await expect(question(page)).toContainText(/Port 8443Contact Left blank.*Race; Fuzz, briefly.*Answered by owner/);
});

test("a viewer only reads a question, and a cancel keeps what an operator had typed @desk", async ({ page, fleet, newDevice }) => {
  const session = await asking(fleet, "Outbox", which);
  const viewer = await newDevice();
  await fleet.signIn(viewer.context(), "viewer", "viewer");
  await viewer.goto(`${fleet.url}/inbox`);
  await expect(button(viewer, /^SQLite/)).toBeDisabled();
  await expect(button(viewer, /Decline|Send/)).toHaveCount(0);

  await page.goto(`/sessions/${session.id}`);
  await page.getByRole("textbox", { name: "Other" }).fill("A long thought");
  await fleet.api(`POST /api/sessions/${session.id}/cancel`);
  await expect(question(page)).toContainText(/Cancelled by test.*You had typed, and not sent: A long thought/);
  await expect(viewer.getByText("Nothing needs you")).toBeVisible();
});
