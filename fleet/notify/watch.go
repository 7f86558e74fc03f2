package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// watchIfNeeded watches the Host for as long as there is anyone to tell. The lock is held.
func (n *Notifier) watchIfNeeded() {
	switch {
	case len(n.targets) == 0 && n.unwatch != nil:
		n.unwatch()
		n.unwatch = nil
		clear(n.told)
	case len(n.targets) > 0 && n.unwatch == nil:
		ctx, cancel := context.WithCancel(n.ctx)
		n.unwatch, n.wakeups = cancel, make(chan struct{}, 1)
		wakeups := n.wakeups
		n.spawn(func() { n.listen(ctx, wakeups) })
		n.spawn(func() { n.keepUp(ctx, wakeups) })
	}
	poke(n.wakeups)
}

func (n *Notifier) listen(ctx context.Context, wakeups chan struct{}) {
	matters := func(f fleet.Frame) bool {
		return f.Resource == fleet.ResourceSignal || f.Resource == fleet.ResourceActivity || f.Resource == fleet.ResourceNode
	}
	for err := error(fleet.ErrTooSlow); errors.Is(err, fleet.ErrTooSlow); {
		w := n.host.Watch()
		poke(wakeups) // for what happened before it began
		for err = nil; err == nil; {
			var frames []fleet.Frame
			if frames, err = w.Next(ctx); slices.ContainsFunc(frames, matters) {
				poke(wakeups)
			}
		}
		w.Close()
	}
}

// keepUp reconciles at each wake-up, and when something is due by the clock alone.
func (n *Notifier) keepUp(ctx context.Context, wakeups chan struct{}) {
	var due time.Time
	for failing := false; n.sleep(ctx, wakeups, due); {
		var err error
		if due, err = n.round(); err != nil {
			if due = n.now().Add(storePause); !failing && ctx.Err() == nil {
				n.log.Error("notifications wait for the database", "err", err)
			}
		}
		failing = err != nil
	}
}

func (n *Notifier) round() (due time.Time, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.targets) == 0 { // the last went while this waited for the lock
		return due, nil
	}
	if err := n.reconcile(); err != nil {
		return due, err
	}
	due = n.due
	for _, t := range n.targets {
		if !t.IsDevice() {
			continue
		}
		if !n.now().Before(t.reviewAt) {
			if err := n.review(t); err != nil {
				return due, err
			}
		}
		due = earliest(due, t.reviewAt)
	}
	return due, nil
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
