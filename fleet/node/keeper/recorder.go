package keeper

import (
	"cmp"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	maxTitle     = 1 << 10
	maxMessage   = 4 << 10
	maxPlanItems = 200
	// A frame buffer that has grown past this is let go once it is written.
	keptFrames = 128 << 10
)

// recorder numbers a session's events and builds their frames. It does no I/O.
type recorder struct {
	seq    int64
	frames []byte // recorded, and not yet in the journal
	turnID string

	prose       openText // the message or thought that more text continues
	diagnostics openText
	planEntry   fleet.Entry // this turn's plan

	tools      map[string]*toolCall
	toolOrder  []string // ids, oldest first
	staleTools bool     // some call has output that is not yet recorded
}

// openText is an entry that text can be appended to.
type openText struct {
	kind fleet.EntryKind
	id   int64
	size int
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func (r *recorder) emit(event wire.Event) {
	r.seq++
	event.Seq = r.seq
	var err error
	if r.frames, err = wire.AppendEvent(r.frames, event); err != nil {
		r.seq--
		r.notice(fleet.LevelError, "Something that the agent sent could not be recorded: "+wire.Prefix(err.Error(), maxTitle))
	}
}

func (r *recorder) clearFrames() {
	if r.frames = r.frames[:0]; cap(r.frames) > keptFrames {
		r.frames = nil
	}
}

func (r *recorder) report(report wire.Report) { r.emit(wire.Event{Report: &report}) }

func (r *recorder) put(e fleet.Entry) { r.emit(wire.Event{Event: fleet.Event{Entry: &e}}) }

func (r *recorder) extend(id int64, text string) {
	r.emit(wire.Event{Event: fleet.Event{EntryID: id, Append: text}})
}

// add records a new entry, after which text starts afresh. A diagnostic alone does not break a sentence in two.
func (r *recorder) add(e fleet.Entry) fleet.Entry {
	e.ID, e.At, e.TurnID = wire.EntryID(r.seq+1), stamp(time.Now()), cmp.Or(e.TurnID, r.turnID)
	if r.diagnostics = (openText{}); e.Level != fleet.LevelDiagnostic {
		r.prose = openText{}
	}
	r.put(e)
	return e
}

func (r *recorder) beginTurn(id string) {
	r.turnID, r.prose, r.planEntry = id, openText{}, fleet.Entry{}
}

// write adds text to an open entry, and continues in new entries like the template as each fills.
func (r *recorder) write(open *openText, template fleet.Entry, text string) {
	for text != "" {
		template.Continues = open.kind == template.Kind
		piece := wire.Prefix(text, fleet.MaxEntryText-open.size)
		if template.Continues && piece != "" {
			r.extend(open.id, piece)
			open.size += len(piece)
		} else {
			piece = wire.Prefix(text, fleet.MaxEntryText)
			template.Text = piece
			id := r.add(template).ID
			*open = openText{kind: template.Kind, id: id, size: len(piece)}
		}
		text = text[len(piece):]
	}
}

func (r *recorder) prompt(p wire.Prompt) {
	for _, e := range p.Entries() {
		r.add(e)
	}
}

func (r *recorder) notice(level fleet.Level, text string) {
	r.add(fleet.Entry{Kind: fleet.KindNotice, Level: level, Text: text})
}

func (r *recorder) diagnostic(line string) {
	line, _ = elide(strings.TrimSuffix(line, "\n"), fleet.MaxToolOutput)
	r.write(&r.diagnostics, fleet.Entry{Kind: fleet.KindNotice, Level: fleet.LevelDiagnostic}, line+"\n")
}

func planItems(p acpclient.Plan) (items []fleet.PlanItem) {
	for _, item := range p.Items[:min(len(p.Items), maxPlanItems)] {
		items = append(items, fleet.PlanItem{Text: wire.Prefix(item.Text, maxMessage), Status: wire.Prefix(item.Status, maxTitle)})
	}
	return items
}

// plan keeps one entry for each turn's plan, which each version replaces.
func (r *recorder) plan(p acpclient.Plan) {
	items := planItems(p)
	if r.planEntry.ID == 0 {
		r.planEntry = r.add(fleet.Entry{Kind: fleet.KindPlan, Plan: items})
		return
	}
	r.planEntry.Plan = items
	r.put(r.planEntry)
}
