package host

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// A Node has few reasons to leave an agent session out of its list.
const maxReasons = 8

// AgentSessions lists, newest first, the sessions that a Node's agents keep: those of one agent, or of all if
// agent is empty. Each call starts the agents for a moment, and calls no model. Only folders where a session may work are shown, and the rest are counted.
func (h *Host) AgentSessions(ctx context.Context, nodeID, agent string, req fleet.PageRequest) (fleet.AgentSessionList, error) {
	var l *link
	ask := wire.AgentSessions{Agent: strings.TrimSpace(agent), Placements: map[string]string{}}
	err := notFound("Node", nodeID)
	h.catalog.withNode(nodeID, func(n *node) {
		l, err = n.link, n.errOffline()
		for _, p := range h.catalog.placements {
			if p.NodeID == nodeID {
				ask.Placements[p.ID] = p.LocalPath
			}
		}
	})
	if l == nil {
		return fleet.AgentSessionList{}, err
	}
	list, err := h.askAgents(ctx, l, ask)
	if err != nil {
		return list, err
	}
	kept, err := h.store.Keepings(ctx, nodeID)
	if err != nil {
		return list, err
	}
	for i := range list.Items {
		item := &list.Items[i]
		if item.SessionID = kept[item.ID].ID; kept[item.ID].Running && item.InTerminal != nil {
			item.InTerminal, item.CanFollow = new(false), false // the program that has it open is Fleet's
		}
	}
	key := func(s fleet.AgentSession) string {
		return paging.Key(-s.ActiveAt.UnixMilli(), fleet.DeriveID(s.Agent, s.ID))
	}
	page, err := paging.Of(list.Items, req, key, func(s fleet.AgentSession) int { return len(s.ID) + len(s.Title) + len(s.LocalPath) })
	list.Items, list.Next = page.Items, page.Next
	return list, err
}

// askAgents returns a Node's answer, vetted.
func (h *Host) askAgents(ctx context.Context, l *link, ask wire.AgentSessions) (list fleet.AgentSessionList, err error) {
	reply, err := l.requestWithin(ctx, wire.AgentSessionWait+requestTimeout/2, wire.Message{AgentSessions: &ask})
	if err != nil {
		return list, err
	}
	said := reply.AgentSessionList
	if said == nil {
		return list, l.errUnreadable()
	}
	for _, s := range said.Items[:min(len(said.Items), fleet.MaxAgentSessions)] {
		if s.ID == "" || len(s.ID) > fleet.MaxAgentSessionID || checkPath(s.LocalPath) != nil {
			continue
		}
		if _, asked := ask.Placements[s.PlacementID]; !asked {
			s.PlacementID = ""
		}
		// The skew is left out of the time itself, since it moves, and cursors are made of these times.
		s.Agent, s.Title, s.SessionID = oneLine(s.Agent, maxWord), oneLine(s.Title, maxWord), ""
		if strings.HasPrefix(s.Title, "<"+seedTag) { // it was begun by compacting another
			s.Title = ""
		}
		s.Recent = h.now().Sub(s.ActiveAt.Add(time.Duration(l.skew.Load()))) < fleet.RecentlyActive
		list.Items = append(list.Items, s)
	}
	for _, u := range said.Unlisted[:min(len(said.Unlisted), maxAgents)] {
		list.Unlisted = append(list.Unlisted, fleet.Unlisted{Agent: oneLine(u.Agent, maxWord), Problem: sentence(u.Problem)})
	}
	for _, l := range said.LeftOut[:min(len(said.LeftOut), maxReasons)] {
		list.LeftOut = append(list.LeftOut, fleet.LeftOut{Count: max(l.Count, 0), Reason: oneLine(l.Reason, maxWord)})
	}
	return list, nil
}

// DismissWithAgentCopy is [Host.DismissSession] that first has the agent delete its own record of
// the conversation. If the agent cannot, or its Node is away, nothing is deleted.
func (h *Host) DismissWithAgentCopy(ctx context.Context, id string) error {
	s, err := h.open(ctx, id)
	if err != nil {
		return err
	}
	defer s.close()
	var l *link
	err = fleet.Errorf(fleet.ErrConflict, "the session's Node is forgotten, so only Fleet's copy can be deleted")
	h.catalog.withNode(s.NodeID, func(n *node) { l, err = n.link, n.errOffline() })
	switch {
	case !s.State.Ended():
		return fleet.Errorf(fleet.ErrInUse, "the session is live; stop it first")
	case !s.Prompted: // the agent has no copy
		return s.remove(ctx)
	case !s.Ready.CanDelete:
		return fleet.Errorf(fleet.ErrConflict, "%s cannot delete its own copy of a session, so nothing was deleted; delete only Fleet's", s.Agent)
	case l == nil:
		return err
	}
	// This is stored first, so that no crash can leave the copy deleted with no record of who asked.
	what := fmt.Sprintf("the agent session %.200q of %q", s.Ready.AgentSessionID, s.Agent)
	if err := s.commit(func() { s.audit(h.act(ctx), "agent_session.deleting", "Asked the Node to delete "+what+", with") }); err != nil {
		return err
	}
	// Once it is asked, a caller who hangs up must not leave a session that has nothing to resume.
	ctx = context.WithoutCancel(ctx)
	ask := wire.AgentSessions{Agent: s.Agent, ID: s.Ready.AgentSessionID, Path: s.LocalPath, Delete: true}
	s.unlocked(func() { _, err = h.askAgents(ctx, l, ask) })
	if err != nil {
		return fleet.Errorf(fleet.CodeOf(err), "the session was not deleted: %v", err)
	}
	s.audit(h.act(ctx), "agent_session.deleted", "Deleted "+what+", with")
	return s.remove(ctx)
}

// unlocked lets go of the session's lock while its Node is asked something, so that a silent Node
// does not hold up those who only read. Those who would change it wait.
func (s *session) unlocked(ask func()) {
	s.launching = true
	s.mu.Unlock()
	ask()
	s.mu.Lock()
	s.launching = false
	s.notify()
}

// vetReady drops a command that would do more than it shows when it is pasted.
func vetReady(r *wire.Ready) {
	if id := sentence(r.AgentSessionID); id != r.AgentSessionID || id == "" {
		r.AgentSessionID, r.CanDelete = id, false // what is left of an id might name another session
	}
	if len(r.ResumeCommand) > maxSentence || strings.ContainsFunc(r.ResumeCommand, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		r.ResumeCommand = ""
	}
}
