package acpclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	copilotEvents = "events.jsonl"
	// A place is the second of its event, with room for this many bits of items in that second. So it
	// stays the same when Copilot rewrites the file without some earlier events, as it does to rewind.
	placeBits = 12
	// Calls without a result, and requests without an answer, are remembered up to this number.
	maxOpenCalls = 256
)

// copilotLog makes history of the events.jsonl in which Copilot records a session.
type copilotLog struct {
	keep  func(*Past)
	dir   string
	inDir bool // an event has named dir as the session's folder

	place   int64
	at      time.Time // of the latest event
	working bool
	calls   []*Tool       // those with no result yet
	asked   []openRequest // permissions with no answer yet
}

type openRequest struct{ id, title string }

// read returns the reader's error.
func (l *copilotLog) read(r io.Reader) error {
	for lines := newLineReader(r, func() {}); ; {
		line, skipped, err := lines.next()
		switch {
		case err != nil && !errors.Is(err, io.EOF):
		case skipped > 0:
			l.next(Past{Kind: PastError, Text: fmt.Sprintf("An event of %d MiB is left out here.", skipped>>20)})
		case gjson.ValidBytes(line): // a kill can tear one
			l.note(gjson.ParseBytes(line))
		}
		if err != nil {
			return err
		}
	}
}

func (l *copilotLog) next(p Past) {
	l.place++
	p.Place, p.At = l.place, l.at
	l.keep(&p)
}

func (l *copilotLog) say(kind PastKind, text string) {
	if strings.TrimSpace(text) != "" {
		l.next(Past{Kind: kind, Text: shorten(text, MaxPastText)})
	}
}

func (l *copilotLog) note(event gjson.Result) {
	kind, data := event.Get("type").Str, event.Get("data")
	switch kind {
	case "permission.requested":
		l.ask(data)
		return
	case "permission.completed":
		l.asked = slices.DeleteFunc(l.asked, func(p openRequest) bool { return p.id == data.Get("requestId").Str })
		return
	}
	if present(event.Get("agentId")) || present(data.Get("parentToolCallId")) {
		return // a sub-agent's, whose result comes with the call that started it
	}
	// This comes before the event's own time counts, so that the calls which a kill left open
	// get the same places whether or not the session was read again before it went on.
	if slices.Contains([]string{"assistant.turn_end", "abort", "session.error", "session.shutdown", "session.resume"}, kind) {
		l.halt()
	}
	if at := decodeTime(event.Get("timestamp")); !at.IsZero() {
		l.at, l.place = at, max(l.place, at.Unix()<<placeBits)
	}
	switch kind {
	case "session.start", "session.resume", "session.context_changed":
		l.inDir = l.inDir || sameFolder(cmp.Or(data.Get("context.cwd").Str, data.Get("cwd").Str), l.dir)
	case "user.message":
		l.working = true
		if source := data.Get("source").Str; !strings.HasPrefix(source, "skill-") && !strings.HasPrefix(source, "agent-") && !data.Get("isAutopilotContinuation").Bool() {
			l.say(PastPrompt, data.Get("content").Str)
		}
	case "assistant.turn_start":
		l.working = true
	case "assistant.message":
		l.say(PastThought, data.Get("reasoningText").Str)
		l.say(PastMessage, data.Get("content").Str)
	case "tool.execution_start":
		if len(l.calls) < maxOpenCalls {
			l.calls = append(l.calls, copilotCall(data))
		}
	case "tool.execution_complete":
		l.complete(data)
	case "abort":
		l.say(PastNote, "The turn was cancelled in the terminal.")
	case "session.error":
		l.say(PastError, data.Get("message").Str)
	}
}

func (l *copilotLog) ask(data gjson.Result) {
	request := data.Get("permissionRequest")
	title := cmp.Or(request.Get("fullCommandText").Str, strings.TrimSpace(request.Get("intention").Str+" "+request.Get("fileName").Str))
	if len(l.asked) < maxOpenCalls {
		l.asked = append(l.asked, openRequest{field(data, "requestId"), shorten(title, 1<<10)})
	}
}

func (l *copilotLog) complete(data gjson.Result) {
	i := slices.IndexFunc(l.calls, func(t *Tool) bool { return t.ID == data.Get("toolCallId").Str })
	if i < 0 {
		return
	}
	call, result := l.calls[i], Tool{ID: l.calls[i].ID, Status: "failed"}
	if data.Get("success").Bool() {
		result.Status = "completed"
	}
	call.merge(withOutput(result, cmp.Or(data.Get("result.content").Str, data.Get("error.message").Str)))
	l.calls = slices.Delete(l.calls, i, i+1)
	l.next(Past{Kind: PastTool, Tool: *call})
}

// halt notes that the agent has stopped working, whatever it had begun.
func (l *copilotLog) halt() {
	for _, call := range l.calls {
		l.next(Past{Kind: PastTool, Tool: *call})
	}
	l.working, l.calls, l.asked = false, nil, nil
}

func (l *copilotLog) doing() Doing {
	if len(l.asked) > 0 {
		return Doing{Waiting: true, Title: l.asked[0].title}
	}
	doing := Doing{Working: l.working}
	for _, call := range l.calls {
		if doing = (Doing{Working: true, Title: call.Title}); call.Kind == kindQuestion {
			return Doing{Waiting: true, Title: call.Title}
		}
	}
	return doing
}

// kindQuestion is ACP's kind for a call that is none of the others, which here marks those that a person answers.
const kindQuestion = "other"

// copilotCall describes a call much as Copilot does over ACP.
func copilotCall(data gjson.Result) *Tool {
	name, args := field(data, "toolName"), data.Get("arguments")
	path := field(args, "path")
	about := cmp.Or(path, field(args, "pattern"), field(args, "url"))
	u := Tool{ID: field(data, "toolCallId"), Title: cmp.Or(field(args, "description"), strings.TrimSpace(cmp.Or(field(data, "toolTitle"), name)+" "+about))}
	if present(args) {
		u.Input = json.RawMessage(own(args.Raw))
	}
	if path != "" {
		u.Paths = []string{path}
	}
	switch name {
	case "bash", "powershell":
		u.Kind = "execute"
	case "view":
		u.Kind = "read"
	case "grep", "rg", "glob":
		u.Kind = "search"
	case "web_fetch":
		u.Kind = "fetch"
	case "create", "edit":
		u.Kind, u.Diffs = "edit", []Diff{{path, field(args, "old_str"), cmp.Or(field(args, "new_str"), field(args, "file_text"))}}
	case "apply_patch":
		u.Kind = "edit"
	case "ask_user", "exit_plan_mode":
		u.Kind, u.Title = kindQuestion, cmp.Or(field(args, "message"), field(args, "question"), u.Title)
	}
	u.Title = shorten(u.Title, 1<<10)
	call := new(Tool)
	call.merge(u)
	return call
}
