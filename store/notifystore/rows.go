package notifystore

import (
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// Target is a webhook or a device.
type Target struct {
	ID        string              `json:"id"`
	Name      string              `json:"name"`
	URL       string              `json:"url"`
	Events    []fleet.NotifyEvent `json:"events"`
	CreatedAt time.Time           `json:"createdAt"`

	LastDeliveredAt time.Time `json:"lastDeliveredAt,omitzero"`
	Problem         string    `json:"problem,omitempty"`
	Failures        int       `json:"failures,omitempty"` // in a row
	HeldUntil       time.Time `json:"heldUntil,omitzero"` // by a Retry-After

	// For a webhook.
	Form           fleet.WebhookForm `json:"form,omitempty"`
	Paused         bool              `json:"paused,omitempty"`
	Secret         string            `json:"secret,omitempty"`
	OldSecret      string            `json:"oldSecret,omitempty"`
	OldSecretUntil time.Time         `json:"oldSecretUntil,omitzero"`
	AlarmedAt      time.Time         `json:"alarmedAt,omitzero"` // when its signal opened

	// For a device.
	CredentialID string    `json:"credentialId,omitempty"`
	OwnerID      string    `json:"ownerId,omitempty"`
	P256dh       string    `json:"p256dh,omitempty"`
	Auth         string    `json:"auth,omitempty"`
	WarnedOf     time.Time `json:"warnedOf,omitzero"` // the end of its sign-in, as it was last told
}

// IsDevice reports whether the target is a device, and not a webhook.
func (t Target) IsDevice() bool { return t.CredentialID != "" }

// Condition is an open signal, or a Node that is offline.
type Condition struct {
	// Key comes back when the same cause does. Occurrence never does.
	Key        string        `json:"key"`
	Occurrence string        `json:"occurrence"`
	Since      time.Time     `json:"since"`
	Signal     *fleet.Signal `json:"signal,omitempty"`
	// Witnesses are the webhooks that were there when it began. Only they hear of its end.
	Witnesses []string `json:"witnesses,omitempty"`
}

// Delivery is a row of the outbox, and then of the log.
type Delivery struct {
	fleet.Delivery
	TargetID string `json:"targetId"`
	// Path is its place in the web UI.
	Path string `json:"path"`
	// Deadline is when it is given up.
	Deadline time.Time `json:"deadline"`
	// Useless is when a push of it loses its point, if that is known.
	Useless time.Time `json:"useless,omitzero"`
	// Key and Occurrence are those of the [Condition] whose start it tells of, if any.
	Key        string `json:"key,omitempty"`
	Occurrence string `json:"occurrence,omitempty"`
}

// State is all that is kept besides the deliveries.
type State struct {
	Targets    []Target // in the order of their creation
	Conditions []Condition
	Cursor     int64
	PushKey    PushKey
}

// PushKey is the Host's VAPID key pair. It is zero until somebody subscribes.
type PushKey struct{ Private, Public string }
