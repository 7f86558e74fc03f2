package keeper

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	maxToolDetail = 256 << 10 // a call's input, and again its diffs
	maxFiles      = 100       // diffs or paths in one call
	// Calls are remembered so that updates find them: this many, of which few may be finished ones.
	maxCalls         = 512
	maxFinishedCalls = 16
)

// toolCall is a call as its entry has it, or will once it is no longer stale.
type toolCall struct {
	entry fleet.Entry
	stale bool
}

// isNewCall reports whether an update announces a call. Some agents use an id
// again, and the later call must not overwrite the earlier.
func (r *recorder) isNewCall(u acpclient.Tool) bool {
	call := r.tools[u.ID]
	if call == nil {
		return true
	}
	starts := u.Status == string(fleet.ToolPending) || u.Status == string(fleet.ToolInProgress)
	laterTurn := r.turnID != "" && r.turnID != call.entry.TurnID
	return u.Title != "" && (laterTurn || starts && call.entry.Tool.Status.Finished())
}

// tool records a call or a change to one. Agents repeat all the output so far in
// each update, so only what is new is appended; past the limit, where head and
// tail replace the whole, output is recorded every few seconds and at the end.
func (r *recorder) tool(u acpclient.Tool) {
	isNew := r.isNewCall(u)
	call := r.tools[u.ID]
	if isNew {
		call = &toolCall{entry: fleet.Entry{Kind: fleet.KindTool, Tool: &fleet.Tool{Kind: "other", Status: fleet.ToolPending}}}
	}
	before, beforeText := *call.entry.Tool, call.entry.Text
	next := before
	mergeCall(&next, u, maxToolDetail)
	changed := !reflect.DeepEqual(next, before)
	if u.Output != nil {
		call.entry.Text, next.Omitted = elide(*u.Output, fleet.MaxToolOutput)
	}
	call.entry.Tool = &next

	added, grew := strings.CutPrefix(call.entry.Text, beforeText)
	switch {
	case isNew:
		call.entry = r.add(call.entry)
		r.remember(u.ID, call)
	case changed || beforeText == "" && added != "": // an entry with no text is never appended to
		r.put(call.entry)
		call.stale = false
	case grew && added == "":
	case grew && next.Omitted == 0 && !call.stale:
		r.extend(call.entry.ID, added)
	default:
		call.stale, r.staleTools = true, true
	}
}

func (r *recorder) remember(id string, call *toolCall) {
	r.forgetCall(id)
	r.tools[id], r.toolOrder = call, append(r.toolOrder, id)
	finished := slices.DeleteFunc(slices.Clone(r.toolOrder), func(id string) bool { return !r.tools[id].entry.Tool.Status.Finished() })
	for _, id := range finished[:max(0, len(finished)-maxFinishedCalls)] {
		r.forgetCall(id)
	}
	if len(r.toolOrder) > maxCalls {
		r.forgetCall(r.toolOrder[0])
	}
}

func (r *recorder) forgetCall(id string) {
	if call := r.tools[id]; call != nil {
		if call.stale {
			r.put(call.entry)
		}
		delete(r.tools, id)
		r.toolOrder = slices.DeleteFunc(r.toolOrder, func(other string) bool { return other == id })
	}
}

// flushTools records the output that was held back.
func (r *recorder) flushTools() {
	for _, id := range r.toolOrder {
		if call := r.tools[id]; call.stale {
			r.put(call.entry)
			call.stale = false
		}
	}
	r.staleTools = false
}

// cancelTools ends the calls that a turn left without a result, as agents do when they are cancelled.
func (r *recorder) cancelTools(turnID string) {
	for _, id := range r.toolOrder {
		if e := r.tools[id].entry; e.TurnID == turnID && !e.Tool.Status.Finished() {
			e.Tool.Status = fleet.ToolCancelled
			r.put(e)
		}
	}
}

// mergeCall applies an update to a call, keeping at most limit bytes of its input and of its diffs.
func mergeCall(call *fleet.Tool, u acpclient.Tool, limit int) {
	call.Title = cmp.Or(clip(u.Title, maxMessage), call.Title)
	call.Kind = cmp.Or(clip(u.Kind, maxTitle), call.Kind)
	switch status := fleet.ToolStatus(u.Status); status {
	case fleet.ToolPending, fleet.ToolInProgress, fleet.ToolCompleted, fleet.ToolFailed, fleet.ToolCancelled:
		call.Status = status
	}
	keep := func(text string, limit int) string {
		text, omitted := elide(text, limit)
		call.Truncated = call.Truncated || omitted > 0
		return text
	}
	if u.Input != nil {
		if call.Input = u.Input; len(u.Input) > limit || !utf8.Valid(u.Input) || !json.Valid(u.Input) {
			call.Input, _ = json.Marshal(keep(string(u.Input), limit)) // a string always encodes
		}
	}
	call.Truncated = call.Truncated || len(u.Diffs) > maxFiles || len(u.Paths) > maxFiles
	if diffs := u.Diffs[:min(len(u.Diffs), maxFiles)]; u.Diffs != nil {
		call.Diffs = nil
		for _, d := range diffs {
			share := limit / len(diffs) / 2
			call.Diffs = append(call.Diffs, fleet.Diff{Path: clip(d.Path, maxTitle), OldText: keep(d.OldText, share), NewText: keep(d.NewText, share)})
		}
	}
	if u.Paths != nil {
		call.Paths = nil
		for _, path := range u.Paths[:min(len(u.Paths), maxFiles)] {
			call.Paths = append(call.Paths, clip(path, maxTitle))
		}
	}
}

func clip(text string, limit int) string {
	text, _ = elide(text, limit)
	return text
}

// elide keeps the head and tail of a text that is over the limit, and says between them how much is left out.
func elide(text string, limit int) (kept string, omitted int) {
	if len(text) <= limit {
		return text, 0
	}
	head := wire.Prefix(text, limit/2)
	tail := wire.Suffix(text, limit/2)
	omitted = len(text) - len(head) - len(tail)
	return head + leftOut(omitted) + tail, omitted
}

func leftOut(bytes int) string { return fmt.Sprintf("\n[… %d bytes left out …]\n", bytes) }
