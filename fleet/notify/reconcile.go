package notify

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

// condition is one that has been told of.
type condition struct {
	notifystore.Condition
	// inherited marks one from before a restart that this Host has not yet shown to be open.
	inherited bool
}

// view is how the Host stands.
type view struct {
	open  []notifystore.Condition // oldest signal first
	nodes map[string]fleet.Node
	due   time.Time
}

// difference is what has changed since the last reconciling.
type difference struct {
	told           map[string]condition
	opened, closed []notifystore.Condition
	changed        []notifystore.Condition // the opened, and those that a restart has dated anew
}

// reconcile puts all that is new in the outbox. With no target it only notes how things stand. The lock is held.
func (n *Notifier) reconcile() error {
	ctx, rev := context.WithoutCancel(n.ctx), time.Now().UnixMicro() // revs follow the real clock
	lines, cursor, err := n.timeline(ctx)
	if err != nil {
		return err
	}
	v, err := n.look(ctx)
	if err != nil {
		return err
	}
	diff := compare(n.told, v.open, n.witnesses, func(c condition) bool { return n.mayReturn(c, &v) })
	var all []news
	for _, c := range diff.closed {
		if c.Signal != nil {
			all = append(all, n.signalClosed(c))
		}
	}
	for _, c := range diff.opened {
		if c.Signal != nil {
			all = append(all, n.signalOpened(ctx, c))
		} else {
			all = append(all, n.nodeOffline(c, v.nodes[c.Key]))
		}
	}
	for i, a := range lines {
		if a.Kind == fleet.TurnEnded {
			item := n.turnEnded(a)
			item.signalled = signalled(a, lines[i+1:], n.told) || signalled(a, lines[i+1:], diff.told)
			all = append(all, item)
		}
	}
	deliveries := n.address(all)
	// The stored cursor may lag over lines that nobody is told of: a change to a target stores it.
	if len(deliveries)+len(diff.changed)+len(diff.closed) > 0 {
		err := n.update(func(tx *notifystore.Tx) {
			for _, c := range diff.closed {
				tx.DeleteCondition(c.Key)
			}
			for _, c := range diff.changed {
				tx.PutCondition(c)
			}
			for _, d := range deliveries {
				tx.AddDelivery(d)
			}
			tx.SetCursor(cursor)
		})
		if err != nil {
			n.sendUnstored(deliveries)
			return err
		}
	}
	if !v.due.Equal(n.due) {
		poke(n.wakeups)
	}
	n.told, n.toldRev, n.cursor, n.due = diff.told, rev, cursor, v.due
	for _, d := range deliveries {
		n.wakeLane(n.find(func(t *target) bool { return t.ID == d.TargetID }))
	}
	for _, t := range n.targets {
		if _, open := n.told[t.last.key]; !open && t.last.key != "" {
			t.last = lastPush{}
			poke(t.wakeups)
		}
	}
	if len(deliveries) > 0 {
		n.changed()
	}
	return nil
}

func (n *Notifier) look(ctx context.Context) (view, error) {
	v := view{nodes: map[string]fleet.Node{}}
	signals, err := fleet.All(ctx, n.host.Signals)
	if err != nil {
		return v, err
	}
	for _, s := range signals {
		occurrence := fleet.DeriveID(s.ID, strconv.FormatInt(s.Rev, 10))
		v.open = append(v.open, notifystore.Condition{Key: s.ID, Occurrence: occurrence, Since: s.CreatedAt, Signal: &s})
	}
	nodes, err := fleet.All(ctx, n.host.Nodes)
	for _, node := range nodes {
		if v.nodes[node.ID] = node; node.Online || node.LiveSessions == 0 {
			continue
		}
		// While the Host was down no Node could reach it.
		due := latest(node.LastSeenAt, n.started).Add(n.cfg.OfflineAfter)
		if told, ok := n.told[node.ID]; n.now().Before(due) && (!ok || !told.Since.Equal(node.LastSeenAt)) {
			v.due = earliest(v.due, due)
			continue
		}
		occurrence := fleet.DeriveID(node.ID, strconv.FormatInt(node.LastSeenAt.UnixMilli(), 10))
		v.open = append(v.open, notifystore.Condition{Key: node.ID, Occurrence: occurrence, Since: node.LastSeenAt})
	}
	return v, err
}

