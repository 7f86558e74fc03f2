import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Route } from "@playwright/test";
import { button } from "./support/auth";
import { Repo } from "./support/repo";
import { connected, enter, input, pane, prompted, screen, tab, test, transfer } from "./support/terminal";
import { expect, expectSound } from "./support/test";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

/** Moves the pointer to the start of some text on the screen. The rows themselves take no pointer events. */
async function pointAt(page, text) {
  const { x, y, height } = await screen(pane(page)).getByText(text, { exact: true }).boundingBox();
  await page.mouse.move(x + 12, y + height / 2, { steps: 2 });
  return [x + 12, y + height / 2];
}

async function choose(page, item) {
  await pane(page)
    .getByRole("button", { name: /^Actions for/ })
    .click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("a terminal is typed into across a reload, with colours, the clipboard, images, links and an exit @desk", async ({
  page,
  context,
  fleet,
  placement,
}) => {
  const terminal = pane(page);
  const rows = screen(terminal);
  const dialog = page.getByRole("dialog");
  await page.goto("/sessions");
  await page.getByRole("link", { name: "Terminals" }).click();
  await button(page, "Open a terminal").click();
  await expect(dialog).toContainText(placement.localPath);
  await expectSound(page, ["light"]);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/terminals\/\w+/);
  await prompted(terminal);
  await expect(input(terminal)).toBeFocused();

  await test.step("scrollback, and a half-typed line, outlast a reload", async () => {
    await enter(page, "kept=42; seq -f line-%03g 200");
    await expect(rows).toContainText("line-200");
    await page.keyboard.type("echo $((kept");
    await expect(rows).toContainText("$((kept");
    await page.reload();
    await connected(terminal);
    await page.keyboard.type(" * 101))\n");
    await expect(rows).toContainText("4242");
    await expect(rows).not.toContainText("line-001");
    await terminal.hover();
    await expect(async () => {
      await page.mouse.wheel(0, -600);
      expect(await rows.textContent()).toContain("line-001");
    }).toPass({ intervals: [10] });
  });

  await test.step("colours come through the Content-Security-Policy, and follow the theme", async () => {
    await enter(page, String.raw`clear; printf '\e[31mred\e[0m \e[38;2;255;255;255;48;2;1;2;103mtrue\e[0m \e[7minverse\e[0m\n'`);
    await expect(rows.getByText("true", { exact: true })).toHaveCSS("background-color", "rgb(1, 2, 103)");
    await expect(rows.getByText("red", { exact: true })).toHaveCSS("color", "rgb(185, 37, 37)");
    await expect(rows.getByText("inverse", { exact: true })).toHaveCSS("color", "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    await expect(rows.getByText("red", { exact: true })).toHaveCSS("color", "rgb(255, 145, 145)");
    await expectSound(page, ["dark"]);
  });

  await test.step("Ctrl-C copies a selection, and otherwise interrupts", async () => {
    await enter(page, "clear; echo selected; cat");
    await expect(tab(page, /cat/)).toBeVisible();
    await page.mouse.dblclick(...(await pointAt(page, "selected")));
    await page.keyboard.press("Control+c");
    await expect.poll(() => clipboard(page)).toBe("selected");
    await page.keyboard.press("Control+Shift+v");
    await expect(rows).toHaveText(/^selected\s*selected\s*$/);
    await transfer(input(terminal), "paste", { text: "one\ntwo\n" });
    await expect(dialog).toHaveAccessibleName("Paste 2 lines?");
    await button(dialog, "Cancel").click();
    await expect(input(terminal)).toBeFocused();
    await page.keyboard.insertText("one\ntwo\nthree"); // as a phone's keyboard pastes
    await expect(dialog).toHaveAccessibleName("Paste 3 lines?");
    await button(dialog, "Cancel").click();
    await expect(input(terminal)).toBeFocused();
    await page.keyboard.press("Control+c");
    await prompted(terminal);
    await expect(rows).not.toContainText("two");
  });

  await test.step("a paste cannot end its own brackets", async () => {
    await enter(page, String.raw`clear; printf '\e[?2004h'; stty -icanon -echo; echo listening; head -c 20 | cat -v; stty sane`);
    await expect(rows).toHaveText(/^listening/);
    await transfer(input(terminal), "paste", { text: "a\x1b[201~\nb" });
    await expect(rows).toContainText("^[[200~a[201~");
    await expect(rows).toContainText("b^[[201~");
    await prompted(terminal);
  });

  await test.step("output neither reads the clipboard nor writes it unasked", async () => {
    await enter(page, String.raw`clear; printf '\e]52;c;?\a\e]52;c;${btoa("offered")}\a'; read -r; echo "got ${"$"}{#REPLY}"`);
    await expect(terminal.getByText("The program offers 7 characters")).toBeVisible();
    await page.keyboard.press("Enter");
    await expect(rows).toContainText("got 0");
    expect(await clipboard(page)).toBe("selected");
    await button(terminal, "Copy").click();
    await expect.poll(() => clipboard(page)).toBe("offered");
    await expect(input(terminal)).toBeFocused();
  });

  await test.step("a dropped or pasted image is on the Node, at the path that is typed", async () => {
    for (const type of ["drop", "paste"]) {
      await page.keyboard.type("clear; cat ");
      await transfer(input(terminal), type, { picture: `a ${type}'s shot.png` });
      await expect(rows).toContainText(/cat .*\.png/);
      await page.keyboard.press("Enter");
      await expect(rows).toHaveText(new RegExp(`^pixels of a ${type}'s shot.pngready>`));
    }
  });

  await test.step("links open, and one in disguise says where it leads", async () => {
    const address = `${fleet.url}/icon.svg`;
    const link = (to, text) => String.raw`\e]8;;${to}\e\\${text}\e]8;;\e\\\n`;
    await enter(
      page,
      String.raw`clear; printf '${address}\n${link(address, "https://bank.test")}${link("javascript:alert(1)", "script")}'`,
    );
    await expect(rows).toHaveText(/scriptready>/);
    const opening = context.waitForEvent("page");
    await page.mouse.click(...(await pointAt(page, address)));
    const opened = await opening;
    await expect(opened).toHaveURL(address);
    expect(await opened.evaluate(() => window.opener)).toBeNull();
    await opened.close();
    await page.mouse.click(...(await pointAt(page, "script")));
    await expect(terminal.getByRole("paragraph")).toHaveCount(0);
    const at = await pointAt(page, "https://bank.test");
    await expect(terminal.getByRole("paragraph")).toHaveText(address);
    await page.mouse.click(...at);
    await expect(dialog).toContainText(address);
    await button(dialog, "Cancel").click();
    expect(context.pages()).toHaveLength(1);
  });

  await test.step("a flick sends a full-screen program a few keys", async () => {
    await enter(page, String.raw`clear; printf '\e[?1049hfull'; read -rs; printf '\e[?1049l'; echo "keys: $((${"$"}{#REPLY} / 3))"`);
    await expect(rows).toHaveText(/^\s*full\s*$/);
    await terminal.locator(".xterm-screen").evaluate((element) => {
      const flick = Array.from({ length: 200 }, (_, i) => new WheelEvent("wheel", { deltaY: 900 - i, bubbles: true, cancelable: true }));
      for (const event of flick) element.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: 1e9 }));
    });
    await page.keyboard.press("Enter");
    await expect(rows).toContainText("keys: 12");
  });

  await test.step("one that opens after its dialog was closed takes no focus", async () => {
    let route: Route;
    await page.route("**/api/terminals", (held) => (route = held), { times: 1 });
    const url = page.url();
    await button(page, "New terminal").click();
    await dialog.getByLabel("Name").fill("late");
    await page.keyboard.press("Enter");
    await expect.poll(() => Boolean(route)).toBe(true);
    await page.keyboard.press("Escape");
    await expect(dialog).toHaveCount(0);
    await route.continue();
    const { id } = await (await route.request().response()).json();
    await expect(tab(page, "late")).toBeVisible();
    await enter(page, "clear; echo still-$((1 + 1))");
    await expect(rows).toContainText("still-2");
    await expect(page).toHaveURL(url);
    await fleet.api(`DELETE /api/terminals/${id}`);
  });

  await test.step("a failure stays to be read", async () => {
    await enter(page, "echo last-$((1 + 1)); exit 3");
    await expect(terminal.getByRole("status")).toHaveText("Exited with 3");
    await expect.poll(async () => (await fleet.api("GET /api/terminals")).items).toEqual([]);
    await expect(rows).toContainText("last-2");
    await page.getByRole("link", { name: "Inbox" }).click();
    await page.getByRole("link", { name: "Terminals" }).click();
    await expect(rows).toContainText("last-2");
    await button(terminal, "Close").click();
    await expect(page.getByRole("heading", { name: "No terminals are open" })).toBeVisible();
  });

  await test.step("one that fails as it starts is closed for good", async () => {
    writeFileSync(join(fleet.home, ".profile"), "echo broken; exit 4\n");
    await button(page, "Open a terminal").click();
    await button(dialog, "Open").click();
    await expect(terminal.getByRole("status")).toHaveText("Exited with 4");
    await expect(rows).toContainText("broken");
    await page.keyboard.press("Control+d");
    await expect(page.getByRole("heading", { name: "No terminals are open" })).toBeVisible();
    await expect.poll(async () => (await fleet.api("GET /api/terminals")).items).toEqual([]);
  });
});

