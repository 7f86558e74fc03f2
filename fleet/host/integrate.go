package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Integrate takes one revision of a worktree's work into its base, committing what is uncommitted. A conflict, or work in
// the way in the base's checkout, changes nothing and is a result, not an error. It fails with [fleet.ErrConflict] if the
// work has changed since that revision, and is refused while a turn runs. Each revision is integrated once, however often it is asked for.
func (h *Host) Integrate(ctx context.Context, id string, req fleet.IntegrateRequest) (none fleet.Integration, err error) {
	ask := wire.Integrate{Strategy: req.Strategy}
	if oneOf(req.Strategy, "", fleet.StrategyMerge, fleet.StrategySquash) != req.Strategy {
		return none, fleet.Errorf(fleet.ErrInvalid, "the strategy must be merge or squash")
	}
	if ask.Message, err = cleanRemark("message", req.Message); err != nil {
		return none, err
	}
	_, l, release, err := h.holdWorktree(ctx, id)
	if err != nil {
		return none, err
	}
	defer release()
	earlier, err := h.settleIntegration(l, id)
	if err != nil {
		return none, err
	} else if earlier != nil && req.Revision == "" { // its reply was lost, and this is the repeat
		return *earlier, nil
	}
	w, err := h.storedWorktree(id)
	if err != nil {
		return none, err
	}
	v, repeat, err := h.newVerdict(ctx, w, fleet.VerdictIntegrated, req.IdempotencyKey)
	if !repeat && err == nil {
		v.Revision, err = h.revisionToIntegrate(ctx, l, w, req.Revision)
	}
	if err != nil {
		return none, err
	}
	h.catalog.mu.Lock()
	ask.PushBase = h.catalog.workspaces[w.WorkspaceID].Worktrees.PushBase
	h.catalog.mu.Unlock()
	intent := hoststore.Intent{Verdict: v, By: h.act(ctx).by, PushBase: ask.PushBase}
	if err := h.update(func(tx *hoststore.Tx) { tx.PutIntent(intent) }); err != nil {
		return none, err
	}
	// It outlasts a caller who hangs up, since the Host must learn how it went.
	reply, err := h.askReview(h.ctx, fleet.MaxWorktreeWait, l, w, fleet.DiffFilter{Revision: v.Revision}, wire.ReviewRequest{Integrate: &ask})
	switch {
	case errors.Is(err, fleet.ErrNodeOffline):
		return none, fleet.Errorf(fleet.ErrNodeOffline, "the Node %q did not say whether it integrated the work; the worktree will show that once it is back, and asking again is safe", l.nodeName)
	case err == nil && reply.Integration == nil:
		return none, l.errUnreadable()
	case err != nil:
		return none, cmp.Or(h.update(func(tx *hoststore.Tx) { tx.DeleteIntent(intent) }), err)
	}
	in, err := h.recordIntegration(l, intent, reply)
	if err != nil {
		return none, fleet.Errorf(fleet.ErrUnavailable, "the result was %s, but %v", reply.Integration.Result, err)
	}
	if now := reply.Status; reply.Recalled && !repeat && earlier == nil && now != nil && now.Figures.ChangedFiles > 0 && now.Figures.Revision != in.Revision {
		return none, fleet.Errorf(fleet.ErrConflict, "that revision was integrated before, as %.8s, and the work has changed since; read the diff again", in.Commit)
	}
	return in, nil
}

// revisionToIntegrate returns the revision that a request means. The Node says whether the work is still that.
func (h *Host) revisionToIntegrate(ctx context.Context, l *link, w fleet.Worktree, asked string) (string, error) {
	if strings.TrimSpace(asked) != "" {
		return wire.Prefix(asked, maxWord), nil
	}
	var approved string
	if v := w.Review.Verdict; v != nil && v.Kind == fleet.VerdictApproved {
		approved = v.Revision
	}
	reply, err := h.askReview(ctx, statusTimeout, l, w, fleet.DiffFilter{Revision: approved}, wire.ReviewRequest{Pin: &wire.Pin{Present: true}})
	if reply.Changed {
		err = fleet.Errorf(fleet.ErrConflict, "the work has changed since revision %.8s was approved; review it again, and approve it or name the revision that you read", approved)
	}
	return reply.Revision, err
}

// settleIntegration finds out what became of an integration whose reply was lost, if there is one, and returns it if it happened. The worktree is held.
func (h *Host) settleIntegration(l *link, id string) (*fleet.Integration, error) {
	intent, err := h.store.Intent(h.ctx, id, fleet.VerdictIntegrated)
	if errors.Is(err, hoststore.ErrNoRow) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	w, err := h.storedWorktree(id)
	if err != nil {
		return nil, err
	}
	var reply wire.ReviewReply
	if w.State != fleet.WorktreeArchived {
		ask := wire.ReviewRequest{Integrate: &wire.Integrate{Recall: true, PushBase: intent.PushBase}}
		if reply, err = h.askReview(h.ctx, fleet.MaxWorktreeWait, l, w, fleet.DiffFilter{Revision: intent.Verdict.Revision}, ask); err != nil {
			return nil, err
		}
	}
	if reply.Integration == nil {
		return nil, h.update(func(tx *hoststore.Tx) { tx.DeleteIntent(intent) })
	}
	in, err := h.recordIntegration(l, intent, reply)
	return &in, err
}

func (h *Host) recordIntegration(l *link, intent hoststore.Intent, reply wire.ReviewReply) (fleet.Integration, error) {
	in, v := *reply.Integration, intent.Verdict
	r, err := h.openReview(h.ctx, v.WorktreeID)
	if err != nil {
		return in, err
	}
	defer r.close()
	verdicts, err := h.store.Verdicts(h.ctx, r.ID)
	if err != nil {
		return in, err
	}
	a, change := act{intent.By, h.now()}, reviewChange{settled: &intent, link: l, status: reply.Status}
	detail := fmt.Sprintf("revision %.12s of the worktree %q into %q", in.Revision, r.Name, in.Base)
	latest := true
	switch last := r.Review.Integration; {
	case in.Result != fleet.Integrated:
		change.audit = a.record(fleet.AuditWork, "worktree.not_integrated", r.ID, "Tried to integrate %s: %s.", detail, in.Result)
	case in.Commit == "" && r.Review.State == fleet.ReviewIntegrated && last != nil && last.Result == fleet.Integrated: // a repeat that named no revision
		push := cmp.Or(in.BasePush, r.Review.BasePush)
		in = *last
		in.BasePush = push
	case slices.ContainsFunc(verdicts, func(old fleet.Verdict) bool { return old.Kind == v.Kind && old.Commit == in.Commit && in.Commit != "" }):
		latest = last != nil && last.Commit == in.Commit
	default:
		v.Revision, v.Commit, change.verdict = in.Revision, in.Commit, &v
		if r.Review.Verdict != nil {
			v.At = after(v.At, r.Review.Verdict.At)
		}
		if detail += fmt.Sprintf(", by %s, as %.12s.", in.Strategy, cmp.Or(in.Commit, "no commit")); in.BasePush != nil {
			detail += fmt.Sprintf(" The push of the base to %q: %s.", in.BasePush.Remote, in.BasePush.Result)
		}
		change.audit = a.record(fleet.AuditDecision, "worktree.integrated", r.ID, "Integrated %s", detail)
	}
	change.edit = func(w *fleet.Worktree) {
		if w.Review.BasePush = cmp.Or(in.BasePush, w.Review.BasePush); latest {
			w.Review.Integration = new(in)
			w.Review.Integration.BasePush = nil // a retry would outdate it
		}
	}
	return in, r.commit(change)
}
