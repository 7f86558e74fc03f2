package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/store/notifystore"
)

// After the push of a signal, a device hears of no other for this long, unless that one is dealt with first.
const burstPause = 10 * time.Second

// lastPush is the last signal that a device was told of.
type lastPush struct {
	key, occurrence string
	at              time.Time
}

// quietUntil returns when a device may next be told of a signal. The lock is held.
func (n *Notifier) quietUntil(t *target) time.Time {
	if c, open := n.told[t.last.key]; !open || c.Occurrence != t.last.occurrence {
		return time.Time{}
	}
	return t.last.at.Add(burstPause)
}

// gather makes the push of one signal stand for all that wait for the device, if there are more. The lock is held.
func (n *Notifier) gather(p *parcel) error {
	waiting, err := n.store.Pending(context.WithoutCancel(n.ctx), p.target.ID)
	waiting = slices.DeleteFunc(waiting, func(d notifystore.Delivery) bool {
		c := n.told[d.Key]
		return d.ID == p.delivery.ID || c.Signal == nil || c.Occurrence != d.Occurrence || c.inherited
	})
	if len(waiting) == 0 {
		return err
	}
	lines := []string{cut(p.delivery.Notification.Data.Text, maxText/4)}
	for _, d := range waiting {
		lines = append(lines, cut(d.Notification.Data.Text, maxText/4))
	}
	// It takes the place of the last such push, so it counts all that is open.
	p.others, p.message = waiting, pushMessage{
		Title: fmt.Sprintf("%d things need you", max(len(p.message.Open), len(lines))), Body: cut(strings.Join(lines, "\n"), maxText),
		Path: "inbox", Tag: "signal:many", Many: true, Open: p.message.Open, OpenRev: p.message.OpenRev,
	}
	return nil
}
