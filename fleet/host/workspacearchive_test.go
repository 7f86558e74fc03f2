//go:build unix

package host_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

// expectBlockers tries to archive the workspace.
func (p project) expectBlockers(ids ...string) {
	p.t.Helper()
	_, err := p.Client.ArchiveWorkspace(p.t.Context(), p.WorkspaceID)
	refusal, _ := errors.AsType[*fleet.Error](err)
	if refusal == nil || refusal.Code != fleet.ErrInUse || !slices.EqualFunc(refusal.Blockers, ids, func(b fleet.Blocker, id string) bool {
		return b.ID == id && strings.Contains(refusal.Message, b.Name) && strings.Contains(refusal.Message, b.Reason)
	}) {
		p.t.Fatalf("the archive gave %#v, want the blockers %q", err, ids)
	}
}

func TestAnArchiveWaitsForLiveWorkAndThenRefusesAllNewWork(t *testing.T) {
	p := newProject(t, "", nil)
	ctx, c, n := t.Context(), p.Client, p.Nodes[0]
	s := p.Start("mock: say kept")
	p.WaitState(s.ID, fleet.StateIdle)
	loose := p.Start("mock: say adoptable")
	p.WaitState(loose.ID, fleet.StateIdle)
	loose = must(c.Stop(ctx, loose.ID))
	if err := c.DismissSession(ctx, loose.ID); err != nil {
		t.Fatal(err)
	}
	clean := must(c.CreateWorktree(ctx, fleet.WorktreeRequest{PlacementID: n.PlacementID}))
	edited := must(c.CreateWorktree(ctx, fleet.WorktreeRequest{PlacementID: n.PlacementID}))
	p.repo.At(edited.Path).Write("by hand.txt", "work")
	terminal := must(c.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: n.PlacementID}))
	p.expectBlockers(s.ID, terminal.ID, edited.ID)

	s = must(c.Stop(ctx, s.ID))
	if err := c.CloseTerminal(ctx, terminal.ID); err != nil {
		t.Fatal(err)
	}
	n.Cut()
	p.expectBlockers(edited.ID)
	n.Mend()
	must(c.ArchiveWorktree(ctx, edited.ID, fleet.ArchiveRequest{Force: true}))
	archived := must(c.ArchiveWorkspace(ctx, p.WorkspaceID))
	p.RestartHost()
	if again := must(c.ArchiveWorkspace(ctx, p.WorkspaceID)); !archived.Archived() || !again.ArchivedAt.Equal(archived.ArchivedAt) {
		t.Errorf("it was archived at %v, and then at %v", archived.ArchivedAt, again.ArchivedAt)
	}

	other := must(c.CreateWorkspace(ctx, fleet.NameRequest{Name: "other"}))
	elsewhere := must(c.CreatePlacement(ctx, fleet.PlacementRequest{WorkspaceID: other.ID, NodeID: n.ID, LocalPath: t.TempDir()}))
	failure := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"a session":         failure(c.CreateSession(ctx, fleet.SessionRequest{PlacementID: n.PlacementID})),
		"one in a worktree": failure(c.CreateSession(ctx, fleet.SessionRequest{WorktreeID: clean.ID})),
		"an adoption":       failure(c.CreateSession(ctx, fleet.SessionRequest{PlacementID: n.PlacementID, AgentSessionID: loose.AgentSessionID})),
		"a resume":          failure(c.Resume(ctx, s.ID)),
		"a prompt":          failure(c.Prompt(ctx, s.ID, fleet.PromptRequest{Prompt: "more"})),
		"a compact":         failure(c.Compact(ctx, s.ID, fleet.CompactRequest{})),
		"a worktree":        failure(c.CreateWorktree(ctx, fleet.WorktreeRequest{PlacementID: n.PlacementID})),
		"a restore":         failure(c.RestoreWorktree(ctx, edited.ID)),
		"a terminal":        failure(c.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: n.PlacementID})),
		"a placement":       failure(c.CreatePlacement(ctx, fleet.PlacementRequest{WorkspaceID: p.WorkspaceID, NodeID: n.ID, LocalPath: t.TempDir()})),
		"a move into it":    failure(c.MovePlacement(ctx, elsewhere.ID, fleet.RefileRequest{WorkspaceID: p.WorkspaceID})),
	} {
		if !errors.Is(err, fleet.ErrArchived) {
			t.Errorf("%s: %v", what, err)
		}
	}
	if cleared := must(c.ClearEnded(ctx)); cleared.Removed != 0 || !strings.Contains(p.Text(s.ID), "kept") {
		t.Errorf("its history is %q, after clearing %d", p.Text(s.ID), cleared.Removed)
	}

	if must(c.Session(ctx, s.ID)).Resumable {
		t.Error("a session that cannot be resumed reads as if it could")
	}

	must(c.UnarchiveWorkspace(ctx, p.WorkspaceID))
	p.WaitTurn(s.ID, p.Prompt(s.ID, "mock: say again").ID)
	if _, err := c.ArchiveWorkspace(ctx, fleet.ChatsID); !errors.Is(err, fleet.ErrConflict) {
		t.Errorf("archiving Chats: %v", err)
	}
}

func TestWhatAnArchiveSetsAsideIsKeptAndStaysAside(t *testing.T) {
	p := newProject(t, "", nil)
	ctx, c := t.Context(), p.Client
	s := p.startIn("", "")
	p.WaitState(s.ID, fleet.StateIdle)
	must(c.Stop(ctx, s.ID))
	must(c.ArchiveWorktree(ctx, s.WorktreeID, fleet.ArchiveRequest{}))
	if cleared := must(c.ClearEnded(ctx)); cleared.Removed != 0 {
		t.Error("a session that a restore would bring back was cleared")
	}
	if err := c.DeletePlacement(ctx, s.PlacementID); err != nil {
		t.Fatal(err)
	}
	must(c.ArchiveWorkspace(ctx, p.WorkspaceID))
	if _, err := c.RestoreWorktree(ctx, s.WorktreeID); !errors.Is(err, fleet.ErrArchived) {
		t.Errorf("a restore with no placement: %v", err)
	}
}

func TestWorkThatBeginsWhileBlockersAreSoughtIsNotMissed(t *testing.T) {
	p := newProject(t, "", nil)
	var late fleet.Session
	start := sync.OnceFunc(func() {
		late, _ = p.Host.CreateSession(t.Context(), fleet.SessionRequest{PlacementID: p.Nodes[0].PlacementID})
	})
	p.Host.AddBlockers(func(context.Context, string) ([]fleet.Blocker, error) {
		start() // the Host's own sources have been asked by now
		return nil, nil
	})
	if _, err := p.Host.ArchiveWorkspace(t.Context(), p.WorkspaceID); !errors.Is(err, fleet.ErrInUse) || late.ID == "" {
		t.Fatalf("with the session %q begun meanwhile: %v", late.ID, err)
	}
	must(p.Client.Stop(t.Context(), late.ID))

	// A layer's work holds the workspace open until it is stored, and then by its source.
	done := must(p.Host.BeginWork(p.WorkspaceID))
	p.expectBlockers()
	p.Host.AddBlockers(func(_ context.Context, workspaceID string) ([]fleet.Blocker, error) {
		return []fleet.Blocker{{Resource: "task", ID: workspaceID, Name: "Ship it", Reason: "is open"}}, nil
	})
	done()
	p.expectBlockers(p.WorkspaceID)
}
