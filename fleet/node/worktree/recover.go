package worktree

import "context"

// move is a change of a worktree's commit, files and index, which is recorded before it is made.
type move struct{}

// recover finishes or undoes what a crash cut short. The repository's lock is held.
func (t *Tree) recover(ctx context.Context) error {
	if t.Phase == creating {
		return t.undoCreation(ctx)
	}
	return nil
}
