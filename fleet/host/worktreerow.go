package host

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// worktreeRow is a worktree in memory, under the catalog's lock. One that is archived is only in the store.
type worktreeRow struct {
	fleet.Worktree // as watchers have it

	users    map[string]bool // its live sessions, and whether each is at work
	settling bool            // a turn has ended, and the figures are still those from before it

	refreshed chan struct{} // closed when the refresh that is under way is done
	again     bool          // another is to follow that one
	askedAt   time.Time
	source    *link // the link by which the figures came,
	seq       int64 // and their place among its statuses
}

// worktreeHold is an operation on a worktree, which may have no row yet. There is one at a time.
type worktreeHold struct {
	done     chan struct{}
	vacating bool // no session or terminal may start there
}

func (c *catalog) loadWorktrees(ctx context.Context, h *Host) error {
	c.worktrees, c.holds = map[string]*worktreeRow{}, map[string]*worktreeHold{}
	stored, err := h.store.Worktrees(ctx, false)
	for _, w := range stored {
		row := &worktreeRow{Worktree: w}
		row.Rev = nextRev(row.Rev) // its sessions are yet to be taken up, whatever a watcher last saw
		row.derive(c, &row.Worktree)
		c.worktrees[w.ID] = row
	}
	return err
}

// derive fills in the fields that follow from the rest of the Host.
func (row *worktreeRow) derive(c *catalog, w *fleet.Worktree) {
	if p, ok := c.placementOf(*w); ok {
		w.PlacementID, w.WorkspaceID = p.ID, p.WorkspaceID
	}
	if c.nodes[w.NodeID] == nil && w.State != fleet.WorktreeArchived {
		w.State, w.Problem = fleet.WorktreeMissing, "its Node was forgotten, and its files were left there; enroll that machine again to get it back"
	}
	w.LiveSessions, w.Running = len(row.users), row.settling
	for _, working := range row.users {
		w.Running = w.Running || working
	}
	deriveReview(w)
}

// placementOf returns the placement that a worktree was made from, or else another of the same folder.
func (c *catalog) placementOf(w fleet.Worktree) (found fleet.Placement, ok bool) {
	if p := c.placements[w.PlacementID]; p.NodeID == w.NodeID && p.LocalPath == w.Source {
		return p, true
	}
	for _, p := range c.placements {
		if p.NodeID == w.NodeID && p.LocalPath == w.Source && (!ok || p.Order < found.Order) {
			found, ok = p, true
		}
	}
	return found, ok
}

// findWorktree returns a worktree's row: for an archived one, a row that is not kept. The catalog's lock is held.
func (h *Host) findWorktree(id string) (*worktreeRow, error) {
	if row := h.catalog.worktrees[id]; row != nil {
		return row, nil
	}
	w, err := h.store.Worktree(h.ctx, id)
	if errors.Is(err, hoststore.ErrNoRow) {
		return nil, notFound("worktree", id)
	}
	row := &worktreeRow{Worktree: w}
	row.derive(&h.catalog, &row.Worktree)
	return row, err
}

// editWorktree commits a change to a worktree, together with what also writes, and tells watchers. Either may be nil.
// Both run under the catalog's lock. edit must replace what a pointer or slice holds, and not write through it.
func (h *Host) editWorktree(id string, edit func(*fleet.Worktree), also func(*hoststore.Tx)) (fleet.Worktree, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	row, err := h.findWorktree(id)
	if err != nil {
		return fleet.Worktree{}, err
	}
	w := row.Worktree
	if edit != nil {
		edit(&w)
	}
	err = h.putWorktree(row, w, also)
	return row.Worktree, err
}

// putWorktree is editWorktree with the lock held. If only the time of its check has changed, nothing is written or told.
func (h *Host) putWorktree(row *worktreeRow, w fleet.Worktree, also func(*hoststore.Tx)) error {
	c, was := &h.catalog, row.Worktree
	row.derive(c, &w)
	if was.CheckedAt = w.CheckedAt; also == nil && reflect.DeepEqual(was, w) {
		row.Worktree = w
		return nil
	}
	w.Rev = nextRev(w.Rev)
	err := h.update(func(tx *hoststore.Tx) {
		if tx.PutWorktree(w); also != nil {
			also(tx)
		}
	})
	if err != nil {
		return err
	}
	if row.Worktree, c.worktrees[w.ID] = w, row; w.State == fleet.WorktreeArchived {
		delete(c.worktrees, w.ID)
	}
	h.hub.change(fleet.ResourceWorktree, w.ID, w.Rev, w)
	if was.State != "" && was.State != w.State {
		h.spawn(func() { h.publishResumable(w.ID) }) // a session's lock comes before the catalog's
	}
	return nil
}

// publishWorktree tells watchers if what is derived has changed. It needs no disk. The catalog's lock is held.
func (h *Host) publishWorktree(row *worktreeRow) {
	w := row.Worktree
	if row.derive(&h.catalog, &w); !reflect.DeepEqual(w, row.Worktree) {
		w.Rev = nextRev(w.Rev)
		row.Worktree = w
		h.hub.change(fleet.ResourceWorktree, w.ID, w.Rev, w)
	}
}

// publishWorktrees is publishWorktree for all, after a change of placements or Nodes.
func (h *Host) publishWorktrees() {
	for _, row := range h.catalog.worktrees {
		h.publishWorktree(row)
	}
}

// refuseOrphaning fails if a placement that matches has a worktree that is not archived. The lock is held.
func (c *catalog) refuseOrphaning(what string, match func(fleet.Placement) bool) error {
	var first *worktreeRow
	count := 0
	for _, row := range c.worktrees {
		if p, ok := c.placementOf(row.Worktree); ok && match(p) {
			if count++; first == nil || row.ID < first.ID {
				first = row
			}
		}
	}
	switch count {
	case 0:
		return nil
	case 1:
		return fleet.Errorf(fleet.ErrInUse, "the %s has the worktree %q (%s); archive it first", what, first.Name, first.ID)
	}
	return fleet.Errorf(fleet.ErrInUse, "the %s has %d worktrees, such as %q (%s); archive them first", what, count, first.Name, first.ID)
}
