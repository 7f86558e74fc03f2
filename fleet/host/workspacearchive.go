package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	archiveTries  = 3
	namedBlockers = 5
)

// BlockerSource lists the live work of one kind in a workspace. It is called with no lock of the Host's held.
type BlockerSource func(ctx context.Context, workspaceID string) ([]fleet.Blocker, error)

// intake is what keeps new work and archiving apart. It is under the catalog's lock.
//
// Looking for blockers takes time, and new work does not wait for it: an archive
// goes through only if none was being taken in from before it looked until after.
type intake struct {
	sources []BlockerSource
	begun   map[string]int // by workspace, how much work has ever begun
	open    map[string]int // and how much is not yet where a source would find it
}

// AddBlockers gives a layer above the Host a say in [Host.ArchiveWorkspace]. The layer
// stores its new work inside [Host.BeginWork], and source lists what of it is live.
func (h *Host) AddBlockers(source BlockerSource) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	h.catalog.intake.sources = append(h.catalog.intake.sources, source)
}

// BeginWork fails if a workspace is archived, and otherwise keeps it from being so until done is called.
func (h *Host) BeginWork(workspaceID string) (done func(), err error) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admitWork(workspaceID); err != nil {
		return nil, err
	}
	c.intake.open[workspaceID]++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.intake.open[workspaceID]--
	}), nil
}

// admitWork is [Host.BeginWork] for work that is recorded before the lock, which is held, is let go.
func (c *catalog) admitWork(workspaceID string) error {
	if _, ok := c.workspaces[workspaceID]; !ok {
		return notFound("workspace", workspaceID)
	}
	if err := c.refuseArchived(workspaceID); err != nil {
		return err
	}
	if c.intake.begun == nil {
		c.intake.begun, c.intake.open = map[string]int{}, map[string]int{}
	}
	c.intake.begun[workspaceID]++
	return nil
}

func (c *catalog) refuseArchived(workspaceID string) error {
	if w := c.workspaces[workspaceID]; w.Archived() {
		return fleet.Errorf(fleet.ErrArchived, "the workspace %q is archived, and takes no new work; unarchive it first", w.Name)
	}
	return nil
}

// refuseArchivedAt is refuseArchived for a placement's workspace, and takes the lock.
func (c *catalog) refuseArchivedAt(placementID string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refuseArchived(c.placements[placementID].WorkspaceID)
}

// ArchiveWorkspace closes a workspace to new work, and keeps its history and its folders. While it has live
// work it fails with [fleet.ErrInUse], in a [*fleet.Error] that lists the blockers. A repeat changes nothing.
func (h *Host) ArchiveWorkspace(ctx context.Context, id string) (fleet.Workspace, error) {
	c := &h.catalog
	for range archiveTries {
		c.mu.Lock()
		w, err := c.editableWorkspace(id)
		begun, open := c.intake.begun[id], c.intake.open[id]
		sources := append(h.ownBlockers(), c.intake.sources...)
		c.mu.Unlock()
		if err != nil || w.Archived() {
			return w, err
		}
		var blockers []fleet.Blocker
		for _, source := range sources {
			found, err := source(ctx, id)
			if err != nil {
				return fleet.Workspace{}, err
			}
			slices.SortFunc(found, func(a, b fleet.Blocker) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
			blockers = append(blockers, found...)
		}
		if len(blockers) > 0 {
			return fleet.Workspace{}, errBlocked(w, blockers)
		}
		c.mu.Lock()
		quiet := open == 0 && c.intake.begun[id] == begun
		if quiet {
			w, err = h.setArchived(ctx, id, true)
		}
		c.mu.Unlock()
		if quiet {
			return w, err
		}
	}
	return fleet.Workspace{}, fleet.Errorf(fleet.ErrInUse, "new work is starting in the workspace; try again in a moment")
}

// UnarchiveWorkspace opens an archived workspace to new work again. It starts nothing.
func (h *Host) UnarchiveWorkspace(ctx context.Context, id string) (fleet.Workspace, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	return h.setArchived(ctx, id, false)
}

func (h *Host) setArchived(ctx context.Context, id string, archived bool) (fleet.Workspace, error) {
	w, err := h.catalog.editableWorkspace(id)
	if err != nil || w.Archived() == archived {
		return w, err
	}
	audit := h.act(ctx).record(fleet.AuditWork, "workspace.unarchived", id, "Unarchived the workspace %q.", w.Name)
	if w.ArchivedAt = (time.Time{}); archived {
		audit = h.act(ctx).record(fleet.AuditWork, "workspace.archived", id, "Archived the workspace %q.", w.Name)
		w.ArchivedAt = h.now()
	}
	if err := h.putWorkspaces(audit, w); err != nil {
		return fleet.Workspace{}, err
	}
	for _, p := range h.catalog.placements {
		if p.WorkspaceID == id {
			h.spawn(func() { h.publishSessionsIn(p.ID) }) // a session's lock comes before the catalog's
		}
	}
	return h.catalog.workspaces[id], nil
}

func errBlocked(w fleet.Workspace, blockers []fleet.Blocker) error {
	var named []string
	for _, b := range blockers[:min(len(blockers), namedBlockers)] {
		named = append(named, fmt.Sprintf("the %s %q %s", b.Resource, b.Name, b.Reason))
	}
	if more := len(blockers) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return &fleet.Error{
		Code:     fleet.ErrInUse,
		Message:  fmt.Sprintf("the workspace %q has live work, which must end before it is archived: %s", w.Name, strings.Join(named, "; ")),
		Blockers: blockers[:min(len(blockers), fleet.MaxBlockers)],
	}
}
