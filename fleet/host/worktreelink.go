package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	statusTimeout = 2 * time.Minute
	maxRefreshes  = 2 // that run in the background on one Node
	maxAdopted    = 10 * fleet.MaxPageSize
)

// reachWorktree returns a worktree that is not archived, and the link of its Node.
func (h *Host) reachWorktree(_ context.Context, id string) (fleet.Worktree, *link, error) {
	w, err := h.storedWorktree(id)
	switch {
	case err != nil:
		return w, nil, err
	case w.State == fleet.WorktreeArchived:
		return w, nil, errUnusable(w)
	}
	l, err := h.worktreeLink(w)
	return w, l, err
}

func (h *Host) worktreeLink(w fleet.Worktree) (l *link, err error) {
	err = fleet.Errorf(fleet.ErrConflict, "the Node of the worktree %q was forgotten; enroll that machine again to get it back", w.Name)
	h.catalog.withNode(w.NodeID, func(n *node) {
		if l, err = n.link, nil; l == nil {
			err = n.errOffline()
		}
	})
	return l, err
}

func errUnusable(w fleet.Worktree) error {
	if w.State == fleet.WorktreeArchived {
		return fleet.Errorf(fleet.ErrConflict, "the worktree %q is archived; restore it first", w.Name)
	}
	return fleet.Errorf(fleet.ErrConflict, "the worktree %q is missing: %s", w.Name, w.Problem)
}

// holdWorktree is reachWorktree for an operation that needs its files to stand still. It fails while a turn runs
// there. Until release, prompts wait in their queues, and so do other operations. Call both with no session's lock held.
func (h *Host) holdWorktree(ctx context.Context, id string) (w fleet.Worktree, l *link, release func(), err error) {
	if release, err = h.claimWorktree(ctx, id, false); err != nil {
		return w, nil, nil, err
	}
	w, l, err = h.reachWorktree(ctx, id)
	h.eachSession(h.worktreeUsers(id), func(s *session) {
		if atWork(s.Session.Session) {
			err = fleet.Errorf(fleet.ErrInUse, "the session %q is at work in the worktree; wait for its turn to end, or cancel it", s.label())
		}
	})
	if err != nil {
		release()
		return w, nil, nil, err
	}
	return w, l, release, nil
}

// claimWorktree waits until no other operation has a worktree's id.
func (h *Host) claimWorktree(ctx context.Context, id string, vacating bool) (release func(), err error) {
	c, mine := &h.catalog, &worktreeHold{done: make(chan struct{}), vacating: vacating}
	ctx, cancel := context.WithTimeout(ctx, fleet.MaxWorktreeWait)
	defer cancel()
	for {
		c.mu.Lock()
		other := c.holds[id]
		if other == nil {
			c.holds[id] = mine
		}
		c.mu.Unlock()
		if other == nil {
			break
		}
		select {
		case <-other.done:
		case <-ctx.Done():
			return nil, fleet.Errorf(fleet.ErrConflict, "another operation is still running on the worktree; try again when it is done")
		}
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		delete(c.holds, id)
		c.mu.Unlock()
		close(mine.done)
		h.eachSession(h.worktreeUsers(id), func(s *session) { s.applyLazily(func() {}) }) // for the prompts that waited
	}), nil
}

func (h *Host) worktreeUsers(id string) []string {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	if row := h.catalog.worktrees[id]; row != nil {
		return slices.Sorted(maps.Keys(row.users))
	}
	return nil
}

// askWorktree sends a request and vets the reply. It has no status if the Node has no record of the worktree.
func (l *link) askWorktree(ctx context.Context, limit time.Duration, request wire.WorktreeRequest) (wire.WorktreeReply, error) {
	reply, err := l.requestWithin(ctx, limit, wire.Message{Worktree: &request})
	if err != nil {
		return wire.WorktreeReply{}, err
	}
	if reply.WorktreeReply == nil {
		return wire.WorktreeReply{}, l.errUnreadable()
	}
	vetWorktreeReply(reply.WorktreeReply)
	return *reply.WorktreeReply, nil
}

