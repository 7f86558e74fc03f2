package node

import (
	"path/filepath"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/keeper"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// fresh is kept in the data folder, where no agent can make a worktree that it has worked in look new.
func (n *Node) fresh(worktreeID string) keeper.Fresh {
	return keeper.Fresh(filepath.Join(n.cfg.DataDir, "fresh", fleet.DeriveID("fresh", worktreeID)))
}

// setupFor returns what the keeper of a start needs to know of its worktree.
func (n *Node) setupFor(start wire.Start) keeper.Setup {
	return keeper.Setup{Timeout: n.cfg.SetupTimeout}
}

// setupDue reports whether a start would run its set-up command.
func (n *Node) setupDue(start wire.Start) bool {
	return start.Setup != "" && n.setupFor(start).Fresh.Holds()
}

func (n *Node) permitSetup(start wire.Start) error {
	if n.cfg.Limits.NoTerminals && n.setupDue(start) {
		return fleet.Errorf(fleet.ErrForbidden, "its owner allows no set-up command (--no-terminals); start the session without its set-up, or choose another Node")
	}
	return nil
}
