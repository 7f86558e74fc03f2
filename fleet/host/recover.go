package host

import (
	"bytes"
	"context"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// How long a returning Node's sessions have to report before others resume in their seats.
const reportWait = 30 * time.Second

// recoverSessions takes up the sessions that were live when the Host last ran. Each is offline until its Node reports.
func (h *Host) recoverSessions(ctx context.Context) error {
	flagged, err := h.store.Flagged(ctx)
	if err != nil {
		return err
	}
	for _, row := range flagged {
		h.signals.replace(row.ID, signalsOf(row.Session, row.Alert, nil, nil))
	}
	live, err := h.store.Live(ctx)
	if err != nil {
		return err
	}
	for _, row := range live {
		s, err := h.open(ctx, row.ID)
		if err != nil {
			return err
		}
		s.published = 0
		s.touch()
		s.publish()
		h.catalog.withNode(s.NodeID, func(n *node) { n.seats[s.id] = s.PlacementID })
		h.settleIfOrphaned(s)
		s.reconsider() // the Host may have died between saving a rule and applying it
		s.close()
	}
	for _, row := range live {
		if row.Seed.Link {
			h.handOver(ctx, row.ID)
		}
	}
	return nil
}

// settleIfOrphaned ends a session whose Node can never connect again.
func (h *Host) settleIfOrphaned(s *session) {
	orphaned := true
	h.catalog.withNode(s.NodeID, func(n *node) { orphaned = n.PublicKey == nil })
	if orphaned {
		s.settle(wire.Ended{Exit: wire.Exit{Cause: wire.CauseFault, Message: "its Node was forgotten or replaced"}})
	}
}

// reconcile runs once for each link, when its Node has returned.
func (h *Host) reconcile(l *link) {
	deadline, cancel := context.WithTimeout(l.ctx, reportWait)
	defer cancel()
	h.eachSession(h.catalog.seated(l.nodeID), func(s *session) {
		s.await(deadline, reportWait, func() bool { return s.online || s.State.Ended() })
	})
	h.releaseEnded(l)
	h.resumeInterrupted(l)
}

// releaseEnded lets a Node drop what it holds of sessions whose end is stored.
// What the Host knows nothing of is left alone, since it may be the Host that has forgotten.
func (h *Host) releaseEnded(l *link) {
	inventory, err := call(l.ctx, l, wire.Message{Inventory: &wire.Inventory{}}, func(m wire.Message) *wire.Inventory { return m.Inventory })
	if err != nil {
		return
	}
	var unknown []string
	for _, held := range inventory.Sessions[:min(len(inventory.Sessions), maxInventory)] {
		known, over := false, false
		h.eachSession([]string{titleOf(held.SessionID)}, func(s *session) {
			if s.NodeID != l.nodeID && !bytes.Equal(s.Holder, l.Peer()) {
				return // another Node's, of which this one is to learn nothing
			}
			h.settleIfOrphaned(s) // this machine has enrolled again as another Node
			known = held.Epoch <= s.Epoch
			over = known && s.State.Ended() && s.saved.rev == s.Rev
		})
		if over {
			_, _ = l.request(l.ctx, wire.Message{Release: &held}) // the next link tries again
		} else if !known {
			unknown = append(unknown, titleOf(held.SessionID))
		}
	}
	if len(unknown) > 0 {
		h.log.Warn("a Node holds sessions that this Host does not know as its own; they are left as they are",
			"node", l.nodeName, "count", len(unknown), "first", unknown[:min(len(unknown), 10)])
	}
}

// resumeInterrupted resumes the sessions that a Node's restart ended: newest
// first, as far as its capacity goes, once, and with no prompt.
func (h *Host) resumeInterrupted(l *link) {
	if h.commits.flush(true) != nil { // so that the rows show those that ended just now
		return
	}
	flagged, err := h.store.Flagged(l.ctx)
	if err != nil {
		return
	}
	settings, _ := h.Settings(l.ctx)
	for _, row := range flagged {
		if row.NodeID != l.nodeID || !row.AutoResume {
			continue
		}
		h.eachSession([]string{row.ID}, func(s *session) {
			if !s.AutoResume {
				return
			}
			if settings.AutoResume {
				err := s.relaunch(l.ctx, s.Following, func() {})
				if err == nil || fleet.CodeOf(err) == fleet.ErrNodeOffline {
					return
				}
				h.log.Info("a session was left for a person to resume", "session", s.id, "why", err)
			}
			s.apply(func() { s.AutoResume = false })
		})
	}
}
