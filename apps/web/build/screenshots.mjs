// Runs the demo, with dist/ as it stands, and writes the README's pictures to docs/images or to the folder given.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { chromium } from "@playwright/test";

const folder = process.argv[2] ?? "../../docs/images";
const program = "node_modules/.fleet/demo";
execFileSync("go", ["build", "-o", program, "../../examples/demo"], { stdio: "inherit" });
const executablePath = process.env.FLEET_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const demo = spawn(program, { stdio: ["ignore", "pipe", "inherit"] });
const ended = once(demo, "exit");

async function printedLink() {
  for await (const line of createInterface(demo.stdout)) if (line.includes("http://")) return line.trim();
  throw new Error("The demo ended before it printed its link.");
}

async function shoot(page, name) {
  await page.evaluate(() => document.fonts.ready);
  await page.waitForTimeout(2000); // for what loads on demand, such as highlighting
  await page.screenshot({ path: `${folder}/${name}.png` });
  console.log(`${folder}/${name}.png`);
}

try {
  const link = await printedLink();
  const open = async (options) => {
    const page = await browser.newPage({ reducedMotion: "reduce", locale: "en-GB", ...options });
    await page.goto(link);
    await page.getByRole("button", { name: "Allow once" }).first().waitFor();
    return page;
  };
  const desk = await open({ viewport: { width: 1440, height: 900 } });
  await desk.waitForTimeout(10_000); // by then, each busy agent has something to show
  await shoot(desk, "wall");

  const { items } = await (await desk.request.get(new URL("/api/sessions", link).href)).json();
  await desk.goto(new URL(`/sessions/${items.find(({ name }) => name === "Idempotent refunds").id}`, link).href);
  await desk.getByRole("table").waitFor();
  await shoot(desk, "session");

  await desk.goto(new URL("/review", link).href);
  await desk.getByRole("main").getByRole("link", { name: "Rate-limit refunds" }).click();
  await desk.locator("ins").first().waitFor();
  await shoot(desk, "review");

  await shoot(
    await open({ viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true, colorScheme: "dark" }),
    "phone",
  );
} finally {
  await browser.close();
  demo.kill("SIGINT");
  await ended;
}
