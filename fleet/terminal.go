package fleet

import (
	"context"
	"time"
)

// The limits of terminals.
const (
	MaxTerminals       = 32 // on one Node
	MaxTerminalViewers = 16 // of one terminal
	MaxTerminalCols    = 500
	MaxTerminalRows    = 200
	MaxTerminalData    = 64 << 10 // bytes in one frame
	MaxTerminalUpload  = 25 << 20
	MaxTmuxSessions    = 200 // in a Node's list
	// TerminalWindow is how many bytes of output a viewer may leave unacknowledged before it is sent no more.
	TerminalWindow = 128 << 10
)

// ResourceTerminal is changed only in the sight of those who [CanUseTerminals].
const ResourceTerminal Resource = "terminal"

// CanUseTerminals reports whether the caller may see and use terminals. A program that names no principal may.
func CanUseTerminals(ctx context.Context) bool {
	p, named := PrincipalFrom(ctx)
	return !named || p.Can(ScopeRun) && p.Can(ScopeApprove)
}

// TerminalKind says what a [Terminal] runs.
type TerminalKind string

// The kinds of terminal.
const (
	ShellTerminal TerminalKind = "shell"
	AgentTerminal TerminalKind = "agent" // an agent's own CLI
	TmuxTerminal  TerminalKind = "tmux"  // a client of a [TmuxSession]
)

// Terminal is a program that runs in a pseudo-terminal on a Node.
type Terminal struct {
	ID          string `json:"id"`
	NodeID      string `json:"nodeId"`
	WorkspaceID string `json:"workspaceId,omitempty"`
	PlacementID string `json:"placementId,omitempty"`
	WorktreeID  string `json:"worktreeId,omitempty"`
	SessionID   string `json:"sessionId,omitempty" doc:"The session that it resumed in the agent's own CLI."`
	LocalPath   string `json:"localPath" doc:"The folder in which it began."`

	Kind    TerminalKind `json:"kind" enum:"shell,agent,tmux"`
	Agent   string       `json:"agent,omitempty"`
	Program string       `json:"program" doc:"The name of its shell, its agent's CLI or its tmux session."`
	Name    string       `json:"name,omitempty" doc:"What a person called it."`
	Title   string       `json:"title,omitempty" doc:"What its programs last called it."`
	Command string       `json:"command,omitempty" doc:"The last command that its shell ran."`
	Busy    bool         `json:"busy,omitempty" doc:"Its shell is running a command. Never set on Windows."`

	Durable       bool   `json:"durable,omitempty" doc:"It survives a restart of its Node."`
	AttachCommand string `json:"attachCommand,omitempty" doc:"What shows it in a terminal on its Node's own machine."`
	TmuxSession   string `json:"tmuxSession,omitempty" doc:"The id of the tmux session that it is attached to."`

	Online   bool `json:"online" doc:"False while its Node is away; the rest is then as it last was."`
	Ended    bool `json:"ended,omitempty" doc:"Its program has ended. It stays until a viewer has seen that, for at most ten seconds, or a day if it failed. One that failed before any input stays until it is closed, for at most a day."`
	ExitCode *int `json:"exitCode,omitempty"`

	CreatedAt time.Time `json:"createdAt"`
	Rev       int64     `json:"rev"`
}

// TerminalRequest opens a [Terminal]. It names one of a placement, a worktree, a session and a tmux session.
type TerminalRequest struct {
	PlacementID string `json:"placementId,omitempty"`
	WorktreeID  string `json:"worktreeId,omitempty"`
	Agent       string `json:"agent,omitempty" doc:"Run this agent's own CLI there, in place of a shell."`
	SessionID   string `json:"sessionId,omitempty" doc:"Resume this ended session in its agent's own CLI. A repeat returns the same terminal."`
	NodeID      string `json:"nodeId,omitempty" doc:"With tmuxSession."`
	TmuxSession string `json:"tmuxSession,omitempty" doc:"Attach to the Node's tmux session with this id. A repeat returns the same terminal."`

	Name       string `json:"name,omitempty"`
	Cols       int    `json:"cols,omitempty" doc:"80 if absent."`
	Rows       int    `json:"rows,omitempty" doc:"24 if absent."`
	Foreground string `json:"foreground,omitempty" doc:"The colour of the text, as #rrggbb, for programs that ask."`
	Background string `json:"background,omitempty" doc:"Likewise that of the background."`
	// IdempotencyKey makes a repeat of the request return the first one's terminal, while that is open.
	IdempotencyKey string `json:"-"`
}

// TerminalFilter narrows a list of terminals. Zero fields match everything.
type TerminalFilter struct {
	NodeID      string
	WorkspaceID string
	PlacementID string
	WorktreeID  string
}

// TerminalUpload is a file that was put on a Node for a terminal's program to read.
type TerminalUpload struct {
	Path      string    `json:"path"`
	Text      string    `json:"text" doc:"The path as it is typed: quoted for the shell, if it needs that."`
	ExpiresAt time.Time `json:"expiresAt"`
}

// TmuxSession is a session of the tmux server of a Node's user, which Fleet did not start.
type TmuxSession struct {
	ID            string    `json:"id" doc:"A later session never has the same, even on another server."`
	Name          string    `json:"name"`
	LocalPath     string    `json:"localPath"`
	Command       string    `json:"command,omitempty" doc:"The program in its current pane."`
	Windows       int       `json:"windows"`
	Clients       int       `json:"clients" doc:"How many are attached to it, outside Fleet."`
	Cols          int       `json:"cols"`
	Rows          int       `json:"rows"`
	AttachCommand string    `json:"attachCommand,omitempty"`
	TerminalID    string    `json:"terminalId,omitempty" doc:"The terminal that is attached to it."`
	CreatedAt     time.Time `json:"createdAt"`
}

// TmuxSessionList is a Node's tmux sessions.
type TmuxSessionList struct {
	Items   []TmuxSession `json:"items"`
	Problem string        `json:"problem,omitempty" doc:"Why there can be none."`
}
