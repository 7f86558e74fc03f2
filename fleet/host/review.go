package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// deriveReview works out where a worktree's review stands.
func deriveReview(w *fleet.Worktree) {
	var latest fleet.Verdict
	if w.Review.Verdict != nil {
		latest = *w.Review.Verdict
	}
	switch idle := w.ChangedFiles == 0 || w.State != fleet.WorktreeActive; {
	case w.Running:
		w.Review.State = fleet.ReviewWorking
	case idle && latest.Kind == fleet.VerdictIntegrated && (w.ChangedFiles == 0 || latest.Revision == w.Revision):
		w.Review.State = fleet.ReviewIntegrated
	case idle:
		w.Review.State = fleet.ReviewNone
	case latest.Revision == w.Revision && latest.Kind == fleet.VerdictApproved:
		w.Review.State = fleet.ReviewApproved
	case latest.Revision == w.Revision && latest.Kind == fleet.VerdictIntegrated && latest.Commit == "": // the base had it by another way
		w.Review.State = fleet.ReviewIntegrated
	default: // also after a request for changes that led to none, since no agent is at it now
		w.Review.State = fleet.ReviewWaiting
	}
}

// ReviewQueue lists the worktrees that have work, no running turn and no approval of their present revision, longest waiting first.
func (h *Host) ReviewQueue(ctx context.Context, filter fleet.PlacementFilter, page fleet.PageRequest) (fleet.Page[fleet.Worktree], error) {
	return h.Worktrees(ctx, fleet.WorktreeFilter{
		WorkspaceID: filter.WorkspaceID, NodeID: filter.NodeID, Review: fleet.ReviewWaiting, Sort: "activeAt", Order: "asc",
	}, page)
}

// review is a worktree's comments and verdicts, which nothing else changes until close.
type review struct {
	fleet.Worktree // as it was on opening
	host           *Host
	comments       []hoststore.Comment
	close          func()
}

// openReview has a lock of its own, so that comments need not wait for a push. It is taken after the worktree's hold and before any session's lock.
func (h *Host) openReview(ctx context.Context, id string) (_ *review, err error) {
	r := &review{host: h}
	if r.close, err = h.claimWorktree(ctx, "review/"+id, false); err != nil {
		return nil, err
	}
	if r.Worktree, err = h.storedWorktree(id); err == nil {
		r.comments, err = h.store.Comments(ctx, id)
	}
	if err == nil {
		err = r.settleRequest()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *review) comment(id string) (hoststore.Comment, error) {
	if i := slices.IndexFunc(r.comments, func(c hoststore.Comment) bool { return c.ID == id }); i >= 0 {
		return r.comments[i], nil
	}
	return hoststore.Comment{}, notFound("comment", id)
}

// reviewChange is one transaction. Any part may be absent.
type reviewChange struct {
	comments []hoststore.Comment // to put; commit gives them their revs
	deleted  string              // a comment's id
	verdict  *fleet.Verdict
	settled  *hoststore.Intent
	audit    auditstore.Record
	edit     func(*fleet.Worktree)
	link     *link // with the status that came by it
	status   *wire.WorktreeStatus
}

func (r *review) commit(change reviewChange) (err error) {
	h, next := r.host, slices.Clone(r.comments)
	gone, _ := r.comment(change.deleted) // nearly always none
	next = slices.DeleteFunc(next, func(c hoststore.Comment) bool { return c.ID == change.deleted })
	for i := range change.comments {
		c := &change.comments[i]
		c.Rev = nextRev(c.Rev)
		if at := slices.IndexFunc(next, func(old hoststore.Comment) bool { return old.ID == c.ID }); at >= 0 {
			next[at] = *c
		} else {
			next = append(next, *c)
		}
	}
	edit := func(w *fleet.Worktree) {
		if w.Review.Unsent = len(unsent(next)); change.verdict != nil {
			w.Review.Verdict = new(*change.verdict)
			w.Review.Verdict.Note = ""
		}
		if change.edit != nil {
			change.edit(w)
		}
	}
	var w fleet.Worktree
	if change.status != nil {
		w, err = h.takeStatus(change.link, r.ID, change.status, edit, change.write)
	} else {
		w, err = h.editWorktree(r.ID, edit, change.write)
	}
	if err != nil {
		return err
	}
	r.Worktree, r.comments = w, next
	for _, c := range change.comments {
		h.hub.change(fleet.ResourceComment, c.ID, c.Rev, c.Comment)
	}
	if gone.ID != "" {
		h.hub.change(fleet.ResourceComment, gone.ID, nextRev(gone.Rev), nil)
	}
	return nil
}

func (change reviewChange) write(tx *hoststore.Tx) {
	for _, c := range change.comments {
		tx.PutComment(c)
	}
	if change.deleted != "" {
		tx.DeleteComment(change.deleted)
	}
	if change.verdict != nil {
		tx.AddVerdict(*change.verdict)
	}
	if change.settled != nil {
		tx.DeleteIntent(*change.settled)
	}
	if change.audit.Action != "" {
		tx.Audit(change.audit)
	}
}

func unsent(comments []hoststore.Comment) (list []fleet.Comment) {
	for _, c := range comments {
		if c.VerdictID == "" {
			list = append(list, c.Comment)
		}
	}
	return list
}

// Verdicts lists a worktree's verdicts, newest first.
func (h *Host) Verdicts(ctx context.Context, id string, page fleet.PageRequest) (fleet.Page[fleet.Verdict], error) {
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.Page[fleet.Verdict]{}, err
	}
	defer r.close()
	verdicts, err := h.store.Verdicts(ctx, id)
	if err != nil {
		return fleet.Page[fleet.Verdict]{}, err
	}
	key := func(v fleet.Verdict) string { return paging.Key(-v.At.UnixMicro(), v.ID) }
	return paging.Of(verdicts, page, key, func(v fleet.Verdict) int { return 500 + len(v.Note) })
}

