package host

import (
	"context"
	"reflect"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// terminalMirror is what a Node last said of its terminals. It is under the catalog's lock, and is never stored.
type terminalMirror struct {
	byID    map[string]mirroredTerminal
	link    *link // on which it was said
	version int64
}

type mirroredTerminal struct {
	fleet.Terminal
	idOnNode string
}

// terminalID keeps a Node from passing a terminal off as another Node's, and being sent what is typed there.
// Its end tells a Host that has just started which Node to wait for.
func terminalID(nodeID, idOnNode string) string {
	return fleet.DeriveID("terminal", nodeID, idOnNode)[:12] + terminalSuffix(nodeID)
}

func terminalSuffix(nodeID string) string { return fleet.DeriveID("terminals", nodeID)[:4] }

// watchTerminals mirrors a Node's terminals for as long as its link lasts.
func (h *Host) watchTerminals(l *link) {
	defer h.catalog.withNode(l.nodeID, func(n *node) {
		if n.terminals.link != l {
			return
		}
		for _, t := range n.terminals.byID {
			t.Online = false
			h.putTerminal(n, t)
		}
	})
	defer func() { <-l.ctx.Done() }()
	stream, err := l.Open(l.ctx)
	if err != nil {
		return
	}
	defer stream.Close()
	defer context.AfterFunc(l.ctx, func() { stream.Close() })()
	if wire.Send(stream, wire.Message{Terminal: &wire.TerminalCall{Watch: true}}) != nil {
		return
	}
	// Each list goes on to every watcher, so a Node may not send them as fast as it likes.
	pace := rate.NewLimiter(rate.Every(50*time.Millisecond), 20)
	for in := wire.NewReader(stream); pace.Wait(l.ctx) == nil; {
		m, err := in.Receive()
		if err != nil || m.Terminals == nil {
			return
		}
		h.mirrorTerminals(l, m.Terminals)
	}
}

// mirrorTerminals takes in a Node's list, unless a later one has overtaken it.
func (h *Host) mirrorTerminals(l *link, list *wire.TerminalReply) {
	h.catalog.withNode(l.nodeID, func(n *node) {
		m := &n.terminals
		if n.link != l || l.ctx.Err() != nil || m.link == l && list.Version <= m.version {
			return
		}
		m.link, m.version = l, list.Version
		listed := map[string]bool{}
		for _, said := range list.Terminals[:min(len(list.Terminals), 2*fleet.MaxTerminals)] { // those that have ended are not counted
			t := h.vetTerminal(l, said)
			listed[t.ID] = true
			h.putTerminal(n, t)
		}
		h.dropTerminals(n, listed)
	})
}

func (h *Host) putTerminal(n *node, t mirroredTerminal) {
	old := n.terminals.byID[t.ID]
	if t.Rev = old.Rev; reflect.DeepEqual(t, old) {
		return
	}
	if n.terminals.byID == nil {
		n.terminals.byID = map[string]mirroredTerminal{}
	}
	t.Rev = nextRev(t.Rev)
	n.terminals.byID[t.ID] = t
	h.hub.change(fleet.ResourceTerminal, t.ID, t.Rev, h.catalog.terminalView(t))
}

func (h *Host) dropTerminals(n *node, but map[string]bool) {
	for id, t := range n.terminals.byID {
		if !but[id] {
			delete(n.terminals.byID, id)
			h.hub.change(fleet.ResourceTerminal, id, nextRev(t.Rev), nil)
		}
	}
}

// terminalView adds the workspace, to which a placement can be moved at any time.
func (c *catalog) terminalView(t mirroredTerminal) fleet.Terminal {
	t.WorkspaceID = c.placements[t.PlacementID].WorkspaceID
	if w := c.worktrees[t.WorktreeID]; w != nil && w.NodeID == t.NodeID {
		t.WorkspaceID = w.WorkspaceID
	}
	return t.Terminal
}

// terminalsWhere returns the terminals that match. The lock is held.
func (c *catalog) terminalsWhere(filter fleet.TerminalFilter) (list []fleet.Terminal) {
	is := func(want, have string) bool { return want == "" || want == have }
	for _, n := range c.nodes {
		for _, mirrored := range n.terminals.byID {
			t := c.terminalView(mirrored)
			if is(filter.NodeID, t.NodeID) && is(filter.WorkspaceID, t.WorkspaceID) && is(filter.PlacementID, t.PlacementID) && is(filter.WorktreeID, t.WorktreeID) {
				list = append(list, t)
			}
		}
	}
	return list
}

func (h *Host) vetTerminal(l *link, t fleet.Terminal) mirroredTerminal {
	for _, word := range []*string{&t.ID, &t.WorktreeID, &t.SessionID, &t.Agent, &t.Program, &t.Name, &t.Title, &t.Command, &t.TmuxSession} {
		*word = oneLine(*word, maxWord)
	}
	if h.catalog.placements[t.PlacementID].NodeID != l.nodeID {
		t.PlacementID = ""
	}
	if w := h.catalog.worktrees[t.WorktreeID]; w != nil && w.NodeID != l.nodeID {
		t.WorktreeID = ""
	}
	idOnNode := t.ID
	t.ID, t.NodeID, t.WorkspaceID, t.Online = terminalID(l.nodeID, t.ID), l.nodeID, "", true
	t.Kind = oneOf(t.Kind, fleet.ShellTerminal, fleet.AgentTerminal, fleet.TmuxTerminal)
	t.LocalPath, t.AttachCommand, t.CreatedAt = oneLine(t.LocalPath, fleet.MaxPathBytes), pasteable(t.AttachCommand), vetTime(t.CreatedAt)
	return mirroredTerminal{t, idOnNode}
}

// pasteable passes what people paste into a terminal whole or not at all.
func pasteable(text string) string {
	if len(text) > maxSentence || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return ""
	}
	return text
}

// vetTime replaces a time that JSON cannot hold.
func vetTime(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9000 {
		return time.Unix(0, 0).UTC()
	}
	return t
}
