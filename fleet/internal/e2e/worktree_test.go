//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

func TestWorktreesThroughKillsOfHostAndNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StartHost("--no-local-node"))
	trees := filepath.Join(w.Root, "les arbres")
	n := w.enroll("node", w.URL, "--mock-agent", "--worktrees-dir", trees)
	repo := gittest.New(t, w.Mkdir("mon dépôt"))
	placement := must(w.Place(w.ctx, n.ID, repo.Dir))

	// While there is a file "trap", git stops in the middle of writing m.slow, and says so.
	trap, caught := filepath.Join(w.Root, "trap"), filepath.Join(w.Root, "caught")
	repo.Commit(".gitattributes", "*.slow filter=slow\n", "a", "1", "m.slow", "1", "z", "1")
	repo.Git("config", "filter.slow.smudge", fmt.Sprintf("if mv '%s' '%s' 2>&-; then sleep 600; fi; cat", trap, caught))
	until := func(what string, done func() bool) {
		t.Helper()
		w.check(rig.Until(w.ctx, what, func(context.Context) (bool, error) { return done(), nil }))
	}
	killDuring := func(call func(context.Context), kill func()) {
		t.Helper()
		w.check(os.WriteFile(trap, nil, 0o600))
		ctx, cancel := context.WithCancel(w.ctx)
		done := make(chan struct{})
		go func() { defer close(done); call(ctx) }()
		until("git to be caught", func() bool { return os.Remove(caught) == nil })
		cancel()
		<-done
		kill()
		w.check(n.AwaitOnline(w.ctx, true))
	}
	killNode := func() {
		n.End(syscall.SIGKILL)
		w.check(n.AwaitOnline(w.ctx, false))
		w.check(n.Start())
	}
	killHost := func() {
		w.Host.End(syscall.SIGKILL)
		w.check(w.StartHost())
	}

	request := fleet.SessionRequest{PlacementID: placement, Worktree: &fleet.WorktreeOptions{}, Prompt: "mock: record mine work", IdempotencyKey: "once"}
	for _, kill := range []func(){killNode, killHost} {
		killDuring(func(ctx context.Context) { _, _ = w.Client.CreateSession(ctx, request) }, kill)
	}
	s := must(w.Client.CreateSession(w.ctx, request))
	must(w.AwaitState(w.ctx, s.ID, fleet.StateIdle))
	work := repo.At(s.LocalPath)
	listed := must(w.Client.Worktrees(w.ctx, fleet.WorktreeFilter{State: fleet.WorktreeAny}, fleet.PageRequest{})).Items
	if folders := must(filepath.Glob(filepath.Join(trees, "*", "*"))); len(listed) != 1 || len(folders) != 1 || folders[0] != s.LocalPath ||
		strings.Count(repo.Git("branch"), "fleet") != 1 || work.Status() != "?? mine" {
		t.Fatalf("after three tries there are %+v in %q, on %q, with %q", listed, folders, repo.Git("branch"), work.Status())
	}

	repo.Commit("a", "2", "m.slow", "2", "z", "2")
	killDuring(func(ctx context.Context) { _, _ = w.Client.SyncWorktree(ctx, s.WorktreeID) }, killNode)
	tree := must(w.Client.RefreshWorktree(w.ctx, s.WorktreeID))
	if files := work.Read("a") + work.Read("m.slow") + work.Read("z") + work.Read("mine"); files != "222work\n" || work.Status() != "?? mine" || tree.Behind != 0 {
		t.Errorf("after a sync was cut short the files hold %q, with %q, in %+v", files, work.Status(), tree)
	}
}
