package host

import (
	"cmp"
	"context"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// maxPromptInName is how many characters of its first prompt name a worktree.
const maxPromptInName = 80

// chooseWorktree settles where a new session is to work, and completes its request's placement and worktree id.
func (s *session) chooseWorktree(req *fleet.SessionRequest) error {
	s.newWorktree = nil
	switch {
	case req.Worktree != nil && req.WorktreeID != "":
		return fleet.Errorf(fleet.ErrInvalid, "give worktree for a new one, or worktreeId for one that exists, but not both")
	case (req.Worktree != nil || req.WorktreeID != "") && (req.AgentSessionID != "" || req.Follow):
		return fleet.Errorf(fleet.ErrInvalid, "an agent session goes on in the folder where it began, so it takes no worktree")
	case req.WorktreeID != "":
		w, err := s.host.storedWorktree(req.WorktreeID)
		switch {
		case err != nil:
			return err
		case w.State != fleet.WorktreeActive:
			return errUnusable(w)
		case !s.host.catalog.hasPlacement(w.PlacementID):
			return fleet.Errorf(fleet.ErrConflict, "the worktree %q has no placement; place a workspace at %q on its Node", w.Name, w.Source)
		case !allows(req.PlacementID, w.PlacementID):
			return fleet.Errorf(fleet.ErrInvalid, "the worktree %q is not one of that placement; leave placementId out", w.Name)
		}
		req.PlacementID = w.PlacementID
	case req.PlacementID == "":
		return fleet.Errorf(fleet.ErrInvalid, "a session needs a placementId, or a worktreeId")
	case req.Worktree != nil:
		name := cmp.Or(strings.TrimSpace(req.Name), oneLine(req.Prompt, maxPromptInName))
		s.newWorktree = &fleet.WorktreeRequest{PlacementID: req.PlacementID, Name: name, WorktreeOptions: *req.Worktree}
		req.WorktreeID = fleet.DeriveID("worktree", s.id)
	}
	return nil
}

// enterWorktree points a start at its worktree, if it has one, and keeps that from being archived. A new one is made
// only once the Node has said that the agent could start. If the launch then fails, leave undoes it all.
func (s *session) enterWorktree(ctx context.Context, l *link, start *wire.Start) (leave func(), err error) {
	h, id, wanted := s.host, start.WorktreeID, s.newWorktree
	if s.newWorktree, leave = nil, func() {}; id == "" {
		return leave, nil
	}
	if wanted != nil {
		s.unlocked(func() {
			check := wire.CheckStart{SessionID: s.id, Start: wire.Start{Agent: start.Agent, Path: start.Path, YOLO: start.YOLO}}
			if _, err = l.request(ctx, wire.Message{CheckStart: &check}); err == nil {
				_, err = h.makeWorktree(ctx, id, *wanted)
			}
		})
		if err != nil {
			return leave, err
		}
	}
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	row, err := h.findWorktree(id)
	switch {
	case err != nil:
		return leave, err
	case row.State != fleet.WorktreeActive:
		return leave, errUnusable(row.Worktree)
	case row.NodeID != l.nodeID:
		return leave, fleet.Errorf(fleet.ErrConflict, "the worktree %q is on another Node", row.Name)
	case c.holds[id] != nil && c.holds[id].vacating:
		return leave, fleet.Errorf(fleet.ErrConflict, "the worktree %q is being archived", row.Name)
	}
	row.use(s.id, false)
	start.Path = row.Path
	return func() {
		c.mu.Lock()
		if delete(row.users, s.id); c.worktrees[id] == row {
			h.publishWorktree(row)
			h.refreshSoon(row) // it may have gone missing
		}
		c.mu.Unlock()
		if wanted != nil {
			s.unlocked(func() { h.discardWorktree(h.act(ctx), id) })
		}
	}, nil
}

func (row *worktreeRow) use(sessionID string, working bool) {
	if row.users == nil {
		row.users = map[string]bool{}
	}
	row.users[sessionID] = working
}

// atWork reports whether a session may be changing files, or is about to.
func atWork(s fleet.Session) bool {
	switch cmp.Or(s.LastState, s.State) {
	case fleet.StateRunning, fleet.StateCancelling:
		return true
	case fleet.StateQueued, fleet.StateStarting:
		return s.Queued > 0 || s.Setup == fleet.SetupRunning
	}
	return false
}

func (s *session) label() string { return cmp.Or(s.Name, s.Title, s.id) }

// noteInWorktree keeps a worktree's row in step with one of its sessions, and has its figures taken when a turn ends.
func (h *Host) noteInWorktree(view fleet.Session) {
	if view.WorktreeID == "" {
		return
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	row := h.catalog.worktrees[view.WorktreeID]
	if row == nil {
		return
	}
	was, live := row.users[view.ID]
	if view.State.Ended() {
		delete(row.users, view.ID)
	} else {
		row.use(view.ID, atWork(view))
	}
	now := row.users[view.ID]
	if was && !now {
		row.settling = true
		h.refreshSoon(row)
	}
	if w := row.Worktree; w.SessionID != view.ID && (now && !was || live && len(row.users) == 1 && !view.State.Ended()) {
		w.SessionID = view.ID
		_ = h.putWorktree(row, w, nil) // the session's next change tries again
	}
	h.publishWorktree(row)
}

// forgetInWorktree has a worktree stop naming a session that was deleted.
func (h *Host) forgetInWorktree(worktreeID, sessionID string) {
	if worktreeID == "" {
		return
	}
	rest, _ := h.store.Sessions(h.ctx, fleet.SessionFilter{WorktreeID: worktreeID}, 0, 1) // failing, it names none
	_, _ = h.editWorktree(worktreeID, func(w *fleet.Worktree) {
		if w.SessionID == sessionID {
			w.SessionID = append(rest, hoststore.Session{})[0].ID
		}
	}, nil)
}

// waitsForWorktree reports whether an operation on the session's worktree holds back its next prompt.
func (s *session) waitsForWorktree() bool {
	if s.WorktreeID == "" {
		return false
	}
	s.host.catalog.mu.Lock()
	defer s.host.catalog.mu.Unlock()
	return s.host.catalog.holds[s.WorktreeID] != nil
}

// hasWorktree reports whether a worktree can be worked in.
func (c *catalog) hasWorktree(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.worktrees[id] != nil && c.worktrees[id].State == fleet.WorktreeActive
}

// publishResumable tells watchers that the sessions of a worktree can no longer be resumed, or can again.
func (h *Host) publishResumable(worktreeID string) {
	rows, _ := h.store.Sessions(h.ctx, fleet.SessionFilter{WorktreeID: worktreeID}, 0, fleet.MaxPageSize) // failing, the next read has it right
	for _, row := range rows {
		h.eachSession([]string{row.ID}, func(s *session) { s.applyLazily(func() {}) })
	}
}

// worktreeToContinue returns the worktree in which a compacted session goes on. Work that was
// isolated goes to the placement's own folder only if its worktree is gone and the request names a placement.
func (h *Host) worktreeToContinue(old fleet.Session, placementID string) string {
	if placementID == "" || placementID == old.PlacementID && h.catalog.hasWorktree(old.WorktreeID) {
		return old.WorktreeID
	}
	return ""
}
