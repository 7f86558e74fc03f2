//go:build linux

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestWorkOnALostNodeContinuesOnAnotherThroughKills(t *testing.T) {
	w, lost := newFleet(t)
	spare := w.enroll("spare", w.URL, "--mock-agent")
	old := w.start(lost.PlacementID, "mock: diff src/lex.go a b; say The lexer is done.; wait")
	w.awaitText(old.ID, "The lexer is done.")
	lost.End(syscall.SIGKILL)
	w.state(old.ID, fleet.StateOffline)

	req := fleet.CompactRequest{PlacementID: spare.PlacementID, Stop: true, IdempotencyKey: "once"}
	fresh := must(w.Client.Compact(w.ctx, old.ID, req))
	w.Host.End(syscall.SIGKILL)
	w.check(w.StartHost())
	equal(t, "a repeat", must(w.Client.Compact(w.ctx, old.ID, req)).ID, fresh.ID)
	w.state(fresh.ID, fleet.StateIdle)

	// All that could hold the summary in memory dies before there is a prompt.
	keeper, agents := spare.Tree(fresh.ID)
	w.Host.End(syscall.SIGKILL)
	spare.End(syscall.SIGKILL)
	for _, pid := range append(agents, keeper) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // one may have gone with another
	}
	w.check(w.StartHost())
	w.check(spare.Start())
	w.state(fresh.ID, fleet.StateIdle)
	equal(t, "what the agent has said unasked", w.text(fresh.ID), "")

	// The agent takes it in while the Host is dead, so only the journal knows.
	w.prompt(fresh.ID, "mock: record begun x; await go; background; record said x")
	w.until("the prompt to reach the agent", func() bool { return exists(spare.Dir, "begun") })
	w.Host.End(syscall.SIGKILL)
	w.write(spare.Dir+"/go", "")
	w.until("the agent to answer", func() bool { return exists(spare.Dir, "said") })
	w.check(w.StartHost())
	w.outcome(fresh.ID, fleet.Completed)
	given := w.text(fresh.ID)
	for _, part := range []string{"background and not a request", "- `src/lex.go`", "> The lexer is done.", "on another machine", spare.Dir} {
		if !strings.Contains(given, part) {
			t.Errorf("the agent was not given %q, but %s", part, given)
		}
	}
	w.prompt(fresh.ID, "mock: background; say .")
	w.outcome(fresh.ID, fleet.Completed)
	equal(t, "all that it was given", w.text(fresh.ID), given+".")

	w.check(lost.Start())
	equal(t, "the link", w.state(old.ID, fleet.StateStopped).CompactedTo, fresh.ID)
}
