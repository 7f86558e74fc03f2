package host

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

var errChats = fleet.Errorf(fleet.ErrConflict, "Chats is built in, and neither it nor its placements can be changed; a Node's --chats-dir sets its folder")

// Workspaces lists the workspaces, by their order.
func (h *Host) Workspaces(_ context.Context, page fleet.PageRequest) (fleet.Page[fleet.Workspace], error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	key := func(w fleet.Workspace) string { return paging.Key(w.Order, w.ID) }
	return paging.Of(slices.Collect(maps.Values(h.catalog.workspaces)), page, key, nil)
}

// Workspace returns one workspace.
func (h *Host) Workspace(_ context.Context, id string) (fleet.Workspace, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	w, ok := h.catalog.workspaces[id]
	if !ok {
		return w, notFound("workspace", id)
	}
	return w, nil
}

// CreateWorkspace creates a workspace. Names are unique, whatever their case.
func (h *Host) CreateWorkspace(ctx context.Context, req fleet.NameRequest) (fleet.Workspace, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	return h.nameWorkspace(ctx, fleet.Workspace{ID: fleet.NewID(), Order: h.nextOrder(), CreatedAt: h.cfg.Now().UTC()}, req.Name)
}

// RenameWorkspace renames a workspace.
func (h *Host) RenameWorkspace(ctx context.Context, id string, req fleet.NameRequest) (fleet.Workspace, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	w, err := h.catalog.editableWorkspace(id)
	if err != nil {
		return w, err
	}
	return h.nameWorkspace(ctx, w, req.Name)
}

// DeleteWorkspace deletes a workspace and its placements, unless a live session
// uses one. It touches no folder, and the transcripts of its ended sessions stay.
func (h *Host) DeleteWorkspace(ctx context.Context, id string) error {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	w, err := h.catalog.editableWorkspace(id)
	if err != nil {
		return err
	}
	inWorkspace := func(p fleet.Placement) bool { return p.WorkspaceID == id }
	if err := h.catalog.refuseInUse("workspace", inWorkspace); err != nil {
		return err
	}
	audit := h.act(ctx).record(fleet.AuditWork, "workspace.deleted", id, "Deleted the workspace %q and its placements.", w.Name)
	settings := h.catalog.settings
	err = h.change(audit, func(tx *hoststore.Tx) {
		if tx.DeleteWorkspace(id); settings.DefaultWorkspaceID == id {
			settings.DefaultWorkspaceID, settings.Rev = "", nextRev(settings.Rev)
			tx.PutSettings(settings)
		}
	})
	if err != nil {
		return err
	}
	h.takeSettings(settings)
	h.dropPlacements(inWorkspace)
	delete(h.catalog.workspaces, id)
	h.hub.change(fleet.ResourceWorkspace, id, nextRev(w.Rev), nil)
	return nil
}

func (c *catalog) editableWorkspace(id string) (fleet.Workspace, error) {
	w, ok := c.workspaces[id]
	switch {
	case !ok:
		return w, notFound("workspace", id)
	case w.BuiltIn:
		return w, errChats
	}
	return w, nil
}

func (h *Host) nameWorkspace(ctx context.Context, w fleet.Workspace, name string) (_ fleet.Workspace, err error) {
	was := w.Name
	if w.Name, err = fleet.CleanName("workspace", name); err != nil {
		return fleet.Workspace{}, err
	}
	for _, other := range h.catalog.workspaces {
		if other.ID != w.ID && strings.EqualFold(other.Name, w.Name) {
			return fleet.Workspace{}, fleet.Errorf(fleet.ErrConflict, "there is already a workspace named %q; choose another name", other.Name)
		}
	}
	audit := h.act(ctx).record(fleet.AuditWork, "workspace.created", w.ID, "Created the workspace %q.", w.Name)
	if was != "" {
		audit = h.act(ctx).record(fleet.AuditWork, "workspace.renamed", w.ID, "Renamed the workspace %q to %q.", was, w.Name)
	}
	err = h.putWorkspaces(audit, w)
	return h.catalog.workspaces[w.ID], err
}

func (h *Host) putWorkspaces(audit auditstore.Record, workspaces ...fleet.Workspace) error {
	err := h.change(audit, func(tx *hoststore.Tx) {
		for i := range workspaces {
			workspaces[i].Rev = nextRev(workspaces[i].Rev)
			tx.PutWorkspace(workspaces[i])
		}
	})
	if err != nil {
		return err
	}
	for _, w := range workspaces {
		h.catalog.workspaces[w.ID] = w
		h.hub.change(fleet.ResourceWorkspace, w.ID, w.Rev, w)
	}
	return nil
}
