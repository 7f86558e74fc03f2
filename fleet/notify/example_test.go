package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/notify"
)

// Any signal is told of, whichever layer raised it.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "notify"))
	defer os.RemoveAll(dir)
	received := make(chan fleet.Notification, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n fleet.Notification
		_ = json.NewDecoder(r.Body).Decode(&n)
		received <- n
	}))
	defer receiver.Close()

	h := must(host.Open(ctx, host.Config{DataDir: dir}))
	defer h.Close()
	n := must(notify.Open(ctx, h, notify.Config{}))
	defer n.Close()
	must(n.CreateWebhook(ctx, fleet.WebhookRequest{URL: receiver.URL}))

	h.RaiseSignal("budget", fleet.Signal{Kind: "budget", Title: "The budget is spent."})
	told := <-received
	fmt.Println(told.Type, told.Data.Text)
	// Output: signal.opened The budget is spent.
}
