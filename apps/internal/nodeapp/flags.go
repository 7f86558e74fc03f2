// Package nodeapp is what fleet-node and fleet-host share, since both run a
// Node: its flags, the child processes that it starts, and how it ends.
package nodeapp

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/apps/internal/localhost"
	"github.com/agentfleet/agentfleet/apps/internal/settings"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// The longest wait that a flag can ask for, which keeps it inside a time.Duration.
const maxWaitMS = 365 * 24 * 3600 * 1000

// Flags are the settings of a Node that do not concern its Host.
type Flags struct {
	name, copilot, contextTier, chatsDir string
	agents, trusted, browsable           []string
	worktreesDir                         string
	maxSessions                          int
	approvalTimeoutMS, hostGraceMS       int64
	setupTimeoutMS                       int64
	mock, noMock, yolo, resetLimits      bool
	limits                               fleet.NodeLimits
	tmux                                 tmuxFlags
}

// Register adds the flags to a set.
func Register(flags *pflag.FlagSet) *Flags {
	f := new(Flags)
	flags.StringVar(&f.name, "name", "", "the Node's `name`; enrolling under an existing one reclaims that Node")
	settings.Bind(flags, "name", "FLEET_NODE_NAME", "name")
	flags.IntVar(&f.maxSessions, "max-sessions", node.DefaultMaxSessions, "how many sessions may be live at once")
	settings.Bind(flags, "max-sessions", "FLEET_MAX_SESSIONS", "maxSessions")
	flags.StringVar(&f.copilot, "copilot-command", "", "the `path` of Copilot CLI, if it is not copilot on the PATH")
	settings.Bind(flags, "copilot-command", "FLEET_COPILOT_COMMAND", "copilotCommand")
	flags.StringVar(&f.contextTier, "context-tier", "", "Copilot's context `tier`: default or long_context")
	settings.Bind(flags, "context-tier", "FLEET_CONTEXT_TIER", "contextTier")
	flags.StringArrayVar(&f.agents, "agent", nil, "offer any ACP agent, or replace a built-in one's command, as `NAME=COMMAND`; run with no shell; repeatable")
	settings.Bind(flags, "agent", "", "agents")
	flags.StringArrayVar(&f.trusted, "trust-folder", nil, "let agents run the hooks, plugins and MCP servers of repositories in this `folder`; repeatable")
	settings.Bind(flags, "trust-folder", "FLEET_TRUSTED_FOLDERS", "trustFolders")
	flags.BoolVar(&f.mock, "mock-agent", false, "offer the mock agent, which needs no login, and make it the default")
	settings.Bind(flags, "mock-agent", "FLEET_MOCK_AGENT", "mockAgent")
	flags.BoolVar(&f.noMock, "no-mock-agent", false, "overrule a setting that turns the mock agent on")
	flags.BoolVar(&f.yolo, "yolo", false, "let agents act without asking, unless a session's request says otherwise")
	settings.Bind(flags, "yolo", "FLEET_YOLO", "yolo")
	flags.Int64Var(&f.approvalTimeoutMS, "permission-timeout-ms", node.DefaultApprovalTimeout.Milliseconds(), "deny an approval that has no answer after this long")
	settings.Bind(flags, "permission-timeout-ms", "PERMISSION_TIMEOUT_MS", "permissionTimeoutMs")
	flags.Int64Var(&f.hostGraceMS, "host-grace-ms", node.DefaultHostGrace.Milliseconds(), "deny approvals once the Host has been unreachable this long")
	settings.Bind(flags, "host-grace-ms", "FLEET_HOST_GRACE_MS", "hostGraceMs")
	flags.StringVar(&f.chatsDir, "chats-dir", "", "the `folder` that Chats works in (default: a scratch folder beside the data folder)")
	settings.Bind(flags, "chats-dir", "FLEET_CHATS_DIR", "chatsDir")
	flags.StringVar(&f.worktreesDir, "worktrees-dir", "", "the `folder` that holds new worktrees (default: one beside the data folder)")
	settings.Bind(flags, "worktrees-dir", "FLEET_WORKTREES_DIR", "worktreesDir")
	flags.Int64Var(&f.setupTimeoutMS, "setup-timeout-ms", node.DefaultSetupTimeout.Milliseconds(), "end a worktree's set-up command after this long")
	settings.Bind(flags, "setup-timeout-ms", "FLEET_SETUP_TIMEOUT_MS", "setupTimeoutMs")
	flags.StringArrayVar(&f.browsable, "browse-folder", nil, "let operators browse, download from and upload to this `folder` too; repeatable")
	settings.Bind(flags, "browse-folder", "FLEET_BROWSE_FOLDERS", "browseFolders")
	f.registerLimits(flags)
	f.tmux.register(flags)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		switch name {
		case "host-url":
			name = "url"
		case "node-name":
			name = "name"
		}
		return pflag.NormalizedName(name)
	})
	return f
}