test("tiles, keys and names are remembered; frames are whole; unseen programs run on @desk", async ({ page, fleet, placement }) => {
  const open = (name) => fleet.api("POST /api/terminals", { placementId: placement.id, name });
  const made = [await open("server"), await open("tests"), await open("spare")];
  const [server, tests, spare] = ["server", "tests", "spare"].map((name) => pane(page, name));
  let received = "";
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (received = (received + payload).slice(-2000))));
  await page.clock.install();
  await page.goto("/terminals");
  await prompted(server);

  await test.step("the keyboard leaves, switches, tiles and renames", async () => {
    await page.keyboard.type("echo one two");
    await page.keyboard.press("Control+a");
    await page.keyboard.press("Control+k"); // the shell's, not the palette's
    await prompted(server);
    await page.keyboard.press("Control+Shift+]");
    await expect(input(tests)).toBeFocused();
    await page.keyboard.press("Control+Shift+f");
    await expect(tab(page, "tests")).toBeFocused();
    await expect(page.getByRole("main")).toContainText("Tabs or tiles");
    await page.keyboard.type("t+");
    await expect(pane(page)).toHaveCount(3);
    await connected(spare);
    await page.keyboard.type("3 ");
    await expect(page.getByRole("checkbox", { name: "Tile spare" })).not.toBeChecked();
    await page.keyboard.press("r");
    await page.getByRole("textbox", { name: "Name of the terminal" }).fill("spare <b>one</b>");
    await page.keyboard.press("Enter");
    await expect(input(pane(page, "spare <b>one</b>"))).toBeFocused();
    await tab(page, "tests").dblclick();
    await expect(page.getByRole("textbox", { name: "Name of the terminal" })).toBeFocused();
    await page.keyboard.press("Escape");
    await expect(input(tests)).toBeFocused();
    await button(page, "Options and keys").click();
    await page.getByRole("switch", { name: "Focus on hover" }).click();
    await expectSound(page, ["light"]);

    await page.goto("/terminals");
    await expect(page).toHaveURL(`/terminals/${made[1].id}`);
    await expect(pane(page)).toHaveCount(2);
    await expect(screen(tests)).toHaveCSS("font-size", "14px");
    await expect(input(tests)).toBeFocused();
    const { x, y } = await server.boundingBox();
    await page.mouse.move(x + 200, y + 200, { steps: 3 });
    await expect(page).toHaveURL(`/terminals/${made[0].id}`);
    await expect(input(server)).toBeFocused();
  });

  await test.step("the keys go to the tile that is marked", async () => {
    await tab(page, "tests").click();
    await expect(input(tests)).toBeFocused();
    await page.goBack();
    await expect(input(server)).toBeFocused();
    await button(page, "Tiles").dblclick();
    await expect(input(server)).toBeFocused();
    await page.getByRole("checkbox", { name: "Tile server" }).click();
    await expect(input(tests)).toBeFocused();
    await page.getByRole("checkbox", { name: "Tile server" }).click();
    await button(page, "Options and keys").click();
    await page.getByRole("switch", { name: "Focus on hover" }).click();
    await page.keyboard.press("Escape");
    await expect(input(tests)).toBeFocused();
    await page.keyboard.down("q");
    await server.getByRole("heading").click();
    await expect(input(server)).toBeFocused();
    await page.keyboard.down("q"); // a repeat
    await page.keyboard.up("q");
    await page.keyboard.type("w");
    await expect(screen(server)).toHaveText(/ready> w\s*$/);
    await page.keyboard.press("Control+u");
  });

  await test.step("a synchronized frame is not shown half drawn, even if it scrolls", async () => {
    const script = String.raw`echo before; read -rs; printf '\e[?2026h'; seq 100; echo first half; read -rs; printf 'second half\e[?2026l\n'`;
    writeFileSync(join(placement.localPath, "frame"), script);
    await enter(page, "bash frame");
    await expect(screen(server)).toContainText("before");
    await page.clock.pauseAt(Date.now() + 60_000); // so that the frame's time cannot run out
    await page.keyboard.press("Enter");
    await expect.poll(() => received).toContain("first half");
    await page.clock.runFor(500);
    await expect(screen(server)).toHaveText(/before\s*$/);
    await page.keyboard.press("Enter");
    await page.clock.resume();
    await expect(screen(server)).toContainText(/first half\s*second half/);
  });

  await test.step("a program does not wait for a hidden browser tab", async () => {
    const hide = (hidden) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, hidden);
    await enter(page, String.raw`clear; echo waiting; until [ -e go ]; do sleep .02; done; seq 60000; printf '\e]0;counted\a'; cat`);
    await expect(screen(server)).toHaveText(/^waiting/);
    await hide(true);
    await expect(server.getByRole("status")).not.toHaveText("Connected");
    writeFileSync(join(placement.localPath, "go"), "");
    await expect(server.locator("header")).toContainText("counted");
    await expect(screen(server)).not.toContainText("60000");
    await hide(false);
    await expect(screen(server)).toContainText("60000");
  });

  await test.step("closing asks only if something runs, and an exit closes by itself", async () => {
    await expect.poll(async () => (await fleet.api(`GET /api/terminals/${made[0].id}`)).busy).toBe(true);
    await button(page, "Close server").click();
    await expect(page.getByRole("dialog")).toContainText("is still running");
    await button(page, "Close the terminal").click();
    await expect(tab(page, "server")).toHaveCount(0);
    await expect(input(tests)).toBeFocused();
    await page.clock.pauseAt(Date.now() + 600_000);
    await page.keyboard.press("Control+u");
    await enter(page, "exit 0");
    await expect(async () => {
      await page.clock.runFor(10);
      expect(await tests.getByRole("status").allTextContents()).toEqual(["Ended"]);
    }).toPass({ intervals: [10] });
    for (const key of "meant for it") {
      await page.keyboard.press(key);
      await page.clock.runFor(100);
    }
    await expect(input(tests)).toBeFocused();
    await page.clock.resume();
    await expect(input(spare)).toBeFocused();
    await prompted(spare);
    await fleet.api(`DELETE /api/terminals/${made[2].id}`);
    await expect(spare.getByRole("status")).toHaveText("Ended");
    await page.clock.runFor(2000);
    await button(spare, "Close").click();
    await expect(page).toHaveURL("/terminals");
  });
});