func (n *Notifier) witnesses(s *fleet.Signal) (ids []string) {
	for _, t := range n.targets {
		if !t.IsDevice() && listens(t.Target, s) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// mayReturn reports whether it is too early to call an inherited signal closed. The Host stores
// no signal, and finds some again only when their Node has reported or their layer has opened.
func (n *Notifier) mayReturn(c condition, v *view) bool {
	if !c.inherited || c.Signal == nil || c.Signal.Kind == fleet.SignalSession || len(n.targets) == 0 {
		return false
	}
	node, known := v.nodes[c.Signal.NodeID]
	if known && !node.Online {
		return true
	}
	due := latest(node.LastSeenAt, n.started).Add(n.cfg.OfflineAfter)
	if !n.now().Before(due) {
		return false
	}
	v.due = earliest(v.due, due)
	return true
}

// compare finds what has opened and closed.
func compare(told map[string]condition, open []notifystore.Condition, witnesses func(*fleet.Signal) []string, mayReturn func(condition) bool) difference {
	diff := difference{told: map[string]condition{}}
	for _, c := range open {
		was, known := told[c.Key]
		same := known && was.Since.Equal(c.Since)
		// A session's failure is stored with its time. Any other signal is dated anew when it is found again.
		redated := known && !same && was.inherited && c.Signal != nil && c.Signal.Kind != fleet.SignalSession
		if same || redated {
			c.Occurrence, c.Witnesses = was.Occurrence, was.Witnesses
		} else {
			c.Witnesses = witnesses(c.Signal)
			diff.opened = append(diff.opened, c)
		}
		if !same {
			diff.changed = append(diff.changed, c)
		}
		diff.told[c.Key] = condition{Condition: c}
	}
	for _, key := range slices.Sorted(maps.Keys(told)) {
		switch was := told[key]; {
		case diff.told[key].Occurrence == was.Occurrence:
		case diff.told[key].Key == "" && mayReturn(was):
			diff.told[key] = was
		default:
			diff.closed = append(diff.closed, was.Condition)
		}
	}
	return diff
}

// timeline returns the ends of turns and sessions that are new, and the cursor after them.
func (n *Notifier) timeline(ctx context.Context) (ends []fleet.Activity, cursor int64, err error) {
	if len(n.targets) == 0 {
		cursor, err = n.host.ActivityEnd(ctx)
		return nil, cursor, err
	}
	for cursor = n.cursor; ; {
		var lines []fleet.Activity
		lines, cursor, err = n.host.ActivityAfter(ctx, cursor)
		for _, a := range lines {
			if a.Kind == fleet.SessionEnded && a.Text != "" {
				// The Host stores an ending just before it opens its signal, and a read of the session waits for both.
				_, _ = n.host.Session(ctx, a.SessionID)
			}
			if a.Kind == fleet.SessionEnded || a.Kind == fleet.TurnEnded {
				ends = append(ends, a)
			}
		}
		if len(lines) < fleet.MaxPageSize {
			return ends, cursor, err
		}
	}
}

// signalled reports whether a turn was ended by the end of its session, of which one of the signals tells.
func signalled(turn fleet.Activity, later []fleet.Activity, told map[string]condition) bool {
	next := slices.IndexFunc(later, func(a fleet.Activity) bool { return a.SessionID == turn.SessionID })
	if next < 0 || later[next].Kind != fleet.SessionEnded || turn.Text == "" || later[next].Text != turn.Text {
		return false
	}
	for _, c := range told {
		if s := c.Signal; s != nil && s.Kind == fleet.SignalSession && s.SessionID == turn.SessionID && !c.Since.Before(later[next].At) {
			return true
		}
	}
	return false
}

// address makes a delivery of each piece of news for each target that wants it.
func (n *Notifier) address(all []news) (deliveries []notifystore.Delivery) {
	for _, item := range all {
		for _, t := range n.targets {
			if item.isFor(t.Target) {
				deliveries = append(deliveries, n.deliveryOf(item, t.ID))
			}
		}
	}
	return deliveries
}

// sendUnstored makes one attempt to tell of a database that cannot be written, which the outbox cannot hold.
func (n *Notifier) sendUnstored(deliveries []notifystore.Delivery) {
	sent := n.unstored
	for _, d := range deliveries {
		if s := d.Notification.Data.Signal; s != nil && s.Kind == fleet.SignalStorage && d.Occurrence != "" && d.Occurrence != sent {
			n.unstored = d.Occurrence
			if p, err := n.pack(n.find(func(t *target) bool { return t.ID == d.TargetID }), d); err == nil {
				n.spawn(func() { n.attempt(p) })
			}
		}
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
