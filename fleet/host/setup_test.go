//go:build unix

package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// Each run of a command that begins with counted adds a line to a file in the placement. One with gated waits for a file there.
const (
	counted = `echo run >> "$FLEET_PLACEMENT_PATH/runs"; `
	gated   = `echo waiting; until [ -e "$FLEET_PLACEMENT_PATH/go" ]; do sleep 0.02; done; `
)

// project is a fleet whose workspace is a git repository.
type project struct {
	*fleettest.Fleet
	t    *testing.T
	repo gittest.Repo
}

func newProject(t *testing.T, setup string, configure func(*node.Config)) project {
	t.Parallel()
	f := fleettest.New(t, fleettest.Options{Node: func(cfg *node.Config) {
		if cfg.Env = append(gittest.Env(t), "FLEET_TOKEN=secret", "COLOUR=teal"); configure != nil {
			configure(cfg)
		}
	}})
	p := project{f, t, gittest.New(t, f.Nodes[0].Dir)}
	p.setUpWith(setup)
	return p
}

func (p project) setUpWith(command string) {
	must(p.Client.SetWorktreeSettings(p.t.Context(), p.WorkspaceID, fleet.WorktreeSettings{Setup: command}))
}

// startIn starts a session in a worktree: a new one if the id is empty.
func (p project) startIn(worktreeID, prompt string) fleet.Session {
	req := fleet.SessionRequest{PlacementID: p.Nodes[0].PlacementID, WorktreeID: worktreeID, Prompt: prompt}
	if worktreeID == "" {
		req.Worktree = &fleet.WorktreeOptions{}
	}
	return must(p.Client.CreateSession(p.t.Context(), req))
}

func (p project) awaitEntry(sessionID, text string) {
	p.t.Helper()
	p.Eventually("an entry with "+text, func() bool {
		return slices.ContainsFunc(p.Entries(sessionID), func(e fleet.Entry) bool { return strings.Contains(e.Text, text) })
	})
}

func (p project) expectRuns(want int) {
	p.t.Helper()
	text, _ := os.ReadFile(p.repo.Path("runs"))
	if got := strings.Count(string(text), "run"); got != want {
		p.t.Errorf("the command ran %d times, want %d", got, want)
	}
}

func TestSetupRunsOnceAheadOfEveryAgent(t *testing.T) {
	p := newProject(t, counted+gated+"\necho \"$COLOUR,$FLEET_TOKEN\" >&2\npwd -P", nil)
	ctx := t.Context()
	first := p.startIn("", "mock: say one")
	p.awaitEntry(first.ID, "waiting")
	second := must(p.Client.CreateSession(ctx, fleet.SessionRequest{WorktreeID: first.WorktreeID, Prompt: "mock: say two", SkipSetup: true}))
	p.awaitEntry(second.ID, "Waiting for another session")

	p.RestartHost()
	if s := p.WaitState(first.ID, fleet.StateRunning); first.State != s.State || s.Setup != fleet.SetupRunning || s.Queued != 1 || p.Text(second.ID) != "" {
		t.Errorf("during the set-up: %+v, and the second said %q", s, p.Text(second.ID))
	}
	if _, err := p.Client.SyncWorktree(ctx, first.WorktreeID); !errors.Is(err, fleet.ErrInUse) {
		t.Errorf("a sync during the set-up: %v", err)
	}
	p.repo.Write("go", "")
	p.Eventually("both prompts to run", func() bool { return p.Text(first.ID) == "one" && p.Text(second.ID) == "two" })
	if e := p.Entries(first.ID)[0]; e.Tool == nil || e.Tool.Status != fleet.ToolCompleted || e.Text != "waiting\nteal,\n"+first.LocalPath+"\n" {
		t.Errorf("the first entry is %+v", e)
	}

	// Nothing brings it back: a resume, another session, a restore, or the placement's own folder.
	for _, s := range []fleet.Session{first, second} {
		p.WaitState(s.ID, fleet.StateIdle)
		must(p.Client.Stop(ctx, s.ID))
	}
	must(p.Client.ArchiveWorktree(ctx, first.WorktreeID, fleet.ArchiveRequest{}))
	must(p.Client.RestoreWorktree(ctx, first.WorktreeID))
	for _, s := range []fleet.Session{must(p.Client.Resume(ctx, first.ID)), p.startIn(first.WorktreeID, ""), p.Start("")} {
		p.WaitState(s.ID, fleet.StateIdle)
	}
	p.expectRuns(1)
}