test("with tmux a terminal outlasts its Node and the Host, and a user's own session is attached @desk", async ({
  page,
  fleet,
  placement,
  tmux,
  newDevice,
}) => {
  const terminal = pane(page);
  const rows = screen(terminal);
  const dialog = page.getByRole("dialog");
  const { command } = await fleet.api("POST /api/enrollment-grants");
  const laptop = async () => (await fleet.api("GET /api/nodes")).items.find(({ name }) => name === "laptop");
  const copilot = join(fleet.home, "copilot");
  writeFileSync(copilot, '#!/bin/sh\necho "a CLI on $(git branch --show-current)"; exec cat\n', { mode: 0o755 });
  const startNode = (...args) => fleet.connect(command, "laptop", "--tmux=tmux", "--copilot-command", copilot, ...args);
  let node = startNode();
  const killNode = () => node.kill("SIGKILL") && once(node, "exit");
  await expect.poll(async () => (await laptop())?.online).toBe(true);
  const { workspaceId } = placement;
  const localPath = (await Repo.create(fleet, { name: "clone" })).path;
  const there = await fleet.api("POST /api/placements", { workspaceId, localPath, nodeId: (await laptop()).id });
  const session = await fleet.session({ placementId: there.id, agent: "mock", worktree: { branch: "fix" } });

  await page.goto(`/sessions/${session.id}`);
  await page
    .getByRole("main")
    .getByRole("button", { name: /^Actions for/ })
    .click();
  await page.getByRole("menuitem", { name: "New terminal here…" }).click();
  await expect(dialog.getByLabel("Where")).toHaveValue(session.worktreeId);
  await dialog.getByLabel("Name").fill("durable");
  await page.keyboard.press("Enter");
  await prompted(terminal);
  await enter(page, "kept=42; seq -f line-%03g 100");
  await expect(rows).toHaveText(/line-100ready>/);
  await choose(page, "Copy the attach command");
  await expect.poll(() => clipboard(page)).toMatch(/tmux.* attach/);
  await input(terminal).focus();

  await test.step("the Node is killed; what is typed meanwhile is never run", async () => {
    await killNode();
    await expect(terminal).toContainText("laptop is offline");
    await enter(page, "kept=0");
    node = startNode();
    await connected(terminal);
    await expect(terminal).toContainText("What you last typed was not sent");
    await enter(page, "echo $((kept * 101))");
    await expect(rows).toContainText("4242");
    await expect(terminal).not.toContainText("was not sent");
    for (let i = 0; i < 3; i++) await page.keyboard.press("Shift+PageUp");
    await expect(rows).toContainText("line-001");
  });

  await test.step("the Host is killed too, and is back first, knowing of no terminal", async () => {
    await fleet.kill();
    await expect(terminal.getByRole("status")).toHaveText("Reconnecting");
    await killNode();
    await fleet.start();
    await expect(terminal).toContainText("laptop is offline");
    node = startNode();
    await connected(terminal);
    await enter(page, "echo $((kept * 2002))");
    await expect(rows).toContainText("84084");
  });

  await test.step("a user's session is attached, takes the wheel, and is left running", async () => {
    tmux("new-session", "-d", "-s", "desk work", "seq -f old-%g 200; bash", ";", "set", "-g", "mouse", "on");
    await button(page, "Attach a tmux session").click();
    await expect(dialog.getByRole("listitem")).toHaveCount(1);
    await expectSound(page, ["light"]);
    await button(dialog, "Attach desk work").click();
    await expect(rows).toContainText("old-200");
    await terminal.hover();
    await page.mouse.wheel(0, -100);
    await expect.poll(() => tmux("display", "-p", "-t", "desk work", "#{pane_mode}")).toBe("copy-mode");
    await choose(page, "Detach");
    await expect(input(pane(page, "durable"))).toBeFocused();
    expect(tmux("list-sessions", "-F", "#S")).toBe("desk work");
  });

  await test.step("the palette opens an agent's own CLI in a worktree", async () => {
    await page.keyboard.press("Control+Shift+f");
    await page.keyboard.press("Control+k");
    await page.getByRole("option", { name: "New terminal…" }).click();
    await dialog.getByLabel("Where").selectOption({ label: "shop · fix · laptop" });
    await dialog.getByLabel("Run").selectOption({ label: "The copilot CLI" });
    await button(dialog, "Open").click();
    await expect(rows).toContainText("a CLI on fix");
  });

  await test.step("a Node that forbids terminals says so, and a viewer has none", async () => {
    await killNode();
    startNode("--no-terminals");
    await expect.poll(async () => (await laptop()).limits.noTerminals).toBe(true);
    await page.goto("/terminals");
    await button(page, "New terminal").click();
    await dialog.getByLabel("Where").selectOption({ label: "shop · laptop (no terminals)" });
    await expect(dialog).toContainText("The owner of laptop does not allow terminals");

    const other = await newDevice();
    await fleet.signIn(other.context(), "viewer", "viewer");
    await other.goto(`${fleet.url}/terminals`);
    await expect(other.getByRole("heading", { name: "Terminals are for operators" })).toBeVisible();
    await expect(other.getByRole("link", { name: "Terminals" })).toHaveCount(0);
  });
});

