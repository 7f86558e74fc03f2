package worktree

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func (t *Tree) integrate(context.Context, wire.ReviewRequest, *wire.ReviewReply) error {
	return fleet.ErrUnsupported
}
func (t *Tree) openPullRequest(context.Context, wire.ReviewRequest, *wire.ReviewReply) error {
	return fleet.ErrUnsupported
}
func (t *Tree) pushBranch(context.Context, wire.ReviewRequest, wire.Push, *wire.ReviewReply) error {
	return fleet.ErrUnsupported
}
func (t *Tree) pushBase(context.Context) (*fleet.BranchPush, error) { return nil, fleet.ErrUnsupported }
func (t *Tree) describeRemote(context.Context) (*fleet.WorktreeRemote, error) {
	return &fleet.WorktreeRemote{}, nil
}
