package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// PreviewArchive says what archiving a worktree would take away, and what would refuse it.
func (h *Host) PreviewArchive(ctx context.Context, id string) (fleet.ArchivePreview, error) {
	w, err := h.storedWorktree(id)
	if err != nil {
		return fleet.ArchivePreview{}, err
	}
	reply, _, err := h.askToArchive(ctx, w, wire.WorktreeRequest{ID: id, Preview: true})
	if err != nil {
		return fleet.ArchivePreview{}, err
	}
	for _, b := range h.occupants(ctx, id) {
		reply.Preview.Blockers = append(reply.Preview.Blockers, fmt.Sprintf("The %s %q %s.", b.Resource, b.Name, b.Reason))
	}
	return *reply.Preview, nil
}

// askToArchive always returns a preview with its reply. Of a worktree that is beyond reach for good, there is nothing to take away.
func (h *Host) askToArchive(ctx context.Context, w fleet.Worktree, request wire.WorktreeRequest) (reply wire.WorktreeReply, l *link, err error) {
	reachable := false
	h.catalog.withNode(w.NodeID, func(n *node) { reachable = n.PublicKey != nil && w.State != fleet.WorktreeArchived })
	if reachable {
		if l, err = h.worktreeLink(w); err == nil {
			reply, err = l.askWorktree(ctx, fleet.MaxWorktreeWait, request)
		}
	}
	if reply.Preview == nil {
		reply.Preview = new(fleet.ArchivePreview)
		vetWorktreeReply(&reply)
	}
	return reply, l, err
}

// occupants lists what is live in a worktree.
func (h *Host) occupants(ctx context.Context, id string) (blockers []fleet.Blocker) {
	for _, sessionID := range append(h.worktreeUsers(id), h.lodgers(id)...) {
		b := fleet.Blocker{Resource: fleet.ResourceSession, ID: sessionID, Name: sessionID, Reason: "is live in it"}
		if s, err := h.look(ctx, sessionID); err == nil { // one that is still being made has only its id
			b.Name = s.label()
			s.close()
		}
		blockers = append(blockers, b)
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	for _, t := range h.catalog.terminalsWhere(fleet.TerminalFilter{WorktreeID: id}) {
		if !t.Ended { // named by its id, since not all who may see a worktree may see a terminal
			blockers = append(blockers, fleet.Blocker{Resource: fleet.ResourceTerminal, ID: t.ID, Name: t.ID, Reason: "is open in it"})
		}
	}
	return blockers
}

// lodgers returns the live sessions of placements that somebody has made inside a worktree.
func (h *Host) lodgers(id string) (sessionIDs []string) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	row := c.worktrees[id]
	if row == nil || c.nodes[row.NodeID] == nil || row.Path == "" {
		return nil
	}
	for sessionID, placementID := range c.nodes[row.NodeID].seats {
		if rest, ok := strings.CutPrefix(c.placements[placementID].LocalPath+"/", row.Path); ok && strings.IndexAny(rest, `/\`) == 0 {
			sessionIDs = append(sessionIDs, sessionID)
		}
	}
	return sessionIDs
}

// DeleteWorktree is [Host.ArchiveWorktree] without force.
func (h *Host) DeleteWorktree(ctx context.Context, id string) error {
	_, err := h.ArchiveWorktree(ctx, id, fleet.ArchiveRequest{})
	return err
}

// ArchiveWorktree removes a worktree's folder, and keeps its row. It fails with [fleet.ErrInUse] while a session or
// terminal is live there, and with [fleet.ErrConflict] if work would be lost, unless it is forced: that first saves
// the work under a git ref, from which [Host.RestoreWorktree] brings it back. A repeat changes nothing.
func (h *Host) ArchiveWorktree(ctx context.Context, id string, req fleet.ArchiveRequest) (fleet.Archived, error) {
	release, err := h.claimWorktree(ctx, id, true)
	if err != nil {
		return fleet.Archived{}, err
	}
	defer release()
	w, err := h.storedWorktree(id)
	if err != nil {
		return fleet.Archived{}, err
	}
	if blockers := h.occupants(ctx, id); len(blockers) > 0 {
		return fleet.Archived{}, &fleet.Error{
			Code: fleet.ErrInUse, Blockers: blockers[:min(len(blockers), fleet.MaxBlockers)],
			Message: fmt.Sprintf("the worktree %q is in use by the %s %q; stop that first", w.Name, blockers[0].Resource, blockers[0].Name),
		}
	}
	reply, l, err := h.askToArchive(h.ctx, w, wire.WorktreeRequest{ID: id, Archive: &req})
	if err == nil && w.State != fleet.WorktreeArchived {
		detail := fmt.Sprintf("Archived the worktree %q at %q.", w.Branch, w.Path)
		if reply.Status == nil {
			detail += " Its files were beyond reach, and were not touched."
		} else if reply.Status.SavedRef != "" {
			detail += " Its work was saved under " + reply.Status.SavedRef + "."
		}
		audit := h.act(ctx).record(fleet.AuditWork, "worktree.archived", id, "%s", detail)
		w, err = h.takeStatus(l, id, reply.Status, func(w *fleet.Worktree) {
			w.State, w.ArchivedAt, w.Problem = fleet.WorktreeArchived, h.now(), ""
		}, func(tx *hoststore.Tx) { tx.Audit(audit) })
	}
	if err != nil {
		return fleet.Archived{}, err
	}
	return fleet.Archived{Worktree: w, SavedRef: w.SavedRef, Ignored: reply.Preview.Ignored}, nil
}

// RestoreWorktree brings back an archived or missing worktree where it was, with the work that was saved.
// The workspace's files are copied in again. One that is active is returned as it is.
func (h *Host) RestoreWorktree(ctx context.Context, id string) (fleet.Worktree, error) {
	release, err := h.claimWorktree(ctx, id, false)
	if err != nil {
		return fleet.Worktree{}, err
	}
	defer release()
	w, err := h.storedWorktree(id)
	if err != nil {
		return w, err
	}
	l, err := h.worktreeLink(w)
	if err != nil {
		return fleet.Worktree{}, err
	}
	// Work comes back even with no workspace or placement.
	if done, err := h.BeginWork(w.WorkspaceID); err == nil {
		defer done()
	} else if fleet.CodeOf(err) != fleet.ErrNotFound {
		return fleet.Worktree{}, err
	}
	var order wire.NewWorktree
	if p, _, settings, err := h.worktreeSource(w.PlacementID); err == nil && p.LocalPath == w.Source {
		order.Copy = settings.Copy
	}
	reply, err := l.askWorktree(h.ctx, fleet.MaxWorktreeWait, wire.WorktreeRequest{ID: id, Restore: &order})
	if err != nil {
		return fleet.Worktree{}, err
	} else if reply.Status == nil {
		return fleet.Worktree{}, fleet.Errorf(fleet.ErrConflict, "the Node %q has no record of the worktree; look for its work under the branch %q, and in refs/fleet/", l.nodeName, w.Branch)
	}
	audit := h.act(ctx).record(fleet.AuditWork, "worktree.restored", id, "Restored the worktree %q at %q.", w.Branch, w.Path)
	return h.takeStatus(l, id, reply.Status, func(*fleet.Worktree) {}, func(tx *hoststore.Tx) { tx.Audit(audit) })
}
