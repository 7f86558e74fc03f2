package notify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

func TestAFailingWebhookIsRetriedRaisesASignalAndRecovers(t *testing.T) {
	w := newWorld(t, 0)
	both := []fleet.NotifyEvent{fleet.NotifySignalOpened, fleet.NotifySignalClosed}
	failing, well := w.hook(both...), w.hook(both...)
	failing.Answer(http.StatusInternalServerError)
	w.raise("news")
	well.expect(fleet.NotifySignalOpened, "news")
	first := failing.Next()
	for range 4 {
		if again := failing.Next(); again.ID() != first.ID() || string(again.Body) != string(first.Body) || again.Verify(failing.Secret) != nil {
			t.Fatalf("a retry of %s %s was %s %s", first.ID(), first.Body, again.ID(), again.Body)
		}
	}
	well.expect(fleet.NotifySignalOpened, "keeps failing")
	well.settle(fleet.DeliveryDelivered, 1)
	w.RestartHost()
	equal(t, "signals after a restart", len(w.signals(fleet.SignalWebhook)), 1)

	failing.Answer(http.StatusOK)
	must(w.Client.Redeliver(t.Context(), failing.ID, first.ID()))
	well.expect(fleet.NotifySignalClosed, "keeps failing")
	equal(t, "reason", failing.settle(fleet.DeliveryDelivered, 6).Reason, "")
	equal(t, "deliveries, since it hears nothing of its own signal", len(failing.log()), 1)
}

func TestADeliveryIsGivenUpAfterADay(t *testing.T) {
	w := newWorld(t, 0, noRetry)
	h := w.hook()
	h.Answer(http.StatusBadGateway)
	w.raise("news")
	h.settle(fleet.DeliveryPending, 1)
	w.ahead.Store(int64(22 * time.Hour))
	w.RestartHost()
	h.settle(fleet.DeliveryPending, 2)
	w.ahead.Store(int64(23*time.Hour + 30*time.Minute))
	w.RestartHost()
	d := h.settle(fleet.DeliveryFailed, 3)
	equal(t, "status", d.HTTPStatus, http.StatusBadGateway)
	equal(t, "a next attempt is planned", !d.NextAttemptAt.IsZero(), false)
}

func TestRetryAfterHoldsAllThatWaits(t *testing.T) {
	w := newWorld(t, 0)
	h := w.hook()
	h.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	w.raise("one")
	refused := h.Next()
	h.Answer(http.StatusOK)
	w.raise("two")
	for range 2 {
		if wait := h.Next().At.Sub(refused.At); wait < 990*time.Millisecond {
			t.Errorf("it was sent more after %v", wait)
		}
	}
}

func TestAWebhookThatNeverAnswersDelaysNoOtherAndItsOutboxIsBounded(t *testing.T) {
	w := newWorld(t, 0, noRetry)
	dead, well := w.hook(), w.hook()
	dead.Handle(hang)
	w.raise("one")
	dead.Next()
	well.expect(fleet.NotifySignalOpened, "one")
	well.expectNothing()
	equal(t, "attempts that had ended meanwhile", dead.log()[1].Attempts, 0)

	must(0, w.Client.DeleteWebhook(t.Context(), well.ID))
	w.Notify.Close()
	for i := range fleet.MaxOutbox + fleet.KeptDeliveries + 10 {
		w.raise(fmt.Sprint(i))
	}
	n := must(notify.Open(t.Context(), w.Host, notify.Config{}))
	defer n.Close()
	w.Eventually("the outbox to fill", func() bool { return len(dead.log()) > 2 })
	count := map[fleet.DeliveryStatus]int{}
	for req := (fleet.PageRequest{Limit: 700}); ; {
		page := must(w.Client.Deliveries(t.Context(), dead.ID, req))
		for _, d := range page.Items {
			count[d.Status]++
		}
		if req.Cursor = page.Next; page.Next == "" {
			contains(t, page.Items[len(page.Items)-1].Reason, "outbox was full")
			break
		}
	}
	equal(t, "pending", count[fleet.DeliveryPending], fleet.MaxOutbox)
	equal(t, "failed", count[fleet.DeliveryFailed], fleet.KeptDeliveries)
	must(0, n.DeleteWebhook(t.Context(), dead.ID))
}

func TestAWebhookThatIsGoneIsPausedUntilItHasANewURL(t *testing.T) {
	w := newWorld(t, 0)
	h := w.hook()
	h.Answer(http.StatusGone)
	w.raise("refused")
	h.settle(fleet.DeliveryFailed, 1)
	contains(t, w.signals(fleet.SignalWebhook)[0].Title, "paused")
	w.raise("while paused")
	h.Receiver = notifytest.New(t)
	must(w.Client.ChangeWebhook(t.Context(), h.ID, fleet.WebhookChange{URL: h.URL, Paused: new(false)}))
	h.expectNothing()
	equal(t, "signals", len(w.signals(fleet.SignalWebhook)), 0)
}

