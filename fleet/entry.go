package fleet

import (
	"encoding/json"
	"time"
)

// EntryKind says what an entry is.
type EntryKind string

// The kinds of entry.
const (
	KindPrompt   EntryKind = "prompt"
	KindMessage  EntryKind = "message"
	KindThought  EntryKind = "thought"
	KindTool     EntryKind = "tool"
	KindPlan     EntryKind = "plan"
	KindApproval EntryKind = "approval"
	KindQuestion EntryKind = "question"
	KindTurn     EntryKind = "turn" // the end of a turn
	KindNotice   EntryKind = "notice"
)

// Level is how much a notice matters.
type Level string

// The levels of a notice.
const (
	LevelDiagnostic Level = "diagnostic" // what the agent printed outside the protocol
	LevelInfo       Level = "info"
	LevelSummary    Level = "summary" // of the session that this one was compacted from; it is one entry, of up to [MaxSummary] and a note
	LevelError      Level = "error"
)

// Entry is one item of a transcript.
type Entry struct {
	ID     int64     `json:"id" doc:"Rises through the transcript."`
	Seq    int64     `json:"seq" doc:"The last event that changed it."`
	Kind   EntryKind `json:"kind" doc:"prompt, message, thought, tool, plan, approval, question, turn or notice. Ignore other kinds."`
	At     time.Time `json:"at"`
	TurnID string    `json:"turnId,omitempty"`

	Text      string `json:"text,omitempty" doc:"The prose of a prompt, message, thought or notice; the output of a tool."`
	Continues bool   `json:"continues,omitempty" doc:"Its text carries on that of the last entry of the same kind."`
	Level     Level  `json:"level,omitempty" enum:"diagnostic,info,summary,error" doc:"Of a notice."`

	Attachments []Attachment `json:"attachments,omitempty" doc:"On the first entry of a prompt."`
	Tool        *Tool        `json:"tool,omitempty"`
	Plan        []PlanItem   `json:"plan,omitempty"`
	Approval    *Approval    `json:"approval,omitempty"`
	Question    *Question    `json:"question,omitempty"`

	Outcome Outcome `json:"outcome,omitempty" enum:"completed,cancelled,failed,interrupted" doc:"Of a turn."`
	Error   string  `json:"error,omitempty" doc:"Why a turn failed or was interrupted."`
	Tokens  *Tokens `json:"tokens,omitempty" doc:"What a turn used, where the agent says."`
}

// Size estimates the entry's length in bytes, for bounding pages and queues.
func (e *Entry) Size() int {
	size := 128 + len(e.Text) + len(e.Error)
	for _, a := range e.Attachments {
		size += 48 + len(a.Name) + len(a.Type)
	}
	for _, item := range e.Plan {
		size += 48 + len(item.Text)
	}
	if t := e.Tool; t != nil {
		size += callSize(t.Title, t.Input, t.Diffs, t.Paths)
	}
	if a := e.Approval; a != nil {
		size += callSize(a.Title, a.Input, a.Diffs, a.Paths) + len(a.Command) + len(a.Cwd)
		if a.Resolved != nil {
			size += a.Resolved.size()
		}
	}
	if q := e.Question; q != nil {
		size += q.size()
	}
	return size
}

func callSize(title string, input []byte, diffs []Diff, paths []string) int {
	size := 128 + len(title) + len(input)
	for _, d := range diffs {
		size += 40 + len(d.Path) + len(d.OldText) + len(d.NewText)
	}
	for _, p := range paths {
		size += 4 + len(p)
	}
	return size
}

// ToolStatus is where a tool call stands.
type ToolStatus string

// The statuses of a tool call.
const (
	ToolPending    ToolStatus = "pending"
	ToolInProgress ToolStatus = "in_progress"
	ToolCompleted  ToolStatus = "completed"
	ToolFailed     ToolStatus = "failed"
	ToolCancelled  ToolStatus = "cancelled" // its turn or session ended before the agent gave a result
)

// Finished reports whether the call is over.
func (s ToolStatus) Finished() bool { return s != ToolPending && s != ToolInProgress }

// Tool is a tool call. Its output is the text of its entry.
type Tool struct {
	Title     string          `json:"title"`
	Kind      string          `json:"kind" doc:"The ACP tool kind, such as read, edit or execute."`
	Status    ToolStatus      `json:"status" enum:"pending,in_progress,completed,failed,cancelled"`
	Input     json.RawMessage `json:"input,omitempty"`
	Diffs     []Diff          `json:"diffs,omitempty"`
	Paths     []string        `json:"paths,omitempty"`
	Truncated bool            `json:"truncated,omitempty" doc:"Input or diffs were too large to keep whole."`
	Omitted   int             `json:"omitted,omitempty" doc:"Bytes left out of the middle of the output."`
}

// Diff is a change to one file.
type Diff struct {
	Path    string `json:"path"`
	OldText string `json:"oldText"`
	NewText string `json:"newText"`
}

// PlanItem is one line of an agent's plan.
type PlanItem struct {
	Text   string `json:"text"`
	Status string `json:"status" doc:"pending, in_progress or completed."`
}
