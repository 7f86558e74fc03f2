package fleet

import "encoding/json"

// FrameType says what a frame of the stream is.
type FrameType string

// The frames that a watcher sends.
const (
	FrameSubscribe   FrameType = "subscribe"
	FrameUnsubscribe FrameType = "unsubscribe"
	FramePing        FrameType = "ping" // for a browser, which cannot see a WebSocket's own pings
)

// The frames that a watcher receives.
const (
	FrameSubscribed FrameType = "subscribed" // caught up; what follows is live
	FrameEvents     FrameType = "events"
	FrameReset      FrameType = "reset"  // the cursor is no use and the subscription has ended: load the transcript again
	FrameChange     FrameType = "change" // a resource changed; every watcher gets these
	FrameError      FrameType = "error"  // a frame that the watcher sent was refused
	FramePong       FrameType = "pong"   // the answer to a ping
	FrameAccess     FrameType = "access" // people, sign-ins, tokens or the like changed; only browsers get these
)

// AllSessions subscribes to the live events of every session.
const AllSessions = "*"

// Resource names the type of a changed resource.
type Resource string

// The resources.
const (
	ResourceNode      Resource = "node"
	ResourceWorkspace Resource = "workspace"
	ResourcePlacement Resource = "placement"
	ResourceSession   Resource = "session"
	ResourceTurn      Resource = "turn"
	ResourceApproval  Resource = "approval"
	ResourceQuestion  Resource = "question"
	ResourceSignal    Resource = "signal"
	ResourceControls  Resource = "controls" // under its session's id
	ResourceActivity  Resource = "activity"
	ResourceSettings  Resource = "settings"
)

// Frame is one message of the stream, in either direction. Its type says which fields it uses.
type Frame struct {
	Type      FrameType `json:"type"`
	SessionID string    `json:"sessionId,omitempty"`
	After     *int64    `json:"after,omitempty"` // subscribe: the last seq seen; from now if absent
	Events    []Event   `json:"events,omitempty"`

	Resource Resource        `json:"resource,omitempty"`
	ID       string          `json:"id,omitempty"`
	Rev      int64           `json:"rev,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"` // absent if the resource was deleted

	Code    Code   `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}
