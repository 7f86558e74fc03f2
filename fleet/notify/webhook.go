package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

// How long the secret before a rotation goes on signing too.
const rotationOverlap = 24 * time.Hour

// Webhooks lists the webhooks, oldest first.
func (n *Notifier) Webhooks(_ context.Context, req fleet.PageRequest) (fleet.Page[fleet.Webhook], error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return paging.Of(n.webhooks(), req, func(w fleet.Webhook) string { return paging.Key(w.CreatedAt.UnixNano(), w.ID) }, nil)
}

func (n *Notifier) webhooks() (list []fleet.Webhook) {
	for _, t := range n.targets {
		if !t.IsDevice() {
			list = append(list, showWebhook(t.Target))
		}
	}
	return list
}

// CreateWebhook adds a webhook, and returns it with its secret. It is told nothing of what happened before.
func (n *Notifier) CreateWebhook(ctx context.Context, req fleet.WebhookRequest) (fleet.Webhook, error) {
	u, err := parseURL(req.URL, true)
	if err != nil {
		return fleet.Webhook{}, err
	}
	events, _ := chooseEvents(nil, false)
	row := notifystore.Target{ID: fleet.NewID(), Name: domainOf(u.String()), Form: formOf(u), Events: events, Secret: newSecret(), CreatedAt: n.now()}
	if row, err = amend(row, fleet.WebhookChange{Name: req.Name, URL: req.URL, Form: req.Form, Events: req.Events}); err != nil {
		return fleet.Webhook{}, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.webhooks()) >= fleet.MaxWebhooks {
		return fleet.Webhook{}, fleet.Errorf(fleet.ErrConflict, "a Host can have at most %d webhooks; remove one first", fleet.MaxWebhooks)
	}
	if err := n.add(row, n.audit(ctx, "webhook.created", row.ID, "Added the webhook %s.", describe(row))); err != nil {
		return fleet.Webhook{}, err
	}
	shown := showWebhook(row)
	shown.Secret = row.Secret
	return shown, nil
}