func TestSetupNeverFollowsAnAgent(t *testing.T) {
	p := newProject(t, "", nil)
	s := p.startIn("", "")
	p.WaitState(s.ID, fleet.StateIdle)
	p.setUpWith(counted)
	p.WaitState(p.startIn(s.WorktreeID, "").ID, fleet.StateIdle)
	p.expectRuns(0)
}

func TestOnlyAnApproverChoosesWhatASetupRuns(t *testing.T) {
	p := newProject(t, "sh setup.sh", nil)
	p.repo.Git("branch", "theirs")
	ctx := fleet.WithPrincipal(t.Context(), fleet.Principal{ID: "ci", Scopes: []fleet.Scope{fleet.ScopeRead, fleet.ScopeRun}})
	from := func(base string) fleet.WorktreeRequest {
		return fleet.WorktreeRequest{PlacementID: p.Nodes[0].PlacementID, WorktreeOptions: fleet.WorktreeOptions{Base: base}}
	}
	_, alone := p.Host.CreateWorktree(ctx, from("theirs"))
	_, started := p.Host.CreateSession(ctx, fleet.SessionRequest{PlacementID: p.Nodes[0].PlacementID, Worktree: &fleet.WorktreeOptions{Base: "theirs"}})
	if !errors.Is(alone, fleet.ErrForbidden) || !errors.Is(started, fleet.ErrForbidden) {
		t.Errorf("another base gave %v, and with a session %v", alone, started)
	}
	must(p.Host.CreateWorktree(ctx, from("trunk")))
	must(p.Client.CreateWorktree(t.Context(), from("theirs")))
	p.setUpWith("")
	must(p.Host.CreateWorktree(ctx, from("theirs")))
}

func TestAFailedSetupKeepsItsPrompts(t *testing.T) {
	p := newProject(t, counted+gated+"\necho no such package >&2\n(exit 3)\necho unreached", nil)
	ctx := t.Context()
	s := p.startIn("", "mock: say one")
	p.Prompt(s.ID, "mock: say two")
	if _, err := p.Client.ContinueSetup(ctx, s.ID, fleet.SetupRequest{Skip: true}); !errors.Is(err, fleet.ErrConflict) {
		t.Errorf("skipping one that runs: %v", err)
	}
	p.repo.Write("go", "")
	s = p.WaitState(s.ID, fleet.StateFailed)
	if !strings.HasSuffix(s.Error, "(exit status 3): no such package") || s.Setup != fleet.SetupUnfinished || !s.Resumable || s.Undelivered != 2 {
		t.Errorf("after the failure: %+v", s)
	}

	other := p.startIn(s.WorktreeID, "mock: say other")
	p.WaitState(other.ID, fleet.StateFailed)
	p.awaitEntry(other.ID, "did not finish, so it runs again")

	p.RestartHost()
	p.Nodes[0].Restart()
	p.setUpWith(counted)
	must(p.Client.ContinueSetup(ctx, s.ID, fleet.SetupRequest{}))
	p.Eventually("both prompts to run, in order", func() bool { return strings.Join(strings.Fields(p.Text(s.ID)), "") == "onetwo" })
	must(p.Client.ContinueSetup(ctx, other.ID, fleet.SetupRequest{}))
	p.Eventually("the other's prompt to run", func() bool { return strings.Contains(p.Text(other.ID), "other") })
	p.expectRuns(3)
}

