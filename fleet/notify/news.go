package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

const (
	// How long a delivery is tried for.
	retryFor     = 24 * time.Hour
	settingsPath = "settings/notifications"
)

// news is one thing to tell, before it is addressed.
type news struct {
	fleet.Notification
	// id is the same whenever the same thing is found again.
	id   string
	path string
	// condition is the one that began or ended, if any.
	condition notifystore.Condition
	// useless is when there is no longer any point in a push, if that is known.
	useless time.Time
	// signalled marks the end of a turn of which its session's signal tells too.
	signalled bool
}

func newNews(event fleet.NotifyEvent, id string, at time.Time, path string, data fleet.NotificationData) news {
	return news{Notification: fleet.Notification{Type: event, Timestamp: at, Data: data}, id: id, path: path}
}

// listens reports whether a target can be told of something now. A failing webhook is spared the signals of failing webhooks, its own among them.
func listens(t notifystore.Target, s *fleet.Signal) bool {
	return !t.Paused && (s == nil || s.Kind != fleet.SignalWebhook || t.AlarmedAt.IsZero())
}

func (item news) isFor(t notifystore.Target) bool {
	if !listens(t, item.Data.Signal) || item.Type == fleet.NotifySignalClosed && !slices.Contains(item.condition.Witnesses, t.ID) {
		return false
	}
	// A program that follows every turn needs each one's end. A person needs telling once.
	if item.signalled && slices.Contains(t.Events, fleet.NotifySignalOpened) && (t.IsDevice() || !slices.Contains(t.Events, item.Type)) {
		return false
	}
	return slices.Contains(t.Events, item.Type) || item.Data.Outcome == fleet.Failed && slices.Contains(t.Events, fleet.NotifyTurnFailed)
}

func (n *Notifier) deliveryOf(item news, targetID string) notifystore.Delivery {
	now := n.now()
	if base := n.host.PublicURL(); base != "" {
		item.Data.URL = base + "/" + item.path
	}
	d := notifystore.Delivery{TargetID: targetID, Path: item.path, Deadline: now.Add(retryFor), Useless: item.useless}
	d.Delivery = fleet.Delivery{
		ID: fleet.DeriveID("delivery", targetID, string(item.Type), item.id), Notification: item.Notification,
		Status: fleet.DeliveryPending, CreatedAt: now, NextAttemptAt: now,
	}
	if item.Type != fleet.NotifySignalClosed {
		d.Key, d.Occurrence = item.condition.Key, item.condition.Occurrence
	}
	return d
}

func signalNews(event fleet.NotifyEvent, c notifystore.Condition, at time.Time, title string) news {
	s, path := c.Signal, "inbox"
	if s.SessionID != "" {
		path = sessionPath(s.SessionID, 0)
	} else if s.Kind == fleet.SignalWebhook {
		path = settingsPath
	}
	item := newNews(event, c.Occurrence, at, path, fleet.NotificationData{Title: title, Text: s.Title, SessionID: s.SessionID, NodeID: s.NodeID, Signal: s})
	item.condition = c
	return item
}

func (n *Notifier) signalOpened(ctx context.Context, c notifystore.Condition) news {
	item := signalNews(fleet.NotifySignalOpened, c, c.Since, "Fleet needs you")
	switch c.Signal.Kind {
	case fleet.SignalApproval:
		item.Data.Title = "An agent needs your approval"
		if a, err := n.host.Approval(ctx, c.Signal.ApprovalID); err == nil { // without it, the link still opens the session
			item.path, item.useless = sessionPath(a.SessionID, a.EntryID), a.ExpiresAt
		}
	case fleet.SignalQuestion:
		item.Data.Title = "An agent has a question"
		if q, err := n.host.Question(ctx, c.Signal.QuestionID); err == nil {
			item.path, item.useless = sessionPath(q.SessionID, q.EntryID), q.ExpiresAt
		}
	}
	return item
}

func (n *Notifier) signalClosed(c notifystore.Condition) news {
	return signalNews(fleet.NotifySignalClosed, c, n.now(), "This no longer needs you")
}

func (n *Notifier) turnEnded(a fleet.Activity) news {
	ending := a.Result
	if outcome := fleet.Outcome(a.Result); outcome == fleet.Cancelled || outcome == fleet.Interrupted {
		ending = "was " + ending
	}
	text := fmt.Sprintf("A turn of the session %q %s", cmp.Or(a.SessionName, a.SessionID), ending)
	if a.Text != "" {
		text += ": " + a.Text
	} else {
		text += "."
	}
	return newNews(fleet.NotifyTurnEnded, a.ID, a.At, sessionPath(a.SessionID, a.EntryID), fleet.NotificationData{
		Title: "A turn " + ending, Text: text, SessionID: a.SessionID, NodeID: a.NodeID, Outcome: fleet.Outcome(a.Result),
	})
}

func (n *Notifier) nodeOffline(c notifystore.Condition, node fleet.Node) news {
	sessions := "1 live session"
	if node.LiveSessions > 1 {
		sessions = fmt.Sprintf("%d live sessions", node.LiveSessions)
	}
	item := newNews(fleet.NotifyNodeOffline, c.Occurrence, c.Since, "settings/nodes", fleet.NotificationData{
		Title: "A Node is offline", NodeID: node.ID,
		Text: fmt.Sprintf("The Node %q is offline, with %s. Agents may still be working there, but nobody can answer them.", node.Name, sessions),
	})
	item.condition = c
	return item
}

func (n *Notifier) testNews() news {
	item := newNews(fleet.NotifyTest, fleet.NewID(), n.now(), settingsPath, fleet.NotificationData{
		Title: "A test from Fleet", Text: "Notifications reach you here.",
	})
	item.useless = n.now().Add(5 * time.Minute)
	return item
}

func (n *Notifier) signInEnding(at time.Time) news {
	item := newNews(fleet.NotifySignInEnding, at.String(), n.now(), settingsPath, fleet.NotificationData{
		Title: "Notifications are about to stop", Text: "This device's sign-in ends within a day, and they end with it. Open Fleet to keep them coming.",
	})
	item.useless = at
	return item
}

func sessionPath(id string, entryID int64) string {
	if entryID == 0 {
		return "sessions/" + id
	}
	return fmt.Sprintf("sessions/%s?entry=%d", id, entryID)
}
