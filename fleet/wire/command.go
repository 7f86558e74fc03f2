package wire

import (
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// Command is one instruction for a session. Exactly one of its pointers is set.
type Command struct {
	// Number orders the session's commands; each is applied once. It is 0 on
	// the copy of a harmless command that is sent ahead.
	Number int64 `json:"number,omitempty"`

	Start  *Start             `json:"start,omitempty"`
	Prompt *Prompt            `json:"prompt,omitempty"`
	Pick   *fleet.PickRequest `json:"pick,omitempty"`
	Cancel *Cancel            `json:"cancel,omitempty"`
	Decide *Decide            `json:"decide,omitempty"`
	Answer *Answer            `json:"answer,omitempty"`
	Stop   *Exit              `json:"stop,omitempty"`
}

// Harmless reports whether the command only makes less happen. Such a command
// can be repeated, and is carried out even when no disk can record it.
func (c Command) Harmless() bool {
	return c.Stop != nil || c.Cancel != nil || c.Decide != nil && c.Decide.Decision == fleet.Deny
}

// Start launches a session's agent. It is the first command of its epoch.
type Start struct {
	Agent          string   `json:"agent"`
	Path           string   `json:"path"`
	YOLO           bool     `json:"yolo,omitempty"`
	AgentSessionID string   `json:"agentSessionId,omitempty"` // the conversation to continue
	History        *History `json:"history,omitempty"`        // set while the transcript lacks some of that
	Follow         bool     `json:"follow,omitempty"`         // start no agent, and only read its files

	WorktreeID string `json:"worktreeId,omitempty"` // the worktree that Path is in
	// Setup is a shell command to run first, if this is a worktree in which no agent has started.
	Setup string `json:"setup,omitempty"`

	// LeftAt is when Fleet last had the conversation, by the Node's clock. What it has gained since was said elsewhere.
	LeftAt time.Time `json:"leftAt,omitzero"`
}

// Prompt begins a turn.
type Prompt struct {
	TurnID  string            `json:"turnId"`
	Text    string            `json:"text"`
	Options map[string]string `json:"options,omitempty"` // picker values to set first
	Files   []File            `json:"files,omitempty"`

	// Background goes to the agent ahead of the text, and is no part of the transcript.
	Background string `json:"background,omitempty"`
}

// Form is how a file goes to the agent.
type Form string

// The forms.
const (
	FormImage Form = "image"
	FormText  Form = "text" // in UTF-8
	FormName  Form = "name" // its bytes go nowhere
)

// File describes an attachment. No command holds its bytes, which would keep a cancel
// waiting behind them: the keeper asks for them when it is ready, and gets an [Upload].
type File struct {
	fleet.Attachment
	Form   Form  `json:"form"`
	Length int64 `json:"length,omitempty"` // its bytes in the upload
}

// Length returns the bytes of the upload for some files.
func Length(files []File) (length int64) {
	for _, f := range files {
		length += f.Length
	}
	return length
}

// Attachments returns what a transcript keeps of some files.
func Attachments(files []File) (attachments []fleet.Attachment) {
	for _, f := range files {
		attachments = append(attachments, f.Attachment)
	}
	return attachments
}

// Cancel ends a turn if it is still running.
type Cancel struct {
	TurnID string `json:"turnId"`
}

// Answer answers a question if it is still pending.
type Answer struct {
	EntryID int64 `json:"entryId"`
	fleet.Answer
}

// Decide answers an approval if it is still pending.
type Decide struct {
	EntryID  int64          `json:"entryId"`
	Decision fleet.Decision `json:"decision"`
	// ByRule says that no person has looked, so an allow holds only if its paths still lead where they did.
	ByRule bool `json:"byRule,omitempty"`
}
