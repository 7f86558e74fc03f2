//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

func TestNotificationsOutliveAHostThatIsKilledBetweenFailureAndRetry(t *testing.T) {
	w, n := newFleet(t)
	failing, silent, well, phone := notifytest.New(t), notifytest.New(t), notifytest.New(t), notifytest.New(t)
	failing.Answer(http.StatusServiceUnavailable)
	phone.Answer(http.StatusServiceUnavailable)
	silent.Handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	hooks := map[*notifytest.Receiver]fleet.Webhook{}
	for _, r := range []*notifytest.Receiver{failing, silent, well} {
		hooks[r] = must(w.Client.CreateWebhook(w.ctx, fleet.WebhookRequest{URL: r.URL}))
	}
	key := must(w.Client.PushKey(w.ctx))
	must(w.Client.SubscribePush(w.ctx, phone.Subscription()))
	attempted := func(r *notifytest.Receiver) bool {
		return must(w.Client.Deliveries(w.ctx, hooks[r].ID, fleet.PageRequest{})).Items[0].Attempts > 0
	}

	approval := w.approval(w.start(n.PlacementID, "mock: ask 'make deploy'").ID)
	ids := map[*notifytest.Receiver]string{failing: failing.Next().ID(), silent: silent.Next().ID()}
	well.Next()
	phone.Next()
	w.until("the answers to be stored", func() bool { return attempted(failing) && attempted(well) })
	w.Host.End(syscall.SIGKILL)
	printed := w.Host.Output()
	for _, r := range []*notifytest.Receiver{failing, silent, phone} {
		for r.Answer(http.StatusOK); r.Unread() > 0; { // on a slow machine, a retry came first
			r.Next()
		}
	}
	w.check(w.StartHost())

	for r, id := range ids {
		again := r.Next()
		equal(t, "the retry's id", again.ID(), id)
		equal(t, "its approval", again.Notification(hooks[r].Secret).Data.Signal.ApprovalID, approval.ID)
	}
	equal(t, "the push's approval", phone.Next().Push(key).Deny, approval.ID)
	w.check(n.AwaitOnline(w.ctx, true))
	next := w.start(n.PlacementID, "mock: ask next")
	for r, hook := range hooks {
		equal(t, "what comes next", r.Next().Notification(hook.Secret).Data.SessionID, next.ID)
	}
	if !strings.Contains(printed, "not delivered") || strings.Contains(printed+w.Host.Output(), "secret-") {
		t.Errorf("the Host should log the failure without its URL, and printed:\n%s", printed)
	}
}
