package acpclient

import "encoding/json"

// Update is one thing that happened in a session. It is a [Text], [Tool],
// [Plan], [Commands], [Options], [Title], [Usage], [Quota], *[Permission],
// [PermissionWithdrawn], *[Question], [QuestionWithdrawn], [QuestionRefused],
// [TurnEnded] or [Diagnostic]. Its text is valid UTF-8,
// and the receiver may keep it.
type Update interface{ update() }

// Text continues the agent's reply or its reasoning. Chunks of one kind that
// were read together arrive as one.
type Text struct {
	Thought bool
	Text    string
}

// Tool announces or changes a tool call. A zero or nil field is unchanged; any
// other replaces what came before.
type Tool struct {
	ID                  string
	Title, Kind, Status string
	Input               json.RawMessage
	// Output is the text of the call's content, or of its raw output when the
	// content holds no text or diff.
	Output *string
	Diffs  []Diff
	Paths  []string
}

// Diff is a change to one file. OldText is empty for a new file.
type Diff struct{ Path, OldText, NewText string }

// Plan replaces the agent's plan.
type Plan struct{ Items []PlanItem }

// PlanItem is one step of a [Plan].
type PlanItem struct{ Text, Status, Priority string }

// Commands replaces the list of slash commands.
type Commands struct{ List []Command }

// Command is a slash command. Its name has no slash, and Hint describes its input.
type Command struct{ Name, Description, Hint string }

// Options replaces the list of pickers.
type Options struct{ List []Option }

// Option is a picker, such as the model or the mode.
type Option struct {
	ID, Name, Category, Value string
	Choices                   []Choice

	older bool // it is not a config option
}

// Choice is one value that an [Option] can take.
type Choice struct{ Value, Name, Description string }

// Title is the agent's name for the session.
type Title struct{ Text string }

// Usage is how full the context window is, in tokens, and what the session has
// cost so far, if the agent says.
type Usage struct {
	ContextUsed, ContextSize int64
	Cost                     *float64
	Currency                 string
}

// PermissionWithdrawn says that the agent no longer waits for an answer.
type PermissionWithdrawn struct{ Permission *Permission }

// Outcome is how a turn ended.
type Outcome string

// The outcomes of a turn.
const (
	Completed   Outcome = "completed"
	Cancelled   Outcome = "cancelled"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted" // the session ended first
)

// TurnEnded follows every accepted [Session.Send], once.
type TurnEnded struct {
	Outcome    Outcome
	StopReason string  // the agent's own word, if it gave one
	Err        error   // why the turn failed or was interrupted
	Tokens     *Tokens // nil if the agent does not say
}

// Tokens is what one turn used.
type Tokens struct{ Input, Output, Cached int64 }

// Diagnostic is a line of the agent's standard output that is not JSON-RPC, or
// a note that something was left out.
type Diagnostic struct{ Text string }

func (Text) update()                {}
func (Tool) update()                {}
func (Plan) update()                {}
func (Commands) update()            {}
func (Options) update()             {}
func (Title) update()               {}
func (Usage) update()               {}
func (*Permission) update()         {}
func (PermissionWithdrawn) update() {}
func (TurnEnded) update()           {}
func (Diagnostic) update()          {}
