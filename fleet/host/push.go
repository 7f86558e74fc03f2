package host

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// PushWorktree has the Node push a worktree's branch, committing what is uncommitted, or its base.
// A push that fails is a result, not an error. It replaces only commits that Fleet itself pushed, and none of the base's.
func (h *Host) PushWorktree(ctx context.Context, id string, req fleet.BranchPushRequest) (fleet.BranchPush, error) {
	message, err := cleanRemark("message", req.Message)
	if err != nil {
		return fleet.BranchPush{}, err
	}
	reply, err := h.publishWork(ctx, id, req.Revision, wire.ReviewRequest{Push: &wire.Push{Base: req.Base, Message: message}})
	if err != nil {
		return fleet.BranchPush{}, err
	}
	return *reply.Push, nil
}

// OpenPullRequest pushes a worktree's branch and opens a pull request for it with the Node's gh. If one is open already, it returns that.
func (h *Host) OpenPullRequest(ctx context.Context, id string, req fleet.PullRequestRequest) (fleet.PullRequest, error) {
	body, err := cleanRemark("body", req.Body)
	if err != nil {
		return fleet.PullRequest{}, err
	}
	title, err := optionalName("pull request", req.Title)
	if err != nil {
		return fleet.PullRequest{}, err
	}
	reply, err := h.publishWork(ctx, id, req.Revision, wire.ReviewRequest{PullRequest: &wire.PullRequest{Title: title, Body: body, Draft: req.Draft}})
	if err != nil {
		return fleet.PullRequest{}, err
	} else if reply.PullRequest == nil {
		return fleet.PullRequest{}, fleet.Errorf(fleet.ErrConflict, "%s", cmp.Or(reply.Failure, "no pull request was opened"))
	}
	return *reply.PullRequest, nil
}

// publishWork sends a request that pushes, and records how that went. The reply has a push.
func (h *Host) publishWork(ctx context.Context, id, revision string, req wire.ReviewRequest) (reply wire.ReviewReply, err error) {
	w, l, err := h.reachWorktree(ctx, id)
	base := req.Push != nil && req.Push.Base
	if err == nil && !base { // the base needs nothing of the worktree's files, so a turn may run
		var release func()
		if w, l, release, err = h.holdWorktree(ctx, id); err == nil {
			defer release()
		}
	}
	if err != nil {
		return reply, err
	}
	if reply, err = h.askReview(h.ctx, fleet.MaxWorktreeWait, l, w, fleet.DiffFilter{Revision: revision}, req); err != nil {
		return reply, err
	} else if reply.Push == nil {
		return reply, l.errUnreadable()
	}
	r, err := h.openReview(h.ctx, id)
	if err != nil {
		return reply, err
	}
	defer r.close()
	push, action := reply.Push, "worktree.pushed"
	detail := fmt.Sprintf("Asked for a push of %q at %.12s to %q, from the worktree %q: %s.", push.Branch, push.Commit, push.Remote, w.Name, push.Result)
	if reply.PullRequest != nil {
		action, detail = "worktree.pull_request", detail+" Its pull request is "+reply.PullRequest.URL
	}
	return reply, r.commit(reviewChange{link: l, status: reply.Status, audit: h.act(ctx).record(fleet.AuditWork, action, id, "%s", detail), edit: func(now *fleet.Worktree) {
		if base {
			now.Review.BasePush = push
			return
		}
		now.Review.Push, now.Review.PullRequest = push, cmp.Or(reply.PullRequest, now.Review.PullRequest)
		if reply.Became == "" {
			return
		}
		renameRevision(&now.Review, reply.Revision, reply.Became)
		if w.Revision == reply.Revision && now.Revision == reply.Became {
			now.ActiveAt = w.ActiveAt // it keeps its place in the queue
		}
	}})
}

// renameRevision carries what is known of some work over to the name that it got by being committed.
func renameRevision(review *fleet.Review, from, to string) {
	if v := review.Verdict; v != nil && v.Revision == from {
		review.Verdict = new(*v)
		review.Verdict.Revision = to
	}
	if in := review.Integration; in != nil && in.Revision == from {
		review.Integration = new(*in)
		review.Integration.Revision = to
	}
}

// WorktreeRemote says where a worktree's branch would be pushed, and whether a pull request is on offer.
func (h *Host) WorktreeRemote(ctx context.Context, id string) (fleet.WorktreeRemote, error) {
	reply, l, err := h.readReview(ctx, id, fleet.DiffFilter{}, wire.ReviewRequest{Remote: true})
	if err != nil {
		return fleet.WorktreeRemote{}, err
	} else if reply.Remote == nil {
		return fleet.WorktreeRemote{}, l.errUnreadable()
	}
	return *reply.Remote, nil
}
