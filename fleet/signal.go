package fleet

import "time"

// SignalKind says what a signal is about.
type SignalKind string

// The kinds of signal.
const (
	SignalApproval   SignalKind = "approval"    // an agent waits for a permission
	SignalQuestion   SignalKind = "question"    // an agent waits for an answer
	SignalSession    SignalKind = "session"     // a session failed, or lost part of its transcript
	SignalHeldUp     SignalKind = "held_up"     // an agent is made to wait, as by a Node's full disk
	SignalStorage    SignalKind = "storage"     // the Host cannot write to its database
	SignalClonedNode SignalKind = "cloned_node" // a second machine has a Node's identity
	SignalClock      SignalKind = "clock"       // a Node's clock disagrees with the Host's
)

// Signal is something that needs a person. It closes when its cause is gone.
type Signal struct {
	ID         string     `json:"id"`
	Kind       SignalKind `json:"kind" doc:"approval, question, session, held_up, storage, cloned_node or clock. More may be added."`
	Title      string     `json:"title"`
	SessionID  string     `json:"sessionId,omitempty"`
	NodeID     string     `json:"nodeId,omitempty"`
	ApprovalID string     `json:"approvalId,omitempty"`
	QuestionID string     `json:"questionId,omitempty"`
	CreatedAt  time.Time  `json:"createdAt"`
	Rev        int64      `json:"rev"`
}
