package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

var errChatsWorktree = fleet.Errorf(fleet.ErrConflict, "Chats works in a scratch folder, which can have no worktree; choose a workspace that is a git repository")

// CreateWorktree makes a worktree of a placement, on a new branch from its base as freshly fetched.
// It returns once the files are there. If it fails, nothing is left behind.
func (h *Host) CreateWorktree(ctx context.Context, req fleet.WorktreeRequest) (fleet.Worktree, error) {
	return h.makeWorktree(ctx, idFor(ctx, "worktree", req.IdempotencyKey), req)
}

func (h *Host) makeWorktree(ctx context.Context, id string, req fleet.WorktreeRequest) (fleet.Worktree, error) {
	name, err := optionalName("worktree", req.Name)
	if err != nil {
		return fleet.Worktree{}, err
	}
	if len(req.Base) > fleet.MaxBranchBytes || len(req.Branch) > fleet.MaxBranchBytes {
		return fleet.Worktree{}, fleet.Errorf(fleet.ErrInvalid, "a branch's name can have at most %d bytes", fleet.MaxBranchBytes)
	}
	release, err := h.claimWorktree(ctx, id, false)
	if err != nil {
		return fleet.Worktree{}, err
	}
	defer release()
	if w, err := h.storedWorktree(id); fleet.CodeOf(err) != fleet.ErrNotFound {
		return w, err
	}
	p, l, order, err := h.worktreeSource(req.PlacementID)
	if err != nil {
		return fleet.Worktree{}, err
	}
	done, err := h.BeginWork(p.WorkspaceID)
	if err != nil {
		return fleet.Worktree{}, err
	}
	defer done()
	if err := h.permitBase(ctx, p, req.Base); err != nil {
		return fleet.Worktree{}, err
	}
	if order.Name, order.Branch = name, req.Branch; strings.TrimSpace(req.Base) != "" {
		order.Base = req.Base
	}
	// Like every operation it outlasts a caller who hangs up, since the Host must learn how it went.
	reply, err := l.askWorktree(h.ctx, fleet.MaxWorktreeWait, wire.WorktreeRequest{ID: id, Create: &order})
	if err != nil {
		return fleet.Worktree{}, err
	} else if reply.Status == nil {
		return fleet.Worktree{}, l.errUnreadable()
	}
	row := &worktreeRow{}
	h.catalog.mu.Lock()
	err = h.storeMade(h.act(ctx), "created", l, row, id, *reply.Status)
	w := row.Worktree
	h.catalog.mu.Unlock()
	if err != nil {
		_, _ = l.askWorktree(h.ctx, fleet.MaxWorktreeWait, wire.WorktreeRequest{ID: id, Discard: true}) // failing, the next link adopts it
	}
	return w, err
}

// worktreeSource returns a placement, its Node's link, and what its workspace says of new worktrees.
func (h *Host) worktreeSource(placementID string) (p fleet.Placement, l *link, order wire.NewWorktree, err error) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	p, ok := c.placements[placementID]
	switch {
	case !ok:
		return p, nil, order, notFound("placement", placementID)
	case p.WorkspaceID == fleet.ChatsID:
		return p, nil, order, errChatsWorktree
	case c.nodes[p.NodeID].link == nil:
		return p, nil, order, c.nodes[p.NodeID].errOffline()
	}
	settings := c.workspaces[p.WorkspaceID].Worktrees
	order = wire.NewWorktree{Source: p.LocalPath, PlacementID: p.ID, Copy: settings.Copy, WorktreeOptions: fleet.WorktreeOptions{Base: settings.Base}}
	return p, c.nodes[p.NodeID].link, order, nil
}

