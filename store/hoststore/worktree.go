package hoststore

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
)

// Worktrees reads the worktrees that are archived, or those that are not.
func (s *Store) Worktrees(ctx context.Context, archived bool) ([]fleet.Worktree, error) {
	return docs[fleet.Worktree](ctx, s.from("worktrees").Where("archived = ?", archived))
}

// Worktree reads one worktree.
func (s *Store) Worktree(ctx context.Context, id string) (fleet.Worktree, error) {
	return first(docs[fleet.Worktree](ctx, s.from("worktrees").Where("id = ?", store.Text(id))))
}

// PutWorktree creates or replaces a worktree.
func (t *Tx) PutWorktree(w fleet.Worktree) {
	t.exec("INSERT INTO worktrees (id, archived, doc) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET archived = excluded.archived, doc = excluded.doc",
		w.ID, w.State == fleet.WorktreeArchived, t.doc(w))
}

// DeleteWorktree deletes a worktree.
func (t *Tx) DeleteWorktree(id string) { t.exec("DELETE FROM worktrees WHERE id = ?", id) }
