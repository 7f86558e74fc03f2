package acpclient

import (
	"cmp"
	_ "embed"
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
			// Over ACP it runs a repository's hooks with no regard to trust, and no flag stops it.
			Untrusted: Untrusted{Refuse: map[string]string{".github/hooks/*.json": "", ".github/hooks/*/*": ""}},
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

// In Claude a rule to ask beats any that allows, and a hook that does so before the call. What denies still holds.
// With a folder's settings it leaves out its CLAUDE.md.
const (
	claudeAsks = `"allowDangerouslySkipPermissions":false,"settings":{` +
		`"sandbox":{"autoAllowBashIfSandboxed":false},"permissions":{"disableAutoMode":"disable","ask":[` +
		`"Bash","PowerShell","Monitor","Edit","Write","NotebookEdit","EnterWorktree","ExitWorktree","CronCreate","CronDelete","mcp__*"]}}`
	claudeDistrusts = `"settingSources":["user"],"systemPrompt":{"type":"preset","preset":"claude_code",` +
		`"append":"The project's CLAUDE.md has not been loaded. If it has one, read it before you start work."}`
)

// Claude is the profile of Claude Code's ACP adapter. An empty program means "claude-agent-acp".
func Claude(program string, extraArgs ...string) Profile {
	return Profile{
		Name:    "claude",
		Command: append([]string{cmp.Or(program, "claude-agent-acp")}, extraArgs...),
		// It withholds the first from root.
		AllowAllModes: []string{"bypassPermissions", "acceptEdits"},
		Asking: Asking{
			Modes: []string{"default", "plan"},
			Meta:  acp.Meta{"claudeCode": json.RawMessage(`{"options":{` + claudeAsks + `}}`)},
			// Over ACP it runs a repository's hooks, MCP servers and apiKeyHelper with no regard to trust.
			Untrusted: Untrusted{
				Meta:    acp.Meta{"claudeCode": json.RawMessage(`{"options":{` + claudeAsks + `,` + claudeDistrusts + `}}`)},
				Ignored: []string{".claude/*", ".mcp.json"},
			},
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
			Args: append([]string{"-c", "approval_policy=untrusted", "-c", "approvals_reviewer=user", "-c", "features.multi_agent=false"}, codexHookArgs()...),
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
// Only a rule with an argsPattern holds for the commands that it takes to only read, such as `uniq a b`, which writes b.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "web_fetch"]
argsPattern = "."
decision = "ask_user"
priority = 0

[[rule]]
toolName = "*"
mcpName = "*"
decision = "ask_user"
priority = 0

[[rule]]
toolName = "run_shell_command"
modes = ["plan"]
decision = "deny"
priority = 999
denyMessage = "Commands do not run in plan mode."

[[rule]]
toolName = "generalist"
decision = "deny"
priority = 999
`

// Gemini is the profile of Gemini CLI. An empty program means "gemini".
func Gemini(program string, extraArgs ...string) Profile {
	return Profile{
		Name:         "gemini",
		Command:      append([]string{cmp.Or(program, "gemini"), "--acp"}, extraArgs...),
		AllowAllArgs: []string{"--yolo"},
		Asking: Asking{
			Modes: []string{"default", "plan"},
			File:  TempFile{Name: "fleet.toml", Text: geminiPolicy, Flag: "--admin-policy", GeminiDenies: true},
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
	openCodeConfig = `{"plugin":["{env:FLEET_OPENCODE_PLUGIN}"],"agent":{` +
		`"build":{"permission":{` + openCodeAsks + `,"*task":{"*":"deny","explore":"allow","general":"allow"}}},` +
		`"plan":{"permission":{` + openCodeAsks + `,"**edit":"deny","*task":{"*":"deny","explore":"allow"}}},` +
		`"general":` + openCodeReads + `,"explore":` + openCodeReads + `}}`
)

const namesPlugins = `"plugins?"|\\u00[67]` // or spells a letter as an escape

//go:embed opencode.js
var openCodePlugin string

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
				"OPENCODE_CONFIG_CONTENT": openCodeConfig,
			},
			File: TempFile{Name: "fleet.js", Text: openCodePlugin, Variable: "FLEET_OPENCODE_PLUGIN"},
			// These turn plugins off.
			RefuseArgs: []string{"--pure"},
			DropEnv:    []string{"OPENCODE_PURE"},
			// It has no notion of trust, and runs the tools and MCP servers of any folder. Even with this variable it imports its plugins.
			Untrusted: Untrusted{
				Env:     []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1"},
				Ignored: []string{"opencode.json*", ".opencode/*"},
				Refuse: map[string]string{
					".opencode/plugin/*": "", ".opencode/plugins/*": "",
					"opencode.json": namesPlugins, "opencode.jsonc": namesPlugins,
					".opencode/opencode.json": namesPlugins, ".opencode/opencode.jsonc": namesPlugins,
				},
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
