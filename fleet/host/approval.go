package host

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
)

// Approvals lists the approvals that wait for an answer, oldest first: those of one session, or of all if sessionID is empty.
func (h *Host) Approvals(_ context.Context, sessionID string, page fleet.PageRequest) (fleet.Page[fleet.Approval], error) {
	var open []fleet.Approval
	h.eachWaiting(sessionID, func(s *session) {
		for _, a := range s.Approvals {
			if a.Open() {
				open = append(open, a)
			}
		}
	})
	key := func(a fleet.Approval) string { return paging.Key(a.CreatedAt.UnixNano(), a.ID) }
	return paging.Of(open, page, key, func(a fleet.Approval) int { return (&fleet.Entry{Approval: &a}).Size() })
}

// Approval returns one approval, pending or not.
func (h *Host) Approval(ctx context.Context, id string) (fleet.Approval, error) {
	s, err := h.openForApproval(ctx, id)
	if err != nil {
		return fleet.Approval{}, err
	}
	defer s.close()
	return s.readApproval(ctx, id)
}

// Decide answers an approval, as the principal of ctx, and returns it once the
// agent has been told. While its Node is offline the answer is kept for it, and
// the approval comes back still pending, with its Decision set.
func (h *Host) Decide(ctx context.Context, id string, req fleet.DecisionRequest) (fleet.Approval, error) {
	if req.Decision != fleet.AllowOnce && req.Decision != fleet.Deny {
		return fleet.Approval{}, fleet.Errorf(fleet.ErrInvalid, "the decision must be %q or %q", fleet.AllowOnce, fleet.Deny)
	}
	if len(req.Always) > 0 {
		if req.Decision != fleet.AllowOnce {
			return fleet.Approval{}, fleet.Errorf(fleet.ErrInvalid, "rules can be saved only with an allow; create a rule that denies by itself")
		}
		defer h.reconsider() // once this session's lock is let go
	}
	s, err := h.openForApproval(ctx, id)
	if err != nil {
		return fleet.Approval{}, err
	}
	defer s.close()
	a, err := s.readApproval(ctx, id)
	if err != nil {
		return fleet.Approval{}, err
	}
	if !a.Open() {
		return fleet.Approval{}, errDecided(a)
	}
	if len(req.Always) > 0 {
		if err := s.saveAlways(h.act(ctx), a, req.Always); err != nil {
			return fleet.Approval{}, err
		}
	}

	answer := func() { s.answer(s.approval(id), req.Decision, h.act(ctx)) }
	if req.Decision == fleet.Deny {
		s.apply(answer)
		s.awaitStored(ctx)
	} else if err := s.commit(answer); err != nil {
		return fleet.Approval{}, err
	}
	s.awaitTold(ctx, func() bool { now := s.approval(id); return now == nil || now.Status != fleet.Pending })
	if a, err = s.readApproval(ctx, id); err == nil && req.Decision == fleet.AllowOnce && (a.Status == fleet.Denied || a.Status == fleet.Expired) {
		return fleet.Approval{}, errDecided(a)
	}
	return a, err
}

func errDecided(a fleet.Approval) error {
	switch {
	case a.Ruled():
		return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval was already %s by %s. %s", statusAfter(a.Decision), a.DecidedBy, a.Ruling.Why())
	case a.Status == fleet.Pending:
		return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval was already answered (%s)", a.Decision)
	case a.Status == fleet.Expired:
		return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval has expired, and the agent was told no")
	case a.Reason != "":
		return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval was already %s. %s", a.Status, a.Reason)
	}
	return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval was already %s", a.Status)
}

func (h *Host) openForApproval(ctx context.Context, id string) (*session, error) {
	return h.openWaiting(ctx, "approval", id, func() (string, error) {
		stored, err := h.store.Approval(ctx, id)
		return stored.SessionID, err
	})
}

func (s *session) readApproval(ctx context.Context, id string) (fleet.Approval, error) {
	if a := s.approval(id); a != nil {
		return *a, nil
	}
	a, err := s.host.store.Approval(ctx, id)
	return a, missing("approval", id, err) // the id may be a question's
}
