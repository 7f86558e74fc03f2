package notifytest_test

import (
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

func Example() {
	_ = func(t *testing.T) { // the body of a test
		f, receiver := fleettest.New(t, fleettest.Options{}), notifytest.New(t)
		webhook, err := f.Client.CreateWebhook(t.Context(), fleet.WebhookRequest{URL: receiver.URL})
		if err != nil {
			t.Fatal(err)
		}
		session := f.Start("mock: ask 'make deploy'")
		if got := receiver.Next().Notification(webhook.Secret); got.Data.SessionID != session.ID {
			t.Errorf("got %+v", got)
		}
	}
}