// discardWorktree takes back a worktree that was made for a session which was then refused. The Node keeps one that has work.
func (h *Host) discardWorktree(a act, id string) {
	release, err := h.claimWorktree(h.ctx, id, true)
	if err != nil {
		return
	}
	defer release()
	w, l, err := h.reachWorktree(h.ctx, id)
	if err != nil || w.LiveSessions > 0 || w.SessionID != "" {
		return
	}
	if _, err := l.askWorktree(h.ctx, fleet.MaxWorktreeWait, wire.WorktreeRequest{ID: id, Discard: true}); err != nil {
		return // it stays in the list, where it can be archived
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	audit := a.record(fleet.AuditWork, "worktree.discarded", id, "Discarded the new worktree %q, whose session was refused.", w.Branch)
	if row := h.catalog.worktrees[id]; row != nil && h.change(audit, func(tx *hoststore.Tx) { tx.DeleteWorktree(id) }) == nil {
		delete(h.catalog.worktrees, id)
		h.hub.change(fleet.ResourceWorktree, id, nextRev(row.Rev), nil)
	}
}

// Branches lists the bases that a worktree of a placement could have, or says why it can have none.
func (h *Host) Branches(ctx context.Context, placementID string) (fleet.BranchList, error) {
	p, l, order, err := h.worktreeSource(placementID)
	if p.WorkspaceID == fleet.ChatsID {
		return fleet.BranchList{Items: []fleet.Branch{}, Problem: errChatsWorktree.Error()}, nil
	} else if err != nil {
		return fleet.BranchList{}, err
	}
	reply, err := l.askWorktree(ctx, requestTimeout, wire.WorktreeRequest{Branches: &order})
	if err != nil {
		return fleet.BranchList{}, err
	} else if reply.Branches == nil {
		return fleet.BranchList{}, l.errUnreadable()
	}
	return *reply.Branches, nil
}

// SyncWorktree fetches a worktree's base and merges it in, keeping what is uncommitted as it is.
// A conflict touches nothing, and is a result, not an error. It is refused while a turn runs there.
func (h *Host) SyncWorktree(ctx context.Context, id string) (fleet.WorktreeSync, error) {
	w, l, release, err := h.holdWorktree(ctx, id)
	if err != nil {
		return fleet.WorktreeSync{}, err
	}
	defer release()
	reply, err := l.askWorktree(h.ctx, fleet.MaxWorktreeWait, wire.WorktreeRequest{ID: id, Sync: true})
	if err != nil {
		return fleet.WorktreeSync{}, err
	} else if reply.Sync == nil {
		return fleet.WorktreeSync{}, l.errUnreadable()
	}
	result := *reply.Sync
	if result.At = h.now(); result.Result == fleet.SyncConflicted {
		result.Prompt = conflictPrompt(w.Base, result.BaseCommit, result.Files)
	}
	audit := h.act(ctx).record(fleet.AuditWork, "worktree.synced", id, "Synced the worktree %q from %q at %.12s: %s.", w.Branch, w.Base, result.BaseCommit, result.Result)
	_, err = h.takeStatus(l, id, reply.Status, func(w *fleet.Worktree) { w.LastSync = result }, func(tx *hoststore.Tx) { tx.Audit(audit) })
	return result, err
}

// conflictPrompt asks an agent to do the merge that Fleet could not. It names the commit, since the local base may be behind it.
func conflictPrompt(base, commit string, files []string) string {
	const named = 30
	var text strings.Builder
	fmt.Fprintf(&text, "The base branch %s has moved on, and its commit %s conflicts with your work in these files (from the top of the repository):\n\n", span(base), commit)
	for _, file := range files[:min(len(files), named)] {
		fmt.Fprintf(&text, "- %s\n", span(oneLine(file, maxNamedPath)))
	}
	if len(files) > named {
		text.WriteString("- and more\n")
	}
	fmt.Fprintf(&text, "\nNothing has been merged yet. Commit your own uncommitted changes, leaving out local files such as `.env`, and run `git merge %s`. "+
		"Resolve each conflict so that both sides keep their intent, check that the result works, and commit the merge. Stay on this branch, and do not push.", commit)
	return text.String()
}
