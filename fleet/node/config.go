package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/journal"
	"github.com/agentfleet/agentfleet/transport"
)

// The defaults of a [Config].
const (
	DefaultMaxSessions     = 10
	DefaultApprovalTimeout = 30 * time.Minute
	DefaultQuestionTimeout = 24 * time.Hour
	DefaultHostGrace       = 5 * time.Minute
	DefaultNodeGrace       = 15 * time.Minute
	DefaultSetupTimeout    = 30 * time.Minute
	DefaultQuiet           = 3 * time.Second
)

// Config configures a [Node]. A Node that has enrolled needs only DataDir.
type Config struct {
	// DataDir holds the Node's key and its sessions' journals. It is created private to this user.
	DataDir string

	// HostURL, HostID, HostFingerprint and Grant come from a connect command.
	// The first three are remembered on enrolling; a HostURL given later is used for that run.
	HostURL         string
	HostID          string
	HostFingerprint enroll.Fingerprint
	Grant           string
	// Name is the name to enroll under, by default the machine's. Changing it later asks the Host for a rename.
	Name string

	// Agents are the agents on offer, by default [acpclient.BuiltIn]. A session that names none gets the first that is installed.
	Agents      []acpclient.Profile
	MaxSessions int
	// YOLO is the default of sessions whose request does not say.
	YOLO bool
	// Limits are what the Host cannot make this Node do. They are remembered in DataDir, and
	// those of a later Open can only tighten them: a folder outside the remembered ones is an error.
	Limits fleet.NodeLimits
	// ResetLimits forgets the remembered limits, so that only Limits hold.
	ResetLimits bool
	// Env is the agents' environment, by default this process's. Fleet's own variables are always removed.
	Env []string
	// ChatsDir is the folder of the Chats workspace, by default one beside DataDir.
	ChatsDir string
	// ExtraRoots are folders that operators may browse, besides placements and worktrees. They must be within the Limits.
	ExtraRoots []string
	// WorktreesDir holds new worktrees, by default beside DataDir. Those that exist stay where they were made.
	WorktreesDir string
	// PrivateDirs, if set, lists other folders of Fleet's that, like DataDir, no session may work in or above.
	PrivateDirs func() []string

	// Tmux, if set, is the tmux program: terminals then outlive the Node, and the sessions
	// of the server at TmuxSocket, by default the user's own, can be listed and attached.
	Tmux, TmuxSocket string

	// KeeperCommand, if set, runs each keeper as a detached process, so that turns
	// outlive the Node. It must end up in keeper.Main. Agents that run in memory ignore it.
	KeeperCommand []string

	// ApprovalTimeout is how long an approval waits for an answer before it is denied.
	ApprovalTimeout time.Duration
	// QuestionTimeout is how long a question waits for an answer, whether or not the Host can be reached.
	QuestionTimeout time.Duration
	// HostGrace is how long the Host may be unreachable before approvals are denied. Negative means not at all.
	HostGrace time.Duration
	// NodeGrace is how long a detached keeper with no turn waits for its Node to come back.
	NodeGrace time.Duration
	// SetupTimeout is how long a worktree's set-up command may run.
	SetupTimeout time.Duration
	// Quiet is the silence that ends a turn which the agent started by itself.
	Quiet time.Duration
	// JournalLimit is the bytes of a session's output that may wait for the Host before its agent has to.
	JournalLimit int64

	// Link tunes the link to the Host. Its identity is the Node's own.
	Link   transport.Config
	Logger *slog.Logger
}

// complete checks a Config and fills in its defaults.
func (c Config) complete() (_ Config, err error) {
	switch {
	case c.DataDir == "":
		return c, errors.New("a Node needs a data folder: set Config.DataDir")
	case c.MaxSessions < 0 || c.ApprovalTimeout < 0 || c.QuestionTimeout < 0 || c.NodeGrace < 0 || c.SetupTimeout < 0 || c.Quiet < 0 || c.JournalLimit < 0:
		return c, errors.New("a Node's capacity, timeouts and limits cannot be negative")
	case c.MaxSessions > fleet.MaxSessionsPerNode:
		return c, fmt.Errorf("a Node can run at most %d sessions", fleet.MaxSessionsPerNode)
	}
	if c.DataDir, err = filepath.Abs(c.DataDir); err != nil {
		return c, err
	}
	if c.ChatsDir, err = filepath.Abs(cmp.Or(c.ChatsDir, c.DataDir+"-chats")); err != nil {
		return c, err
	}
	if c.WorktreesDir, err = filepath.Abs(cmp.Or(c.WorktreesDir, c.DataDir+"-worktrees")); err != nil {
		return c, err
	}
	if len(c.Agents) == 0 {
		c.Agents = acpclient.BuiltIn()
	}
	for i, agent := range c.Agents {
		if slices.ContainsFunc(c.Agents[:i], func(other acpclient.Profile) bool { return strings.EqualFold(other.Name, agent.Name) }) {
			return c, fmt.Errorf("two agents are named %q; give each a name of its own", agent.Name)
		}
	}
	if c.Env == nil {
		c.Env = os.Environ()
	}
	c.Env = slices.DeleteFunc(slices.Clone(c.Env), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "FLEET_") })
	c.Name = strings.TrimSpace(c.Name)
	c.MaxSessions = cmp.Or(c.MaxSessions, DefaultMaxSessions)
	c.ApprovalTimeout = cmp.Or(c.ApprovalTimeout, DefaultApprovalTimeout)
	c.QuestionTimeout = cmp.Or(c.QuestionTimeout, DefaultQuestionTimeout)
	c.HostGrace = max(cmp.Or(c.HostGrace, DefaultHostGrace), 0)
	c.NodeGrace = cmp.Or(c.NodeGrace, DefaultNodeGrace)
	c.SetupTimeout = cmp.Or(c.SetupTimeout, DefaultSetupTimeout)
	c.Quiet = cmp.Or(c.Quiet, DefaultQuiet)
	c.JournalLimit = cmp.Or(c.JournalLimit, journal.DefaultLimit)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c, nil
}
