import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A real git repository in a Fleet's home folder, placed as a workspace on the built-in Node. */
export class Repo {
  path = "";
  /** The bare repository that is its origin, if it has one. */
  origin = "";
  placement;
  #fleet;

  /** Its default branch is not main, so that nothing passes by assuming so. */
  static async create(fleet, { name = "shop", branch = "trunk", files = { "README.md": "# Shop\n" }, remote = false } = {}) {
    const repo = new Repo();
    repo.#fleet = fleet;
    repo.path = fleet.folder(name);
    writeFileSync(join(fleet.home, ".gitconfig"), "[user]\n\tname = owner\n\temail = owner@example.com\n");
    repo.git("init", "--initial-branch", branch);
    repo.commit(files, "Begin");
    if (remote) {
      repo.origin = join(fleet.home, "remotes", `${name}.git`);
      repo.git("init", "--bare", "--initial-branch", branch, repo.origin);
      repo.git("remote", "add", "origin", repo.origin);
      repo.git("push", "--set-upstream", "origin", branch);
      repo.git("remote", "set-head", "origin", branch);
    }
    repo.placement = await fleet.place(name);
    return repo;
  }

  /** Runs git in the placement's folder, and returns what it prints. Begin with "-C", path for another. */
  git(...args) {
    const env = { PATH: process.env.PATH, HOME: this.#fleet.home, GIT_CONFIG_NOSYSTEM: "1" };
    return execFileSync("git", args, { cwd: this.path, env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Writes { name: text } into the placement's folder, or into another, such as a worktree's path. */
  write(files, folder = this.path) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  }

  read(name, folder = this.path) {
    return readFileSync(join(folder, name), "utf8");
  }

  /** Writes files, and commits all that has changed in the folder. */
  commit(files, message = "Change", folder = this.path) {
    this.write(files, folder);
    this.git("-C", folder, "add", "--all");
    this.git("-C", folder, "commit", "--message", message);
  }

  /** Makes a worktree with no session. */
  worktree(request = {}) {
    return this.#fleet.api("POST /api/worktrees", { placementId: this.placement.id, ...request });
  }

  /** Starts a session in a fresh worktree, unless the request has a worktreeId. */
  session(request = {}) {
    return this.#fleet.session({ placementId: this.placement.id, ...(request.worktreeId ? {} : { worktree: {} }), ...request });
  }
}
