package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	// Two texts that agree for this many bytes are taken for the same. Agents cut their titles later than this.
	echoLength   = 40
	keptOpenings = 6
)

// squash returns a text with one space in place of each run of white space.
func squash(text string) string { return strings.Join(strings.Fields(text), " ") }

func opening(text string) string {
	return wire.Prefix(squash(wire.Prefix(text, maxSentence)), echoLength)
}

// makesTitle is false for the request for a summary, and for a bare slash command.
func makesTitle(text string) bool {
	return !asksForSummary(text) && (!wire.IsCommand(text) || strings.Contains(opening(text), " "))
}

// titleAfter gives a session that has no title the start of a prompt.
func (r *record) titleAfter(t hoststore.Turn) {
	if makesTitle(t.Prompt) {
		r.Title = cmp.Or(r.Title, titleOf(gist(t.Prompt, t.Attachments)))
	}
}

// noteOpening remembers a prompt that an agent may offer back as a title: one of the first, or the latest.
func (r *record) noteOpening(prompt string) {
	r.Openings = slices.Concat(r.Openings[:min(len(r.Openings), keptOpenings-1)], []string{opening(prompt)})
}

// takeTitle takes an agent's title. An agent that has thought of none offers the start of a prompt, which may be
// Fleet's own words, or a "carry on" that says less than the title that the session has.
func (r *record) takeTitle(title string) {
	start := opening(title)
	if start != "" && !slices.Contains(r.Openings, start) && makesTitle(title) && !strings.HasPrefix(start, "<"+seedTag) {
		r.Title = titleOf(title)
	}
}
