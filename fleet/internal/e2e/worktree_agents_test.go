//go:build linux

package e2e

import (
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

func TestCopilotWorksInAWorktreeAndResumesOnceItIsRestored(t *testing.T) {
	w, n := newCopilotFleet(t)
	repo := gittest.New(t, n.Dir)
	s := must(w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: n.PlacementID, Worktree: &fleet.WorktreeOptions{}}))
	work := repo.At(s.LocalPath)
	allow := func(prompt string) {
		t.Helper()
		w.prompt(s.ID, prompt)
		w.decide(w.approval(s.ID), fleet.AllowOnce)
		w.outcome(s.ID, fleet.Completed)
	}
	allow("write: " + work.Path("made.txt"))
	w.stop(s.ID)
	must(w.Client.ArchiveWorktree(w.ctx, s.WorktreeID, fleet.ArchiveRequest{Force: true}))
	must(w.Client.RestoreWorktree(w.ctx, s.WorktreeID))
	allow("run: git add made.txt")
	equal(t, "the worktree", work.Status()+" "+work.Read("made.txt"), "A  made.txt "+agenttest.FileText)
	equal(t, "the placement", repo.Status(), "")
}
