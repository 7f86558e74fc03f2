package cli_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func TestDoctorWaitsForACheckThatOutlastsItsRequest(t *testing.T) {
	t.Parallel()
	answered := make(chan struct{})
	u := newUser(t, fleettest.Options{
		Host: func(c *host.Config) { c.DoctorWait = time.Millisecond },
		Node: func(c *node.Config) {
			c.Agents[0].Serve = func(ctx context.Context, in io.Reader, out io.Writer, _ string, _ bool) error {
				select {
				case <-answered:
				case <-ctx.Done():
				}
				return mockagent.Serve(ctx, in, out, mockagent.Options{})
			}
		},
	})
	release := sync.OnceFunc(func() { close(answered) })
	u = u.through(func(r *http.Response) error {
		if strings.HasSuffix(r.Request.URL.Path, "/doctor") {
			release()
		}
		return nil
	})
	contains(t, u.ok("nodes", "doctor"), "Ready: mock.")
}
