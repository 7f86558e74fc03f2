package acpclient

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// A [History] keeps its newest items, as far as these go.
const (
	MaxHistoryItems = 5000
	MaxHistoryBytes = 16 << 20
	// MaxPastText is about the most that an item holds of its text, and of each part of a tool call.
	MaxPastText = 1 << 20
)

// History is a stretch of what a session said before, or elsewhere.
type History struct {
	Items   []Past
	Omitted int // how many older ones did not fit
}

// PastKind says what a [Past] is.
type PastKind string

// The kinds of [Past].
const (
	PastPrompt  PastKind = "prompt"
	PastMessage PastKind = "message"
	PastThought PastKind = "thought"
	PastTool    PastKind = "tool"
	PastPlan    PastKind = "plan"
	PastNote    PastKind = "note"
	PastError   PastKind = "error"
)

// Past is one whole item of a [History], which will not change again.
type Past struct {
	// Place rises through a session's history, and is the same each time that is read in the same way.
	Place int64
	Kind  PastKind
	At    time.Time // in a replay, the session's last activity; zero if the agent does not say
	Text  string
	Tool  Tool // its status is completed, failed or cancelled
	Plan  Plan
}

func (p *Past) size() int {
	size := len(p.Text) + len(p.Tool.Title) + len(p.Tool.Input) + len(*cmp.Or(p.Tool.Output, new("")))
	for _, d := range p.Tool.Diffs {
		size += len(d.Path) + len(d.OldText) + len(d.NewText)
	}
	for _, path := range p.Tool.Paths {
		size += len(path)
	}
	for _, item := range p.Plan.Items {
		size += len(item.Text)
	}
	return size
}

// window gathers the newest items, and gives up those from a place on.
type window struct {
	from    int64
	items   []*Past
	bytes   int
	omitted int
}

func (w *window) add(p *Past) {
	w.items = append(w.items, p)
	w.grow(p.size())
}

func (w *window) grow(bytes int) {
	w.bytes += bytes
	for len(w.items) > MaxHistoryItems || w.bytes > MaxHistoryBytes && len(w.items) > 1 {
		w.bytes -= w.items[0].size()
		if w.items[0].Place >= w.from {
			w.omitted++
		}
		w.items[0], w.items = nil, w.items[1:]
	}
}

// take empties the window. A call that has no result by now will never have one.
func (w *window) take() History {
	h := History{Omitted: w.omitted}
	for _, p := range w.items {
		if p.Kind == PastTool && p.Tool.Status != "completed" && p.Tool.Status != "failed" {
			p.Tool.Status = "cancelled"
		}
		if p.Place >= w.from {
			h.Items = append(h.Items, *p)
		}
	}
	*w = window{from: w.from}
	return h
}

// merge applies an update to a call, and cuts what is very large, so that one call cannot push out all the rest.
func (t *Tool) merge(u Tool) {
	t.ID, t.Title, t.Kind, t.Status = u.ID, cmp.Or(u.Title, t.Title), cmp.Or(u.Kind, t.Kind), cmp.Or(u.Status, t.Status)
	if len(u.Input) > MaxPastText {
		t.Input, _ = json.Marshal(shorten(string(u.Input), MaxPastText)) // a string always encodes
	} else if u.Input != nil {
		t.Input = slices.Clone(u.Input)
	}
	if u.Output != nil {
		t.Output = new(shorten(*u.Output, MaxPastText))
	}
	if u.Diffs != nil {
		t.Diffs = nil
		for _, d := range u.Diffs {
			share := MaxPastText / len(u.Diffs) / 2
			t.Diffs = append(t.Diffs, Diff{d.Path, shorten(d.OldText, share), shorten(d.NewText, share)})
		}
	}
	if u.Paths != nil {
		t.Paths = u.Paths
	}
}

// recollection makes whole items of the updates of a replay.
type recollection struct {
	window
	place int64
	at    time.Time

	// The text that further chunks may continue.
	kind      PastKind
	messageID string
	text      []byte
	cut       bool
}

// An update to a call is looked for this far back. Agents replay a result close behind its call.
const callReach = 512

func (r *recollection) next(p Past) {
	r.place++
	p.Place, p.At = r.place, r.at
	r.add(&p)
}

// note reports whether the update is of a kind that history is made of.
func (r *recollection) note(update gjson.Result) bool {
	switch kind := update.Get("sessionUpdate").Str; kind {
	case "user_message_chunk":
		r.write(PastPrompt, update)
	case "agent_message_chunk":
		r.write(PastMessage, update)
	case "agent_thought_chunk":
		r.write(PastThought, update)
	case "plan":
		r.endText()
		r.next(Past{Kind: PastPlan, Plan: decodePlan(update)})
	case "tool_call", "tool_call_update":
		r.call(kind == "tool_call", update)
	default:
		return false
	}
	return true
}

func (r *recollection) call(announced bool, update gjson.Result) {
	tool, _ := decodeTool(update)
	for _, p := range slices.Backward(r.items[max(len(r.items)-callReach, 0):]) {
		if p.Kind == PastPrompt && announced {
			break // some agents use an id again in a later turn
		}
		if p.Kind == PastTool && p.Tool.ID == tool.ID {
			before := p.size()
			p.Tool.merge(tool)
			r.grow(p.size() - before)
			return
		}
	}
	if announced {
		r.endText()
		p := Past{Kind: PastTool}
		p.Tool.merge(tool)
		r.next(p)
	}
}

func (r *recollection) write(kind PastKind, update gjson.Result) {
	text, source := decodeBlock(update.Get("content"))
	id := field(update, "messageId")
	// Agents that number no messages replay each prompt as one chunk, and its files as further ones.
	if kind != r.kind || id != r.messageID || kind == PastPrompt && id == "" && source.Exists() {
		r.endText()
	} else if kind == PastPrompt {
		text = "\n" + text
	}
	r.kind, r.messageID = kind, id
	room := MaxPastText - len(r.text)
	r.text, r.cut = append(r.text, text[:min(len(text), room)]...), r.cut || len(text) > room
}

func (r *recollection) endText() {
	if r.cut {
		r.text = append(r.text, "… (the rest is left out)"...)
	}
	if len(r.text) > 0 {
		r.next(Past{Kind: r.kind, Text: own(string(r.text))})
	}
	r.kind, r.text, r.cut = "", r.text[:0], false
}
