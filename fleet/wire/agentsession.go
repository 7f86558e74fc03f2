package wire

import (
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// AgentSessionWait is how long a Node gives its agents to answer a request about their sessions, the wait for a turn included.
const AgentSessionWait = 45 * time.Second

// AgentSessions is a request about the sessions that a Node's agents keep. The reply is a [fleet.AgentSessionList].
type AgentSessions struct {
	Agent string `json:"agent,omitempty"` // every installed one, if a list names none
	// Placements has the folder of each of the Node's placements, by its id. It is for a list.
	Placements map[string]string `json:"placements,omitempty"`

	// With an ID only that one is listed, and it must belong to the folder Path.
	ID     string `json:"id,omitempty"`
	Path   string `json:"path,omitempty"`
	Delete bool   `json:"delete,omitempty"` // delete it instead
}

// History is how far a transcript has come in taking over what an agent session said outside Fleet.
//
// Each such entry is whole, and has a place, in [Event.History], that is the same whenever the history is read. The
// Host stores the last place with the entry, and a later keeper goes on from there: so no crash loses or doubles one.
type History struct {
	After int64 `json:"after,omitempty"` // the place of the last entry that the Host has
	Files bool  `json:"files,omitempty"` // it is read from the agent's files, whose places are not those of a replay
}

// EndOfHistory is the place of the notice that Fleet has taken over.
const EndOfHistory = 1<<63 - 1

// recalled is an entry with its place.
type recalled struct {
	*fleet.Entry
	History int64 `json:"history,omitempty"`
}
