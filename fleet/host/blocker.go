package host

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agentfleet/agentfleet/fleet"
)

func (h *Host) ownBlockers() []BlockerSource {
	return []BlockerSource{h.sessionBlockers, h.terminalBlockers, h.worktreeBlockers}
}

// sessionBlockers goes by seats, which a session has from before it is stored until it has ended.
func (h *Host) sessionBlockers(ctx context.Context, workspaceID string) (blockers []fleet.Blocker, _ error) {
	h.catalog.mu.Lock()
	for _, n := range h.catalog.nodes {
		for sessionID, placementID := range n.seats {
			if h.catalog.placements[placementID].WorkspaceID == workspaceID {
				blockers = append(blockers, fleet.Blocker{Resource: fleet.ResourceSession, ID: sessionID, Reason: "is live"})
			}
		}
	}
	h.catalog.mu.Unlock()
	for i, b := range blockers {
		s, _ := h.Session(ctx, b.ID) // one that is still being made has only its id
		blockers[i].Name = cmp.Or(s.Name, s.Title, b.ID)
	}
	return blockers, nil
}

func (h *Host) terminalBlockers(ctx context.Context, workspaceID string) (blockers []fleet.Blocker, _ error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	for _, t := range h.catalog.terminalsWhere(fleet.TerminalFilter{WorkspaceID: workspaceID}) {
		name := "on " + h.catalog.nodes[t.NodeID].Name
		if fleet.CanUseTerminals(ctx) { // its title is often a command
			name = cmp.Or(t.Name, t.Title, t.Program) + " " + name
		}
		if !t.Ended {
			blockers = append(blockers, fleet.Blocker{Resource: fleet.ResourceTerminal, ID: t.ID, Name: name, Reason: "is open"})
		}
	}
	return blockers, nil
}

// worktreeBlockers has the figures taken afresh, since work can be done by hand. Those of a Node that is offline stand.
func (h *Host) worktreeBlockers(ctx context.Context, workspaceID string) (blockers []fleet.Blocker, _ error) {
	c := &h.catalog
	var pending []chan struct{}
	c.mu.Lock()
	for _, row := range c.worktrees {
		if row.WorkspaceID == workspaceID {
			h.refreshSoon(row)
			pending = append(pending, row.refreshed)
		}
	}
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
			return nil, fleet.Errorf(fleet.ErrConflict, "the workspace's worktrees could not be checked in time; try again")
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, row := range c.worktrees {
		if row.WorkspaceID == workspaceID && row.ChangedFiles > 0 {
			reason := fmt.Sprintf("has work that is not in %s", row.Base)
			blockers = append(blockers, fleet.Blocker{Resource: fleet.ResourceWorktree, ID: row.ID, Name: row.Name, Reason: reason})
		}
	}
	return blockers, nil
}
