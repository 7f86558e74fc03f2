package host

import (
	"cmp"
	"strings"

	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Two texts that agree for this many bytes are taken for the same. Agents cut their titles later than this.
const echoLength = 40

// squash returns a text with one space in place of each run of white space.
func squash(text string) string { return strings.Join(strings.Fields(text), " ") }

func opening(text string) string {
	return wire.Prefix(squash(wire.Prefix(text, maxSentence)), echoLength)
}

// titleAfter gives a session that has no title the start of a prompt, unless that says nothing about its work.
func (r *record) titleAfter(t hoststore.Turn) {
	if !isAside(t.Prompt) {
		r.Title = cmp.Or(r.Title, titleOf(gist(t.Prompt, t.Attachments)))
	}
}

// takeTitle takes an agent's title. An agent that has thought of none offers the start of its first prompt, which
// may be Fleet's own words or, after compacting, a "carry on" that says less than the title that was carried over.
func (r *record) takeTitle(title string) {
	start := opening(title)
	if start != "" && start != r.Seed.Prompt && !isAside(title) && !strings.HasPrefix(start, "<"+seedTag) {
		r.Title = titleOf(title)
	}
}
