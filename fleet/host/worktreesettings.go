package host

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

// SetWorktreeSettings replaces what a workspace says about its worktrees.
func (h *Host) SetWorktreeSettings(ctx context.Context, id string, req fleet.WorktreeSettings) (fleet.Workspace, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	w, err := h.catalog.editableWorkspace(id)
	if err != nil {
		return w, err
	}
	if w.Worktrees, err = req.Clean(); err != nil {
		return fleet.Workspace{}, err
	}
	s := w.Worktrees
	audit := h.act(ctx).record(fleet.AuditSecurity, "workspace.configured", id,
		"Set the worktrees of the workspace %q to the set-up command %q, the files to copy %q, the base %q, and pushing the base: %t.",
		w.Name, s.Setup, s.Copy, s.Base, s.PushBase)
	err = h.putWorkspaces(audit, w)
	return h.catalog.workspaces[id], err
}