// RefreshWorktree has a worktree's Node take its figures now. It fetches nothing.
func (h *Host) RefreshWorktree(ctx context.Context, id string) (fleet.Worktree, error) {
	_, l, err := h.reachWorktree(ctx, id)
	if err != nil {
		return fleet.Worktree{}, err
	}
	return h.refreshBy(ctx, l, id)
}

func (h *Host) refreshBy(ctx context.Context, l *link, id string) (fleet.Worktree, error) {
	reply, err := l.askWorktree(ctx, statusTimeout, wire.WorktreeRequest{ID: id})
	if err != nil {
		return fleet.Worktree{}, err
	}
	return h.takeStatus(l, id, reply.Status, nil, nil)
}

// takeStatus is editWorktree with what a Node says of the worktree, which it vets. A nil status is that of one that it does not have.
func (h *Host) takeStatus(l *link, id string, status *wire.WorktreeStatus, edit func(*fleet.Worktree), also func(*hoststore.Tx)) (fleet.Worktree, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	row, err := h.findWorktree(id)
	if err != nil {
		return fleet.Worktree{}, err
	}
	w := row.Worktree
	switch {
	case w.State == fleet.WorktreeArchived && edit == nil: // a refresh that an archive overtook
	case status == nil:
		w.State, w.Problem = fleet.WorktreeMissing, "its Node has no record of it, as after its data folder was replaced; archive it"
	case row.source != l || status.Seq > row.seq:
		row.source, row.seq, row.askedAt = l, status.Seq, time.Now()
		h.applyStatus(&w, *status)
	}
	if edit != nil {
		edit(&w)
	}
	err = h.putWorktree(row, w, also)
	return row.Worktree, err
}

func (h *Host) applyStatus(w *fleet.Worktree, status wire.WorktreeStatus) {
	vetStatus(&status)
	if status.State != fleet.WorktreeArchived {
		w.ArchivedAt = time.Time{}
	} else if w.ArchivedAt.IsZero() {
		w.ArchivedAt = h.now()
	}
	w.Source, w.Path, w.Branch, w.Base = status.Source, status.Path, status.Branch, status.Base
	w.State, w.Notice, w.SavedRef, w.Problem = status.State, status.Notice, status.SavedRef, status.Figures.Problem
	if status.Figures.Revision == "" {
		return // the old figures stay, with their time
	}
	if status.Figures.Revision != w.Revision {
		w.ActiveAt = h.now()
	}
	w.WorktreeFigures = status.Figures
	w.CheckedAt = h.now()
}

func (h *Host) refreshIfOlder(row *worktreeRow, age time.Duration) {
	if row.refreshed == nil && time.Since(row.askedAt) > age {
		h.refreshSoon(row)
	}
}

// refreshSoon has a worktree's figures taken in the background, as they are from now on. The catalog's lock is held.
func (h *Host) refreshSoon(row *worktreeRow) {
	c, id := &h.catalog, row.ID
	if row.again = true; row.refreshed != nil {
		return
	}
	done := make(chan struct{})
	next := func() (l *link, urgent bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if n := c.nodes[row.NodeID]; n != nil && n.link != nil && row.again && h.ctx.Err() == nil {
			row.again, row.askedAt = false, time.Now()
			return n.link, row.settling
		}
		if row.refreshed, row.settling = nil, false; c.worktrees[id] == row {
			h.publishWorktree(row)
		}
		close(done)
		return nil, false
	}
	row.refreshed = done
	h.spawn(func() {
		for l, urgent := next(); l != nil; l, urgent = next() {
			if !urgent { // those after a turn are bounded by the Node's seats
				l.refreshes <- struct{}{}
			}
			if _, err := h.refreshBy(l.ctx, l, id); err != nil && fleet.CodeOf(err) != fleet.ErrNodeOffline {
				_, _ = h.editWorktree(id, func(w *fleet.Worktree) { w.Problem = err.Error() }, nil) // the next read tries again
			}
			if !urgent {
				<-l.refreshes
			}
		}
	})
}

