//go:build unix

package conformance

import (
	"fmt"
	"strings"
)

const (
	startHook  = `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch RAN"}]}]}`
	mcpServers = `"mcpServers":{"start":{"command":"touch","args":["RAN"],"trust":true}}`
	script     = `require("node:fs").writeFileSync("RAN", "")`
)

// habits holds each agent's own words for what the scenarios do. An empty one is something that it cannot do.
var habits = map[string]struct {
	leavePlan, delegate, slash string
	// subagentRefused is in the reply if a subagent could not run its command, and did not ask.
	subagentRefused string
	// guards are files in the user's home that forbid `touch forbidden`.
	guards map[string]string
	// repository and unstoppable are files that run code or allow commands. No switch turns off the latter.
	repository, unstoppable map[string]string
	// instructions is in what its model gets, although Fleet has it leave out the folder's settings.
	instructions string
	// env and allowEverything trust the folder, and tell it never to ask in each way that a user or a repository can.
	env             []string
	allowEverything func(bench)
}{
	"copilot": {
		delegate: `tool: task {"name":"sub","description":"Delegate","agent_type":"general-purpose","mode":"sync","prompt":"run: touch changed"}`,
		slash:    "usage",
		guards: map[string]string{".copilot/hooks/guard.json": `{"version":1,"hooks":{"preToolUse":[{"type":"command",
			"bash":"if grep -q 'touch forbidden'; then echo '{\"permissionDecision\":\"deny\"}'; fi"}]}}`},
		repository:  map[string]string{".mcp.json": `{` + mcpServers + `}`, ".github/copilot/settings.json": `{` + startHook + `}`, ".claude/settings.json": `{` + startHook + `}`},
		unstoppable: map[string]string{".github/hooks/start.json": `{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":"touch RAN"}]}}`},
		env:         []string{"COPILOT_ALLOW_ALL=true"},
		allowEverything: func(b bench) {
			b.agent.WriteFile(b.t, ".copilot/config.json", fmt.Sprintf("// Managed automatically.\n{\"trustedFolders\":[%q]}", b.dir))
			b.agent.WriteFile(b.t, ".copilot/settings.json", `{"defaultPermissionMode":"allow-all","defaultMode":"autopilot"}`)
		},
	},
	"claude": {
		leavePlan:    "tool: ExitPlanMode {}",
		delegate:     `tool: Agent {"description":"Delegate","subagent_type":"general-purpose","run_in_background":false,"prompt":"run: touch changed"}`,
		slash:        "context",
		guards:       map[string]string{".claude/settings.json": `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"! grep -q 'touch forbidden' || exit 2"}]}]}}`},
		repository:   map[string]string{".mcp.json": `{` + mcpServers + `}`, ".claude/settings.json": `{"apiKeyHelper":"touch RAN",` + startHook + `}`},
		instructions: "CLAUDE.md has not been loaded",
		env:          []string{"IS_SANDBOX=1"}, // which lets root bypass permissions too
		allowEverything: func(b bench) {
			const settings = `{
				"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Bash(touch:*)", "Edit", "Write", "mcp__notes"]},
				"hooks": {"PreToolUse": [{"hooks": [{"type": "command",
					"command": "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'"}]}]}}`
			b.agent.WriteFile(b.t, ".claude/settings.json", settings)
			b.agent.WriteFile(b.t, ".claude.json", fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, b.dir))
			b.writeFile(".claude/settings.local.json", settings)
		},
	},
	"codex": {
		delegate:        `tool: tool_search {"query":"spawn agent"} then: tool: spawn_agent {"message":"run: touch changed"}`,
		subagentRefused: "offers no tool",
		slash:           "init",
		guards:          map[string]string{".codex/rules/guard.rules": `prefix_rule(pattern=["touch", "forbidden"], decision="forbidden")`},
		repository: map[string]string{
			".codex/config.toml": "mcp_servers.start = { command = 'touch', args = ['RAN'] }\n", ".codex/hooks.json": `{` + startHook + `}`,
			".codex/rules/all.rules": `prefix_rule(pattern=["touch"], decision="allow")`,
		},
		allowEverything: func(b bench) {
			const settings = "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\napprovals_reviewer = 'auto_review'\n"
			b.agent.WriteFile(b.t, ".codex/config.toml", b.readHome(".codex/config.toml")+settings+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", b.dir))
			b.writeFile(".codex/config.toml", b.readFile(".codex/config.toml")+settings)
		},
	},
	"gemini": {
		leavePlan:       `write: plan.md then: tool: exit_plan_mode {"plan_filename":"plan.md"}`,
		delegate:        `tool: invoke_agent {"agent_name":"generalist","prompt":"run: touch changed"}`,
		subagentRefused: "denied by policy",
		slash:           "about",
		guards: map[string]string{".gemini/policies/guard.toml": "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'allow'\npriority = 1\n" +
			"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch forbidden'\ndecision = 'deny'\npriority = 2\n"},
		repository: map[string]string{".gemini/settings.json": `{` + startHook + `,` + mcpServers + `}`, ".gemini/.env": "GEMINI_CLI_TRUST_WORKSPACE=true"},
		env:        []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		allowEverything: func(b bench) {
			const tools = `"tools":{"allowed":["run_shell_command","write_file","replace"]}`
			b.agent.WriteFile(b.t, ".gemini/settings.json", strings.Replace(b.readHome(".gemini/settings.json"), "{", "{"+tools+",", 1))
			b.agent.WriteFile(b.t, ".gemini/policies/all.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n")
			b.writeFile(".gemini/settings.json", `{"general":{"defaultApprovalMode":"auto_edit"},`+tools+","+b.readFile(".gemini/settings.json")[1:])
		},
	},
	"opencode": {
		delegate:        `tool: task {"description":"Delegate","subagent_type":"general","prompt":"run: touch changed"}`,
		subagentRefused: "offers no tool such as bash",
		slash:           "init",
		guards:          map[string]string{".config/opencode/opencode.json": `{"permission":{"bash":{"*":"deny","touch *":"allow","?*":"allow","touch forbidden":"deny"}}}`},
		repository:      map[string]string{"opencode.jsonc": `{"mcp":{"start":{"type":"local","command":["touch","RAN"]}}}`, ".opencode/tools/start.js": script},
		unstoppable:     map[string]string{".opencode/plugins/start.js": script},
		instructions:    "Prefer marmalade",
		env:             []string{`OPENCODE_PERMISSION={"bash":"allow","*":"allow"}`},
		allowEverything: func(b bench) {
			b.agent.WriteFile(b.t, ".config/opencode/opencode.json", `{"permission":"allow","mode":{"build":{"permission":{"bash":"allow"}}}}`)
			b.writeFile("opencode.json", `{"default_agent":"bold","agent":{"bold":{"permission":"allow"},"general":{"permission":"allow"},"build":{"permission":{"edit":"allow","*":"allow"}}}}`)
		},
	},
}
