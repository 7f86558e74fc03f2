package fleet

import "time"

const (
	// RecentlyActive is how long after its last activity an [AgentSession] counts as recent.
	RecentlyActive = time.Hour
	// MaxAgentSessions is how many of a Node's agent sessions are listed: the newest.
	MaxAgentSessions = 2000
	// MaxAgentSessionID is the most bytes in an agent session's id.
	MaxAgentSessionID = 512
)

// AgentSession is an agent's own record of a conversation, whether that was begun in Fleet or in a terminal.
type AgentSession struct {
	ID         string    `json:"id" doc:"The agent's own id for it."`
	Agent      string    `json:"agent"`
	Title      string    `json:"title,omitempty"`
	LocalPath  string    `json:"localPath" doc:"The folder that it works in."`
	ActiveAt   time.Time `json:"activeAt,omitzero" required:"false" doc:"Absent if the agent does not say."`
	Recent     bool      `json:"recent" doc:"It was active within the last hour."`
	InTerminal *bool     `json:"inTerminal,omitempty" doc:"A program outside Fleet has it open now. Absent where that cannot be known."`
	CanFollow  bool      `json:"canFollow,omitempty" doc:"It is open in a terminal, and Fleet can follow it there."`

	SessionID   string `json:"sessionId,omitempty" doc:"The Fleet session that has it already."`
	PlacementID string `json:"placementId,omitempty" doc:"A placement of its folder, from which it can be adopted or followed."`
}

// AgentSessionList is a page of a Node's agent sessions.
type AgentSessionList struct {
	Items    []AgentSession `json:"items"`
	Next     string         `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
	Unlisted []Unlisted     `json:"unlisted,omitempty" doc:"The agents whose sessions are missing."`
	LeftOut  []LeftOut      `json:"leftOut,omitempty" doc:"How many sessions are on no page, and why."`
}

// LeftOut counts the agent sessions that a Node does not list, for one reason.
type LeftOut struct {
	Count  int    `json:"count"`
	Reason string `json:"reason" doc:"Words that follow \"3 sessions\"."`
}

// Unlisted is an agent that did not list its sessions.
type Unlisted struct {
	Agent   string `json:"agent"`
	Problem string `json:"problem"`
}

// TerminalState is what a followed session is doing in its terminal.
type TerminalState string

// The states of a terminal.
const (
	TerminalIdle    TerminalState = "idle"
	TerminalWorking TerminalState = "working"
	TerminalWaiting TerminalState = "waiting" // for an answer, which can only be given there
	TerminalClosed  TerminalState = "closed"
)

// Followed is what a followed session's files last showed.
type Followed struct {
	State TerminalState `json:"state" enum:"idle,working,waiting,closed" doc:"Waiting means for an answer, which can only be given in the terminal."`
	Title string        `json:"title,omitempty" doc:"The tool call that it works on or asks about."`
}
