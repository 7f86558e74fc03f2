package server_test

import (
	"bytes"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

func (c caller) useNotifications() {
	c.t.Helper()
	receiver := notifytest.New(c.t)
	create := object("url", receiver.URL)
	made := decode[fleet.Webhook](c.call("POST /api/webhooks", create, "Idempotency-Key", "hook").want(201))
	audited := c.audited
	c.audited = nil // a repeat changes nothing
	if again := decode[fleet.Webhook](c.call("POST /api/webhooks", create, "Idempotency-Key", "hook").want(201)); again.ID != made.ID || again.Secret != "" || made.Secret == "" {
		c.t.Errorf("the webhook %+v was repeated as %+v", made, again)
	}
	c.audited = audited
	webhook := "/api/webhooks/" + made.ID
	c.call("PATCH "+webhook, `{"name":"Chat"}`).want(200)
	c.call("POST "+webhook+"/rotate-secret", "").want(200)
	test := decode[fleet.Delivery](c.call("POST "+webhook+"/test", "").want(200))
	c.call("POST "+webhook+"/deliveries/"+test.ID+"/redeliver", "").want(200)
	if list := c.call("GET /api/webhooks", "").want(200); !bytes.Contains(list, []byte("Chat")) || count(c.call("GET "+webhook+"/deliveries", "").want(200)) != 1 {
		c.t.Errorf("the webhooks are %s, or their log has not just the test", list)
	}
	c.call("DELETE "+webhook, "").want(204)

	c.call("POST /api/push/key", "").want(200)
	keys := receiver.Subscription()
	subscribe := object("endpoint", keys.Endpoint, "p256dh", keys.P256dh, "auth", keys.Auth)
	device := "/api/push/devices/" + decode[fleet.PushDevice](c.call("POST /api/push/devices", subscribe).want(201)).ID
	if test := decode[fleet.Delivery](c.call("POST "+device+"/test", "").want(200)); test.Status != fleet.DeliveryDelivered || count(c.call("GET /api/push/devices", "").want(200)) != 1 {
		c.t.Errorf("the test was %+v, or its device is not listed", test)
	}
	c.call("DELETE "+device, "").want(204)
}
