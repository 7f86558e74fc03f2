package worktree

import (
	"context"
	"errors"
	"io"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Review answers a request about a worktree's work. If there is a body, its bytes follow the reply, and the caller closes it.
func (m *Manager) Review(ctx context.Context, req wire.ReviewRequest) (reply *wire.ReviewReply, body io.ReadCloser, err error) {
	reply = new(wire.ReviewReply)
	if req.Integrate != nil || req.Push != nil || req.PullRequest != nil {
		return reply, nil, m.deliver(ctx, req, reply)
	}
	t, err := m.Tree(req.ID)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case req.Remote:
		reply.Remote, err = t.describeRemote(ctx)
		return reply, nil, err
	case req.Pin != nil && req.Pin.Present:
		s, _, err := t.unchanged(ctx, req.Revision, req.Keep)
		if reply.Changed = errors.Is(err, errChanged); reply.Changed {
			err = nil
		}
		reply.Revision, reply.Status = s.Revision, t.Status(ctx)
		return reply, nil, err
	case req.Pin != nil:
		p, err := t.pinned(ctx, req.Revision, req.Keep)
		reply.Revision, reply.Status = p.revision, t.Status(ctx)
		return reply, nil, err
	}
	c, err := t.compare(ctx, req.Revision, req.Since, req.Keep)
	if err != nil {
		return nil, nil, err
	}
	switch reply.Revision, reply.Since = c.totals.Revision, c.totals.Since; {
	case req.List != nil:
		reply.Changes = c.page(*req.List)
	case req.File != nil:
		reply.File, err = t.fileDiff(ctx, c, *req.File)
	case req.Content != nil:
		body, reply.Size, err = t.content(ctx, c, *req.Content)
	case req.Patch:
		body, reply.Size, err = t.patch(ctx, c)
	case req.Quote != nil:
		reply.Anchors = []wire.Anchor{*req.Quote}
		reply.Quote, err = t.quote(ctx, c, &reply.Anchors[0])
	case req.Trace != nil:
		reply.Anchors, err = t.trace(ctx, c, req.Trace)
	default:
		err = fleet.Errorf(fleet.ErrUnsupported, "this version of fleet-node does not know the request; update it")
	}
	return reply, body, err
}

// deliver serves the requests that send the work somewhere.
func (m *Manager) deliver(ctx context.Context, req wire.ReviewRequest, reply *wire.ReviewReply) error {
	t, release, err := m.Hold(ctx, req.ID)
	if err != nil {
		return err
	}
	defer release()
	switch {
	case req.Integrate != nil:
		err = t.integrate(ctx, req, reply)
	case req.PullRequest != nil:
		err = t.openPullRequest(ctx, req, reply)
	case req.Push.Base:
		reply.Push, err = t.pushBase(ctx)
	default:
		err = t.pushBranch(ctx, req, *req.Push, reply)
	}
	if err == nil {
		reply.Status = t.Status(ctx)
	}
	return err
}
