package fleet

import "time"

// AuditCategory groups the audit's records. Each keeps its own newest [KeptAuditRecords],
// so that no flood in one can push out another.
type AuditCategory string

// The categories.
const (
	AuditSecurity AuditCategory = "security" // people, sign-ins, tokens, Nodes and settings
	AuditDecision AuditCategory = "decision" // what became of each approval and question
	AuditWork     AuditCategory = "work"     // workspaces, placements, sessions and turns
	AuditAccess   AuditCategory = "access"   // files that were read, and terminals that were attached to
	AuditRefusal  AuditCategory = "refusal"  // failed sign-ins and enrollments, and forbidden changes
)

// AuditRecord is one change, or one refusal, and who was behind it. It never holds a secret or a prompt.
type AuditRecord struct {
	ID       int64         `json:"id" doc:"Rises with each record."`
	At       time.Time     `json:"at"`
	Category AuditCategory `json:"category" enum:"security,decision,work,access,refusal"`
	Action   string        `json:"action" doc:"Such as session.stopped. More may be added."`
	ActorID  string        `json:"actorId,omitempty" doc:"That of a person, a token or a Node."`
	Actor    string        `json:"actor" doc:"Its name at the time."`
	Via      Via           `json:"via,omitempty" doc:"password, passkey, provider, device, qr, token, console, node or rule."`
	TargetID string        `json:"targetId,omitempty" doc:"What was changed. For a turn or an approval, its session."`
	Detail   string        `json:"detail" doc:"What happened, for a person."`
}

// AuditFilter narrows the audit. Zero fields match everything.
type AuditFilter struct {
	Category AuditCategory
	ActorID  string
	TargetID string
}
