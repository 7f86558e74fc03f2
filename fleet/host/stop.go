package host

import (
	"context"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// How long Stop waits for the Node to confirm that every process is gone.
const stopWait = 15 * time.Second

// Cancel ends the running turn and keeps the agent. It denies pending approvals,
// and holds queued prompts until a person sends or releases one. If the request
// names a turn that is still queued, that one is withdrawn; if it names one
// that is over, nothing changes.
func (h *Host) Cancel(ctx context.Context, sessionID string, req fleet.CancelRequest) (fleet.Session, error) {
	s, err := h.open(ctx, sessionID)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	if s.Following && !s.State.Ended() {
		return fleet.Session{}, errFollowing
	}
	s.apply(func() {
		if t := s.turn(req.TurnID); t != nil && t.Status == fleet.TurnQueued {
			s.withdraw(t, h.act(ctx))
		}
		s.cancel(req.TurnID, h.act(ctx))
	})
	view := s.view()
	s.awaitStored(ctx)
	return view, nil
}

// Stop ends the session's agent and every process that it started, and returns
// once the Node says that they are gone. If the Node is offline it returns at
// once, with Stopping set, and the stop happens when the Node is back.
func (h *Host) Stop(ctx context.Context, sessionID string) (fleet.Session, error) {
	s, err := h.open(ctx, sessionID)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	s.apply(func() { s.stop(h.act(ctx)) })
	s.await(ctx, stopWait, func() bool { return !s.Stopping || s.follower == nil })
	s.awaitStored(ctx)
	return s.view(), nil
}
