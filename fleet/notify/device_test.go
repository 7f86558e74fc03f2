package notify_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth/authtest"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

// phone is a device and its push service.
type phone struct {
	fleet.PushDevice
	*notifytest.Receiver
	key fleet.PushKey
}

func (w world) phone(b *authtest.Browser) phone {
	p := phone{Receiver: notifytest.New(w.t), key: authtest.Read[fleet.PushKey](b.Do("POST /api/push/key", nil))}
	p.PushDevice = authtest.Read[fleet.PushDevice](b.Do("POST /api/push/devices", p.Subscription()))
	return p
}

func (w world) devices() []fleet.PushDevice {
	return must(w.Client.PushDevices(w.t.Context(), fleet.PageRequest{})).Items
}

// outbox counts the rows for devices, which have no log to ask.
func (w world) outbox(condition string) (count int) {
	must(0, w.Host.DB().Read.QueryRow("SELECT count(*) FROM notify_deliveries WHERE "+condition).Scan(&count))
	return count
}

func TestAnApprovalIsPushedUnlessItHasBeenAnsweredMeanwhile(t *testing.T) {
	w := newWorld(t, 1, noRetry)
	owner, _ := w.person(fleet.Administrator)
	p := w.phone(owner)
	session := w.Start("mock: ask first")
	approval, request := w.WaitApproval(session.ID), p.Next()
	push := request.Push(p.key)
	contains(t, push.Body, "first")
	equal(t, "path", push.Path, fmt.Sprintf("sessions/%s?entry=%d", session.ID, approval.EntryID))
	equal(t, "deny", push.Deny, approval.ID)
	equal(t, "subject", push.Subject, "https://fleet.example.com")
	equal(t, "urgency", request.Header.Get("Urgency"), "high")
	equal(t, "length of the topic", len(request.Header.Get("Topic")), 16)
	if ttl := time.Duration(must(strconv.Atoi(request.Header.Get("TTL")))) * time.Second; approval.ExpiresAt.Sub(request.At.Add(ttl)).Abs() > 30*time.Second {
		t.Errorf("its TTL is %v, and the approval expires at %v", ttl, approval.ExpiresAt)
	}

	p.Answer(http.StatusServiceUnavailable)
	w.decide(approval)
	answered := w.WaitApproval(w.Start("mock: ask answered").ID)
	equal(t, "the token is reused", p.Next().Header.Get("Authorization"), request.Header.Get("Authorization"))
	w.Start("mock: ask still")
	p.Next()
	w.decide(answered)
	w.Eventually("both failures to be stored", func() bool { return w.outbox("CAST(doc AS TEXT) LIKE '%answered 503%'") >= 2 })
	w.RestartHost()
	p.Answer(http.StatusCreated)
	owner.Do("POST /api/push/devices/"+p.ID+"/test", nil).OK() // which hurries what waits
	equal(t, "title", p.Next().Push(p.key).Title, "A test from Fleet")
	last := p.Next().Push(p.key)
	contains(t, last.Body, "still")
	equal(t, "only it is open", slices.Equal(last.Open, []string{last.Signal}), true)
	w.Eventually("the outbox to empty", func() bool { return w.outbox("due_at IS NOT NULL") == 0 })
	equal(t, "further pushes", p.Unread(), 0)
}

func TestADeviceEndsWithItsSignInItsPersonOrItsSubscription(t *testing.T) {
	w := newWorld(t, 0)
	owner, _ := w.person(fleet.Administrator)
	for _, status := range []int{http.StatusNotFound, http.StatusGone} {
		w.phone(owner).Answer(status)
		w.raise(fmt.Sprint(status))
		w.Eventually("the device to go", func() bool { return len(w.devices()) == 0 })
	}
	second, person := w.person(fleet.Operator)
	must(w.Auth.SetRole(t.Context(), person.ID, fleet.RoleRequest{Role: fleet.Administrator}))
	removed, signedOut := w.phone(second), w.phone(owner)
	must(0, w.Auth.RemovePerson(t.Context(), person.ID))
	owner.Do("POST /api/auth/sign-out", nil).OK()
	w.raise("too late")
	w.Eventually("both to go", func() bool {
		return w.outbox("true") == 0 && len(must(w.Client.Audit(t.Context(), fleet.AuditFilter{TargetID: removed.ID}, fleet.PageRequest{})).Items) == 2
	})
	equal(t, "devices", len(w.devices()), 0)
	equal(t, "pushes", removed.Unread()+signedOut.Unread(), 0)
}