func TestStopEndsASetupAndAllThatItStarted(t *testing.T) {
	p := newProject(t, `(trap "" HUP; sleep 600 & echo $! > child); `+gated, nil)
	s := p.startIn("", "mock: say one")
	p.awaitEntry(s.ID, "waiting")
	child := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.LocalPath, "child")))))))
	if s = must(p.Client.Cancel(t.Context(), s.ID, fleet.CancelRequest{})); s.State == fleet.StateRunning || !s.QueueHeld {
		t.Errorf("after a cancel: %+v", s)
	}
	s = must(p.Client.Stop(t.Context(), s.ID))
	if e := p.Entries(s.ID)[0]; s.State != fleet.StateStopped || s.Undelivered != 1 || e.Tool.Status != fleet.ToolCancelled {
		t.Errorf("after the stop: %+v, with %+v", s, e.Tool)
	}
	p.Eventually("its orphan to be gone", func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(child) + "/stat") // a container may leave it a zombie
		return syscall.Kill(child, 0) != nil || strings.Contains(string(stat), ") Z ")
	})

	must(p.Client.ContinueSetup(t.Context(), s.ID, fleet.SetupRequest{Skip: true}))
	p.awaitEntry(s.ID, "The agent starts without it")
	p.Eventually("the prompt to run", func() bool { return strings.Contains(p.Text(s.ID), "one") })
}

func TestASetupHasATimeLimit(t *testing.T) {
	p := newProject(t, "sleep 600", func(cfg *node.Config) { cfg.SetupTimeout = 50 * time.Millisecond })
	if s := p.WaitState(p.startIn("", "").ID, fleet.StateFailed); !strings.Contains(s.Error, "did not finish in 50ms") {
		t.Errorf("it failed with %q", s.Error)
	}
}

func TestASetupKeepsTheEndsOfItsOutput(t *testing.T) {
	const lines, line = 200_000, "café\n"
	p := newProject(t, "cat; echo head; yes café | head -n "+strconv.Itoa(lines)+"; echo tail", nil)
	s := p.startIn("", "")
	p.WaitState(s.ID, fleet.StateIdle)
	e := p.Entries(s.ID)[0]
	if lost := lines*len(line) - len(e.Text); len(e.Text) > fleet.MaxToolOutput || e.Tool.Omitted < lost || e.Tool.Omitted > lost+64 ||
		!strings.HasPrefix(e.Text, "head\n"+line) || !strings.HasSuffix(e.Text, line+"tail\n") {
		t.Errorf("%d bytes were kept and %d omitted", len(e.Text), e.Tool.Omitted)
	}
}

func TestNoTerminalsForbidsASetup(t *testing.T) {
	p := newProject(t, counted, func(cfg *node.Config) { cfg.Limits.NoTerminals = true })
	req := fleet.SessionRequest{PlacementID: p.Nodes[0].PlacementID, Worktree: &fleet.WorktreeOptions{}}
	if _, err := p.Client.CreateSession(t.Context(), req); !errors.Is(err, fleet.ErrForbidden) || !strings.Contains(err.Error(), "--no-terminals") {
		t.Errorf("with a command: %v", err)
	}
	marks, _ := os.ReadDir(filepath.Join(p.Nodes[0].DataDir, "fresh"))
	if left := must(p.Client.Worktrees(t.Context(), fleet.WorktreeFilter{}, fleet.PageRequest{})).Items; len(left)+len(marks) > 0 {
		t.Errorf("the refusal left %v and %v", left, marks)
	}
	req.SkipSetup = true
	p.WaitState(must(p.Client.CreateSession(t.Context(), req)).ID, fleet.StateIdle)
	p.WaitState(p.Start("").ID, fleet.StateIdle)
	p.expectRuns(0)
}

func TestASessionStartsThoughItsCallerLeavesDuringTheCheckout(t *testing.T) {
	p := newProject(t, counted, nil)
	p.repo.Commit(".gitattributes", "README.md filter=slow\n")
	p.repo.Git("config", "filter.slow.smudge", "touch '"+p.repo.Path("begun")+"'; until [ -e '"+p.repo.Path("go")+"' ]; do sleep 0.02; done; cat")
	ctx, leave := context.WithCancel(t.Context())
	req := fleet.SessionRequest{PlacementID: p.Nodes[0].PlacementID, Worktree: &fleet.WorktreeOptions{}}
	started := make(chan fleet.Session, 1)
	go func() {
		s, _ := p.Host.CreateSession(ctx, req)
		started <- s
	}()
	p.Eventually("the checkout to begin", func() bool {
		_, err := os.Stat(p.repo.Path("begun"))
		return err == nil
	})
	leave()
	p.repo.Write("go", "")
	p.WaitState((<-started).ID, fleet.StateIdle)
	p.expectRuns(1)
}
