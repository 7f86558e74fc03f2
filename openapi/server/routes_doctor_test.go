package server_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func callDoctorRoutes(c caller, nodeID string) {
	c.t.Helper()
	route := "POST /api/nodes/" + nodeID + "/doctor"
	if check := decode[fleet.Node](c.call(route, "").want(200)).Agents[0].Check; check == nil || check.State != fleet.CheckReady {
		c.t.Errorf("the mock agent's check is %+v", check)
	}
	c.call(route, `{"agent":"other"}`).wantProblem(422, fleet.ErrAgentMissing, "there is mock")
	c.call(route, `{"timeoutSeconds":121}`).wantProblem(422, fleet.ErrInvalid, "120 seconds")
	c.call("POST /api/nodes/other/doctor", "").wantProblem(404, fleet.ErrNotFound, "Node")
}

func TestOnlyThoseWhoMayRunAnAgentSeeWhatItPrintedInACheck(t *testing.T) {
	c := start(t, fleettest.Options{Node: func(cfg *node.Config) {
		cfg.Agents[0].Serve = func(_ context.Context, _ io.Reader, out io.Writer, _ string, _ bool) error {
			_, err := fmt.Fprintln(out, "the word is swordfish")
			return err
		}
	}})
	route := "/api/nodes/" + c.Nodes[0].ID
	reader := c.as(must(c.Auth.CreateToken(t.Context(), fleet.TokenRequest{Name: "reader", Scopes: []fleet.Scope{fleet.ScopeRead}})).Secret)
	sockets := map[bool]socket{true: c.watch(), false: reader.watch()}
	c.call("POST "+route+"/doctor", "").want(200)
	for mayRun, s := range sockets {
		var streamed string
		for !strings.Contains(streamed, `"broken"`) {
			streamed = string(s.next(fleet.FrameChange).Value)
		}
		for _, text := range []string{streamed, string(s.call("GET "+route, "").want(200)), string(s.call("GET /api/nodes", "").want(200))} {
			if strings.Contains(text, "swordfish") != mayRun {
				t.Errorf("one whose right to run is %v got %s", mayRun, text)
			}
		}
	}
}
