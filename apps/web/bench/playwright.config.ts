import { defineConfig } from "@playwright/test";
import { wholeChromium } from "../e2e/support/chromium.ts";
import e2e from "../playwright.config.ts";

// Benchmarks print figures and assert nothing about time. Run them alone, after `npm run build`.
export default defineConfig({
  testDir: ".",
  testMatch: "*.bench.ts",
  globalSetup: "../e2e/support/build.ts",
  outputDir: "../test-results",
  workers: 1,
  timeout: 600_000,
  expect: { timeout: 120_000 },
  reporter: "list",
  use: { ...e2e.use, ...wholeChromium, viewport: { width: 1440, height: 900 } },
});
