package host

import (
	"context"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// ContinueSetup resumes a session whose worktree's set-up did not finish, and sends the prompts that waited for it.
// The workspace's command, as it now is, runs again unless the request skips it.
func (h *Host) ContinueSetup(ctx context.Context, sessionID string, req fleet.SetupRequest) (fleet.Session, error) {
	s, err := h.open(ctx, sessionID)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	switch {
	case s.Setup == fleet.SetupRunning:
		return fleet.Session{}, fleet.Errorf(fleet.ErrConflict, "the set-up is still running; stop the session first")
	case s.Setup != fleet.SetupUnfinished:
		return fleet.Session{}, fleet.Errorf(fleet.ErrConflict, "the session has no unfinished set-up")
	}
	s.skipSetup = req.Skip
	err = s.commitLive(ctx, func() {
		for _, t := range s.turnsIn(fleet.TurnUndelivered) {
			s.enqueue(t, false)
		}
		if s.Alert = nil; req.Skip {
			s.audit(h.act(ctx), "session.setup_skipped", "Skipped the set-up command for")
		}
	})
	s.skipSetup = false
	if err != nil {
		return fleet.Session{}, err
	}
	return s.view(), nil
}

// permitBase keeps a caller who may not approve from choosing what a set-up command runs. Another base
// can be a branch that an agent or a stranger wrote, and whoever starts the first session there would run it.
func (h *Host) permitBase(ctx context.Context, p fleet.Placement, base string) error {
	caller, named := fleet.PrincipalFrom(ctx)
	w, err := h.Workspace(ctx, p.WorkspaceID)
	if base = strings.TrimSpace(base); err != nil || base == "" || w.Worktrees.Setup == "" || !named || caller.Can(fleet.ScopeApprove) {
		return err
	}
	branches, err := h.Branches(ctx, p.ID)
	if err != nil || base == branches.Default {
		return err
	}
	return fleet.Errorf(fleet.ErrForbidden,
		"the workspace's set-up command would run what is in %q, so choosing that base needs the scope \"approve\"; leave the base out", base)
}

// setupCommand returns the command that a start in a worktree carries. Its Node knows whether it is still due.
func (s *session) setupCommand(workspaceID string) string {
	skip := s.skipSetup
	if s.skipSetup = false; skip || s.Ready.AgentSessionID != "" {
		return ""
	}
	w, _ := s.host.Workspace(s.host.ctx, workspaceID) // a seat keeps it from being deleted
	return w.Worktrees.Setup
}

// awaitSetup adds a command that is due to the start that was just begun. Prompts stay in the queue
// until it is done, where a failure cannot lose them.
func (r *record) awaitSetup(command string, due bool) {
	if r.Setup = ""; due {
		r.Setup, r.Commands[len(r.Commands)-1].Start.Setup = fleet.SetupRunning, command
	}
}
