package host

import (
	"context"
	"fmt"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Placements lists placements, by their order.
func (h *Host) Placements(_ context.Context, filter fleet.PlacementFilter, page fleet.PageRequest) (fleet.Page[fleet.Placement], error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	var list []fleet.Placement
	for _, p := range h.catalog.placements {
		if (filter.WorkspaceID == "" || p.WorkspaceID == filter.WorkspaceID) && (filter.NodeID == "" || p.NodeID == filter.NodeID) {
			list = append(list, p)
		}
	}
	return paging.Of(list, page, func(p fleet.Placement) string { return paging.Key(p.Order, p.ID) }, nil)
}

// Placement returns one placement.
func (h *Host) Placement(_ context.Context, id string) (fleet.Placement, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	p, ok := h.catalog.placements[id]
	if !ok {
		return p, notFound("placement", id)
	}
	return p, nil
}

// CreatePlacement places a workspace in a folder of a Node, which must be online to check it.
func (h *Host) CreatePlacement(ctx context.Context, req fleet.PlacementRequest) (fleet.Placement, error) {
	return h.place(ctx, req.LocalPath, func(c *catalog) (fleet.Placement, error) {
		p := fleet.Placement{ID: fleet.NewID(), WorkspaceID: req.WorkspaceID, NodeID: req.NodeID, CreatedAt: h.cfg.Now().UTC()}
		return p, c.refusePlace(p.WorkspaceID, p.NodeID)
	})
}

// refusePlace fails if a workspace cannot have a new placement on a Node.
func (c *catalog) refusePlace(workspaceID, nodeID string) error {
	w, err := c.editableWorkspace(workspaceID)
	if err != nil {
		return err
	}
	if err := c.admitWork(workspaceID); err != nil {
		return err
	}
	if c.nodes[nodeID] == nil {
		return notFound("Node", nodeID)
	}
	for _, other := range c.placements {
		if other.WorkspaceID == workspaceID && other.NodeID == nodeID {
			return fleet.Errorf(fleet.ErrConflict, "the workspace %q is already at %s on that Node; repoint that placement (%s) instead",
				w.Name, other.LocalPath, other.ID)
		}
	}
	return nil
}

// RepointPlacement moves a placement to another folder, unless it has a live session or a worktree.
func (h *Host) RepointPlacement(ctx context.Context, id string, req fleet.RepointRequest) (fleet.Placement, error) {
	return h.place(ctx, req.LocalPath, func(c *catalog) (fleet.Placement, error) { return c.editablePlacement(id) })
}

// DeletePlacement deletes a placement, unless it has a live session or a worktree. It does not touch the folder.
func (h *Host) DeletePlacement(ctx context.Context, id string) error {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	p, err := h.catalog.editablePlacement(id)
	if err != nil {
		return err
	}
	audit := h.act(ctx).record(fleet.AuditWork, "placement.deleted", id, "Deleted the placement of %s.", h.catalog.describe(p))
	if err := h.change(audit, func(tx *hoststore.Tx) { tx.DeletePlacement(id) }); err != nil {
		return err
	}
	h.dropPlacements(func(p fleet.Placement) bool { return p.ID == id })
	return nil
}

// place has a Node check a path, and stores it in the placement that choose
// returns. choose runs again after the check, which is made without the lock.
func (h *Host) place(ctx context.Context, path string, choose func(*catalog) (fleet.Placement, error)) (fleet.Placement, error) {
	if err := checkPath(path); err != nil {
		return fleet.Placement{}, err
	}
	c := &h.catalog
	var l *link
	c.mu.Lock()
	p, err := choose(c)
	if err == nil {
		if l = c.nodes[p.NodeID].link; l == nil {
			err = c.nodes[p.NodeID].errOffline()
		}
	}
	c.mu.Unlock()
	if err != nil {
		return fleet.Placement{}, err
	}
	folder, err := call(ctx, l, wire.Message{CheckPath: &wire.CheckPath{Path: path}}, func(m wire.Message) *wire.Folder { return m.Folder })
	if err != nil {
		return fleet.Placement{}, err
	}

	if checkPath(folder.Path) != nil || checkPath(folder.Repository) != nil {
		return fleet.Placement{}, l.errUnreadable()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if p, err = choose(c); err != nil {
		return fleet.Placement{}, err
	}
	p.LocalPath, p.Repository = folder.Path, folder.Repository
	err = h.putFolder(h.act(ctx), p)
	return c.placements[p.ID], err
}

func (c *catalog) editablePlacement(id string) (fleet.Placement, error) {
	p, ok := c.placements[id]
	switch {
	case !ok:
		return p, notFound("placement", id)
	case p.WorkspaceID == fleet.ChatsID:
		return p, errChats
	}
	return p, c.refuseInUse("placement", func(used fleet.Placement) bool { return used.ID == id })
}

func (c *catalog) describe(p fleet.Placement) string {
	return fmt.Sprintf("the workspace %q at %q on the Node %q", c.workspaces[p.WorkspaceID].Name, p.LocalPath, c.nodes[p.NodeID].Name)
}

// placeChats keeps a Node's Chats placement at the folder that it reports. The catalog's lock is held.
func (h *Host) placeChats(nodeID, path string) error {
	id := fleet.DeriveID(fleet.ChatsID, nodeID)
	p, ok := h.catalog.placements[id]
	if path == "" || p.LocalPath == path {
		return nil
	}
	if !ok {
		p = fleet.Placement{ID: id, WorkspaceID: fleet.ChatsID, NodeID: nodeID, CreatedAt: h.cfg.Now().UTC()}
	}
	p.LocalPath = path
	return h.putFolder(h.actOfNode(nodeID, h.catalog.nodes[nodeID].Name), p)
}

// putFolder stores a placement that is new or has a new folder.
func (h *Host) putFolder(a act, p fleet.Placement) error {
	action := "placement.repointed"
	if p.Rev == 0 {
		action, p.Order = "placement.created", h.nextOrder()
	}
	return h.putPlacements(a.record(fleet.AuditWork, action, p.ID, "Placed %s.", h.catalog.describe(p)), p)
}

func (h *Host) putPlacements(audit auditstore.Record, placements ...fleet.Placement) error {
	c := &h.catalog
	err := h.change(audit, func(tx *hoststore.Tx) {
		for i := range placements {
			p := &placements[i]
			p.Rev = nextRev(p.Rev)
			if tx.PutPlacement(*p); p.WorkspaceID != c.placements[p.ID].WorkspaceID {
				tx.RefileSessions(p.ID, p.WorkspaceID)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, p := range placements {
		c.placements[p.ID] = p
		h.hub.change(fleet.ResourcePlacement, p.ID, p.Rev, p)
	}
	h.publishWorktrees()
	return nil
}

// dropPlacements removes from memory the placements whose rows were deleted.
func (h *Host) dropPlacements(deleted func(fleet.Placement) bool) {
	for id, p := range h.catalog.placements {
		if deleted(p) {
			delete(h.catalog.placements, id)
			h.hub.change(fleet.ResourcePlacement, id, nextRev(p.Rev), nil)
			h.spawn(func() { h.publishSessionsIn(id) }) // a session's lock comes before the catalog's
		}
	}
	h.publishWorktrees()
}

// publishSessionsIn tells watchers that the sessions of a placement can no longer be resumed, or can again.
func (h *Host) publishSessionsIn(placementID string) {
	slots, _ := h.store.SessionsIn(h.ctx, placementID) // failing, the next read has it right
	for _, slot := range slots {
		h.eachSession([]string{slot.ID}, func(s *session) { s.applyLazily(func() {}) })
	}
}
