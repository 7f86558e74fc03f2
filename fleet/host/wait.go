package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// What approvals and questions share: each is an agent waiting for a person.

// How long the reply to a decision or an answer waits to hear that the agent was told.
const decisionWait = 5 * time.Second

// eachWaiting calls use on one session or, if sessionID is empty, on each whose agent may be waiting.
func (h *Host) eachWaiting(sessionID string, use func(*session)) {
	ids := []string{sessionID}
	if sessionID == "" {
		h.mu.Lock()
		ids = slices.Compact(slices.Sorted(maps.Values(h.pending)))
		h.mu.Unlock()
	}
	h.eachSession(ids, use)
}

// openWaiting opens the session of an approval or a question. stored looks up that of one which has left memory.
func (h *Host) openWaiting(ctx context.Context, what, id string, stored func() (sessionID string, err error)) (*session, error) {
	h.mu.Lock()
	sessionID, ok := h.pending[id]
	h.mu.Unlock()
	if !ok {
		var err error
		if sessionID, err = stored(); err != nil {
			return nil, missing(what, id, err)
		}
	}
	return h.open(ctx, sessionID)
}

// recallSettled brings back into memory the approval or question that an entry rewrites, which left it once settled.
func recallSettled[T any](s *session, e *fleet.Entry, id string, read func(context.Context, string) (T, error), held *[]T) error {
	if e.ID == wire.EntryID(e.Seq) { // it is new
		return nil
	}
	stored, err := read(context.WithoutCancel(s.host.ctx), id)
	if err == nil {
		*held = append(*held, stored)
	} else if !errors.Is(err, hoststore.ErrNoRow) {
		return err
	}
	return nil
}

// missing words a row's absence for the caller of the API, and leaves any other error as it is.
func missing(what, id string, err error) error {
	if errors.Is(err, hoststore.ErrNoRow) {
		return notFound(what, id)
	}
	return err
}

// awaitTold gives an answer a moment to reach the agent, unless its Node is away.
func (s *session) awaitTold(ctx context.Context, told func() bool) {
	s.await(ctx, decisionWait, func() bool { return told() || !s.online })
}

func (h *Host) indexWaiting(id, sessionID string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pending[id] = sessionID
}

func (h *Host) unindexWaiting(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.pending, id)
}
