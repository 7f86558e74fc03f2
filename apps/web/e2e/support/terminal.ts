import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect } from "./test";

export const pane = (page, name = "") => page.getByRole("region", { name: `Terminal ${name}`.trim() });
/** The rows that are painted. */
export const screen = (terminal) => terminal.locator(".xterm-rows");
export const input = (terminal) => terminal.getByRole("textbox", { name: "Terminal input" });
export const tab = (page, name) => page.getByRole("navigation", { name: "Terminals" }).getByRole("link", { name });

export const connected = (terminal) => expect(terminal.getByRole("status")).toHaveText("Connected");

/** Waits until the shell has prompted, and nothing follows the prompt. */
export const prompted = (terminal) => expect(screen(terminal)).toHaveText(/ready>\s*$/);

/** Types a line into the terminal that has the focus, as an input method would: in one piece. */
export async function enter(page, line) {
  await page.keyboard.insertText(line);
  await page.keyboard.press("Enter");
}

/** Hands an element a paste or a drop, of text or of a small picture. */
export const transfer = (element, type, what) =>
  element.evaluate(
    (target, [type, { text, picture }]) => {
      const data = new DataTransfer();
      if (text) data.setData("text/plain", text);
      if (picture) data.items.add(new File([`pixels of ${picture}`], picture, { type: "image/png" }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    },
    [type, what],
  );

export const test = base.extend({
  hostEnv: [{ SHELL: "/bin/bash", LANG: "C.UTF-8" }, { option: true }],

  /** A workspace on the built-in Node, whose shells have a known prompt. */
  placement: async ({ fleet }, use) => {
    for (const file of [".bashrc", ".profile"]) writeFileSync(join(fleet.home, file), "PS1='ready> '\n");
    await use(await fleet.place("shop"));
  },

  /** Runs tmux against the server that stands for the user's own. It ends with the test, as do those of the Node called laptop. */
  tmux: async ({ fleet }, use) => {
    const socket = join(fleet.home, "tmux");
    const env = { PATH: process.env.PATH, HOME: fleet.home, SHELL: "/bin/bash", TMUX_TMPDIR: fleet.home };
    await use((...args) => execFileSync("tmux", ["-S", socket, ...args], { env, encoding: "utf8" }).trim());
    spawnSync("tmux", ["-S", socket, "kill-server"], { env });
    const cwd = join(fleet.home, ".config", "laptop", "terminals");
    for (const entry of existsSync(cwd) ? readdirSync(cwd, { withFileTypes: true }) : []) {
      if (entry.isSocket()) spawnSync("tmux", ["-S", `./${entry.name}`, "kill-server"], { env, cwd });
    }
  },
});
