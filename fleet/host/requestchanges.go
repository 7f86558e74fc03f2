package host

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// changesDraft is a request for changes that is ready to go.
type changesDraft struct {
	fleet.ChangesPreview
	note, revision, agent string
	comments              []string
}

// PreviewChanges returns the prompt that [Host.RequestChanges] would send, and sends nothing.
func (h *Host) PreviewChanges(ctx context.Context, id string, req fleet.ChangesRequest) (fleet.ChangesPreview, error) {
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.ChangesPreview{}, err
	}
	defer r.close()
	draft, err := r.draft(ctx, req)
	return draft.ChangesPreview, err
}

// RequestChanges sends a worktree's unsent comments and a note to its agent, as one prompt. The session is resumed if it
// has ended, and a new one that asks first is started if there is none. The comments count as sent if and only if the prompt was accepted.
func (h *Host) RequestChanges(ctx context.Context, id string, req fleet.ChangesRequest) (fleet.Verdict, error) {
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.Verdict{}, err
	}
	defer r.close()
	v, repeat, err := h.newVerdict(ctx, r.Worktree, fleet.VerdictChangesRequested, req.IdempotencyKey)
	if repeat || err != nil {
		return v, err
	}
	draft, err := r.draft(ctx, req)
	if err != nil {
		return fleet.Verdict{}, err
	}
	v.Revision, v.Note, v.Comments = draft.revision, draft.note, draft.Comments
	v.SessionID = cmp.Or(draft.SessionID, fleet.NewID())
	key := fleet.NewID()
	v.TurnID = turnIDFor(ctx, v.SessionID, key)
	intent := hoststore.Intent{Verdict: v, By: h.act(ctx).by, Comments: draft.comments}
	if err := h.update(func(tx *hoststore.Tx) { tx.PutIntent(intent) }); err != nil {
		return fleet.Verdict{}, err
	}
	if draft.SessionID != "" {
		_, err = h.Prompt(ctx, v.SessionID, fleet.PromptRequest{Prompt: draft.Prompt, IdempotencyKey: key})
	} else {
		_, err = h.createSession(ctx, v.SessionID, fleet.SessionRequest{WorktreeID: id, Agent: draft.agent, YOLO: new(false)}, func(s *session) {
			s.Title = oneLine("Review of "+r.Name, fleet.MaxNameLength)
			s.addPrompt(hoststore.Turn{Turn: fleet.Turn{ID: v.TurnID, Prompt: draft.Prompt}}, h.act(ctx))
		})
	}
	if err = cmp.Or(err, r.settleRequest()); err != nil {
		return fleet.Verdict{}, err
	}
	return v, nil
}

// settleRequest closes a request for changes that is open: it stands if its turn is stored, and otherwise it was never made.
func (r *review) settleRequest() error {
	h := r.host
	intent, err := h.store.Intent(h.ctx, r.ID, fleet.VerdictChangesRequested)
	if errors.Is(err, hoststore.ErrNoRow) {
		return nil
	} else if err != nil {
		return err
	}
	v, change := intent.Verdict, reviewChange{settled: &intent}
	if _, err := h.Turn(h.ctx, v.SessionID, v.TurnID); errors.Is(err, fleet.ErrNotFound) {
		return r.commit(change)
	} else if err != nil {
		return err
	}
	for _, c := range r.comments {
		if c.VerdictID = v.ID; slices.Contains(intent.Comments, c.ID) {
			change.comments = append(change.comments, c)
		}
	}
	change.verdict = &v
	change.audit = act{intent.By, v.At}.record(fleet.AuditDecision, "worktree.changes_requested", r.ID,
		"Requested changes to revision %.12s of the worktree %q, in the turn %s of the session %s.", v.Revision, r.Name, v.TurnID, v.SessionID)
	return r.commit(change)
}

func (r *review) draft(ctx context.Context, req fleet.ChangesRequest) (d changesDraft, err error) {
	if d.note, err = cleanRemark("note", req.Note); err != nil {
		return d, err
	}
	if d.note == "" && len(unsent(r.comments)) == 0 {
		return d, fleet.Errorf(fleet.ErrInvalid, "there is nothing to send: write a note, or add a comment")
	}
	if d.SessionID, d.agent, err = r.recipient(ctx, req); err != nil {
		return d, err
	}
	reply, l, err := r.host.readReview(ctx, r.ID, fleet.DiffFilter{Revision: req.Revision}, wire.ReviewRequest{Pin: &wire.Pin{}})
	if err != nil {
		return d, err
	} else if reply.Status == nil {
		return d, l.errUnreadable()
	}
	w, err := r.host.takeStatus(l, r.ID, reply.Status, nil, nil)
	if err != nil {
		return d, err
	}
	_, _ = r.trace(ctx, w.Revision) // if the work has just moved on again, the quotes still show where each is
	comments := unsent(r.comments)
	for _, c := range comments {
		d.comments = append(d.comments, c.ID)
	}
	d.revision, d.Comments, d.Prompt = reply.Revision, len(comments), feedback(w, d.note, comments, d.SessionID == "")
	if len(d.Prompt) > fleet.MaxPrompt {
		return changesDraft{}, fleet.Errorf(fleet.ErrTooLarge, "the comments come to more than the %d KiB of one prompt; shorten or delete some", fleet.MaxPrompt>>10)
	}
	return d, nil
}

// recipient returns the session that is to be sent a request for changes, or else the agent for a new one.
func (r *review) recipient(ctx context.Context, req fleet.ChangesRequest) (sessionID, agent string, err error) {
	if req.SessionID != "" {
		s, err := r.host.Session(ctx, req.SessionID)
		if err == nil && s.WorktreeID != r.ID {
			err = fleet.Errorf(fleet.ErrInvalid, "that session does not work in the worktree %q", r.Name)
		}
		return s.ID, "", err
	}
	page, err := r.host.Sessions(ctx, fleet.SessionFilter{WorktreeID: r.ID}, fleet.PageRequest{})
	sessions := page.Items // the newest first
	if i := slices.IndexFunc(sessions, func(s fleet.Session) bool { return s.ID == r.SessionID }); i > 0 {
		sessions = slices.Concat(sessions[i:i+1], sessions)
	}
	for _, s := range sessions {
		if s.CompactedTo == "" && (s.Resumable || !s.State.Ended()) {
			return s.ID, "", nil
		}
		agent = cmp.Or(agent, s.Agent)
	}
	return "", cmp.Or(req.Agent, agent), err
}