// ChangeWebhook changes a webhook. What waits for it goes to its new URL, at once.
func (n *Notifier) ChangeWebhook(ctx context.Context, id string, change fleet.WebhookChange) (fleet.Webhook, error) {
	if p, ok := fleet.PrincipalFrom(ctx); ok && change.URL != "" {
		if err := p.Require(fleet.ScopeSensitive); err != nil {
			return fleet.Webhook{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.webhook(id)
	if err != nil {
		return fleet.Webhook{}, err
	}
	row, err := amend(t.Target, change)
	if err != nil {
		return fleet.Webhook{}, err
	}
	if err := n.reconcile(); err != nil { // what happened before goes by the choice of before
		return fleet.Webhook{}, err
	}
	what, afresh := "Changed", row.URL != t.URL || row.Form != t.Form || change.Paused != nil
	if row.URL != t.URL {
		what = "Gave a new URL to"
	}
	if afresh {
		row = recovered(row)
	}
	err = n.save(t, row, func(tx *notifystore.Tx) {
		if tx.Audit(n.audit(ctx, "webhook.changed", id, "%s the webhook %s.", what, describe(row))); afresh {
			tx.Hurry(id, n.now())
		}
	})
	n.wakeLane(t)
	return showWebhook(t.Target), err
}

func amend(row notifystore.Target, change fleet.WebhookChange) (_ notifystore.Target, err error) {
	if strings.Contains(change.Name, "://") {
		return row, fleet.Errorf(fleet.ErrInvalid, "a webhook's name is shown to everyone, so it cannot be a URL; give it a word or two")
	}
	if row.Name, err = fleet.CleanName("webhook", cmp.Or(strings.TrimSpace(change.Name), row.Name)); err != nil {
		return row, err
	}
	if change.URL != "" {
		u, err := parseURL(change.URL, true)
		if err != nil {
			return row, err
		}
		row.URL = addressFor(u)
	}
	if row.Form = cmp.Or(change.Form, row.Form); row.Form != fleet.FormJSON && row.Form != fleet.FormSlack {
		return row, fleet.Errorf(fleet.ErrInvalid, "a webhook's form is json or slack")
	}
	if change.Paused != nil {
		row.Paused = *change.Paused
	}
	if change.Events != nil {
		row.Events, err = chooseEvents(change.Events, false)
	}
	return row, err
}

// RotateWebhookSecret returns a webhook with a new secret. For a day its requests carry a signature by the old one too.
func (n *Notifier) RotateWebhookSecret(ctx context.Context, id string) (fleet.Webhook, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.webhook(id)
	if err != nil {
		return fleet.Webhook{}, err
	}
	row := t.Target
	row.Secret, row.OldSecret, row.OldSecretUntil = newSecret(), row.Secret, n.now().Add(rotationOverlap)
	audit := n.audit(ctx, "webhook.rotated", id, "Gave a new secret to the webhook %q.", row.Name)
	if err := n.save(t, row, func(tx *notifystore.Tx) { tx.Audit(audit) }); err != nil {
		return fleet.Webhook{}, err
	}
	shown := showWebhook(row)
	shown.Secret = row.Secret
	return shown, nil
}

// DeleteWebhook removes a webhook, with its log and all that waits for it.
func (n *Notifier) DeleteWebhook(ctx context.Context, id string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.webhook(id)
	if err != nil {
		return err
	}
	return n.remove(t, n.audit(ctx, "webhook.deleted", id, "Removed the webhook %q.", t.Name))
}

// TestWebhook makes one attempt to deliver a test, and returns what came of it.
func (n *Notifier) TestWebhook(ctx context.Context, id string) (fleet.Delivery, error) {
	return n.test(ctx, "webhook.tested", func() (*target, error) { return n.webhook(id) })
}

// Deliveries lists what waits for a webhook and what it was sent, newest first.
func (n *Notifier) Deliveries(ctx context.Context, id string, req fleet.PageRequest) (fleet.Page[fleet.Delivery], error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.webhook(id)
	if err != nil {
		return fleet.Page[fleet.Delivery]{}, err
	}
	rows, err := n.store.Deliveries(ctx, id, req.Cursor, req.Size()+1)
	if err != nil {
		return fleet.Page[fleet.Delivery]{}, err
	}
	page := fleet.Page[fleet.Delivery]{Items: []fleet.Delivery{}}
	if len(rows) > req.Size() {
		rows = rows[:req.Size()]
		page.Next = rows[len(rows)-1].ID
	}
	for _, row := range rows {
		if t.Paused {
			row.NextAttemptAt = time.Time{}
		} else if row.Status == fleet.DeliveryPending {
			row.NextAttemptAt = latest(row.NextAttemptAt, t.HeldUntil)
		}
		page.Items = append(page.Items, row.Delivery)
	}
	return page, nil
}

// Redeliver puts a delivery back in the outbox, under the same id and for another day, or hurries one that is there.
func (n *Notifier) Redeliver(ctx context.Context, id, deliveryID string) (fleet.Delivery, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.webhook(id)
	if err != nil {
		return fleet.Delivery{}, err
	}
	d, err := n.store.Delivery(ctx, id, deliveryID)
	switch {
	case err != nil:
		return fleet.Delivery{}, err
	case d == nil:
		return fleet.Delivery{}, fleet.Errorf(fleet.ErrNotFound, "the log of this webhook has no delivery with that id")
	case t.Paused:
		return fleet.Delivery{}, fleet.Errorf(fleet.ErrConflict, "the webhook %q is paused; resume it first", t.Name)
	}
	row := t.Target
	row.HeldUntil, d.Status, d.NextAttemptAt, d.Deadline = time.Time{}, fleet.DeliveryPending, n.now(), n.now().Add(retryFor)
	err = n.save(t, row, func(tx *notifystore.Tx) {
		tx.PutDelivery(*d)
		tx.Audit(n.audit(ctx, "webhook.redelivered", id, "Had the delivery %s sent again to the webhook %q.", d.ID, t.Name))
	})
	n.wakeLane(t)
	return d.Delivery, err
}

// webhook does not repeat an id that it cannot find, because people paste the URL in its place.
func (n *Notifier) webhook(id string) (*target, error) {
	if t := n.find(func(t *target) bool { return t.ID == id && !t.IsDevice() }); t != nil {
		return t, nil
	}
	return nil, fleet.Errorf(fleet.ErrNotFound, "there is no webhook with that id")
}

func showWebhook(row notifystore.Target) fleet.Webhook {
	return fleet.Webhook{
		ID: row.ID, Name: row.Name, Domain: domainOf(row.URL), Form: row.Form, Events: slices.Clone(row.Events), Paused: row.Paused,
		Problem: row.Problem, LastDeliveredAt: row.LastDeliveredAt, CreatedAt: row.CreatedAt,
	}
}

func describe(row notifystore.Target) string {
	text := fmt.Sprintf("%q, which gets %v as %s", row.Name, row.Events, row.Form)
	if row.Paused {
		text += " and is paused"
	}
	return text
}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// post sends a delivery to a webhook, signed as the Standard Webhooks specification says.
func (n *Notifier) post(ctx context.Context, p parcel, by courier) (*http.Response, error) {
	var payload any = p.delivery.Notification
	if p.target.Form == fleet.FormSlack {
		payload = slackMessageOf(p.delivery.Notification)
	}
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	now, secrets := n.now(), []string{p.target.Secret}
	if now.Before(p.target.OldSecretUntil) {
		secrets = append(secrets, p.target.OldSecret)
	}
	var signatures []string
	for _, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, err
		}
		signature, err := signer.Sign(p.delivery.ID, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.target.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, p.delivery.ID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return by.Do(req)
}
