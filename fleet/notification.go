package fleet

import "time"

// The limits that notifications keep to.
const (
	MaxWebhooks    = 20
	MaxPushDevices = 20   // for each person
	MaxTargetURL   = 2048 // bytes in a webhook's URL, or a device's endpoint
	MaxOutbox      = 1000 // deliveries that wait for one webhook or device
	KeptDeliveries = 500  // finished deliveries in the log of each
)

const (
	// SignalWebhook is the kind of signal that a webhook raises when it keeps failing.
	SignalWebhook SignalKind = "webhook"
	// ResourceNotifications changes with any webhook, device or delivery. Not every watcher may see those, so its value is empty.
	ResourceNotifications Resource = "notifications"
)

// NotifyEvent is something that a webhook or a device can be told of.
type NotifyEvent string

// The events that can be chosen.
const (
	NotifySignalOpened NotifyEvent = "signal.opened"
	NotifySignalClosed NotifyEvent = "signal.closed" // for webhooks only
	NotifyTurnEnded    NotifyEvent = "turn.ended"
	NotifyTurnFailed   NotifyEvent = "turn.failed"  // chooses only each turn.ended whose outcome is failed
	NotifyNodeOffline  NotifyEvent = "node.offline" // for a while, and with live sessions
)

// The events that come unchosen.
const (
	NotifyTest         NotifyEvent = "test"
	NotifySignInEnding NotifyEvent = "sign_in.ending" // to a device, a day before
)

// Notification is the body of a webhook in the form json.
type Notification struct {
	Type      NotifyEvent      `json:"type" doc:"signal.opened, signal.closed, turn.ended, node.offline or test. More may be added."`
	Timestamp time.Time        `json:"timestamp" doc:"When it happened."`
	Data      NotificationData `json:"data"`
}

// NotificationData is what a [Notification] is about.
type NotificationData struct {
	Title     string  `json:"title" doc:"In Fleet's own words."`
	Text      string  `json:"text" doc:"It can quote an agent, so treat it as untrusted."`
	URL       string  `json:"url,omitempty" doc:"Its place in the web UI, if the Host has a public URL."`
	SessionID string  `json:"sessionId,omitempty"`
	NodeID    string  `json:"nodeId,omitempty"`
	Signal    *Signal `json:"signal,omitempty"`
	Outcome   Outcome `json:"outcome,omitempty" enum:"completed,cancelled,failed,interrupted"`
}

// WebhookForm is the shape of a webhook's body.
type WebhookForm string

// The forms.
const (
	FormJSON  WebhookForm = "json"  // a [Notification]
	FormSlack WebhookForm = "slack" // a message for Slack, Mattermost or Discord
)

// Webhook is a URL to which notifications are posted. The URL may be a secret, so it is never shown.
type Webhook struct {
	ID              string        `json:"id"`
	Name            string        `json:"name"`
	Domain          string        `json:"domain" doc:"The end of its URL's host name."`
	Form            WebhookForm   `json:"form" enum:"json,slack"`
	Events          []NotifyEvent `json:"events"`
	Paused          bool          `json:"paused" doc:"It is told nothing, now or later, of what happens meanwhile."`
	Secret          string        `json:"secret,omitempty" doc:"What its requests are signed with. Shown once."`
	Problem         string        `json:"problem,omitempty" doc:"Why the last attempt failed, if it did."`
	LastDeliveredAt time.Time     `json:"lastDeliveredAt,omitzero" required:"false"`
	CreatedAt       time.Time     `json:"createdAt"`
}

// WebhookRequest asks for a [Webhook].
type WebhookRequest struct {
	Name   string        `json:"name,omitempty" doc:"Its domain if absent."`
	URL    string        `json:"url"`
	Form   WebhookForm   `json:"form,omitempty" enum:"json,slack" doc:"If absent, slack for a URL of Slack or Discord, and otherwise json."`
	Events []NotifyEvent `json:"events,omitempty" doc:"Some of signal.opened, signal.closed, turn.ended, turn.failed and node.offline. If absent, signal.opened, turn.failed and node.offline."`
}

// WebhookChange changes a [Webhook]. An absent field stays as it is.
type WebhookChange struct {
	Name   string        `json:"name,omitempty"`
	URL    string        `json:"url,omitempty" doc:"Changing it also needs the scope sensitive."`
	Form   WebhookForm   `json:"form,omitempty" enum:"json,slack"`
	Events []NotifyEvent `json:"events,omitempty"`
	Paused *bool         `json:"paused,omitempty"`
}

// DeliveryStatus is how far a [Delivery] has come.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryDelivered DeliveryStatus = "delivered"
	DeliveryFailed    DeliveryStatus = "failed" // and will not be tried again
)

// Delivery is one notification on its way to one webhook or device.
type Delivery struct {
	ID            string         `json:"id" doc:"The header webhook-id, which every attempt repeats."`
	Notification  Notification   `json:"notification"`
	Status        DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts      int            `json:"attempts"`
	HTTPStatus    int            `json:"httpStatus,omitempty" doc:"That of the last attempt, if it was answered."`
	Reason        string         `json:"reason,omitempty" doc:"Why it has not been delivered."`
	CreatedAt     time.Time      `json:"createdAt"`
	LastAttemptAt time.Time      `json:"lastAttemptAt,omitzero" required:"false"`
	NextAttemptAt time.Time      `json:"nextAttemptAt,omitzero" required:"false"`
}

// PushKey is what a browser needs in order to subscribe.
type PushKey struct {
	PublicKey string `json:"publicKey" doc:"The applicationServerKey, in base64url."`
}

// PushDevice is a browser that gets Web Push. It lasts as long as the sign-in or token that subscribed it.
type PushDevice struct {
	ID              string        `json:"id"`
	Name            string        `json:"name" doc:"Its browser, such as Safari on iOS."`
	OwnerID         string        `json:"ownerId" doc:"That of a person, or of a token that belongs to none."`
	Owner           string        `json:"owner"`
	Events          []NotifyEvent `json:"events"`
	Current         bool          `json:"current,omitempty" doc:"It was subscribed by the sign-in or token that is asking."`
	Problem         string        `json:"problem,omitempty" doc:"Why the last attempt failed, if it did."`
	LastDeliveredAt time.Time     `json:"lastDeliveredAt,omitzero" required:"false" doc:"When its push service last took a message."`
	CreatedAt       time.Time     `json:"createdAt"`
	ExpiresAt       time.Time     `json:"expiresAt" doc:"When its sign-in ends, if that is not used again."`
}

// PushRequest subscribes a browser. It takes the place of an earlier subscription of the same sign-in or endpoint.
type PushRequest struct {
	Endpoint string        `json:"endpoint"`
	P256dh   string        `json:"p256dh" doc:"From the subscription's keys, in base64url."`
	Auth     string        `json:"auth" doc:"From the subscription's keys, in base64url."`
	Events   []NotifyEvent `json:"events,omitempty" doc:"Some of signal.opened, turn.ended, turn.failed and node.offline. If absent, as before, or all but turn.ended."`
}

// Credential is a sign-in or a token as it stands now, for what acts on its behalf between requests.
type Credential struct {
	// Principal has the scopes that a request would have.
	Principal Principal
	// OwnerID is that of its person, or its own if it belongs to none.
	OwnerID string
	// Name is a sign-in's browser, or a token's name.
	Name      string
	ExpiresAt time.Time
}
