package host

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Whatever a Node sends passes through here first. A Node is believed about its own sessions,
// but what it says is stored, audited and sent to every watcher, so it must be bounded and well-formed.
// The limits are above all that a keeper produces.
const (
	maxWord     = 256     // characters in a name, a kind or an id
	maxSentence = 8 << 10 // bytes in a message

	maxEntrySize = 4 << 20
	maxEntryText = 2 * fleet.MaxToolOutput
	maxNesting   = 200 // in a tool's input. JSON decoders give up on a deep one, and with it on the whole frame.
	maxCount     = 1 << 40

	maxAgents           = 100
	maxPendingApprovals = 128
	maxPendingQuestions = 128
	maxRunningTurns     = 8
	maxInventory        = 5 * fleet.MaxSessionsPerNode
)

func sentence(text string) string {
	return strings.ToValidUTF8(strings.Clone(wire.Prefix(text, maxSentence)), "\uFFFD")
}

func count(n int64) int64 { return min(max(n, 0), maxCount) }

// oneOf returns value if it is the fallback or one of the others, and else the fallback.
func oneOf[T comparable](value, fallback T, others ...T) T {
	if slices.Contains(others, value) {
		return value
	}
	return fallback
}

func vetHello(hello *wire.Hello) {
	for _, word := range []*string{&hello.OS, &hello.Arch, &hello.Version, &hello.MachineID, &hello.ProcessID} {
		*word = oneLine(*word, maxWord)
	}
	hello.MaxSessions = min(max(hello.MaxSessions, 0), fleet.MaxSessionsPerNode)
	hello.Agents = hello.Agents[:min(len(hello.Agents), maxAgents)]
	for i := range hello.Agents {
		agent := &hello.Agents[i]
		agent.Name, agent.Problem = oneLine(agent.Name, maxWord), sentence(agent.Problem)
	}
	hello.Limits.Folders = hello.Limits.Folders[:min(len(hello.Limits.Folders), fleet.MaxAllowedFolders)]
	if len(hello.ChatsPath) > fleet.MaxPathBytes {
		hello.ChatsPath = ""
	}
}

// vetCode keeps a Node from answering for the Host, as by telling a caller that its sign-in has ended.
func vetCode(code fleet.Code) fleet.Code {
	return oneOf(code, fleet.ErrConflict, fleet.ErrExists, fleet.ErrTooLarge, fleet.ErrNotFound,
		fleet.ErrInvalid, fleet.ErrForbidden, fleet.ErrNodeOffline, fleet.ErrNodeFull, fleet.ErrAgentMissing, fleet.ErrUnsupported, fleet.ErrInternal)
}

func vetExit(exit wire.Exit) wire.Exit {
	cause := oneOf(exit.Cause, wire.CauseFault, wire.CauseStopped, wire.CauseNodeStopped, wire.CauseNodeLost, wire.CauseStartFailed)
	return wire.Exit{Cause: cause, Message: sentence(exit.Message), LeftAt: exit.LeftAt}
}

func vetReport(r *wire.Report) {
	if r.Ready != nil {
		vetReady(r.Ready)
	}
	if u := r.Usage; u != nil {
		u.ContextUsed, u.ContextSize, u.Currency = count(u.ContextUsed), count(u.ContextSize), oneLine(u.Currency, maxWord)
	}
	if r.Controls != nil {
		*r.Controls = wire.BoundControls(*r.Controls)
	}
	if r.Awaits != nil {
		*r.Awaits = oneLine(*r.Awaits, maxWord)
	}
	if r.HeldUp != nil {
		*r.HeldUp = sentence(*r.HeldUp)
	}
	if r.Exit != nil {
		*r.Exit = vetExit(*r.Exit)
	}
}