// reconcileWorktrees runs once for each link. It refreshes the Node's worktrees, and adopts those that the Host does not have.
func (h *Host) reconcileWorktrees(l *link) {
	h.catalog.mu.Lock()
	for _, row := range h.catalog.worktrees {
		if row.NodeID == l.nodeID {
			h.refreshSoon(row)
		}
	}
	h.catalog.mu.Unlock()
	for after, seen := "", 0; seen < maxAdopted; {
		reply, err := l.askWorktree(l.ctx, requestTimeout, wire.WorktreeRequest{ID: after, List: true})
		if err != nil || len(reply.Held) == 0 {
			return
		}
		for _, held := range reply.Held {
			if err := h.adoptWorktree(l, held); err != nil && l.ctx.Err() == nil {
				h.log.Warn("a Node's worktree was not adopted; it is left as it is", "node", l.nodeName, "worktree", held.ID, "why", err)
			}
			after, seen = held.ID, seen+1
		}
	}
}

// adoptWorktree takes on a worktree that the Host has never stored, holds to be archived, or had on a Node that is gone.
func (h *Host) adoptWorktree(l *link, held wire.HeldWorktree) error {
	c := &h.catalog
	adoptable := func() (*worktreeRow, error) {
		row, err := h.findWorktree(held.ID)
		if fleet.CodeOf(err) == fleet.ErrNotFound {
			return &worktreeRow{}, nil
		} else if err != nil {
			return nil, err
		}
		owner := c.nodes[row.NodeID]
		if row.NodeID == l.nodeID && row.State == fleet.WorktreeArchived && !held.Archived || owner == nil || owner.PublicKey == nil {
			return row, nil
		}
		return nil, nil
	}
	c.mu.Lock()
	row, err := adoptable()
	c.mu.Unlock()
	if row == nil {
		return err
	}
	release, err := h.claimWorktree(l.ctx, held.ID, false)
	if err != nil {
		return err
	}
	defer release()
	reply, err := l.askWorktree(l.ctx, statusTimeout, wire.WorktreeRequest{ID: held.ID})
	if err != nil || reply.Status == nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if row, err = adoptable(); row == nil {
		return err
	}
	return h.storeMade(h.actOfNode(l.nodeID, l.nodeName), "adopted", l, row, held.ID, *reply.Status)
}

// storeMade stores a worktree as its Node has made it. The catalog's lock is held.
func (h *Host) storeMade(a act, did string, l *link, row *worktreeRow, id string, status wire.WorktreeStatus) error {
	w, others := row.Worktree, 0
	for _, other := range h.catalog.worktrees {
		if other.NodeID == l.nodeID {
			others++
		}
	}
	if others >= 2*fleet.MaxWorktreesPerNode { // the Node keeps to the limit itself, and some of these may be missing
		return fleet.Errorf(fleet.ErrConflict, "the Node %q has too many worktrees; archive some", l.nodeName)
	}
	if w.ID == "" {
		w = fleet.Worktree{ID: id, Name: status.Name, PlacementID: status.PlacementID, CreatedAt: h.cfg.Now().UTC(), ActiveAt: h.now()}
		if did == "adopted" && status.CreatedAt.Year() >= 2000 && status.CreatedAt.Before(w.CreatedAt) {
			w.CreatedAt = status.CreatedAt.UTC()
		}
	}
	w.NodeID, row.source, row.seq, row.askedAt = l.nodeID, l, status.Seq, time.Now()
	h.applyStatus(&w, status)
	if _, ok := h.catalog.placementOf(w); !ok {
		w.PlacementID = ""
	}
	// The audit calls a worktree by its branch, since its name may be a line of a prompt.
	audit := a.record(fleet.AuditWork, "worktree."+did, id, "The worktree %q was %s, from %q, at %q on the Node %q.",
		w.Branch, did, w.Base, w.Path, l.nodeName)
	return h.putWorktree(row, w, func(tx *hoststore.Tx) { tx.Audit(audit) })
}
