//go:build linux

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

func TestAnIntegrationWhoseHostAndNodeAreKilledHalfWayHappensOnce(t *testing.T) {
	w, n := newFleet(t)
	repo, gate := gittest.New(t, n.Dir), w.Mkdir("gate")
	repo.Commit(".gitattributes", "slow filter=slow\n")
	// The checkout stops between two files, until the gate opens.
	repo.Git("config", "filter.slow.smudge", fmt.Sprintf(`touch '%s/reached'; while [ -d '%[1]s' ] && [ ! -e '%[1]s/open' ]; do sleep 0.01; done; cat`, gate))
	worktree := must(w.Client.CreateWorktree(w.ctx, fleet.WorktreeRequest{PlacementID: n.PlacementID}))
	repo.At(worktree.Path).Write("quick", "1\n", "slow", "2\n")
	req := fleet.IntegrateRequest{Revision: must(w.Client.Diff(w.ctx, worktree.ID, fleet.DiffFilter{}, fleet.PageRequest{})).Revision, Strategy: fleet.StrategySquash}
	lost := make(chan error, 1)
	go func() {
		_, err := w.Client.Integrate(w.ctx, worktree.ID, req)
		lost <- err
	}()
	w.until("the checkout to be half way", func() bool { return exists(gate, "reached") })
	w.Host.End(syscall.SIGKILL)
	n.End(syscall.SIGKILL)
	if err := <-lost; err == nil {
		t.Fatal("a killed Host answered")
	}
	w.write(gate+"/open", "")
	w.until("git to finish", func() bool {
		return repo.Git("rev-list", "--count", "trunk") == "3" && !exists(n.Dir, ".git", "index.lock")
	})
	w.check(w.StartHost())
	w.check(n.Start())

	w.until("the Host to learn of it unasked", func() bool {
		return must(w.Client.Worktree(w.ctx, worktree.ID)).Review.State == fleet.ReviewIntegrated
	})
	equal(t, "the repeat's commit", must(w.Client.Integrate(w.ctx, worktree.ID, req)).Commit, repo.Git("rev-parse", "trunk"))
	equal(t, "the base", repo.Git("rev-list", "--count", "trunk")+repo.Read("quick")+repo.Read("slow")+repo.Status(), "31\n2\n")
	equal(t, "the verdicts", len(must(w.Client.Verdicts(w.ctx, worktree.ID, fleet.PageRequest{})).Items), 1)
	w.check(w.Client.DeleteWorktree(w.ctx, worktree.ID))
}
