package host_test

import (
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestADenialReachesTheAgentWhileTheStoreIsStuck(t *testing.T) {
	r := newRig(t)
	s := r.Start("mock: ask Deploy; record told x")
	approval := r.WaitApproval(s.ID)
	stuck := must(r.Host.DB().Write.Begin())
	defer stuck.Rollback() //nolint:errcheck // it changed nothing
	var person sync.WaitGroup
	person.Go(func() { equal(t, "denying", failure(r.decide(approval.ID, fleet.Deny)), nil) })
	r.waitFile("told")
	equal(t, "freeing the store", stuck.Rollback(), nil)
	person.Wait()
	r.WaitTurn(s.ID, s.TurnID)
	equal(t, "what the agent heard", r.Text(s.ID), "denied")
}
