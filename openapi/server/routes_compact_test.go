package server_test

import (
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func callCompactRoutes(c caller, id string) {
	session := "/api/sessions/" + id
	turn := decode[fleet.Turn](c.call("POST "+session+"/summarize", "").want(200))
	c.WaitTurn(id, turn.ID)
	summary := decode[fleet.Summary](c.call("GET "+session+"/summary", "").want(200))
	usage := decode[fleet.UsageReport](c.call("GET "+session+"/usage?limit=1", "").want(200))
	fresh := decode[fleet.Session](c.call("POST "+session+"/compact", "").want(201))
	if summary.TurnID != turn.ID || usage.Turns[0].TurnID != turn.ID || fresh.CompactedFrom != id {
		c.t.Errorf("after the turn %s: %+v, %+v, %+v", turn.ID, summary, usage, fresh)
	}
	c.WaitState(fresh.ID, fleet.StateIdle)
	c.call("GET /api/sessions/"+fresh.ID+"/transcript", "").want(200)
	c.call("POST /api/sessions/"+fresh.ID+"/stop", "").want(200)
	c.call("DELETE /api/sessions/"+fresh.ID, "").want(204)
}

func TestCompactingIntoYOLONeedsApprove(t *testing.T) {
	c := start(t, fleettest.Options{})
	reckless := c.AddNode(func(cfg *node.Config) { cfg.YOLO = true })
	old := must(c.Client.CreateSession(t.Context(), fleet.SessionRequest{PlacementID: c.Nodes[0].PlacementID, Prompt: "mock: say hi", YOLO: new(true)}))
	c.WaitTurn(old.ID, old.TurnID)
	runner := c.as(must(c.Auth.ConsoleToken(t.Context(), fleet.TokenRequest{Name: "runner", Scopes: []fleet.Scope{fleet.ScopeRead, fleet.ScopeRun}})).Secret)
	compact, there := "POST /api/sessions/"+old.ID+"/compact", object("placementId", reckless.PlacementID)

	runner.call(compact, `{"yolo":true}`).wantProblem(403, fleet.ErrForbidden, "approve")
	runner.call(compact, there).wantProblem(403, fleet.ErrForbidden, "YOLO by default")
	for _, try := range []struct {
		who  caller
		body string
		yolo bool
	}{
		{runner, "", false},
		{runner, strings.Replace(there, "{", `{"yolo":false,`, 1), false},
		{c, "", false},
		{c, `{"yolo":true}`, true},
		{c, there, true},
	} {
		if fresh := decode[fleet.Session](try.who.call(compact, try.body).want(201)); fresh.YOLO != try.yolo {
			t.Errorf("with %q, YOLO is %t", try.body, fresh.YOLO)
		}
	}
}
