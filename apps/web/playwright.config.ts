import { defineConfig } from "@playwright/test";
import { wholeChromium } from "./e2e/support/chromium.ts";

const launchOptions = { executablePath: process.env.FLEET_TEST_HEADLESS_SHELL ?? wholeChromium.launchOptions.executablePath };

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/support/build.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  // A service worker can hide requests from page.route, so only the tests that are about it allow it.
  use: { launchOptions, actionTimeout: 20_000, serviceWorkers: "block" },
  // A test runs at both sizes, unless its title has @desk or @phone.
  projects: [
    { name: "desk", grepInvert: /@phone/, use: { viewport: { width: 1440, height: 900 } } },
    { name: "phone", grepInvert: /@desk/, use: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true } },
  ],
});
