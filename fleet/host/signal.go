package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// signals is the open signals, grouped by their source. None is stored: each
// follows from a session's row or from a condition that the Host will notice again.
type signals struct {
	hub *hub

	mu   sync.Mutex
	open map[string][]fleet.Signal
}

// Signals lists what needs a person, oldest first.
func (h *Host) Signals(_ context.Context, page fleet.PageRequest) (fleet.Page[fleet.Signal], error) {
	h.signals.mu.Lock()
	defer h.signals.mu.Unlock()
	var all []fleet.Signal
	for _, list := range h.signals.open {
		all = append(all, list...)
	}
	return paging.Of(all, page, func(s fleet.Signal) string { return paging.Key(s.CreatedAt.UnixNano(), s.ID) }, nil)
}

// DismissSignal closes a signal that a person has seen. One whose cause goes on,
// such as a pending approval or a full disk, closes only when that is dealt with.
func (h *Host) DismissSignal(ctx context.Context, id string) error {
	source, signal, ok := h.signals.find(id)
	switch {
	case !ok:
		return notFound("open signal", id)
	case signal.Kind == fleet.SignalClock || signal.Kind == fleet.SignalClonedNode:
		audit := h.act(ctx).record(fleet.AuditSecurity, "signal.dismissed", signal.NodeID, "Dismissed the signal %q.", signal.Title)
		if err := h.update(func(tx *hoststore.Tx) { tx.Audit(audit) }); err != nil {
			return err
		}
		h.signals.replace(source, nil)
		return nil
	case signal.Kind != fleet.SignalSession:
		return fleet.Errorf(fleet.ErrConflict, "this signal closes by itself once its cause is dealt with")
	}
	s, err := h.open(ctx, signal.SessionID)
	if err != nil {
		return err
	}
	defer s.close()
	return s.commit(func() {
		s.Alert = nil
		s.audit(h.act(ctx), "signal.dismissed", "Dismissed the signal of")
	})
}

// signalsOf returns the signals that a session has open.
func signalsOf(s fleet.Session, alert *hoststore.Alert, approvals []fleet.Approval, questions []fleet.Question) (list []fleet.Signal) {
	add := func(signal fleet.Signal, format string, args ...any) {
		signal.ID, signal.SessionID, signal.NodeID = fleet.DeriveID("signal", s.ID, string(signal.Kind), signal.ApprovalID+signal.QuestionID), s.ID, s.NodeID
		signal.Title = fmt.Sprintf("The session %q ", cmp.Or(s.Name, s.Title, s.ID)) + fmt.Sprintf(format, args...)
		list = append(list, signal)
	}
	for _, a := range approvals {
		if a.Open() {
			add(fleet.Signal{Kind: fleet.SignalApproval, ApprovalID: a.ID, CreatedAt: a.CreatedAt}, "asks for approval: %s", titleOf(a.Title))
		}
	}
	for _, q := range questions {
		if q.Open() {
			add(fleet.Signal{Kind: fleet.SignalQuestion, QuestionID: q.ID, CreatedAt: q.CreatedAt}, "asks: %s", titleOf(q.Gist()))
		}
	}
	if s.HeldUp != "" {
		add(fleet.Signal{Kind: fleet.SignalHeldUp, CreatedAt: s.ActiveAt}, "is held up. %s", s.HeldUp)
	}
	if alert != nil {
		add(fleet.Signal{Kind: fleet.SignalSession, CreatedAt: alert.At}, "%.500s", alert.Text)
	}
	return list
}

// raise opens the one signal of a source.
func (s *signals) raise(source string, signal fleet.Signal) {
	signal.ID = fleet.DeriveID("signal", source)
	s.replace(source, []fleet.Signal{signal})
}

// replace makes list the signals of a source, and tells watchers the difference.
func (s *signals) replace(source string, list []fleet.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gone := slices.Clone(s.open[source])
	for i := range list {
		next := &list[i]
		if at := slices.IndexFunc(gone, func(old fleet.Signal) bool { return old.ID == next.ID }); at >= 0 {
			old := gone[at]
			gone = slices.Delete(gone, at, at+1)
			if next.CreatedAt, next.Rev = old.CreatedAt, old.Rev; *next == old {
				continue
			}
		}
		next.Rev = nextRev(next.Rev)
		s.hub.change(fleet.ResourceSignal, next.ID, next.Rev, next)
	}
	for _, old := range gone {
		s.hub.change(fleet.ResourceSignal, old.ID, nextRev(old.Rev), nil)
	}
	if len(list) == 0 {
		delete(s.open, source)
		return
	}
	if s.open == nil {
		s.open = map[string][]fleet.Signal{}
	}
	s.open[source] = list
}

func (s *signals) find(id string) (source string, signal fleet.Signal, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for source, list := range s.open {
		if at := slices.IndexFunc(list, func(s fleet.Signal) bool { return s.ID == id }); at >= 0 {
			return source, list[at], true
		}
	}
	return "", fleet.Signal{}, false
}
