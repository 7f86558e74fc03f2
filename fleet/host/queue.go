package host

import (
	"context"
	"errors"
	"maps"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Prompt sends a prompt. It runs at once if the agent is free, and otherwise
// waits in the session's queue. A prompt to a resumable session resumes it.
func (h *Host) Prompt(ctx context.Context, sessionID string, req fleet.PromptRequest) (fleet.Turn, error) {
	t, err := h.draft(req)
	if err != nil {
		return fleet.Turn{}, err
	}
	defer func() { h.stash.drop(t.Stash) }()
	s, err := h.open(ctx, sessionID)
	if err != nil {
		return fleet.Turn{}, err
	}
	defer s.close()
	t.ID = turnIDFor(ctx, sessionID, req.IdempotencyKey)
	if req.IdempotencyKey != "" {
		if first, err := s.readTurn(ctx, t.ID); !errors.Is(err, fleet.ErrNotFound) {
			return first, err
		}
	}
	if err := s.checkRoom(t); err != nil {
		return fleet.Turn{}, err
	}
	if err := s.commitLive(ctx, func() { s.addPrompt(t, h.act(ctx)) }); err != nil {
		return fleet.Turn{}, err
	}
	t.Stash = "" // the session has it now
	return s.readTurn(ctx, t.ID)
}

func turnIDFor(ctx context.Context, sessionID, key string) string {
	return idFor(ctx, "turn/"+sessionID, key)
}

// Turn returns one turn of a session.
func (h *Host) Turn(ctx context.Context, sessionID, turnID string) (fleet.Turn, error) {
	s, err := h.look(ctx, sessionID)
	if err != nil {
		return fleet.Turn{}, err
	}
	defer s.close()
	return s.readTurn(ctx, turnID)
}

// Queue lists the prompts that have not gone to the agent, in the order in which they would.
func (h *Host) Queue(ctx context.Context, sessionID string, page fleet.PageRequest) (fleet.Page[fleet.Turn], error) {
	s, err := h.look(ctx, sessionID)
	if err != nil {
		return fleet.Page[fleet.Turn]{}, err
	}
	defer s.close()
	var turns []fleet.Turn
	for _, t := range s.turnsIn(fleet.TurnQueued, fleet.TurnUndelivered) {
		turns = append(turns, t.Turn)
	}
	key := func(t fleet.Turn) string { return paging.Key(t.Order, t.ID) }
	return paging.Of(turns, page, key, func(t fleet.Turn) int { return len(t.Prompt) })
}

// EditTurn rewrites a prompt that has not gone to the agent. It keeps its attachments, and its options unless others are given.
func (h *Host) EditTurn(ctx context.Context, sessionID, turnID string, req fleet.PromptRequest) (fleet.Turn, error) {
	if len(req.Attachments) > 0 {
		return fleet.Turn{}, fleet.Errorf(fleet.ErrInvalid, "a queued prompt keeps its attachments; to change them, withdraw it and send another")
	}
	return h.changeWaiting(ctx, sessionID, turnID, func(s *session) (err error) {
		edited := *s.turn(turnID)
		if edited.Prompt, err = cleanPrompt(req, len(edited.Files)); err != nil {
			return err
		}
		if req.Options != nil {
			edited.Options = maps.Clone(req.Options)
		}
		if err := s.checkRoom(edited); err != nil {
			return err
		}
		return s.commit(func() {
			edited.Rev = s.touch()
			*s.turn(turnID) = edited
			s.audit(h.act(ctx), "turn.edited", "Rewrote the turn "+turnID+" of")
		})
	})
}

// WithdrawTurn takes a prompt out of the queue.
func (h *Host) WithdrawTurn(ctx context.Context, sessionID, turnID string) (fleet.Turn, error) {
	return h.changeWaiting(ctx, sessionID, turnID, func(s *session) error {
		return s.commit(func() { s.withdraw(s.turn(turnID), h.act(ctx)) })
	})
}

// ReleaseTurn puts a held or undelivered prompt first in the queue, and lets the
// queue run. If the session has ended, this resumes it.
func (h *Host) ReleaseTurn(ctx context.Context, sessionID, turnID string) (fleet.Turn, error) {
	return h.changeWaiting(ctx, sessionID, turnID, func(s *session) error {
		return s.commitLive(ctx, func() { s.release(s.turn(turnID), h.act(ctx)) })
	})
}

// SendNow cancels the running turn, if there is one, and releases a waiting prompt to run next: both or neither.
func (h *Host) SendNow(ctx context.Context, sessionID, turnID string) (fleet.Turn, error) {
	return h.changeWaiting(ctx, sessionID, turnID, func(s *session) error {
		return s.commitLive(ctx, func() { s.sendNow(s.turn(turnID), h.act(ctx)) })
	})
}

func (h *Host) changeWaiting(ctx context.Context, sessionID, turnID string, change func(*session) error) (fleet.Turn, error) {
	s, err := h.open(ctx, sessionID)
	if err != nil {
		return fleet.Turn{}, err
	}
	defer s.close()
	t, err := s.readTurn(ctx, turnID)
	if err != nil {
		return fleet.Turn{}, err
	}
	if t.Status != fleet.TurnQueued && t.Status != fleet.TurnUndelivered {
		return fleet.Turn{}, fleet.Errorf(fleet.ErrConflict, "the prompt is no longer in the queue: its turn is %s", t.Status)
	}
	if err := change(s); err != nil {
		return fleet.Turn{}, err
	}
	return s.readTurn(ctx, turnID)
}

func (s *session) readTurn(ctx context.Context, id string) (fleet.Turn, error) {
	if t := s.turn(id); t != nil {
		return t.Turn, nil
	}
	t, err := s.host.store.Turn(ctx, s.id, id)
	if errors.Is(err, hoststore.ErrNoRow) {
		err = notFound("turn", id)
	}
	return t.Turn, err
}