func TestADeviceIsHeldToItsOwnersRoleAtEachPush(t *testing.T) {
	w := newWorld(t, 0)
	owner, _ := w.person(fleet.Administrator)
	operator, person := w.person(fleet.Operator)
	theirs, mine := notifytest.New(t), w.phone(owner)
	subscription := theirs.Subscription()
	operator.Do("POST /api/push/devices", subscription).Refused(fleet.ErrInvalid, "https")
	subscription.Endpoint = strings.Replace(theirs.URL, "http:", "https:", 1)
	operator.Do("POST /api/push/devices", subscription).Refused(fleet.ErrInvalid, "public address")
	subscription.Endpoint = strings.Replace(subscription.Endpoint, "127.0.0.1", "localhost", 1) // a name is judged as it is dialled
	device := authtest.Read[fleet.PushDevice](operator.Do("POST /api/push/devices", subscription))
	contains(t, authtest.Read[fleet.Delivery](operator.Do("POST /api/push/devices/"+device.ID+"/test", nil)).Reason, "public address")

	operator.Do("DELETE /api/push/devices/"+mine.ID, nil).Refused(fleet.ErrNotFound, "")
	operator.Do("POST /api/push/devices/"+mine.ID+"/test", nil).Refused(fleet.ErrNotFound, "")
	equal(t, "devices that an operator sees", len(authtest.Read[fleet.Page[fleet.PushDevice]](operator.Do("GET /api/push/devices", nil)).Items), 1)

	setRole := func(role fleet.Role) { must(w.Auth.SetRole(t.Context(), person.ID, fleet.RoleRequest{Role: role})) }
	setRole(fleet.Administrator)
	equal(t, "the device", authtest.Read[fleet.PushDevice](operator.Do("POST /api/push/devices", theirs.Subscription())).ID, device.ID)
	setRole(fleet.Contributor)
	w.raise("not for a contributor")
	mine.Next()
	w.Eventually("the push to be dropped", func() bool { return w.outbox("target_id = '"+device.ID+"' AND due_at IS NOT NULL") == 0 })
	setRole(fleet.Administrator)
	w.raise("for an administrator")
	equal(t, "body", theirs.Next().Push(mine.key).Body, "for an administrator")
}

func TestAPhoneIsWarnedOnceBeforeItsSignInEnds(t *testing.T) {
	w := newWorld(t, 0)
	owner, _ := w.person(fleet.Administrator)
	p := w.phone(owner)
	w.ahead.Store(int64(6*24*time.Hour + time.Hour))
	w.raise("a wake-up")
	bodies := p.Next().Push(p.key).Body + p.Next().Push(p.key).Body
	contains(t, bodies, "sign-in ends within a day")
	w.RestartHost()
	w.raise("next")
	equal(t, "body", p.Next().Push(p.key).Body, "next")
	equal(t, "pushes have not kept the sign-in alive", w.devices()[0].ExpiresAt, p.ExpiresAt)
	w.ahead.Add(int64(24 * time.Hour))
	equal(t, "devices", len(w.devices()), 0)
}

func TestBadSubscriptionsAreRefused(t *testing.T) {
	w := newWorld(t, 0)
	ctx, good := t.Context(), notifytest.New(t).Subscription()
	_, err := w.Client.SubscribePush(ctx, good)
	equal(t, "before there is a key", fleet.CodeOf(err), fleet.ErrConflict)
	equal(t, "the key", must(w.Client.PushKey(ctx)), must(w.Client.PushKey(ctx)))
	for name, spoil := range map[string]func(*fleet.PushRequest){
		"a key off the curve": func(r *fleet.PushRequest) { r.P256dh = "B" + strings.Repeat("A", 86) },
		"a short secret":      func(r *fleet.PushRequest) { r.Auth = "AAAA" },
		"a long endpoint":     func(r *fleet.PushRequest) { r.Endpoint += strings.Repeat("a", fleet.MaxTargetURL) },
		"closed signals":      func(r *fleet.PushRequest) { r.Events = []fleet.NotifyEvent{fleet.NotifySignalClosed} },
	} {
		req := good
		spoil(&req)
		_, err := w.Client.SubscribePush(ctx, req)
		equal(t, name, fleet.CodeOf(err), fleet.ErrInvalid)
	}
}

func TestABurstIsTwoPushes(t *testing.T) {
	w := newWorld(t, 0, func(cfg *notify.Config) { cfg.Now = stoppedClock() })
	owner, _ := w.person(fleet.Administrator)
	p := w.phone(owner)
	w.raise("first")
	equal(t, "body", p.Next().Push(p.key).Body, "first")
	for i := range 6 {
		w.raise(fmt.Sprint("more ", i))
		w.Eventually("it to reach the outbox", func() bool { return w.outbox("true") == i+2 })
	}
	w.Host.ClearSignal("more 0")
	w.Host.ClearSignal("first") // whoever dealt with it is free for more
	push := p.Next().Push(p.key)
	equal(t, "title", push.Title, "5 things need you")
	equal(t, "body", push.Body, "more 1\nmore 2\nmore 3\nmore 4\nmore 5")
	equal(t, "path", push.Path, "inbox")
	w.Eventually("the outbox to empty", func() bool { return w.outbox("due_at IS NOT NULL") == 0 })
	equal(t, "further pushes", p.Unread(), 0)
}

func TestAPushWaitsOnlySoLongForTheLastToBeDealtWith(t *testing.T) {
	w := newWorld(t, 0)
	owner, _ := w.person(fleet.Administrator)
	p := w.phone(owner)
	w.raise("ignored")
	w.Eventually("it to be sent", func() bool { return w.outbox("due_at IS NULL") == 1 })
	p.Next()
	w.ahead.Store(int64(9900 * time.Millisecond))
	w.raise("next")
	equal(t, "body", p.Next().Push(p.key).Body, "next")
}

func stoppedClock() func() time.Time {
	now := time.Now()
	return func() time.Time { return now }
}
