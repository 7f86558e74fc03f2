package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

const (
	// RFC 8030 promises 4,096 bytes, but Firefox on Android gets fewer than 3,000.
	maxRecord = 2560
	// What RFC 8291 adds to a message: a header, a delimiter and a tag.
	recordOverhead = 86 + 1 + 16
	// A record is padded to a multiple of this, so that its length says little.
	recordStep = 256

	projectURL = "https://github.com/agentfleet/agentfleet"
)

// pushMessage is what the service worker reads.
type pushMessage struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Path  string `json:"path"`
	// Tag is shared by notifications of which only the last matters. For a signal it is the one that an open tab gives its own.
	Tag string `json:"tag"`
	// Signal and Rev are those of the signal that it is about.
	Signal string `json:"signal,omitempty"`
	Rev    int64  `json:"rev,omitempty"`
	// Many says that it is about all of Open.
	Many bool `json:"many,omitempty"`
	// Deny is the approval that this device's owner may deny.
	Deny string `json:"deny,omitempty"`
	// Open is every signal up to OpenRev that is still open. A browser must show each
	// push, so none can be sent only to clear a notification: the next one does that too.
	Open    []string `json:"open,omitempty"`
	OpenRev int64    `json:"openRev,omitempty"`
}

// messageOf words a delivery for a device. The lock is held.
func (n *Notifier) messageOf(d notifystore.Delivery, owner fleet.Principal) pushMessage {
	data := d.Notification.Data
	m := pushMessage{
		Title: data.Title, Body: cut(data.Text, maxText), Path: d.Path,
		Tag: string(d.Notification.Type) + ":" + cmp.Or(data.SessionID, data.NodeID), OpenRev: n.toldRev,
	}
	if s := data.Signal; s != nil {
		m.Tag, m.Signal, m.Rev = "signal:"+s.ID+"@"+s.CreatedAt.Format(time.RFC3339Nano), s.ID, s.Rev
		if owner.Can(fleet.ScopeApprove) {
			m.Deny = s.ApprovalID
		}
	}
	for key, c := range n.told {
		if c.Signal != nil {
			m.Open = append(m.Open, key)
		}
	}
	slices.Sort(m.Open)
	return m
}

// encode gives up the list of open signals, and then the end of the body, until the message fits.
func (m pushMessage) encode() []byte {
	for {
		text, _ := json.Marshal(m) // plain data
		switch length := utf8.RuneCountInString(m.Body); {
		case len(text) <= maxRecord-recordOverhead || m.OpenRev == 0 && length < 4:
			return text
		case m.OpenRev != 0:
			m.Open, m.OpenRev = nil, 0
		default:
			m.Body = cut(m.Body, length/2)
		}
	}
}

// push sends a delivery to a device's push service.
func (n *Notifier) push(ctx context.Context, p parcel, by courier) (*http.Response, error) {
	endpoint, err := url.Parse(p.target.URL)
	if err != nil {
		return nil, err
	}
	message := p.message.encode()
	useless := p.delivery.Useless
	if p.message.Many {
		useless = time.Time{}
	}
	options := webpush.Options{
		HTTPClient: vapidCourier{by, n}, Subscriber: subjectOf(n.host.PublicURL()), VAPIDPublicKey: p.key.Public, VAPIDPrivateKey: p.key.Private,
		RecordSize: uint32((len(message) + recordOverhead + recordStep - 1) / recordStep * recordStep),
		TTL:        int(max(earliest(p.delivery.Deadline, useless).Sub(n.now()), time.Minute).Seconds()),
		Urgency:    webpush.UrgencyHigh, // only this wakes a phone that is dozing
	}
	if outcome := p.delivery.Notification.Data.Outcome; outcome != "" && outcome != fleet.Failed {
		options.Urgency = webpush.UrgencyNormal
	}
	// A topic makes a message replace one that still waits. Apple refuses the whole message over topics that others take.
	if !isApple(endpoint.Hostname()) {
		options.Topic = fleet.DeriveID(p.target.Auth, p.message.Tag)
	}
	subscription := webpush.Subscription{Endpoint: p.target.URL, Keys: webpush.Keys{P256dh: p.target.P256dh, Auth: p.target.Auth}}
	return webpush.SendNotificationWithContext(ctx, message, &subscription, &options)
}

// subjectOf returns how a push service can reach the sender. Apple refuses any but an https or mailto URL at a real domain.
func subjectOf(publicURL string) string {
	u, err := url.Parse(publicURL)
	if err != nil || u.Scheme != "https" {
		return projectURL
	}
	name := u.Hostname()
	if _, err := netip.ParseAddr(name); err == nil || !strings.Contains(name, ".") ||
		under(name, "localhost", "local", "internal", "lan", "home", "arpa", "test", "example", "invalid") {
		return projectURL
	}
	return "https://" + name
}

// Apple asks that a token be renewed at most once an hour, and the library signs a new one, good for twelve, each time.
const tokenReuse = 6 * time.Hour

// vapidTokens holds the Authorization header for each push service.
type vapidTokens struct {
	mu     sync.Mutex
	byHost map[string]vapidToken
}

type vapidToken struct {
	header string
	made   time.Time
}

// keep returns the header to use for a push service, which is fresh unless there is a recent one.
func (v *vapidTokens) keep(origin, fresh string, now time.Time) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.byHost, func(_ string, t vapidToken) bool { return now.Sub(t.made).Abs() > tokenReuse })
	if t, ok := v.byHost[origin]; ok {
		return t.header
	}
	if v.byHost == nil || len(v.byHost) >= fleet.MaxPageSize {
		v.byHost = map[string]vapidToken{}
	}
	v.byHost[origin] = vapidToken{fresh, now}
	return fresh
}

type vapidCourier struct {
	courier
	n *Notifier
}

func (c vapidCourier) Do(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", c.n.tokens.keep(req.URL.Scheme+"://"+req.URL.Host, req.Header.Get("Authorization"), c.n.now()))
	return c.courier.Do(req)
}
