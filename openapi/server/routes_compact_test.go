package server_test

import (
	"github.com/agentfleet/agentfleet/fleet"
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
