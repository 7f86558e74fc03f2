import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { bin } from "./build";

export const password = "sixteen or more characters";

/** A real fleet-host with a built-in Node that runs the mock agent, in a home folder of its own. */
export class Fleet {
  home = realpathSync(mkdtempSync(join(tmpdir(), "fleet-")));
  dataDir = join(this.home, ".config", "fleet", "host");
  url = "";
  token = "";
  /** What the programs have printed. */
  output = "";
  host;
  #args = [];
  #env = {};
  #programs = [];

  /** Runs one of the programs until the test ends. */
  run(program, args, env = {}) {
    // Even a test that turns tmux on must not reach the machine's own server.
    const tmux = { FLEET_TMUX: "off", FLEET_TMUX_SOCKET: join(this.home, "tmux"), TMUX_TMPDIR: this.home };
    const child = spawn(join(bin, program), args, { cwd: this.home, env: { PATH: process.env.PATH, HOME: this.home, ...tmux, ...env } });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (this.output += text));
    this.#programs.push(child);
    return child;
  }

  /** Runs a console command of fleet-host, and returns what it prints. */
  console(...args) {
    return execFileSync(join(bin, "fleet-host"), [...args, "--data-dir", this.dataDir], { cwd: this.home, encoding: "utf8" }).trim();
  }

  /** Starts the Host: after the first time, on the same port and by default as before. */
  async start(args = this.#args, env = this.#env) {
    this.#args = args;
    this.#env = env;
    this.token ||= this.console("token", "create", "--name", "test");
    const from = this.output.length;
    const listen = `127.0.0.1:${this.url ? new URL(this.url).port : 0}`;
    this.host = this.run("fleet-host", ["--data-dir", this.dataDir, "--listen", listen, "--mock-agent", ...args], env);
    await expect.poll(() => this.output.slice(from), { intervals: [20] }).toMatch(/serving at \S+\n/);
    this.url = `http://localhost:${/serving at \S+:(\d+)\n/.exec(this.output.slice(from))[1]}`;
  }

  /** Kills the Host. Its agents carry on. */
  async kill() {
    this.host.kill("SIGKILL");
    await once(this.host, "exit");
  }

  /** The code that the Host printed when it last started. */
  async claimCode() {
    await expect.poll(() => this.output.split("serving at").at(-1), { intervals: [20] }).toMatch(/#code=\w+\n/);
    return [...this.output.matchAll(/#code=(\w+)\n/g)].at(-1)[1];
  }

  /** Calls the API with a token that has every scope: api("POST /api/workspaces", { name }). */
  async api(route, body) {
    const [method, path] = route.split(" ");
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.token}` },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Signs a browser context in as a new person. The first claims the Host. */
  async signIn(context, name = "owner", role = "administrator") {
    const { claimed } = await this.api("GET /api/auth/status");
    const code = claimed ? (await this.api("POST /api/invitations", { role })).code : await this.claimCode();
    const { person } = await (await context.request.post(`${this.url}/api/auth/redeem`, { data: { code, name, password } })).json();
    if (person.candidate) {
      await this.api(`POST /api/people/${person.id}/approve`);
      await context.request.post(`${this.url}/api/auth/sign-in`, { data: { name, password } });
    }
    return person;
  }

  /** Makes a folder under ~/code. */
  folder(name) {
    const path = join(this.home, "code", name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Makes a workspace, and returns its placement on a Node: by default the built-in one. */
  async place(name, nodeId) {
    nodeId ??= (await this.api("GET /api/nodes")).items[0].id;
    const workspace = await this.api("POST /api/workspaces", { name });
    return this.api("POST /api/placements", { workspaceId: workspace.id, nodeId, localPath: this.folder(name) });
  }

  /** Starts a session, by default in Chats. A prompt that starts with "mock:" is a script for the mock agent. */
  async session(request = {}) {
    const placementId = request.placementId ?? (await this.api("GET /api/placements?workspaceId=chats")).items[0].id;
    return this.api("POST /api/sessions", { ...request, placementId });
  }

  /** Runs a connect command, as on another machine. */
  connect(command, name, ...args) {
    const dataDir = join(this.home, ".config", name);
    return this.run("fleet-node", [
      // The command may name an address for other machines, and this Host listens only on loopback.
      ...command
        .replace(/--url=\S+/, `--url=${this.url}`)
        .split(" ")
        .slice(1),
      "--data-dir",
      dataDir,
      "--name",
      name,
      "--mock-agent",
      "--config-port=0",
      ...args,
    ]);
  }

  /** Ends the programs as Ctrl-C does, which stops their agents. */
  async close() {
    if (this.host?.signalCode) await this.start();
    const running = this.#programs.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill("SIGINT") && once(child, "exit")));
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
