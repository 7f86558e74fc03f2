package node

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/keeper"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// fresh is kept in the data folder, where no agent can make a worktree that it has worked in look new.
func (n *Node) fresh(worktreeID string) keeper.Fresh {
	return keeper.Fresh(filepath.Join(n.cfg.DataDir, "fresh", fleet.DeriveID("fresh", worktreeID)))
}

// markFresh comes before a worktree is made, so that no crash leaves a new one that would go without its set-up.
func (n *Node) markFresh(worktreeID string) error {
	if _, err := n.worktrees.Tree(worktreeID); !errors.Is(err, fleet.ErrNotFound) {
		return nil // the request is a repeat
	}
	if err := n.fresh(worktreeID).Mark(); err != nil {
		return fleet.Errorf(fleet.ErrUnavailable, "the worktree cannot be recorded (%v); if the disk is full, free some space", err)
	}
	return nil
}

// tidyFresh drops the mark of a worktree that was not made after all, or was taken back.
func (n *Node) tidyFresh(worktreeID string) {
	if _, err := n.worktrees.Tree(worktreeID); errors.Is(err, fleet.ErrNotFound) {
		_ = os.RemoveAll(string(n.fresh(worktreeID))) // what stays names nothing
	}
}

// setupFor returns what a keeper needs to know of the worktree that a real path is in, if it is in one.
// It goes by the path, since an agent can also come by way of a placement that was made there.
func (n *Node) setupFor(start wire.Start) keeper.Setup {
	r, ok := n.worktreeAt(start.Path)
	if !ok {
		return keeper.Setup{}
	}
	return keeper.Setup{Fresh: n.fresh(r.ID), PlacementPath: r.Source, Timeout: n.cfg.SetupTimeout}
}

// setupDue reports whether a start would run its set-up command.
func (n *Node) setupDue(start wire.Start) bool {
	return start.Setup != "" && start.WorktreeID != "" && n.fresh(start.WorktreeID).Holds()
}

// permitSetup fails if a start, whose path is real, could run a command that the Node's owner forbids.
func (n *Node) permitSetup(start wire.Start) error {
	if n.cfg.Limits.NoTerminals && start.Setup != "" && n.setupFor(start).Fresh.Holds() {
		return fleet.Errorf(fleet.ErrForbidden, "its owner allows no set-up command (--no-terminals); start the session without its set-up, or choose another Node")
	}
	return nil
}
