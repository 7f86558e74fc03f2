package node

import (
	"context"
	"io"

	"github.com/agentfleet/agentfleet/fleet/wire"
)

// serveReview answers a request about a worktree's work. If bytes follow the reply it sends both, and returns nothing.
func (n *Node) serveReview(ctx context.Context, req wire.ReviewRequest, stream io.Writer) (*wire.ReviewReply, error) {
	ctx, cancel := context.WithTimeout(ctx, worktreeTimeout)
	defer cancel()
	reply, body, err := n.worktrees.Review(ctx, req)
	if err != nil {
		return nil, err
	}
	if body == nil {
		return reply, nil
	}
	defer body.Close()
	if wire.Send(stream, wire.Message{ReviewReply: reply}) == nil {
		_, _ = io.Copy(stream, body) // the Host knows how many bytes to expect
	}
	return nil, nil
}
