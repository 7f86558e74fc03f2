import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Repo } from "./support/repo";
import { expect, expectSound, test } from "./support/test";

const png = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==", "base64");
const code = `package cart\n\n${Array.from({ length: 300 }, (_, i) => `// Total${i} adds up a cart.\nfunc Total${i}() int { return ${i} }\n`).join("\n")}`;
const project = {
  ".gitignore": "build/\n",
  "README.md":
    "# Shop\n\nA small shop,\nwith [a guide](<my docs/guide 1.md>) and [its totals](src/cart.go#L603).\n\n![The logo](img/logo.png) ![A badge](https://example.com/badge.png) ![Beyond](../x.png)\n",
  "my docs/guide 1.md": "# Guide\n\nBack to [the top](../README.md).\n",
  "img/logo.png": png,
  "src/cart.go": code,
  "build/cart.go": "ignored",
};

const option = (page, name) => page.getByRole("option", { name });

test("a person reads a project's files, downloads one and uploads others", async ({ page, fleet, isMobile }) => {
  const repo = await Repo.create(fleet, { files: project });
  repo.write(Object.fromEntries(Array.from({ length: 1500 }, (_, i) => [`logs/run ${i}%.log`, `run ${i}`])));
  repo.write({ "huge.txt": "line\n".repeat(300_000) });
  symlinkSync(fleet.dataDir, join(repo.path, "keys"));
  writeFileSync(Buffer.concat([Buffer.from(join(repo.path, "img", `two\nlines ${"long ".repeat(30)}`)), Buffer.from([0xe9])]), png);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));

  await page.goto("/files");
  await expect(page.getByRole("region", { name: "shop" })).toBeVisible();
  await expectSound(page, ["light"]);
  await page.getByRole("region", { name: "shop" }).getByRole("link").click();
  await expect(page.getByRole("option")).toHaveText([
    /^\.git$|^\.git\D/,
    /^build/,
    /^img/,
    /^logs/,
    /^my docs/,
    /^src/,
    /^\.gitignore/,
    /^huge/,
    /^keys/,
    /^README/,
  ]);
  await expectSound(page, ["dark"]);

  await option(page, "README.md").click();
  const contents = page.getByRole("article", { name: "Contents" });
  await expect(contents.getByRole("img", { name: "The logo" })).toHaveJSProperty("naturalWidth", 1);
  await expect(contents.locator("img")).toHaveCount(1);
  expect(asked.filter((url) => !url.startsWith(fleet.url))).toEqual([]);
  await expectSound(page, ["light"]);
  await contents.getByRole("link", { name: "a guide" }).click();
  await contents.getByRole("link", { name: "the top" }).click();
  await contents.getByRole("link", { name: "its totals" }).click();
  await page.reload();
  await expect(contents.getByText("// Total200 adds up a cart.")).toBeInViewport();
  await expect(contents.locator("span", { hasText: /^Total200$/ })).toHaveAttribute("style", /color/);
  await contents.getByLabel("Line 605", { exact: true }).click({ modifiers: ["Shift"] });
  await expect(page).toHaveURL(/path=src%2Fcart.go&line=603-605$/);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual(["cart.go", code]);

  if (isMobile) return; // the rest is the same at both sizes

  await page.getByRole("button", { name: "Go to file" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("cart");
  await expect(page.getByRole("dialog").getByRole("option")).toHaveText(["cart.gosrc"]);
  await page.getByRole("textbox", { name: "Name" }).fill("hge");
  await page.keyboard.press("Enter");
  await expect(page.getByText(/Only the first 10,000 lines are shown/)).toBeVisible();
  await page.goto(`/files/placements/${repo.placement.id}?path=img`);
  await option(page, "two↵lines").click();
  await expect(page.getByText("1 × 1")).toBeVisible();
  await page.goto(`/files/placements/${repo.placement.id}?path=keys/host.key`);
  await expect(page.getByText(/by a link, out of the folder/)).toBeVisible();

  await page.goto(`/files/placements/${repo.placement.id}?path=logs`);
  await expect(page.getByText("1,500 items")).toBeVisible();
  await expect(async () => {
    await page.getByRole("listbox", { name: "Files" }).evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await expect(option(page, "run 1499%.log")).toBeInViewport({ timeout: 200 });
  }).toPass();
  expect(await page.getByRole("option").count()).toBeLessThan(100);
  await page.getByRole("textbox", { name: "Filter this folder" }).fill("n 77");
  await expect(page.getByText("11 items")).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(contents).toHaveText("run 770");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowLeft");
  await expect(option(page, "logs")).toHaveAttribute("aria-selected", "true");
  await expect(page.getByRole("listbox", { name: "Files" })).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");

  await expect(option(page, "guide 1.md")).toBeVisible();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "Upload" }).click()]);
  const large = Buffer.alloc(3 << 20, "large");
  await chooser.setFiles([
    { name: "guide 1.md", mimeType: "text/plain", buffer: Buffer.from("rewritten") },
    { name: "données.bin", mimeType: "text/plain", buffer: large },
  ]);
  await expect(option(page, "données.bin")).toBeVisible();
  await expect(page.getByText("Uploaded 1 of 2 files")).toBeVisible();
  await expectSound(page, ["dark"]);
  expect(repo.read("my docs/guide 1.md")).toContain("# Guide");
  await page.getByRole("button", { name: "Replace" }).click();
  await expect(page.getByText("Uploaded 2 files")).toBeVisible();
  expect([repo.read("my docs/guide 1.md"), repo.read("my docs/données.bin") === large.toString()]).toEqual(["rewritten", true]);

  // A real drag from the disk, of a folder that has a repository in it.
  const dragged = fleet.folder("dragged");
  repo.write({ "a/b.txt": "deep", ".git/config": "" }, dragged);
  const browser = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"])
    await browser.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data: { items: [], files: [dragged], dragOperationsMask: 1 } });
  await expect(option(page, "dragged")).toBeVisible();
  expect([repo.read("my docs/dragged/a/b.txt"), existsSync(join(repo.path, "my docs/dragged/.git"))]).toEqual(["deep", false]);
});