test("a phone has one terminal, a row of keys, touch scrolling and a way to copy @phone", async ({ page, context, fleet, placement }) => {
  await fleet.api("POST /api/terminals", { placementId: placement.id, name: "A rather long name for the terminal of the web shop" });
  await fleet.api("POST /api/terminals", { placementId: placement.id });
  const terminal = pane(page);
  const rows = screen(terminal);
  const key = (name) => page.getByRole("toolbar", { name: "Keys" }).getByRole("button", { name, exact: true }).tap();
  await page.goto("/terminals");
  await expect(tab(page, "bash")).toHaveCount(2);
  await expectSound(page, ["light"]);
  await tab(page, "A rather").tap();
  await prompted(terminal);
  await terminal.tap();
  await expect(input(terminal)).toBeFocused();
  await enter(page, String.raw`printf '\e[?1004h'`); // the report of the focus is no key, and leaves Ctrl held
  await enter(page, "seq -f line-%03g 80");
  await expect(rows).toHaveText(/line-080ready>/);
  await key("Up");
  await expect(rows).toHaveText(/ready> seq -f line-%03g 80\s*$/);
  await input(terminal).blur();
  await key("Ctrl");
  await page.keyboard.type("u");
  await prompted(terminal);
  await expect(input(terminal)).toBeFocused();
  await expectSound(page, ["dark"]);

  const touch = await context.newCDPSession(page);
  await expect(rows).not.toContainText("line-010");
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 30, y: 90 }] });
  for (const y of [200, 350, 500, 750]) {
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 30, y }] });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect(rows).toContainText("line-001");

  await button(page, "Select text").click();
  await expect(page.getByRole("dialog")).toContainText("line-080");
  await expectSound(page, ["light"]);
  await button(page, "Copy all").click();
  await expect.poll(() => clipboard(page)).toContain("line-001\nline-002\n");
  await page.evaluate(() => navigator.clipboard.writeText("cat "));
  await key("Paste");
  await expect(rows).toHaveText(/ready> cat\s*$/);
  const choosing = page.waitForEvent("filechooser");
  await choose(page, "Add an image…");
  await (await choosing).setFiles({ name: "photo.png", mimeType: "image/png", buffer: Buffer.from("a photo's pixels\n") });
  await expect(rows).toContainText("photo.png");
  await key("Enter");
  await expect(rows).toContainText("a photo's pixels");

  // What a keyboard leaves of the page.
  await page.setViewportSize({ width: 390, height: 480 });
  await expect.poll(() => rows.locator("> div").count()).toBeLessThan(26);
  await expect(rows.getByText("a photo's pixels")).toBeInViewport();
  await choose(page, "Options and keys…");
  await page.getByRole("switch", { name: "Screen-reader mode" }).click();
  await page.keyboard.press("Escape");
  await expect(terminal.getByRole("listitem").filter({ hasText: "a photo's pixels" })).toHaveCount(1);
});
