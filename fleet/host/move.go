package host

import (
	"cmp"
	"context"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// MoveWorkspace puts a workspace before or after another. Chats stays first.
func (h *Host) MoveWorkspace(ctx context.Context, id string, req fleet.MoveRequest) (fleet.Workspace, error) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	w, ok := c.workspaces[id]
	if !ok {
		return w, notFound("workspace", id)
	}
	if id == fleet.ChatsID || req.Before == fleet.ChatsID {
		return fleet.Workspace{}, fleet.Errorf(fleet.ErrConflict, "Chats is always first; move a workspace after it instead")
	}
	var siblings []hoststore.Slot
	for _, other := range c.workspaces {
		siblings = append(siblings, hoststore.Slot{ID: other.ID, Rank: other.Order})
	}
	slots, err := reorder("workspace", id, siblings, req, h.nextOrder)
	if err != nil {
		return fleet.Workspace{}, err
	}
	moved := make([]fleet.Workspace, len(slots))
	for i, slot := range slots {
		moved[i] = c.workspaces[slot.ID]
		moved[i].Order = slot.Rank
	}
	err = h.putWorkspaces(h.act(ctx).record(fleet.AuditWork, "workspace.moved", id, "Moved the workspace %q.", w.Name), moved...)
	return c.workspaces[id], err
}

// MovePlacement puts a placement before or after another. It can also file it
// under another workspace, which takes its sessions along and disturbs none.
func (h *Host) MovePlacement(ctx context.Context, id string, req fleet.RefileRequest) (fleet.Placement, error) {
	h.filing.Lock()
	defer h.filing.Unlock()
	p, refiled, err := h.movePlacement(ctx, id, req)
	if err != nil || !refiled {
		return p, err
	}
	// One that is being started has a seat before it has a row, and has the row before it gives up the seat.
	ids := h.catalog.seated(p.NodeID)
	slots, err := h.store.SessionsIn(h.ctx, id)
	for _, slot := range slots {
		ids = append(ids, slot.ID)
	}
	h.eachSession(slices.Compact(slices.Sorted(slices.Values(ids))), func(s *session) {
		if s.PlacementID == id {
			s.applyLazily(func() { s.WorkspaceID = p.WorkspaceID })
			s.reconsider()
		}
	})
	return p, err
}

func (h *Host) movePlacement(ctx context.Context, id string, req fleet.RefileRequest) (p fleet.Placement, refiled bool, err error) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	p, ok := c.placements[id]
	if !ok {
		return p, false, notFound("placement", id)
	}
	target := cmp.Or(req.WorkspaceID, p.WorkspaceID)
	audit := h.act(ctx).record(fleet.AuditWork, "placement.moved", id, "Moved the placement of %s.", c.describe(p))
	if refiled = target != p.WorkspaceID; refiled {
		if p.WorkspaceID == fleet.ChatsID {
			return fleet.Placement{}, false, errChats
		}
		if err := c.refusePlace(target, p.NodeID); err != nil {
			return fleet.Placement{}, false, err
		}
		if err := c.refuseLapse(p, target); err != nil {
			return fleet.Placement{}, false, err
		}
		audit = h.act(ctx).record(fleet.AuditWork, "placement.refiled", id, "Filed the placement of %s under %q.", c.describe(p), c.workspaces[target].Name)
	}
	var siblings []hoststore.Slot
	for _, other := range c.placements {
		if other.WorkspaceID == target {
			siblings = append(siblings, hoststore.Slot{ID: other.ID, Rank: other.Order})
		}
	}
	slots, err := reorder("placement of that workspace", id, siblings, fleet.MoveRequest{Before: req.Before, After: req.After}, h.nextOrder)
	if err != nil {
		return fleet.Placement{}, false, err
	}
	moved := make([]fleet.Placement, len(slots))
	for i, slot := range slots {
		moved[i] = c.placements[slot.ID]
		moved[i].WorkspaceID, moved[i].Order = target, slot.Rank
	}
	err = h.putPlacements(audit, moved...)
	return c.placements[id], refiled, err
}

// MoveSession puts a session before or after another of its placement.
func (h *Host) MoveSession(ctx context.Context, id string, req fleet.MoveRequest) (fleet.Session, error) {
	h.filing.Lock()
	defer h.filing.Unlock()
	view, err := h.Session(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	siblings, err := h.store.SessionsIn(ctx, view.PlacementID)
	if err != nil {
		return fleet.Session{}, err
	}
	slots, err := reorder("session of its placement", id, siblings, req, h.nextOrder)
	if err != nil {
		return fleet.Session{}, err
	}
	audit := h.act(ctx).record(fleet.AuditWork, "session.moved", id, "Moved the session %q.", cmp.Or(view.Name, id))
	err = h.change(audit, func(tx *hoststore.Tx) {
		for _, slot := range slots {
			tx.MoveSession(slot)
		}
	})
	if err != nil {
		return fleet.Session{}, err
	}
	for _, slot := range slots {
		h.eachSession([]string{slot.ID}, func(s *session) { s.applyLazily(func() { s.Order = slot.Rank }) })
	}
	return h.Session(ctx, id)
}