test("an @ completes the files of a session's own worktree @desk", async ({ page, fleet }) => {
  const repo = await Repo.create(fleet, { files: project });
  const session = await fleet.session({ placementId: repo.placement.id, worktree: {}, name: "Totals" });
  repo.write({ "src/only here.go": "package cart\n" }, (await fleet.api(`GET /api/worktrees/${session.worktreeId}`)).path);
  await page.goto(`/sessions/${session.id}`);
  const box = page.getByRole("textbox", { name: "Message" });
  const menu = page.getByRole("listbox", { name: "Files" });

  await box.pressSequentially("See @");
  await expect(menu).toBeVisible();
  await expectSound(page, ["light"]);
  await box.pressSequentially("onlyh\n"); // sooner than the answer
  await expect(box).toHaveValue('See @"src/only here.go" ');
  await box.pressSequentially("and @folder:d");
  await expect(menu.getByRole("option")).toHaveText(["my docs"]);
  await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await box.press("Tab");
  await expect(box).toHaveValue('See @"src/only here.go" and @"my docs/');
  await option(page, "guide 1.md").click();
  await box.pressSequentially("for owner@src\n");
  await expect(page.getByText('See @"src/only here.go" and @"my docs/guide 1.md" for owner@src').first()).toBeVisible();
  await expect(box).toHaveValue("");

  await box.pressSequentially("Thanks @cart");
  await expect(menu).toBeVisible();
  await box.press("Escape");
  await expect(menu).toBeHidden();
  await page.getByRole("main").getByRole("button", { name: "Actions for Totals" }).click();
  await page.getByRole("menuitem", { name: "Browse files" }).click();
  await option(page, "src").click();
  await option(page, "only here.go").click();
  await page.getByLabel("Line 1", { exact: true }).click();
  await page.getByRole("button", { name: "Mention in Totals" }).click();
  await expect(box).toHaveValue('Thanks @cart @"src/only here.go" (line 1) ');

  await page.goto(`/files/placements/${repo.placement.id}?path=img`);
  await page.getByRole("button", { name: "Mention in a session" }).click();
  await page.getByRole("menuitem", { name: "A new session" }).click();
  const first = page.getByRole("textbox", { name: "First prompt" });
  await first.press("End");
  await first.pressSequentially("@file:");
  await expect(menu.getByRole("option").first()).toBeInViewport();
  await first.pressSequentially("cart\n");
  await expect(first).toHaveValue("@img/ @src/cart.go ");
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("no raw file runs a script on the Host's origin @desk", async ({ page, fleet }) => {
    const { id, localPath } = await fleet.place("shop");
    const run = "localStorage.ran=location.href";
    const pages = {
      "a.html": `<!doctype html><script>${run}</script>`,
      "a.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7" onload="${run}"><script>${run}</script></svg>`,
      "a.xml": `<?xml version="1.0"?><script xmlns="http://www.w3.org/1999/xhtml">${run}</script>`,
      "a.pdf": "%PDF-1.4\n1 0 obj<</Type/Catalog/OpenAction<</S/JavaScript/JS(app.alert(1))>>>>endobj\ntrailer<</Root 1 0 R>>",
    };
    // Each is a valid script, and is served as a different type.
    const scripts = { "a.js": "self.ran=1", "b.js": "GIF89a=1;self.ran=1", "c.js": "/*\0*/self.ran=1", "d.svg": "self.ran=1" };
    for (const [name, text] of Object.entries({ ...pages, ...scripts })) writeFileSync(join(localPath, name), text);
    const raw = (name) => `${fleet.url}/api/placements/${id}/files/raw?path=${name}`;

    await page.goto(`/files/placements/${id}?path=a.svg`);
    await expect(page.getByRole("img", { name: "a.svg" })).toHaveJSProperty("naturalWidth", 7);
    const load = (url) =>
      page.evaluate(async (url) => {
        const tag = (type) =>
          new Promise((onload, onerror) =>
            document.head.append(Object.assign(document.createElement("script"), { type, src: url, onload, onerror })),
          );
        const worker = new Promise((onmessage, onerror) => Object.assign(new Worker(url), { onmessage, onerror }));
        const tries = await Promise.allSettled([tag("text/javascript"), tag("module"), worker, navigator.serviceWorker.register(url)]);
        return ["script", "module", "worker", "service worker"].filter((_, i) => tries[i].status === "fulfilled");
      }, url);
    for (const [name, text] of Object.entries(scripts)) {
      writeFileSync(join(localPath, name), `${text};if(!self.document)self.postMessage?.(1)`);
      expect(await load(raw(name)), name).toEqual([]);
    }
    expect(await page.evaluate(() => self.ran)).toBeUndefined();

    for (const name of ["a.svg", "a.pdf"])
      await Promise.all([page.waitForEvent("download"), page.evaluate((url) => location.assign(url), raw(name))]);
    for (const name of ["a.html", "a.xml"]) {
      await page.goto(raw(name));
      expect(await page.evaluate(() => [self.origin, document.body.textContent])).toEqual(["null", pages[name]]);
    }
    await page.goto("/files");
    expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();

    // The same bytes do run when they come as a script, so the tries above could have failed.
    await page
      .context()
      .route("**/control.js", (route) =>
        route.fulfill({ contentType: "text/javascript", body: `${scripts["b.js"]};if(!self.document)self.postMessage?.(1)` }),
      );
    expect(await load(`${fleet.url}/control.js`)).toEqual(expect.arrayContaining(["script", "worker"]));
  });
});
