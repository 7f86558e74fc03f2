import { execFileSync } from "node:child_process";

const executablePath = process.env.FLEET_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

/** For `test.use` at the top of a file that needs what the headless shell lacks: notifications, and installing. */
export const wholeChromium = { launchOptions: { executablePath } };
