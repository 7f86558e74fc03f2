package fleet

// The sizes of a [Summary], in bytes.
const (
	MaxSummary      = 64 << 10 // one that a person or an agent wrote
	MaxDrawnSummary = 32 << 10 // one that is drawn from a transcript
)

// SummaryKind says where a [Summary] came from.
type SummaryKind string

// The kinds of summary.
const (
	SummaryDrawn   SummaryKind = "transcript" // excerpts, chosen with no model call
	SummaryWritten SummaryKind = "agent"      // the agent's reply when it was asked for one
)

// Summary is what a fresh session needs in order to carry on the work of another.
type Summary struct {
	SessionID string      `json:"sessionId"`
	Kind      SummaryKind `json:"kind" enum:"transcript,agent" doc:"It is the agent's while the turn that asked for it is the latest, and completed. Otherwise it is drawn from the transcript."`
	Text      string      `json:"text" doc:"Markdown. It is empty if nothing has been said."`
	TurnID    string      `json:"turnId,omitempty" doc:"The turn in which the agent wrote it."`
	Writing   string      `json:"writing,omitempty" doc:"The turn, queued or running, in which the agent has been asked to write one."`
}

// SummarizeRequest asks a session's agent to write its [Summary].
type SummarizeRequest struct {
	Focus string `json:"focus,omitempty" doc:"What the summary should take most care over."`

	// IdempotencyKey makes a repeat of the request return the first one's turn.
	IdempotencyKey string `json:"-"`
}

// CompactRequest continues a session's work in a fresh one, whose agent is given a summary with its first prompt.
type CompactRequest struct {
	Summary     string  `json:"summary,omitempty" doc:"At most 64 KiB. The session's own summary if absent."`
	PlacementID string  `json:"placementId,omitempty" doc:"The session's own if absent. No files move."`
	Agent       string  `json:"agent,omitempty" doc:"The session's own if absent."`
	Prompt      string  `json:"prompt,omitempty" doc:"The first prompt. With none, nothing runs."`
	Name        *string `json:"name,omitempty" doc:"The session's own if absent, and none if blank."`
	YOLO        bool    `json:"yolo,omitempty" doc:"Let the new agent act without asking. Neither the old session nor the Node's default turns this on."`
	Stop        bool    `json:"stop,omitempty" doc:"Stop the old session, once the new one exists."`

	// IdempotencyKey makes a repeat of the request return the first one's session.
	IdempotencyKey string `json:"-"`
}
