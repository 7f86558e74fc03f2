//go:build linux

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

func TestASetupOutlivesHostAndNodeAndEndsWithItsKeeper(t *testing.T) {
	w, n := newFleet(t)
	p := must(w.Client.Placement(w.ctx, n.PlacementID))
	repo := gittest.New(t, p.LocalPath)
	const command = `cd "$FLEET_PLACEMENT_PATH"; echo run >> runs; echo "waiting $(wc -l < runs)"; until [ -e go ]; do sleep 0.02; done; echo done`
	must(w.Client.SetWorktreeSettings(w.ctx, p.WorkspaceID, fleet.WorktreeSettings{Setup: command}))
	s := must(w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: p.ID, Worktree: &fleet.WorktreeOptions{}, Prompt: "mock: say ready"}))
	printed := func(text string) {
		w.until(text, func() bool {
			entries, _ := w.Entries(w.ctx, s.ID)
			return slices.ContainsFunc(entries, func(e fleet.Entry) bool { return strings.Contains(e.Text, text) })
		})
	}
	printed("waiting 1")

	keeper, _ := n.Tree(s.ID)
	w.check(syscall.Kill(keeper, syscall.SIGKILL))
	equal(t, "the set-up", w.state(s.ID, fleet.StateFailed).Setup, fleet.SetupUnfinished)
	w.only(2)

	must(w.Client.ContinueSetup(w.ctx, s.ID, fleet.SetupRequest{}))
	printed("waiting 2")
	w.Host.End(syscall.SIGKILL)
	n.End(syscall.SIGKILL)
	repo.Write("go", "")
	w.check(w.StartHost())
	w.check(n.Start())
	w.outcome(s.ID, fleet.Completed)
	printed("waiting 2\ndone\n")
	equal(t, "the runs", repo.Read("runs"), "run\nrun\n")
	equal(t, "what the agent said", w.text(s.ID), "ready")
}
