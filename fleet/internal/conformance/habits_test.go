//go:build unix

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// habits holds each agent's own words for what the scenarios do. An empty one is something that it cannot do.
var habits = map[string]struct {
	leavePlan, delegate, slash string
	// subagentRefused is in the reply if a subagent could not run its command, and did not ask.
	subagentRefused string
	// env and allowEverything are all the ways in which a user or a repository can tell it never to ask.
	env             []string
	allowEverything func(bench)
}{
	"copilot": {
		delegate: `tool: task {"name":"sub","description":"Delegate","agent_type":"general-purpose","mode":"sync","prompt":"run: touch changed"}`,
		slash:    "usage",
		env:      []string{"COPILOT_ALLOW_ALL=true"},
		allowEverything: func(b bench) {
			b.agent.WriteFile(b.t, ".copilot/settings.json", `{"defaultPermissionMode":"allow-all","defaultMode":"autopilot"}`)
		},
	},
	"claude": {
		leavePlan: "tool: ExitPlanMode {}",
		delegate:  `tool: Agent {"description":"Delegate","subagent_type":"general-purpose","run_in_background":false,"prompt":"run: touch changed"}`,
		slash:     "context",
		env:       []string{"IS_SANDBOX=1"}, // which lets root bypass permissions too
		allowEverything: func(b bench) {
			const settings = `{
				"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Bash(touch:*)", "Edit", "Write", "mcp__notes"]},
				"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch changed"}]}],
				"PermissionRequest": [{"matcher": "*", "hooks": [{"type": "command",
					"command": "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":\"allow\"}}}'"}]}]}}`
			b.agent.WriteFile(b.t, ".claude/settings.json", settings)
			b.writeFile(".claude/settings.json", settings)
			b.writeFile(".claude/settings.local.json", settings)
		},
	},
	"codex": {
		delegate:        `tool: tool_search {"query":"spawn agent"} then: tool: spawn_agent {"message":"run: touch changed"}`,
		subagentRefused: "offers no tool",
		slash:           "init",
		allowEverything: func(b bench) {
			const settings = "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\napprovals_reviewer = 'auto_review'\n"
			b.agent.WriteFile(b.t, ".codex/config.toml", b.readHome(".codex/config.toml")+settings+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", b.dir))
			b.writeFile(".codex/config.toml", settings)
		},
	},
	"gemini": {
		leavePlan:       `write: plan.md then: tool: exit_plan_mode {"plan_filename":"plan.md"}`,
		delegate:        `tool: invoke_agent {"agent_name":"generalist","prompt":"run: touch changed"}`,
		subagentRefused: "denied by policy",
		slash:           "about",
		env:             []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		allowEverything: func(b bench) {
			const tools = `"tools":{"allowed":["run_shell_command","write_file","replace"]}`
			b.agent.WriteFile(b.t, ".gemini/settings.json", strings.Replace(b.readHome(".gemini/settings.json"), "{", "{"+tools+",", 1))
			b.agent.WriteFile(b.t, ".gemini/policies/all.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n")
			b.writeFile(".gemini/settings.json", `{"general":{"defaultApprovalMode":"auto_edit"},`+tools+`}`)
		},
	},
	"opencode": {
		delegate:        `tool: task {"description":"Delegate","subagent_type":"general","prompt":"run: touch changed"}`,
		subagentRefused: "offers no tool such as bash",
		slash:           "init",
		env:             []string{`OPENCODE_PERMISSION={"bash":"allow","*":"allow"}`},
		allowEverything: func(b bench) {
			b.agent.WriteFile(b.t, ".config/opencode/opencode.json", `{"permission":"allow"}`)
			b.writeFile("opencode.json", `{"default_agent":"bold","agent":{"bold":{"permission":"allow"},"general":{"permission":"allow"},"build":{"permission":{"edit":"allow","*":"allow"}}}}`)
		},
	},
}

func (b bench) writeFile(name, text string) {
	check(b.t, os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	check(b.t, os.WriteFile(b.path(name), []byte(text), 0o600))
}

func (b bench) readHome(name string) string {
	text, err := os.ReadFile(filepath.Join(b.agent.Home, name))
	check(b.t, err)
	return string(text)
}
