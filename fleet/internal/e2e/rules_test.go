//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestRulesDecideAndAuditOnceThroughKills(t *testing.T) {
	w, n := newFleet(t)
	must(w.Client.CreateRule(w.ctx, fleet.RuleRequest{Effect: fleet.EffectAllow, Path: "*.txt"}))
	must(w.Client.CreateRule(w.ctx, fleet.RuleRequest{Effect: fleet.EffectDeny, Command: "rm *"}))
	const rounds = 30
	script := "mock: "
	for i := range rounds {
		script += fmt.Sprintf("write %d.txt x; ask rm %[1]d; sleep 10ms; ", i)
	}
	s := w.start(n.PlacementID, script)
	for _, after := range []string{"2.txt", "11.txt", "20.txt"} {
		w.until(after, func() bool { return exists(n.Dir, after) })
		w.Host.End(syscall.SIGKILL)
		if after == "11.txt" {
			n.End(syscall.SIGKILL)
			w.check(w.StartHost())
			w.check(n.Start())
		} else {
			w.check(w.StartHost())
		}
	}
	w.outcome(s.ID, fleet.Completed)
	equal(t, "what the agent heard", strings.Join(strings.Fields(w.text(s.ID)), ""), strings.Repeat("alloweddenied", rounds))
	records := must(w.Client.Audit(w.ctx, fleet.AuditFilter{Category: fleet.AuditDecision}, fleet.PageRequest{})).Items
	approvals := map[string]bool{}
	for _, record := range records {
		approvals[strings.Fields(record.Detail)[2]] = true
		equal(t, "who is on record", record.Via, fleet.ViaRule)
	}
	equal(t, "records, and the approvals in them", fmt.Sprint(len(records), len(approvals)), fmt.Sprint(2*rounds, 2*rounds))
}
