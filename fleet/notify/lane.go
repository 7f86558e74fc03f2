package notify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

const (
	longestRetry = time.Hour
	// A webhook raises its signal when one delivery has failed this often, and nothing has got through in as many attempts.
	alarmAfter = 5
)

// parcel is all that one attempt needs, so that it can be made without the lock.
type parcel struct {
	target   notifystore.Target
	delivery notifystore.Delivery
	// For a device.
	key     notifystore.PushKey
	message pushMessage
	others  []notifystore.Delivery // for which the message also stands
	// private lets it go to a loopback or private address, and over plain HTTP.
	private bool
}

// wakeLane has a target's outbox worked off. Each target has a goroutine of its own,
// for as long as something waits for it, so that a dead one delays no other. The lock is held.
func (n *Notifier) wakeLane(t *target) {
	if t.wakeups != nil {
		poke(t.wakeups)
		return
	}
	wakeups := make(chan struct{}, 1)
	t.wakeups = wakeups
	n.spawn(func() {
		for n.ctx.Err() == nil {
			p, until, err := n.take(t)
			switch {
			case err != nil:
				n.sleep(n.ctx, nil, n.now().Add(storePause))
			case p != nil:
				n.deliver(t, *p)
			case until.IsZero():
				return
			default:
				n.sleep(n.ctx, wakeups, until)
			}
		}
	})
}

// take returns what to send now, or else when to look again. With neither, the lane has ended.
func (n *Notifier) take(t *target) (_ *parcel, until time.Time, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	d, err := n.store.Next(context.WithoutCancel(n.ctx), t.ID)
	if err != nil {
		return nil, until, err
	}
	if d == nil || t.Paused {
		t.wakeups = nil
		return nil, until, nil
	}
	now := n.now()
	if until = latest(d.NextAttemptAt, t.HeldUntil); now.Before(until) {
		return nil, until, nil
	}
	pushesSignal := t.IsDevice() && d.Notification.Data.Signal != nil
	if t.IsDevice() && d.Key != "" {
		if err := n.reconcile(); err != nil {
			return nil, until, err
		}
		switch c := n.told[d.Key]; {
		case pushesSignal && now.Before(n.quietUntil(t)):
			return nil, n.quietUntil(t), nil
		case c.Occurrence != d.Occurrence && pushesSignal && d.Notification.Data.Signal.Kind == fleet.SignalSession:
			// It stands for the session's failed turn too, and `fleet run` closes it unseen.
		case c.Occurrence != d.Occurrence: // it has been dealt with meanwhile
			return nil, now, n.update(func(tx *notifystore.Tx) { tx.DeleteDelivery(d.ID) })
		case c.inherited && now.Before(d.Deadline): // it is not known to be open
			d.NextAttemptAt = now.Add(n.backoff(d.Attempts + 1))
			d.Attempts++
			return nil, now, n.update(func(tx *notifystore.Tx) { tx.PutDelivery(*d) })
		default:
			d.Notification.Data.Signal = c.Signal
		}
	}
	if !now.Before(d.Deadline) {
		d.Status, d.Reason = fleet.DeliveryFailed, "It could not be sent within a day. "+d.Reason
		return nil, now, n.save(t, t.Target, func(tx *notifystore.Tx) { tx.PutDelivery(*d) })
	}
	p, err := n.pack(t, *d)
	switch {
	case hasEnded(err):
		return nil, now, n.removeEnded(t)
	case fleet.CodeOf(err) == fleet.ErrForbidden:
		return nil, now, n.update(func(tx *notifystore.Tx) { tx.DeleteDelivery(d.ID) })
	case err == nil && pushesSignal:
		err = n.gather(&p)
	}
	return &p, until, err
}

// pack fails for a device whose owner may no longer read. The lock is held.
func (n *Notifier) pack(t *target, d notifystore.Delivery) (parcel, error) {
	p := parcel{target: t.Target, delivery: d, private: true}
	if !t.IsDevice() {
		return p, nil
	}
	cred, err := n.credential(t.CredentialID)
	if err != nil {
		return p, err
	}
	if !cred.Principal.Can(fleet.ScopeRead) {
		return p, fleet.Errorf(fleet.ErrForbidden, "this device's owner may no longer read, so it gets nothing")
	}
	p.key, p.message, p.private = n.pushKey, n.messageOf(d, cred.Principal), cred.Principal.Can(fleet.ScopeAdmin)
	return p, nil
}

func (n *Notifier) attempt(p parcel) result {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(n.ctx), attemptTimeout)
	defer cancel()
	defer context.AfterFunc(n.ctx, func() { time.AfterFunc(closeWait, cancel) })()
	send := n.post
	if p.target.IsDevice() {
		send = n.push
	}
	response, err := send(ctx, p, courier{proxy: n.cfg.Proxy, private: p.private})
	return resultOf(response, err, p.target.URL, n.now())
}

// deliver makes one attempt. It holds on to the result until that is stored, or a full disk would repeat it without end.
func (n *Notifier) deliver(t *target, p parcel) {
	r := n.attempt(p)
	if r.status == 0 && n.ctx.Err() != nil {
		return // closing may have cut it short, which is no fault of the target's
	}
	for {
		n.mu.Lock()
		_, err := n.record(t, p, r, func(*notifystore.Tx) {})
		n.mu.Unlock()
		if err == nil || !n.sleep(n.ctx, nil, n.now().Add(storePause)) {
			return
		}
	}
}

