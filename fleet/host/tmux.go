package host

import (
	"context"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// TmuxSessions asks a Node for the tmux sessions of its user, apart from Fleet's own and those in folders that its owner does not allow.
func (h *Host) TmuxSessions(ctx context.Context, nodeID string) (fleet.TmuxSessionList, error) {
	list := fleet.TmuxSessionList{Items: []fleet.TmuxSession{}}
	l, err := h.linkOfNode(nodeID)
	if err != nil {
		return list, err
	}
	reply, err := h.callTerminals(ctx, l, wire.TerminalCall{ListTmux: true})
	if err != nil {
		return list, err
	} else if reply.Tmux == nil {
		return list, l.errUnreadable()
	}
	list.Problem = sentence(reply.Tmux.Problem)
	for _, s := range reply.Tmux.Items[:min(len(reply.Tmux.Items), fleet.MaxTmuxSessions)] {
		s.ID, s.Name, s.Command = oneLine(s.ID, maxWord), oneLine(s.Name, maxWord), oneLine(s.Command, maxWord)
		s.LocalPath, s.AttachCommand, s.CreatedAt = oneLine(s.LocalPath, fleet.MaxPathBytes), pasteable(s.AttachCommand), vetTime(s.CreatedAt)
		if s.TerminalID != "" {
			s.TerminalID = terminalID(nodeID, s.TerminalID)
		}
		list.Items = append(list.Items, s)
	}
	return list, nil
}

// EndTmuxSession ends a tmux session and its programs, for everybody who is attached to it.
func (h *Host) EndTmuxSession(ctx context.Context, nodeID, tmuxID string) error {
	list, err := h.TmuxSessions(ctx, nodeID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Items, func(s fleet.TmuxSession) bool { return s.ID == tmuxID })
	if i < 0 {
		return notFound("tmux session", tmuxID)
	}
	l, err := h.linkOfNode(nodeID)
	if err != nil {
		return err
	}
	record := h.act(ctx).record(fleet.AuditSecurity, "tmux.ended", nodeID, "Ended the tmux session %q on the Node %q.", list.Items[i].Name, l.nodeName)
	if err := h.change(record, func(*hoststore.Tx) {}); err != nil {
		return err
	}
	_, err = h.callTerminals(ctx, l, wire.TerminalCall{ID: tmuxID, EndTmux: true})
	return err
}
