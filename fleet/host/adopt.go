package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An agent may go on writing to its own record for this long after its session's last event.
const lastWrites = 15 * time.Second

var errFollowing = fleet.Errorf(fleet.ErrConflict,
	"Fleet only follows this session, which runs in a terminal; answer it there, or leave it there and then resume it in Fleet")

// takeOver is CreateSession for a request that names an agent session. create is the edit that makes any new session.
func (s *session) takeOver(ctx context.Context, req fleet.SessionRequest, create func(did string, n fleet.Node)) (existing string, err error) {
	h, id := s.host, strings.TrimSpace(req.AgentSessionID)
	switch {
	case id == "" || len(id) > fleet.MaxAgentSessionID:
		return "", fleet.Errorf(fleet.ErrInvalid, "agentSessionId must be the id of one of the Node's agent sessions")
	case req.Follow && (strings.TrimSpace(req.Prompt) != "" || len(req.Attachments) > 0 || *cmp.Or(req.YOLO, new(false))):
		return "", fleet.Errorf(fleet.ErrInvalid, "a followed session is read-only, so it takes no prompt and cannot be YOLO")
	}
	p, err := h.Placement(ctx, req.PlacementID)
	if err != nil {
		return "", err
	}
	claim := p.NodeID + "/" + id
	if _, taken := h.adopting.LoadOrStore(claim, true); taken {
		return "", fleet.Errorf(fleet.ErrConflict, "another request is taking up that agent session; look for it among the sessions in a moment")
	}
	defer h.adopting.Delete(claim)
	kept, err := h.store.Keepings(ctx, p.NodeID)
	if other := kept[id].ID; err != nil || other != "" {
		return other, err
	}

	var l *link
	err = notFound("Node", p.NodeID)
	h.catalog.withNode(p.NodeID, func(n *node) { l, err = n.link, n.errOffline() })
	if l == nil {
		return "", err
	}
	var list fleet.AgentSessionList
	s.unlocked(func() {
		list, err = h.askAgents(ctx, l, wire.AgentSessions{Agent: strings.TrimSpace(req.Agent), ID: id, Path: p.LocalPath})
	})
	if err != nil || len(list.Items) == 0 {
		return "", cmp.Or(err, l.errUnreadable())
	}
	found := list.Items[0]
	if err := refuseTakeOver(found, req.Follow); err != nil {
		return "", err
	}
	did := fmt.Sprintf("Adopted the agent session %.200q of", id)
	if req.Follow {
		did = fmt.Sprintf("Followed the agent session %.200q of", id)
	}
	// The Node's default of YOLO is for new work. This was begun with someone watching.
	return "", s.launch(ctx, p.ID, wire.Start{Agent: found.Agent, AgentSessionID: id, Follow: req.Follow}, cmp.Or(req.YOLO, new(false)), func(n fleet.Node) {
		s.Ready, s.Prompted = wire.Ready{AgentSessionID: id, CanResume: true}, true
		s.Title, s.History = titleOf(found.Title), &wire.History{Files: req.Follow}
		create(did, n)
	})
}

func refuseTakeOver(found fleet.AgentSession, follow bool) error {
	open := *cmp.Or(found.InTerminal, new(false))
	switch {
	case follow && found.CanFollow, !follow && !open:
		return nil
	case found.CanFollow:
		return fleet.Errorf(fleet.ErrConflict, "that session is open in a terminal; follow it, or leave it there and then adopt it")
	case open:
		return fleet.Errorf(fleet.ErrConflict, "that session is open in a terminal, where %s cannot be followed; leave it there and then adopt it", found.Agent)
	}
	return fleet.Errorf(fleet.ErrConflict, "Fleet sees that session in no terminal, so there is nothing to follow; adopt it instead")
}

// takeOverAgain answers a request for an agent session that the session id has already. Only following can be asked for twice.
func (h *Host) takeOverAgain(ctx context.Context, id string, follow bool) (fleet.Session, error) {
	s, err := h.open(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	switch {
	case !follow || !s.Following:
		return fleet.Session{}, fleet.Errorf(fleet.ErrConflict, "the session %s has that agent session already; resume that one, or dismiss it first", id)
	case s.State.Ended():
		err = s.relaunch(ctx, true, func() { s.Alert = nil })
	}
	return s.view(), err
}

// noteHistory moves the mark from which the next keeper would take up the history. It is committed with its entry.
func (s *session) noteHistory(place int64) {
	switch {
	case s.History == nil || place <= s.History.After:
	case place == wire.EndOfHistory:
		s.applyLazily(func() { s.History = nil })
	default:
		s.applyLazily(func() { s.History = &wire.History{After: place, Files: s.History.Files} })
	}
}

// noteLeaving records when an ending session's agent last had the conversation. l may be nil.
func (r *record) noteLeaving(l *link) {
	switch {
	case r.Exit != nil:
		r.LeftAt = cmp.Or(r.Exit.LeftAt, r.LeftAt)
	case r.State != fleet.StateQueued && r.State != fleet.StateStarting:
		// Its keeper was killed, perhaps long before anyone noticed, and with the machine.
		if r.LeftAt = r.ActiveAt.Add(lastWrites); l != nil {
			r.LeftAt = r.LeftAt.Add(-time.Duration(l.skew.Load()))
		}
	}
}

// noteTerminal gives a followed session the state of its terminal. It has no turns, since Fleet cannot know how they end.
func (r *record) noteTerminal(t fleet.Followed) {
	if !r.Following {
		return
	}
	r.Terminal = fleet.Followed{State: oneOf(t.State, fleet.TerminalIdle, fleet.TerminalWorking, fleet.TerminalWaiting, fleet.TerminalClosed), Title: oneLine(t.Title, maxWord)}
	if t.State == fleet.TerminalWorking || t.State == fleet.TerminalWaiting {
		r.fire(fleet.OnTurn)
	} else {
		r.fire(fleet.OnTurnEnded)
	}
}

// describeAgentSession adds to a view what its row says of the agent's own record.
func describeAgentSession(view *fleet.Session, ready wire.Ready, prompted bool) {
	if prompted { // until then, agents keep nothing
		view.AgentSessionID, view.ResumeCommand, view.CanDeleteAgentCopy = ready.AgentSessionID, ready.ResumeCommand, ready.CanDelete
	}
	if view.State.Ended() && view.Terminal.State != fleet.TerminalClosed {
		view.Terminal = fleet.Followed{} // nobody is looking any more
	}
}
