package host

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
)

// Figures are taken again when they are read and are this old, so that edits by hand show.
const (
	staleAlone  = time.Second
	staleInList = 10 * time.Second
	figuresWait = 3 * time.Second // how long a read waits for them
)

// Worktree returns one worktree. If its figures are old and its Node is online, it waits a moment for new ones.
func (h *Host) Worktree(ctx context.Context, id string) (fleet.Worktree, error) {
	var pending []chan struct{}
	h.catalog.mu.Lock()
	if row := h.catalog.worktrees[id]; row != nil {
		h.refreshIfOlder(row, staleAlone)
		pending = append(pending, row.refreshed)
	}
	h.catalog.mu.Unlock()
	awaitFigures(ctx, pending)
	return h.storedWorktree(id)
}

// storedWorktree is [Host.Worktree] with no word to its Node.
func (h *Host) storedWorktree(id string) (fleet.Worktree, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	row, err := h.findWorktree(id)
	if err != nil {
		return fleet.Worktree{}, err
	}
	return row.Worktree, nil
}

// Worktrees lists worktrees, by default those that are not archived, newest first.
// Figures that are old are taken again in the background, and watchers are told of any that differ.
func (h *Host) Worktrees(ctx context.Context, filter fleet.WorktreeFilter, page fleet.PageRequest) (fleet.Page[fleet.Worktree], error) {
	key, err := worktreeOrder(filter)
	var list []fleet.Worktree
	if err == nil && (filter.State == fleet.WorktreeArchived || filter.State == fleet.WorktreeAny) {
		list, err = h.store.Worktrees(ctx, true)
	}
	if err != nil {
		return fleet.Page[fleet.Worktree]{}, err
	}
	c := &h.catalog
	var pending []chan struct{}
	c.mu.Lock()
	for _, row := range c.worktrees {
		if isAmong(filter, row.Worktree) { // whatever its figures were, they may match now
			if h.refreshIfOlder(row, staleInList); row.settling {
				pending = append(pending, row.refreshed)
			}
		}
	}
	c.mu.Unlock()
	awaitFigures(ctx, pending)

	c.mu.Lock()
	list = slices.DeleteFunc(list, func(w fleet.Worktree) bool { return c.worktrees[w.ID] != nil }) // restored just now
	for i := range list {
		new(worktreeRow).derive(c, &list[i])
	}
	for _, row := range c.worktrees {
		list = append(list, row.Worktree)
	}
	c.mu.Unlock()
	list = slices.DeleteFunc(list, func(w fleet.Worktree) bool { return !isAmong(filter, w) || !standsAs(filter, w) })
	return paging.Of(list, page, key, func(w fleet.Worktree) int { return 1<<10 + len(w.Notice) + 2*len(w.LastSync.Prompt) })
}

func awaitFigures(ctx context.Context, pending []chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, figuresWait)
	defer cancel()
	for _, done := range pending {
		if done != nil {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
	}
}

func allows[T comparable](want, have T) bool { return cmp.Or(want, have) == have }

// isAmong tests the part of a filter that no refresh changes, and standsAs the rest.
func isAmong(f fleet.WorktreeFilter, w fleet.Worktree) bool {
	match := strings.ToLower(strings.TrimSpace(f.Match))
	return allows(f.WorkspaceID, w.WorkspaceID) && allows(f.PlacementID, w.PlacementID) && allows(f.NodeID, w.NodeID) && allows(f.Branch, w.Branch) &&
		(strings.HasPrefix(w.ID, match) || strings.Contains(strings.ToLower(w.Name+"\n"+w.Branch), match))
}

func standsAs(f fleet.WorktreeFilter, w fleet.Worktree) bool {
	return (f.State == fleet.WorktreeAny || allows(f.State, w.State)) && (f.HasChanges == nil || *f.HasChanges == (w.ChangedFiles > 0)) &&
		allows(f.LastSync, cmp.Or(w.LastSync.Result, fleet.NeverSynced)) && allows(f.Review, w.Review.State)
}

// worktreeOrder returns the key by which a list is sorted and paged. Equal ones go newest first.
func worktreeOrder(f fleet.WorktreeFilter) (func(fleet.Worktree) string, error) {
	figure := map[string]func(fleet.Worktree) int64{
		"createdAt":    func(w fleet.Worktree) int64 { return w.CreatedAt.UnixMicro() },
		"activeAt":     func(w fleet.Worktree) int64 { return w.ActiveAt.UnixMicro() },
		"lastSync":     func(w fleet.Worktree) int64 { return w.LastSync.At.UnixMicro() },
		"changedFiles": func(w fleet.Worktree) int64 { return int64(w.ChangedFiles) },
		"ahead":        func(w fleet.Worktree) int64 { return int64(w.Ahead) },
		"behind":       func(w fleet.Worktree) int64 { return int64(w.Behind) },
	}[cmp.Or(f.Sort, "createdAt")]
	tie := func(w fleet.Worktree) string { return paging.Key(-w.CreatedAt.UnixMicro(), w.ID) }
	switch {
	case f.Order != "" && f.Order != "asc" && f.Order != "desc":
		return nil, fleet.Errorf(fleet.ErrInvalid, "order must be asc or desc")
	case figure != nil && f.Order == "asc":
		return func(w fleet.Worktree) string { return paging.Key(figure(w), tie(w)) }, nil
	case figure != nil:
		return func(w fleet.Worktree) string { return paging.Key(-figure(w), tie(w)) }, nil
	case f.Sort != "name" && f.Sort != "branch":
		return nil, fleet.Errorf(fleet.ErrInvalid, "worktrees sort by createdAt, activeAt, name, branch, changedFiles, ahead, behind or lastSync")
	}
	return func(w fleet.Worktree) string {
		text := w.Name
		if f.Sort == "branch" {
			text = w.Branch
		}
		bytes := append([]byte(strings.ToLower(text)), 0)
		for i := 0; i < len(bytes) && f.Order == "desc"; i++ {
			bytes[i] = ^bytes[i]
		}
		return paging.Key(0, hex.EncodeToString(bytes)+tie(w))
	}, nil
}
