// Package render turns a session's events into text for a terminal. Whatever it prints is harmless.
package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// A printer remembers at most this many entries, and forgets the older half at a time.
const maxRemembered = 20_000

// Printer prints each part of a transcript once, however often its entry is put
// again. It keeps no text, only how much of each entry it has printed.
type Printer struct {
	Messages *term.Stream // the agent's message text, and nothing else
	Details  *term.Stream // everything else; it may be the same stream
	Prompts  bool         // print prompts and the ends of turns too
	Verbose  bool         // print whole tool output, diffs and the agent's diagnostics

	entries   map[int64]*progress
	forgotten int64 // the highest id that was forgotten
	cleaners  map[fleet.EntryKind]*term.Cleaner
	last      *progress // the entry that printed last
	plan      []fleet.PlanItem
}

type progress struct {
	kind     fleet.EntryKind
	level    fleet.Level
	seq      int64
	printed  int  // bytes of its text
	opening  bool // it starts a passage, and has not yet printed any of it
	finished bool
}

// Skip notes an entry as printed, so that only what is added to it will be.
func (p *Printer) Skip(e fleet.Entry) {
	at, _ := p.track(&e)
	at.seq, at.printed = e.Seq, len(e.Text)
}

// Knows reports whether an entry was printed or skipped.
func (p *Printer) Knows(id int64) bool { return p.entries[id] != nil }

// Print prints what is new in an event. It ignores an append to an entry that it has not seen.
func (p *Printer) Print(event fleet.Event) {
	e := event.Entry
	if e == nil {
		if at := p.entries[event.EntryID]; at != nil && event.Seq > at.seq {
			at.seq = event.Seq
			p.prose(at, event.Append)
		}
		return
	}
	at, first := p.track(e)
	if !first && e.Seq <= at.seq {
		return
	}
	at.seq = e.Seq
	switch {
	case e.Tool != nil:
		p.tool(at, e, first)
	case e.Approval != nil:
		p.approval(at, e.Approval)
	case e.Question != nil:
		p.question(at, e.Question)
	case e.Kind == fleet.KindPlan:
		p.planned(at, e.Plan)
	case e.Kind == fleet.KindTurn:
		if first && p.Prompts {
			p.Messages.EndLine()
			p.row(at, outcomeStyle(e.Outcome), "── "+strings.TrimSuffix(term.Line(string(e.Outcome)+": "+e.Error), ": "))
		}
	default:
		p.prose(at, e.Text[min(at.printed, len(e.Text)):])
	}
}

func (p *Printer) track(e *fleet.Entry) (at *progress, first bool) {
	if at = p.entries[e.ID]; at != nil {
		return at, false
	}
	if p.entries == nil {
		p.entries, p.cleaners = map[int64]*progress{}, map[fleet.EntryKind]*term.Cleaner{}
	}
	if len(p.entries) >= maxRemembered {
		p.forgotten = max(p.forgotten, slices.Sorted(maps.Keys(p.entries))[maxRemembered/2])
		maps.DeleteFunc(p.entries, func(id int64, _ *progress) bool { return id <= p.forgotten })
	}
	at = &progress{kind: e.Kind, level: e.Level, opening: !e.Continues}
	if e.ID <= p.forgotten {
		at.printed = len(e.Text)
	}
	p.entries[e.ID] = at
	return at, true
}

// prose prints the next piece of a prompt, message, thought or notice.
func (p *Printer) prose(at *progress, piece string) {
	at.printed += len(piece)
	stream, style, margin := p.Details, term.Dim, "  "
	switch {
	case at.kind == fleet.KindMessage:
		stream, style, margin = p.Messages, term.Plain, ""
	case at.kind == fleet.KindThought:
	case at.kind == fleet.KindPrompt && p.Prompts:
		style, margin = term.Bold, "> "
	case at.level == fleet.LevelSummary:
		if margin = "| "; !p.Prompts {
			return
		}
	case at.kind == fleet.KindNotice && at.level == fleet.LevelError:
		style, margin = term.Red, "! "
	case at.kind == fleet.KindNotice && (at.level != fleet.LevelDiagnostic || p.Verbose):
		margin = "! "
	default:
		return
	}
	// A sequence can span the entries of one passage, but must not swallow the start of the next.
	if at.opening || p.cleaners[at.kind] == nil {
		p.cleaners[at.kind] = new(term.Cleaner)
	}
	if piece == "" {
		return
	}
	// Message text that carries on gains no newline on a stream of its own.
	if at.opening {
		stream.EndLine()
	}
	if p.last != nil && p.last.kind != at.kind {
		p.Details.EndLine()
	}
	at.opening, p.last = false, at
	piece = p.cleaners[at.kind].Clean(piece)
	if margin == "" {
		stream.Print(piece)
		return
	}
	for line := range strings.Lines(piece) {
		if !stream.MidLine() {
			line = margin + line
		}
		stream.Print(stream.Paint(style, line))
	}
}

func (p *Printer) row(at *progress, style term.Style, text string) {
	p.Details.Row(p.Details.Paint(style, text))
	p.last = at
}

// planned prints a new plan whole, and of a known one the steps that have moved on.
func (p *Printer) planned(at *progress, plan []fleet.PlanItem) {
	known := slices.EqualFunc(p.plan, plan, func(a, b fleet.PlanItem) bool { return a.Text == b.Text })
	marks := map[string]string{"completed": "[x] ", "in_progress": "[>] "}
	for i, item := range plan {
		if !known || item.Status != p.plan[i].Status {
			p.row(at, term.Cyan, cmp.Or(marks[item.Status], "[ ] ")+term.Short(item.Text, rowWidth))
		}
	}
	p.plan = plan
}

func outcomeStyle(outcome fleet.Outcome) term.Style {
	if outcome == fleet.Completed {
		return term.Dim
	}
	return term.Red
}