// vetEntry gives an entry the Host's times, and only statuses that exist. An unknown one never reads as a success.
func vetEntry(e *fleet.Entry, skew time.Duration, now time.Time) {
	correct := func(t *time.Time) {
		// A time that JSON cannot hold would fail every commit that it was part of.
		if *t = t.Add(skew).UTC(); t.Year() < 2000 || t.Year() > 9000 {
			*t = now
		}
	}
	if e.ID <= wire.EpochBase(wire.EpochOf(e.Seq)) || e.ID > wire.EntryID(e.Seq) {
		e.ID = wire.EntryID(e.Seq) // what an earlier epoch said is closed
	}
	correct(&e.At)
	e.Kind, e.TurnID, e.Error = fleet.EntryKind(oneLine(string(e.Kind), maxWord)), oneLine(e.TurnID, maxWord), sentence(e.Error)
	if e.Level != "" {
		e.Level = oneOf(e.Level, fleet.LevelInfo, fleet.LevelDiagnostic, fleet.LevelError)
	}
	if e.Outcome != "" || e.Kind == fleet.KindTurn {
		e.Outcome = oneOf(e.Outcome, fleet.Failed, fleet.Completed, fleet.Cancelled, fleet.Interrupted)
	}
	if t := e.Tokens; t != nil {
		t.Input, t.Output, t.Cached = count(t.Input), count(t.Output), count(t.Cached)
	}
	e.Attachments = e.Attachments[:min(len(e.Attachments), fleet.MaxAttachments)]
	for i, a := range e.Attachments {
		e.Attachments[i] = fleet.Attachment{Name: oneLine(a.Name, maxWord), Type: oneLine(a.Type, maxWord), Size: count(a.Size)}
	}
	for i := range e.Plan {
		e.Plan[i].Status = oneLine(e.Plan[i].Status, maxWord)
	}
	if t := e.Tool; t != nil {
		t.Kind, t.Input = oneLine(t.Kind, maxWord), flatten(t.Input)
		t.Status = oneOf(t.Status, fleet.ToolFailed, fleet.ToolPending, fleet.ToolInProgress, fleet.ToolCompleted, fleet.ToolCancelled)
	}
	if q := e.Question; q != nil {
		*e = fleet.Entry{ID: e.ID, Seq: e.Seq, Kind: fleet.KindQuestion, At: e.At, TurnID: e.TurnID, Question: q}
		q.Status = oneOf(q.Status, fleet.QuestionCancelled, fleet.QuestionPending, fleet.QuestionAnswered, fleet.QuestionDeclined, fleet.QuestionExpired)
		q.Reason, q.Fields = oneLine(q.Reason, maxWord), append([]fleet.Field{}, q.Fields...)
		correct(&q.CreatedAt)
		correct(&q.ExpiresAt)
		if !q.SettledAt.IsZero() {
			correct(&q.SettledAt)
		}
	}
	if a := e.Approval; a != nil {
		e.Kind, a.Kind, a.Reason, a.Input = fleet.KindApproval, oneLine(a.Kind, maxWord), oneLine(a.Reason, maxWord), flatten(a.Input)
		a.Status, a.Rev = oneOf(a.Status, fleet.Denied, fleet.Pending, fleet.Allowed, fleet.Expired), 0
		vetCall(a)
		correct(&a.CreatedAt)
		correct(&a.ExpiresAt)
		if !a.DecidedAt.IsZero() {
			correct(&a.DecidedAt)
		}
	}
}

// flatten turns valid JSON that is nested too deeply into a string of its text.
func flatten(input json.RawMessage) json.RawMessage {
	depth, quoted := 0, false
	for i := 0; i < len(input); i++ {
		switch c := input[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			if depth++; depth > maxNesting {
				text, _ := json.Marshal(string(input)) // a string always encodes
				return text
			}
		}
	}
	return input
}

// excess says which limit an event would take its session past, if any.
func (s *session) excess(event fleet.Event) string {
	e := event.Entry
	if e == nil {
		if have, _ := s.recent.Entry(event.EntryID); len(have.Text)+len(event.Append) > maxEntryText {
			return "more text than one entry holds"
		}
		return ""
	}
	if len(e.Text) > maxEntryText || e.Size() > maxEntrySize {
		return "an entry that is too large"
	}
	if q := e.Question; q != nil && s.question(q.ID) == nil {
		return s.excessQuestion(*q)
	}
	if a := e.Approval; a != nil && a.Status == fleet.Pending && s.approval(a.ID) == nil {
		pending := 0
		for i := range s.Approvals {
			if s.Approvals[i].Status == fleet.Pending {
				pending++
			}
		}
		if pending >= maxPendingApprovals {
			return "more approvals than can wait at once"
		}
	}
	return ""
}

// inPlaceOf returns the notice that stands for an event that was left out.
func inPlaceOf(event fleet.Event, what string, now time.Time) fleet.Event {
	return fleet.Event{Seq: event.Seq, Entry: &fleet.Entry{
		ID: wire.EntryID(event.Seq), Seq: event.Seq, Kind: fleet.KindNotice, Level: fleet.LevelError, At: now,
		Text: "The Node sent " + what + ", which was left out.",
	}}
}
