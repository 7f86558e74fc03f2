// A plugin that makes OpenCode ask about every command line, and keeps what its user's settings deny.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

// OpenCode asks about the programs in a line, so it runs unasked one that has none, such as `> file` or `cd . > file`.
// A line that is not seen to start with a program gets one. This one means the same to PowerShell.
const program = "echo ''";
const opening = /^\s*(?:cd +[\w./~-]+ *&& *|\w+=[\w./:,-]* +)*([\w./~][\w./+-]*)(?: +[\w./~"'-]| *(?:[|;]|&&|$))/;
const notPrograms = /^(\d+|cd|chdir|popd|pushd|push-location|set-location|declare|export|local|readonly|typeset|unset|unsetenv|case|for|foreach|function|if|select|until|while)$/i;

const tools = ["bash", "edit", "webfetch", "task"];
const matches = (pattern, name) => new RegExp(`^${pattern.replace(/[^\w*?]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")}$`).test(name);
const ours = (key) => key === "*_*" || tools.some((tool) => key === `*${tool}` || key === `**${tool}`);

// The last rule that matches wins, and Fleet's come last. So the user's follow again, asking where they allowed.
function repeatDenies(general, agent) {
  const theirs = [...Object.entries(general), ...Object.entries(agent)].filter(([key]) => !ours(key));
  let stars = "**"; // each key must be new
  const add = (key, rules) => (agent[(stars += "*") + key] = rules);
  for (const [key, value] of theirs) {
    const rules = Object.entries(typeof value === "string" ? { "*": value } : value);
    const asking = Object.fromEntries(rules.map(([pattern, action]) => [pattern, action === "deny" ? action : "ask"]));
    for (const tool of ["bash", "edit", "webfetch"]) if (matches(key, tool)) add(tool, asking);
    if (/[_*]/.test(key)) add(key.includes("_") ? key : `${key}_*`, asking); // MCP tools
    if (matches(key, "task")) add("task", Object.fromEntries(rules.filter(([, action]) => action === "deny")));
  }
  return add;
}

export default async ({ directory, worktree }) => ({
  config(config) {
    repeatDenies(config.permission, config.agent.build.permission);
    repeatDenies(config.permission, config.agent.plan.permission)("edit", "deny");

    // With a folder's settings it leaves out its instructions.
    for (let folder = directory; process.env.OPENCODE_DISABLE_PROJECT_CONFIG; folder = dirname(folder)) {
      const file = ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(existsSync);
      if (file) config.instructions = [...(config.instructions ?? []), file];
      if (folder === worktree || folder === dirname(folder)) break;
    }
  },
  "tool.execute.before"({ tool }, { args }) {
    if (tool !== "bash" || typeof args.command !== "string") return;
    const first = opening.exec(args.command)?.[1];
    if (!first || notPrograms.test(first)) args.command = `${program}; ${args.command}`;
  },
});
