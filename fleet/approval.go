package fleet

import (
	"encoding/json"
	"time"
)

// ApprovalStatus is what the agent was told.
type ApprovalStatus string

// The statuses of an approval.
const (
	Pending ApprovalStatus = "pending"
	Allowed ApprovalStatus = "allowed"
	Denied  ApprovalStatus = "denied"
	Expired ApprovalStatus = "expired" // denied because no answer came
)

// Decision is an answer to an approval.
type Decision string

// The decisions.
const (
	AllowOnce Decision = "allow_once"
	Deny      Decision = "deny"
)

// Approval is an agent waiting for a permission.
type Approval struct {
	ID        string          `json:"id"`
	SessionID string          `json:"sessionId"`
	EntryID   int64           `json:"entryId" doc:"Its place in the transcript."`
	Title     string          `json:"title" doc:"The agent's own description. Judge by input and diffs."`
	Kind      string          `json:"kind" doc:"The ACP tool kind, such as execute or edit."`
	Input     json.RawMessage `json:"input" doc:"The tool's arguments, as the agent gave them."`
	Command   string          `json:"command,omitempty" doc:"The shell command that it would run. Rules match this."`
	Cwd       string          `json:"cwd,omitempty" doc:"The folder to run it in, if the agent names one."`
	Diffs     []Diff          `json:"diffs,omitempty"`
	Paths     []string        `json:"paths,omitempty"`
	Truncated bool            `json:"truncated,omitempty" doc:"Input or diffs were too large to show whole."`
	Resolved  *Resolution     `json:"resolved,omitempty"`

	Ruling *Ruling       `json:"ruling,omitempty" doc:"The rules that decided it, or why it asks. Absent in a YOLO session."`
	Always []RuleRequest `json:"always,omitempty" doc:"While it is open, the narrowest rules that would have allowed it, if any could."`

	Status    ApprovalStatus `json:"status" enum:"pending,allowed,denied,expired"`
	Decision  Decision       `json:"decision,omitempty" enum:"allow_once,deny" doc:"The answer that was given. The status follows once it has reached the agent."`
	DecidedBy string         `json:"decidedBy,omitempty"`
	Reason    string         `json:"reason,omitempty" doc:"Why it was settled, where no answer settled it."`
	CreatedAt time.Time      `json:"createdAt"`
	ExpiresAt time.Time      `json:"expiresAt"`
	DecidedAt time.Time      `json:"decidedAt,omitzero" required:"false"`
	Rev       int64          `json:"rev,omitempty"`
}

// Open reports whether the approval can still be answered.
func (a Approval) Open() bool { return a.Status == Pending && a.Decision == "" }

// Ruled reports whether the approval stands as a rule or a decider answered it.
func (a Approval) Ruled() bool {
	if a.Ruling == nil || a.Ruling.Effect == EffectAsk {
		return false
	}
	return a.Status == Pending || a.Status == Allowed && a.Decision == AllowOnce || a.Status == Denied && a.Decision == Deny
}

// DecisionRequest answers an [Approval].
type DecisionRequest struct {
	Decision Decision      `json:"decision" enum:"allow_once,deny"`
	Always   []RuleRequest `json:"always,omitempty" doc:"Rules to save with an allow: those that the approval suggests, or wider ones. The agent is still told only once."`
}
