package host

import (
	"fmt"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func TestADenialWaitsToBeStoredUnlessTheDiskIsSlowOrFull(t *testing.T) {
	for then, c := range map[string]struct {
		happen func(*session, *outgoing)
		want   string
	}{
		"stored": {func(s *session, _ *outgoing) { s.saved.command = 2 }, "[0 1 2]"},
		"slow":   {func(_ *session, o *outgoing) { o.overdue = true }, "[0 1]"},
		"full":   {func(s *session, _ *outgoing) { s.host.commits.failing.Store(true) }, "[0 1]"},
	} {
		s, out := &session{host: new(Host)}, new(outgoing)
		s.Commands = []wire.Command{{Number: 1, Prompt: new(wire.Prompt)}, {Number: 2, Decide: &wire.Decide{Decision: fleet.Deny}}}
		s.saved.command = 1
		if early := out.due(s); len(early) > 0 || out.patience == nil {
			t.Errorf("before the denial was stored, %d commands went, and the deadline is %v", len(early), out.patience)
		}
		c.happen(s, out)
		var numbers []int64
		for _, m := range append(out.due(s), out.due(s)...) {
			numbers = append(numbers, m.Command.Number)
		}
		if got := fmt.Sprint(numbers); got != c.want {
			t.Errorf("%s: sent %s, want %s", then, got, c.want)
		}
	}
}
