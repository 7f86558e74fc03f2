package notify_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth/authtest"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

const publicURL = "https://fleet.example.com/work"

type world struct {
	*fleettest.Fleet
	t     *testing.T
	ahead *atomic.Int64 // of the Host's clock
}

// newWorld starts a fleet with that many Nodes. Its first retry is quick unless configure says otherwise.
func newWorld(t *testing.T, nodes int, configure ...func(*notify.Config)) world {
	t.Parallel()
	w := world{t: t, ahead: new(atomic.Int64)}
	if nodes == 0 {
		nodes = -1
	}
	w.Fleet = fleettest.New(t, fleettest.Options{
		Nodes: nodes,
		Node: func(cfg *node.Config) {
			signedOut := acpclient.MockInMemory(mockagent.Options{SignedOut: true})
			signedOut.Name = "signed-out"
			cfg.Agents = append(cfg.Agents, signedOut)
		},
		Host: func(cfg *host.Config) {
			cfg.PublicURL, cfg.Now = publicURL, func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
		},
		Notify: func(cfg *notify.Config) {
			cfg.FirstRetry = time.Millisecond
			for _, apply := range configure {
				apply(cfg)
			}
		},
	})
	return w
}

func noRetry(cfg *notify.Config) { cfg.FirstRetry = time.Hour }

// hook is a webhook and its receiver.
type hook struct {
	fleet.Webhook
	*notifytest.Receiver
	w world
}

func (w world) hook(events ...fleet.NotifyEvent) hook {
	receiver := notifytest.New(w.t)
	return hook{must(w.Client.CreateWebhook(w.t.Context(), fleet.WebhookRequest{URL: receiver.URL, Events: events})), receiver, w}
}

// expect takes the next notification, which must be of a type and have a text.
func (h hook) expect(event fleet.NotifyEvent, text string) fleet.Notification {
	h.w.t.Helper()
	n := h.Next().Notification(h.Secret)
	if n.Type != event || !strings.Contains(n.Data.Text, text) {
		h.w.t.Fatalf("got %s %q, want %s with %q", n.Type, n.Data.Text, event, text)
	}
	return n
}

// expectNothing shows that nothing is on its way, by a signal that would come after it.
func (h hook) expectNothing() {
	h.w.t.Helper()
	marker := fleet.NewID()
	h.w.raise(marker)
	h.expect(fleet.NotifySignalOpened, marker)
}

func (h hook) log() []fleet.Delivery {
	return must(h.w.Client.Deliveries(h.w.t.Context(), h.ID, fleet.PageRequest{Limit: fleet.MaxPageSize})).Items
}

// settle waits until its newest delivery has a status, after at least that many attempts.
func (h hook) settle(status fleet.DeliveryStatus, attempts int) (d fleet.Delivery) {
	h.w.t.Helper()
	h.w.Eventually("a delivery to be "+string(status), func() bool {
		if log := h.log(); len(log) > 0 {
			d = log[0]
		}
		return d.Status == status && d.Attempts >= attempts
	})
	return d
}

// raise opens a signal as a later layer would.
func (w world) raise(title string) {
	w.Host.RaiseSignal(title, fleet.Signal{Kind: "later", Title: title})
}

func (w world) signals(kind fleet.SignalKind) (found []fleet.Signal) {
	for _, s := range must(fleet.All(w.t.Context(), w.Client.Signals)) {
		if s.Kind == kind {
			found = append(found, s)
		}
	}
	return found
}

func (w world) decide(a fleet.Approval) {
	must(w.Client.Decide(w.t.Context(), a.ID, fleet.DecisionRequest{Decision: fleet.Deny}))
}

// person signs a browser in as somebody who is named after their role. The first claims the Host.
func (w world) person(role fleet.Role) (*authtest.Browser, fleet.Person) {
	ctx := w.t.Context()
	b := authtest.New(w.t, w.URL, authtest.Options{Address: strings.TrimPrefix(w.URL, "http://")})
	code, err := w.Auth.ClaimCode(ctx)
	if err != nil {
		code = must(w.Auth.CreateInvitation(ctx, fleet.RoleRequest{Role: role})).Code
	}
	person := *authtest.Read[fleet.Admission](b.Redeem(code, string(role))).Person
	if person.Candidate {
		must(w.Auth.ApprovePerson(ctx, person.ID))
		b.SignIn(string(role)).OK()
	}
	return b, person
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}