// Config returns the Node that the flags describe, with detached keepers.
func (f *Flags) Config(dataDir string, log *slog.Logger) (node.Config, error) {
	switch {
	case f.maxSessions < 1:
		return node.Config{}, errors.New("--max-sessions must be 1 or more")
	case f.approvalTimeoutMS < 1 || f.approvalTimeoutMS > maxWaitMS:
		return node.Config{}, errors.New("--permission-timeout-ms must be between 1 and a year")
	case f.setupTimeoutMS < 1 || f.setupTimeoutMS > maxWaitMS:
		return node.Config{}, errors.New("--setup-timeout-ms must be between 1 and a year")
	case f.hostGraceMS < 0 || f.hostGraceMS > maxWaitMS:
		return node.Config{}, errors.New("--host-grace-ms must be between 0 and a year")
	}
	self, err := os.Executable()
	if err != nil {
		return node.Config{}, err
	}
	if dataDir, err = filepath.Abs(dataDir); err != nil {
		return node.Config{}, err
	}
	cfg := node.Config{
		DataDir: dataDir, Name: f.name, MaxSessions: f.maxSessions, YOLO: f.yolo, ChatsDir: f.chatsDir, Logger: log,
		Limits: f.limits, ResetLimits: f.resetLimits, WorktreesDir: f.worktreesDir,
		PrivateDirs:     privateDirs,
		KeeperCommand:   []string{self, keeperChild},
		ApprovalTimeout: time.Duration(f.approvalTimeoutMS) * time.Millisecond,
		SetupTimeout:    time.Duration(f.setupTimeoutMS) * time.Millisecond,
		HostGrace:       time.Duration(f.hostGraceMS) * time.Millisecond,
	}
	if cfg.Limits.Folders, err = folderList(f.limits.Folders); err != nil {
		return node.Config{}, err
	}
	if cfg.ExtraRoots, err = folderList(f.browsable); err != nil {
		return node.Config{}, err
	}
	if err := f.tmux.apply(&cfg); err != nil {
		return node.Config{}, err
	}
	if f.yolo && !f.limits.NoYOLO { // it may have come from a .env that nobody looked at
		log.Warn("YOLO is this Node's default: its agents act without asking, unless a session's request says otherwise")
	}
	if f.hostGraceMS == 0 {
		cfg.HostGrace = -1
	}
	if f.mock && !f.noMock {
		cfg.Agents = append(cfg.Agents, acpclient.Mock([]string{self, mockChild, "--state-dir", filepath.Join(dataDir, "mock"), "--pace", "15ms"}))
	}
	agents, err := f.realAgents()
	cfg.Agents = append(cfg.Agents, agents...)
	return cfg, err
}

// privateDirs returns the default data folders, and those of the Hosts that this user is running.
func privateDirs() (dirs []string) {
	for _, folder := range []func() (string, error){localhost.HostDir, localhost.NodeDir, localhost.CLIDir} {
		if dir, err := folder(); err == nil {
			dirs = append(dirs, dir)
		}
	}
	for _, h := range localhost.Running() {
		dirs = append(dirs, h.DataDir)
	}
	return dirs
}

// realAgents returns Copilot, each --agent, and then the other built-in agents.
func (f *Flags) realAgents() ([]acpclient.Profile, error) {
	var tier []string
	if f.contextTier != "" {
		if !slices.Contains([]string{"default", "long_context"}, f.contextTier) {
			return nil, errors.New("--context-tier must be default or long_context")
		}
		tier = []string{"--context", f.contextTier}
	}
	agents := []acpclient.Profile{acpclient.Copilot(f.copilot, tier...)}
	for _, spec := range f.agents {
		name, line, _ := strings.Cut(spec, "=")
		split := shlex.Split
		if runtime.GOOS == "windows" {
			split = windowsWords
		}
		command, err := split(line)
		if name = strings.TrimSpace(name); name == "" || err != nil || len(command) == 0 {
			return nil, fmt.Errorf(`--agent %.24q… must be NAME=COMMAND with its quotes closed, such as --agent "mine=my-agent --acp"`, spec)
		}
		if agent := acpclient.Named(name, command); strings.EqualFold(name, agents[0].Name) {
			agents[0] = agent
		} else {
			agents = append(agents, agent)
		}
	}
	for _, known := range acpclient.BuiltIn() {
		if !slices.ContainsFunc(agents, func(a acpclient.Profile) bool { return strings.EqualFold(a.Name, known.Name) }) {
			agents = append(agents, known)
		}
	}
	return agents, f.trust(agents)
}

func (f *Flags) trust(agents []acpclient.Profile) error {
	folders, err := folderList(f.trusted)
	if err != nil {
		return err
	}
	for i, folder := range folders {
		if strings.TrimSpace(folder) == "" { // which would mean wherever the Node was started
			return errors.New("a trusted folder is blank; give --trust-folder a path")
		}
		if folders[i], err = filepath.Abs(folder); err != nil {
			return err
		}
	}
	for i := range agents {
		agents[i].Asking.Untrusted.Except = folders
	}
	return nil
}