// record stores what came of an attempt. The lock is held.
func (n *Notifier) record(t *target, p parcel, r result, more func(*notifystore.Tx)) (fleet.Delivery, error) {
	d, row, now := p.delivery, t.Target, n.now()
	d.Attempts, d.HTTPStatus, d.Reason, d.LastAttemptAt, d.NextAttemptAt = d.Attempts+1, r.status, r.reason, now, time.Time{}
	isTest, moved := d.Notification.Type == fleet.NotifyTest, row.URL != p.target.URL
	gone := !moved && (r.status == http.StatusGone || r.status == http.StatusNotFound && t.IsDevice())
	switch next := latest(now.Add(n.backoff(d.Attempts)), r.retryAt); {
	case r.ok():
		d.Status = fleet.DeliveryDelivered
	case moved && !isTest:
		d.NextAttemptAt = now
	case gone || isTest || !next.Before(d.Deadline):
		d.Status = fleet.DeliveryFailed
	default:
		d.NextAttemptAt = next
	}
	switch s := d.Notification.Data.Signal; {
	case t.removed:
		return d.Delivery, nil
	case gone && t.IsDevice():
		return d.Delivery, n.remove(t, n.audit(context.Background(), "push.ended", t.ID, "The push service of the device %q no longer knows it.", t.Name))
	case moved: // it says nothing of the new URL
	case r.ok():
		row = recovered(row)
		if row.LastDeliveredAt = now; s != nil {
			t.last = lastPush{d.Key, d.Occurrence, now}
		}
	case gone:
		row.Paused, row.AlarmedAt, row.Problem = true, now, r.reason
	case s != nil && s.Kind == fleet.SignalWebhook: // so that one webhook's signal never raises another's
		row.Problem, row.HeldUntil = r.reason, r.retryAt
	default:
		row.Problem, row.HeldUntil, row.Failures = r.reason, r.retryAt, row.Failures+1
		if !t.IsDevice() && !row.Paused && row.AlarmedAt.IsZero() && min(row.Failures, d.Attempts) >= alarmAfter {
			row.AlarmedAt = now
		}
	}
	if !r.ok() && t.Problem == "" {
		n.log.Warn("a notification was not delivered", "to", t.Name, "why", r.reason)
	}
	return d.Delivery, n.save(t, row, func(tx *notifystore.Tx) {
		if tx.PutDelivery(d); isTest && r.ok() { // whoever tested it has likely just mended it
			tx.Hurry(t.ID, now)
		}
		for _, other := range p.others {
			if r.ok() {
				tx.DeleteDelivery(other.ID)
			}
		}
		more(tx)
	})
}

func recovered(row notifystore.Target) notifystore.Target {
	row.Problem, row.Failures, row.HeldUntil, row.AlarmedAt = "", 0, time.Time{}, time.Time{}
	return row
}

// backoff returns the wait after a number of failures. Its jitter keeps a queue from arriving as one burst.
func (n *Notifier) backoff(failures int) time.Duration {
	wait := n.cfg.FirstRetry
	for ; failures > 1 && wait < longestRetry; failures-- {
		wait *= 3
	}
	wait = min(wait, longestRetry)
	return wait - rand.N(wait/10+1)
}

// test sends a test at once, past the outbox, and never again.
func (n *Notifier) test(ctx context.Context, action string, find func() (*target, error)) (fleet.Delivery, error) {
	t, p, err := n.beginTest(find)
	if err != nil {
		return fleet.Delivery{}, err
	}
	r := n.attempt(p)
	n.mu.Lock()
	defer n.mu.Unlock()
	t.testing = false
	defer n.wakeLane(t)
	return n.record(t, p, r, func(tx *notifystore.Tx) { tx.Audit(n.audit(ctx, action, t.ID, "Sent a test to %q.", t.Name)) })
}

func (n *Notifier) beginTest(find func() (*target, error)) (t *target, p parcel, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if t, err = find(); err != nil {
		return nil, p, err
	}
	if t.testing {
		return nil, p, fleet.Errorf(fleet.ErrRateLimited, "a test is already on its way there; wait for its result")
	}
	if p, err = n.pack(t, n.deliveryOf(n.testNews(), t.ID)); hasEnded(err) {
		err = errNoDevice // as a 401 it would read as the caller's own
	}
	t.testing = err == nil
	return t, p, err
}

// showAlarm makes a webhook's signal agree with its row. Everyone who reads sees it, so it has only the name.
func (n *Notifier) showAlarm(t *target) {
	source := "webhook/" + t.ID
	if t.removed || t.AlarmedAt.IsZero() {
		n.host.ClearSignal(source)
		return
	}
	trouble := "keeps failing"
	if t.Paused {
		trouble = "was paused, because its receiver says that it is gone"
	}
	n.host.RaiseSignal(source, fleet.Signal{
		Kind: fleet.SignalWebhook, CreatedAt: t.AlarmedAt,
		Title: fmt.Sprintf("The webhook %q %s. An administrator can see why in Settings, under Notifications.", t.Name, trouble),
	})
}
