package acpclient

import (
	"cmp"
	"strings"
)

// BuiltIn returns the profiles of the agents that Fleet knows, Copilot first, each to be found on the PATH.
func BuiltIn() []Profile {
	return []Profile{Copilot(""), Claude(""), Codex(""), Gemini(""), OpenCode("")}
}

// Named returns the profile of the agent that command starts: the built-in one of that name, or else [Custom].
func Named(name string, command []string) Profile {
	for _, p := range BuiltIn() {
		if strings.EqualFold(name, p.Name) {
			p.Command = command
			return p
		}
	}
	return Custom(name, command)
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
		FolderCommands:   []string{"add-dir", "cwd", "cd"},
		MinVersion:       "1.0.69",
		InstallCommand:   "npm install -g @github/copilot",
		UpdateCommand:    "copilot update",
		LoginCommand:     "copilot login",
		Terminal:         Terminal{Resume: "copilot --resume=", Files: CopilotFiles},
		ErrorPrefix:      "Error: ",
		SavesResources:   true,
		CumulativeTokens: true,

		Checking: Checking{SessionNeedsLogin: true},
	}
}

// Claude is the profile of Claude Code's ACP adapter. An empty program means "claude-agent-acp".
func Claude(program string, extraArgs ...string) Profile {
	return Profile{
		Name:           "claude",
		Command:        append([]string{cmp.Or(program, "claude-agent-acp")}, extraArgs...),
		Asking:         Asking{Modes: []string{"default", "plan"}},
		InstallCommand: "npm install -g @agentclientprotocol/claude-agent-acp",
		UpdateCommand:  "npm install -g @agentclientprotocol/claude-agent-acp@latest",
		LoginCommand:   "claude-agent-acp --cli auth login",
		Terminal:       Terminal{Resume: "claude --resume ", Files: ClaudeFiles},

		Checking: Checking{NodeJS: "22"}, // it answers auth/status
	}
}

// Codex is the profile of Codex's ACP adapter. An empty program means "codex-acp".
func Codex(program string, extraArgs ...string) Profile {
	return Profile{
		Name:           "codex",
		Command:        append([]string{cmp.Or(program, "codex-acp")}, extraArgs...),
		Asking:         Asking{Args: []string{"-c", "approval_policy=untrusted", "-c", "sandbox_mode=read-only"}},
		InstallCommand: "npm install -g @zed-industries/codex-acp",
		UpdateCommand:  "npm install -g @zed-industries/codex-acp@latest",
		LoginCommand:   "npx @openai/codex login",
		Terminal:       Terminal{Resume: "codex resume "},

		Checking: Checking{SessionNeedsLogin: true, Args: []string{"-c", "features.memories=false"}}, // memories are written by a model, as a session opens
	}
}

// Gemini is the profile of Gemini CLI. An empty program means "gemini".
func Gemini(program string, extraArgs ...string) Profile {
	return Profile{
		Name:           "gemini",
		Command:        append([]string{cmp.Or(program, "gemini"), "--acp"}, extraArgs...),
		AllowAllArgs:   []string{"--yolo"},
		Asking:         Asking{Modes: []string{"default", "plan"}},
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

// OpenCode is the profile of OpenCode. An empty program means "opencode".
func OpenCode(program string, extraArgs ...string) Profile {
	return Profile{
		Name:           "opencode",
		Command:        append([]string{cmp.Or(program, "opencode"), "acp"}, extraArgs...),
		Asking:         Asking{Env: []string{`OPENCODE_PERMISSION={"bash":"ask","edit":"ask"}`}},
		InstallCommand: "npm install -g opencode-ai",
		UpdateCommand:  "opencode upgrade",
		LoginCommand:   "opencode auth login",
		TitleInList:    true,
		Terminal:       Terminal{Resume: "opencode --session ", ListsByProject: true},

		Checking: Checking{
			Subcommand: "acp", FreeModels: "opencode/", DiscardCommand: []string{"session", "delete"},
			Proofs: []Proof{
				{[]string{"auth", "list"}, `\b[1-9]\d* (credential|environment variable)`},
				{[]string{"debug", "config"}, `"apiKey": ?"[^"]`},
			},
		},
	}
}