// newVerdict begins a verdict. If its key has been used, it returns the verdict that was given then, and true.
func (h *Host) newVerdict(ctx context.Context, w fleet.Worktree, kind fleet.VerdictKind, key string) (_ fleet.Verdict, repeat bool, _ error) {
	a, id := h.act(ctx), idFor(ctx, string(kind)+"/"+w.ID, key)
	if first, err := h.store.Verdict(ctx, id); !errors.Is(err, hoststore.ErrNoRow) {
		return first, err == nil, err
	}
	if w.Review.Verdict != nil {
		a.at = after(a.at, w.Review.Verdict.At)
	}
	return fleet.Verdict{ID: id, WorktreeID: w.ID, Kind: kind, AuthorID: a.by.ID, Author: a.by.Name, At: a.at}, false, nil
}

// after returns a time that is later than another, so that a list by time keeps the order of things done in one tick.
func after(at, other time.Time) time.Time {
	if at.After(other) {
		return at
	}
	return other.Add(time.Microsecond)
}

// ApproveWorktree approves a worktree's present revision. The approval lapses when the work changes.
func (h *Host) ApproveWorktree(ctx context.Context, id string, req fleet.ApproveRequest) (fleet.Verdict, error) {
	note, err := cleanRemark("note", req.Note)
	if err != nil {
		return fleet.Verdict{}, err
	}
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.Verdict{}, err
	}
	defer r.close()
	v, repeat, err := h.newVerdict(ctx, r.Worktree, fleet.VerdictApproved, req.IdempotencyKey)
	if repeat || err != nil {
		return v, err
	}
	reply, l, err := h.readReview(ctx, id, fleet.DiffFilter{Revision: req.Revision}, wire.ReviewRequest{Pin: &wire.Pin{Present: true}})
	switch {
	case err != nil:
		return fleet.Verdict{}, err
	case reply.Changed:
		return fleet.Verdict{}, fleet.Errorf(fleet.ErrConflict, "the work has changed since that revision; read the diff again")
	case reply.Status == nil:
		return fleet.Verdict{}, l.errUnreadable()
	case reply.Status.Figures.ChangedFiles == 0:
		return fleet.Verdict{}, fleet.Errorf(fleet.ErrConflict, "the worktree %q has no work to approve", r.Name)
	}
	v.Revision, v.Note = reply.Revision, note
	return v, r.commit(reviewChange{
		verdict: &v, link: l, status: reply.Status,
		audit: h.act(ctx).record(fleet.AuditDecision, "worktree.approved", id, "Approved revision %.12s of the worktree %q.", v.Revision, r.Name),
	})
}

// reconcileReviews runs once for each link. It finds out what became of the verdicts that a crash or a lost reply left open.
func (h *Host) reconcileReviews(l *link) {
	intents, _ := h.store.Intents(l.ctx) // failing, the next use of each worktree does it
	for _, intent := range intents {
		id := intent.Verdict.WorktreeID
		if w, err := h.storedWorktree(id); err != nil || w.NodeID != l.nodeID {
			continue
		}
		if intent.Verdict.Kind != fleet.VerdictIntegrated {
			if r, err := h.openReview(l.ctx, id); err == nil {
				r.close()
			}
		} else if release, err := h.claimWorktree(l.ctx, id, false); err == nil {
			if _, err := h.settleIntegration(l, id); err != nil && l.ctx.Err() == nil {
				h.log.Warn("it is not known whether a worktree was integrated; integrating it again will tell", "worktree", id, "why", err)
			}
			release()
		}
	}
}