func TestFailuresAreExplainedWithoutTheURL(t *testing.T) {
	w := newWorld(t, 0)
	ctx, h, elsewhere := t.Context(), w.hook(), notifytest.New(t)
	test := func(want string) {
		t.Helper()
		d := must(w.Client.TestWebhook(ctx, h.ID))
		equal(t, "status", d.Status, fleet.DeliveryFailed)
		contains(t, d.Reason, want)
	}
	h.Handle(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	test("Redirects are not followed")
	equal(t, "requests elsewhere", elsewhere.Unread(), 0)
	h.Handle(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "channel_is_archived", http.StatusBadRequest)
	})
	test("400 Bad Request (channel_is_archived).")
	h.Handle(func(w http.ResponseWriter, r *http.Request) {
		for w.WriteHeader(http.StatusNotFound); r.Context().Err() == nil; { // a reply with no end
			fmt.Fprint(w, "Cannot POST ", r.URL.Path)
		}
	})
	test("404 Not Found.")
	h.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	test("no proper answer")
	must(w.Client.ChangeWebhook(ctx, h.ID, fleet.WebhookChange{URL: strings.Replace(h.URL, "http:", "https:", 1)}))
	test("does not speak HTTPS")
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	must(w.Client.ChangeWebhook(ctx, h.ID, fleet.WebhookChange{URL: untrusted.URL + "/secret-path"}))
	test("certificate")

	_, badURL := w.Client.CreateWebhook(ctx, fleet.WebhookRequest{URL: h.URL + "\x7f%"})
	_, badName := w.Client.CreateWebhook(ctx, fleet.WebhookRequest{URL: h.URL, Name: h.URL})
	equal(t, "refused", errors.Is(badURL, fleet.ErrInvalid) && errors.Is(badName, fleet.ErrInvalid), true)
	shown := string(must(json.Marshal([]any{
		h.log(), must(w.Client.Webhooks(ctx, fleet.PageRequest{})), must(w.Client.Audit(ctx, fleet.AuditFilter{}, fleet.PageRequest{})), badURL, badName,
	})))
	contains(t, shown, "webhook.tested")
	if strings.Contains(shown, "secret-") || strings.Contains(shown, "whsec_") {
		t.Errorf("a secret is in %s", shown)
	}
}

func TestTheOldSecretSignsForADayAfterARotation(t *testing.T) {
	w := newWorld(t, 0)
	h := w.hook()
	w.ahead.Store(int64(-24*time.Hour + time.Minute))
	secret := must(w.Client.RotateWebhookSecret(t.Context(), h.ID)).Secret
	for ahead, oldSigns := range map[time.Duration]bool{0: true, 2 * time.Minute: false} {
		w.ahead.Store(int64(ahead))
		must(w.Client.TestWebhook(t.Context(), h.ID))
		request := h.Next()
		equal(t, "the new secret's error", request.Verify(secret), nil)
		equal(t, "the old secret signs", request.Verify(h.Secret) == nil, oldSigns)
	}
}

func TestOnlyANewURLNeedsARecentSignIn(t *testing.T) {
	w := newWorld(t, 0)
	h := w.hook()
	owner, _ := w.person(fleet.Administrator)
	w.ahead.Store(int64(11 * time.Minute))
	owner.Do("PATCH /api/webhooks/"+h.ID, fleet.WebhookChange{URL: h.URL + "x"}).Refused(fleet.ErrSignInAgain, "")
	owner.Do("PATCH /api/webhooks/"+h.ID, fleet.WebhookChange{Name: "Chat"}).OK()
}

func TestTheSlackFormGoesThroughAProxy(t *testing.T) {
	proxy := notifytest.New(t)
	w := newWorld(t, 0, func(cfg *notify.Config) { cfg.Proxy = http.ProxyURL(must(url.Parse(proxy.URL))) })
	h := w.hook()
	must(w.Client.ChangeWebhook(t.Context(), h.ID, fleet.WebhookChange{Form: fleet.FormSlack}))
	w.raise("<!channel> `*x*`")
	var message map[string]any
	request := proxy.Next()
	must(0, errors.Join(request.Verify(h.Secret), json.Unmarshal(request.Body, &message)))
	equal[any](t, "text", message["text"], "Fleet needs you\n`＜!channel＞ ˋ*x*ˋ`\n<"+publicURL+"/inbox>")
	equal[any](t, "unfurl_links", message["unfurl_links"], false)
	equal(t, "requests past the proxy", h.Unread(), 0)
}
