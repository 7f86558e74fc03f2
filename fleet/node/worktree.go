package node

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/worktree"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Less than the Host waits, so that it hears how an operation ended.
const worktreeTimeout = 14 * time.Minute

func (n *Node) openWorktrees() (err error) {
	for _, dir := range n.privateDirs() {
		if within(dir, n.cfg.WorktreesDir) {
			return fmt.Errorf("the folder for worktrees %q is in Fleet's own data folder, where no agent may work; name another with --worktrees-dir", n.cfg.WorktreesDir)
		}
	}
	n.worktrees, err = worktree.Open(worktree.Config{
		Dir: n.cfg.WorktreesDir, StateDir: filepath.Join(n.cfg.DataDir, "worktrees"), Env: n.cfg.Env, Logger: n.log,
		Permit: n.permitFolder,
	})
	return err
}

// serveWorktree answers a request about the life of a worktree. If it has no record of that one, the reply is empty.
func (n *Node) serveWorktree(ctx context.Context, req wire.WorktreeRequest) (_ *wire.WorktreeReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, worktreeTimeout)
	defer cancel()
	var reply wire.WorktreeReply
	switch m := n.worktrees; {
	case req.List:
		return &wire.WorktreeReply{Held: m.List(req.ID)}, nil
	case req.Branches != nil:
		if _, err := n.resolveFolder(req.Branches.Source); err != nil {
			return nil, err
		}
		return &wire.WorktreeReply{Branches: m.Branches(ctx, req.Branches.Source, req.Branches.Base)}, nil
	case req.Create != nil:
		defer n.tidyFresh(req.ID)
		if _, err = n.resolveFolder(req.Create.Source); err == nil {
			err = n.markFresh(req.ID)
		}
		if err == nil {
			_, err = m.Create(ctx, req.ID, *req.Create)
		}
	case req.Discard:
		defer n.tidyFresh(req.ID)
		err = m.Discard(ctx, req.ID)
	case req.Sync:
		if reply.Sync, err = m.Sync(ctx, req.ID); err != nil {
			return nil, err
		}
	case req.Preview:
		reply.Preview, err = m.Preview(ctx, req.ID)
	case req.Archive != nil:
		reply.Preview, err = m.Archive(ctx, req.ID, req.Archive.Force)
	case req.Restore != nil:
		err = m.Restore(ctx, req.ID, req.Restore.Copy)
	}
	if err == nil {
		reply.Status, err = n.worktrees.Status(ctx, req.ID)
	}
	if errors.Is(err, fleet.ErrNotFound) {
		err = nil
	}
	return &reply, err
}

// worktreeAt returns the worktree that a real path is in.
func (n *Node) worktreeAt(resolved string) (worktree.Record, bool) {
	records := n.worktrees.Records()
	i := slices.IndexFunc(records, func(r worktree.Record) bool {
		rest, err := filepath.Rel(r.Path(), resolved)
		return err == nil && filepath.IsLocal(rest)
	})
	if i < 0 {
		return worktree.Record{}, false
	}
	return records[i], true
}

// inAllowedWorktree reports whether a real path is in a worktree of a folder that the Node's owner allows.
func (n *Node) inAllowedWorktree(resolved string) bool {
	for range fleet.MaxWorktreesPerNode { // a placement can itself be a worktree
		r, ok := n.worktreeAt(resolved)
		if !ok {
			break
		}
		if resolved = r.Source; withinAny(n.cfg.Limits.Folders, resolved) {
			return true
		}
	}
	return false
}
