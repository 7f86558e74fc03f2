package acpclient

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// BuiltIn returns the profiles of the agents that Fleet knows, Copilot first, each to be found on the PATH.
func BuiltIn() []Profile {
	return []Profile{Copilot(""), Claude(""), Codex(""), Gemini(""), OpenCode("")}
}

// Named returns the profile of the agent that command starts. That is a built-in one if command has its
// program or its npm package, or failing that if name is its name. Any other is [Custom].
func Named(name string, command []string) Profile {
	known := BuiltIn()
	if i := slices.IndexFunc(known, func(p Profile) bool { return p.startedBy(command) }); i >= 0 {
		p := known[i]
		if !slices.ContainsFunc(command, func(word string) bool { return word == "acp" || strings.HasSuffix(word, "-acp") }) {
			command = slices.Concat(command, p.Command[1:]) // or it would wait for a terminal
		}
		p.Name, p.Command = name, command
		return p
	}
	if i := slices.IndexFunc(known, func(p Profile) bool { return strings.EqualFold(name, p.Name) }); i >= 0 {
		p := known[i]
		p.Command, p.InstallCommand = command, "" // which would not install this program
		return p
	}
	return Custom(name, command)
}

func (p Profile) startedBy(command []string) bool {
	pkg := strings.TrimPrefix(p.InstallCommand, "npm install -g ")
	for _, word := range command {
		name := programName(word)
		if name == p.Command[0] || word == pkg || strings.HasPrefix(word, pkg+"@") {
			return true
		}
		// Only what leads up to a program is passed over: in "bridge gemini", gemini is an argument.
		if !slices.Contains([]string{"env", "node", "npx", "bunx", "-y", "--yes"}, name) && !strings.Contains(word, "=") {
			break
		}
	}
	return false
}

