package notify_test

import (
	"strconv"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/notify/notifytest"
)

// The time from a signal's opening to its webhook's arrival on loopback, with the commits in between.
func BenchmarkSignalToWebhook(b *testing.B) {
	f, receiver := fleettest.New(b, fleettest.Options{Nodes: -1}), notifytest.New(b)
	must(f.Client.CreateWebhook(b.Context(), fleet.WebhookRequest{URL: receiver.URL}))
	for i := 0; b.Loop(); i++ {
		f.Host.RaiseSignal(strconv.Itoa(i), fleet.Signal{Kind: "bench"})
		receiver.Next()
		f.Host.ClearSignal(strconv.Itoa(i))
	}
}
