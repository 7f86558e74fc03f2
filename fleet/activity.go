package fleet

import "time"

// ActivityKind says what happened.
type ActivityKind string

// The kinds of activity.
const (
	SessionStarted  ActivityKind = "session_started"
	SessionResumed  ActivityKind = "session_resumed"
	SessionEnded    ActivityKind = "session_ended"
	TurnEnded       ActivityKind = "turn_ended"
	ApprovalAsked   ActivityKind = "approval_asked"
	ApprovalDecided ActivityKind = "approval_decided"
	QuestionAsked   ActivityKind = "question_asked"
	QuestionSettled ActivityKind = "question_settled"
)

// Activity is one line of the fleet's timeline. It never changes, and goes when its session is deleted.
type Activity struct {
	ID          string       `json:"id"`
	Kind        ActivityKind `json:"kind" doc:"session_started, session_resumed, session_ended, turn_ended, approval_asked, approval_decided, question_asked or question_settled. Ignore other kinds."`
	At          time.Time    `json:"at"`
	SessionID   string       `json:"sessionId"`
	SessionName string       `json:"sessionName,omitempty" doc:"Its name or title at the time."`
	WorkspaceID string       `json:"workspaceId"`
	NodeID      string       `json:"nodeId"`
	Actor       string       `json:"actor,omitempty" doc:"Who started, resumed or decided, if someone did."`
	Result      string       `json:"result,omitempty" doc:"An ended session's state, a turn's outcome, or the status of a decided approval or a settled question."`
	Text        string       `json:"text,omitempty" doc:"One line: an approval's title, a question, or why a turn or session went wrong."`
	EntryID     int64        `json:"entryId,omitempty" doc:"The place of a turn's end, an approval or a question in the transcript."`
	Rev         int64        `json:"rev"`
}

// ActivityFilter narrows the timeline. Zero fields match everything.
type ActivityFilter struct {
	WorkspaceID string
}