// Copilot is the profile of GitHub Copilot CLI. An empty program means "copilot".
func Copilot(program string, extraArgs ...string) Profile {
	// There is no --no-auto-update here: with it Copilot ignores the version
	// that `copilot update` fetched.
	return Profile{
		Name:         "copilot",
		Command:      append([]string{cmp.Or(program, "copilot"), "--acp"}, extraArgs...),
		AllowAllArgs: []string{"--allow-all"},
		Asking: Asking{
			Set:          []Setting{{"allow_all", "off"}},
			RefuseValues: []Setting{{"mode", "https://agentclientprotocol.com/protocol/session-modes#autopilot"}},
			// "goal" and "yolo" are aliases that Copilot does not list.
			RefuseCommands: []string{"allow-all", "yolo", "permissions", "autopilot", "goal"},
			// Under --allow-all-tools or COPILOT_ALLOW_ALL, Copilot does not ask
			// even though allow_all reads "off".
			RefuseArgs: []string{"--allow-all", "--yolo", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--autopilot"},
			DropEnv:    []string{"COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL", "COPILOT_PLAN_THEN_AUTOPILOT"},
		},
		FolderCommands: []string{"add-dir", "cwd", "cd"},
		MinVersion:     "1.0.69",
		InstallCommand: "npm install -g @github/copilot",
		UpdateCommand:  "copilot update",
		LoginCommand:   "copilot login",
		Terminal:       Terminal{Resume: "copilot --resume=", Files: CopilotFiles},
		ErrorPrefix:    "Error: ",
		SavesResources: true,
		Counting:       Counting{Span: SinceStart, InputHasCache: true},
		SignedOutWords: []string{"Your credentials may be expired or invalid"},

		KeepsUnfinished: true,

		Checking: Checking{SessionNeedsLogin: true},
	}
}

// In Claude a rule to ask beats any that allows, and rules that deny still hold. Hooks are off because
// one, even a repository's, can answer in a person's place.
const claudeOptions = `{"options":{"allowDangerouslySkipPermissions":false,"settings":{"disableAllHooks":true,` +
	`"sandbox":{"autoAllowBashIfSandboxed":false},"permissions":{"disableAutoMode":"disable","ask":[` +
	`"Bash","PowerShell","Monitor","Edit","Write","NotebookEdit","EnterWorktree","ExitWorktree","CronCreate","CronDelete","mcp__*"]}}}}`

// Claude is the profile of Claude Code's ACP adapter. An empty program means "claude-agent-acp".
func Claude(program string, extraArgs ...string) Profile {
	return Profile{
		Name:    "claude",
		Command: append([]string{cmp.Or(program, "claude-agent-acp")}, extraArgs...),
		// It withholds the first from root.
		AllowAllModes: []string{"bypassPermissions", "acceptEdits"},
		Asking: Asking{
			Modes: []string{"default", "plan"},
			Meta:  acp.Meta{"claudeCode": json.RawMessage(claudeOptions)},
		},
		InstallCommand: "npm install -g @agentclientprotocol/claude-agent-acp",
		UpdateCommand:  "npm install -g @agentclientprotocol/claude-agent-acp@latest",
		LoginCommand:   "claude-agent-acp --cli auth login",
		Terminal:       Terminal{Resume: "claude --resume ", Files: ClaudeFiles},

		KeepsUnfinished: true,

		Checking: Checking{NodeJS: "22"}, // it answers auth/status
	}
}

// Codex is the profile of Codex's ACP adapter. An empty program means "codex-acp".
func Codex(program string, extraArgs ...string) Profile {
	return Profile{
		Name:         "codex",
		Command:      append([]string{cmp.Or(program, "codex-acp")}, extraArgs...),
		AllowAllArgs: []string{"-c", "approval_policy=never", "-c", "sandbox_mode=danger-full-access"},
		Asking: Asking{
			// Under any other policy it runs what its sandbox permits, and another reviewer would answer in a person's place.
			// What a subagent asks never reaches the client, so it would wait for ever.
			Args: []string{"-c", "approval_policy=untrusted", "-c", "approvals_reviewer=user", "-c", "features.multi_agent=false"},
			// In its default sandbox, which is read-only, a command that was allowed can fail to write.
			DefaultArgs: map[string][]string{"sandbox_mode": {"-c", "sandbox_mode=workspace-write"}},
			Modes:       []string{"read-only"},
		},
		DenyCancels:    true,
		SignedOutWords: []string{"status 401 Unauthorized", `"codex_error_info":"unauthorized"`},
		InstallCommand: "npm install -g @zed-industries/codex-acp",
		UpdateCommand:  "npm install -g @zed-industries/codex-acp@latest",
		LoginCommand:   "npx @openai/codex login",
		Terminal:       Terminal{Resume: "codex resume "},

		KeepsUnfinished: true,

		Checking: Checking{
			SessionNeedsLogin: true,
			Args:              []string{"-c", "features.memories=false"}, // a model writes them, as a session opens
			LinuxHelper:       "bwrap",
			NoHelper:          "`bwrap` is not on the Node's PATH, and without it Codex from npm cannot edit a file unless its session is YOLO. Install the package bubblewrap.",
		},
	}
}

// An administrator's policy outranks all of Gemini's settings, and its plan mode, whose ban on commands is therefore repeated.
// What a subagent asks never reaches the client, and its turn hangs, so settings cannot turn on the one that writes.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "web_fetch"]
decision = "ask_user"
priority = 100

[[rule]]
toolName = "*"
mcpName = "*"
decision = "ask_user"
priority = 100

[[rule]]
toolName = "run_shell_command"
modes = ["plan"]
decision = "deny"
priority = 200
denyMessage = "Commands do not run in plan mode."

[[rule]]
toolName = "generalist"
decision = "deny"
priority = 100
`

// Gemini is the profile of Gemini CLI. An empty program means "gemini".
func Gemini(program string, extraArgs ...string) Profile {
	return Profile{
		Name:         "gemini",
		Command:      append([]string{cmp.Or(program, "gemini"), "--acp"}, extraArgs...),
		AllowAllArgs: []string{"--yolo"},
		Asking: Asking{
			Modes: []string{"default", "plan"},
			File:  TempFile{Flag: "--admin-policy", Pattern: "fleet-gemini-*.toml", Text: geminiPolicy},
		},
		ModePrefix:     "[MODE_UPDATE] ",
		Counting:       Counting{InputHasCache: true},
		SignedOutWords: []string{"API key not valid"},
		InstallCommand: "npm install -g @google/gemini-cli",
		UpdateCommand:  "npm install -g @google/gemini-cli@latest",
		LoginCommand:   "gemini",
		Terminal:       Terminal{Resume: "gemini --resume "},

		Checking: Checking{
			NodeJS: "20", SessionNeedsLogin: true,
			// With a Google login that has lapsed, it would open a browser.
			Env: []string{"NO_BROWSER=true"}, LoginPrompt: "visit the following URL to authorize",
		},
	}
}

// OpenCode follows the last rule that matches, and an agent's own rules come after the general ones. A key
// that is new goes last when settings are merged, so these are patterns that nobody else would write. *_*
// matches MCP tools. What a subagent asks never reaches the client, and its turn hangs, so subagents only read.
const (
	openCodeAsks   = `"*bash":"ask","*edit":"ask","*webfetch":"ask","*_*":"ask"`
	openCodeReads  = `{"permission":{"*bash":"deny","*edit":"deny","*webfetch":"deny","*_*":"deny","*task":"deny","*read":{"*.env":"deny","*.env.*":"deny"}}}`
	openCodeAgents = `{"agent":{` +
		`"build":{"permission":{` + openCodeAsks + `,"*task":{"*":"deny","explore":"allow","general":"allow"}}},` +
		`"plan":{"permission":{` + openCodeAsks + `,"**edit":"deny","*task":{"*":"deny","explore":"allow"}}},` +
		`"general":` + openCodeReads + `,"explore":` + openCodeReads + `}}`
)

// OpenCode is the profile of OpenCode. An empty program means "opencode".
func OpenCode(program string, extraArgs ...string) Profile {
	return Profile{
		Name:    "opencode",
		Command: append([]string{cmp.Or(program, "opencode"), "acp"}, extraArgs...),
		// It allows the rest as it is. A subagent that asked about these would wait for ever.
		AllowAllJSONEnv: map[string]string{"OPENCODE_PERMISSION": `{"external_directory":"allow","doom_loop":"allow"}`},
		Asking: Asking{
			Modes: []string{"build", "plan"},
			JSONEnv: map[string]string{
				"OPENCODE_PERMISSION":     `{` + openCodeAsks + `}`,
				"OPENCODE_CONFIG_CONTENT": openCodeAgents,
			},
		},
		Counting:       Counting{Span: LastCall},
		InstallCommand: "npm install -g opencode-ai",
		UpdateCommand:  "opencode upgrade",
		LoginCommand:   "opencode auth login",
		TitleInList:    true,
		Terminal:       Terminal{Resume: "opencode --session ", ListsByProject: true},

		KeepsUnfinished: true,

		Checking: Checking{
			Subcommand: "acp", FreeModels: "opencode/", DiscardCommand: []string{"session", "delete"},
			Proofs: []Proof{
				{[]string{"auth", "list"}, `\b[1-9]\d* (credential|environment variable)`},
				{[]string{"debug", "config"}, `"apiKey": ?"[^"]`},
			},
		},
	}
}
