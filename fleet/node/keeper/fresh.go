package keeper

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentfleet/agentfleet/fleet/node/journal"
)

const freshPoll = 100 * time.Millisecond

// Fresh is the path of a folder which says that no agent has started in a worktree, and so that a set-up
// command would run nothing that one has written. Whatever loses the folder only keeps the command from running.
type Fresh string

func (f Fresh) file(name string) string { return filepath.Join(string(f), name) }

// Mark says that the worktree is about to be made.
func (f Fresh) Mark() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	err := os.WriteFile(f.file("fresh"), nil, 0o600)
	journal.SyncDir(string(f))
	journal.SyncDir(filepath.Dir(string(f)))
	return err
}

// Holds reports whether the worktree is still fresh.
func (f Fresh) Holds() bool { return f != "" && f.has("fresh") }

func (f Fresh) has(name string) bool {
	_, err := os.Stat(f.file(name))
	return !errors.Is(err, fs.ErrNotExist) // any other failure shows when the lock is taken
}

// take waits to be the one keeper that is at work on a fresh worktree. It returns nil once that is no longer fresh.
func (f Fresh) take(ctx context.Context, waiting func()) (*flock.Flock, error) {
	for lock := flock.New(f.file("lock")); ; {
		locked, err := lock.TryLock()
		switch {
		case !f.Holds():
			return nil, lock.Close()
		case err != nil:
			return nil, err
		case locked:
			return lock, nil
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(freshPoll):
		}
	}
}

// Spend says, on disk, that an agent may have started.
func (f Fresh) Spend() error {
	if !f.Holds() {
		return nil
	}
	err := os.Remove(f.file("fresh"))
	journal.SyncDir(string(f))
	return err
}
