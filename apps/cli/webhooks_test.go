package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

func TestWebhooksFromAddingToRemoving(t *testing.T) {
	u, receiver := parallelUser(t), notifytest.New(t)
	u.fails(5, words("webhooks", "add", "hooks.example.com/x"), "https://")
	u.fails(5, words("webhooks", "add", receiver.URL, "--events", "turn"), "turn.ended")
	added := u.pipe(strings.NewReader("\ufeff"+receiver.URL+"\r\n"), "webhooks", "add", "--name", "Chat", "--events", "turn.ended, node.offline", "-").exits(0)
	secret := strings.TrimSpace(added.out.String())
	contains(t, u.ok("webhooks", "test", "chat"), "took the test")
	equal(t, receiver.Next().Notification(secret).Type, fleet.NotifyTest)

	receiver.Answer(http.StatusForbidden)
	u.fails(1, words("webhooks", "test", "chat"), "403 Forbidden")
	refused := receiver.Next().ID()
	listed := u.ok("webhooks")
	contains(t, listed, "Chat", "turn.ended,node.offline", "failing")
	lacks(t, listed+u.ok("webhooks", "--json"), "secret-", secret)
	contains(t, u.ok("webhooks", "log", "chat"), "delivered", "failed", "403 Forbidden", refused[:8])

	receiver.Answer(http.StatusOK)
	secret = strings.TrimSpace(u.ok("webhooks", "rotate", "chat"))
	u.ok("webhooks", "pause", "chat")
	u.fails(5, words("webhooks", "redeliver", "chat", refused[:8]), "paused")
	u.ok("webhooks", "resume", "chat")
	u.ok("webhooks", "redeliver", "chat", refused[:8])
	again := receiver.Next()
	equal(t, again.ID(), refused)
	check(again.Verify(secret))
	u.fails(2, words("webhooks", "rm", receiver.URL), "not by its URL")
	u.ok("webhooks", "rm", "chat")
	equal(t, len(decode[fleet.Page[fleet.Webhook]](u.ok("webhooks", "--json")).Items), 0)
}

func TestPushListsTestsAndRemovesDevices(t *testing.T) {
	u, receiver := parallelUser(t), notifytest.New(t)
	key := must(u.Client.PushKey(t.Context()))
	device := must(u.Client.SubscribePush(t.Context(), receiver.Subscription()))
	contains(t, u.ok("push", "test", device.ID[:6]), "took the test")
	equal(t, receiver.Next().Push(key).Title, "A test from Fleet")
	listed := u.ok("push")
	contains(t, listed, device.ID[:8], "delivered")
	lacks(t, listed+u.ok("push", "--json"), "secret-")
	u.ok("push", "rm", device.Name)
	equal(t, len(decode[fleet.Page[fleet.PushDevice]](u.ok("push", "--json")).Items), 0)
}
