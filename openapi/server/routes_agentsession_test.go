package server_test

import (
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
)

// callAgentSessionRoutes is given a session that has been prompted.
func callAgentSessionRoutes(c caller, nodeID, sessionID string) {
	c.t.Helper()
	list := decode[fleet.AgentSessionList](c.call("GET /api/nodes/"+nodeID+"/agent-sessions?agent=mock", "").want(200))
	if !slices.ContainsFunc(list.Items, func(s fleet.AgentSession) bool { return s.SessionID == sessionID }) {
		c.t.Errorf("the session %s has none of the agent sessions %+v", sessionID, list)
	}
	c.call("GET /api/nodes/"+nodeID+"/agent-sessions?agent=other", "").wantProblem(422, fleet.ErrAgentMissing, "other")
	c.call("DELETE /api/sessions/"+sessionID+"/with-agent-copy", "").wantProblem(409, fleet.ErrInUse, "stop it")

	placement := decode[fleet.Session](c.call("GET /api/sessions/"+sessionID, "").want(200)).PlacementID
	other := decode[fleet.Session](c.call("POST /api/sessions", object("placementId", placement, "prompt", "mock: say hello")).want(201))
	c.WaitTurn(other.ID, other.TurnID)
	c.call("POST /api/sessions/"+other.ID+"/stop", "").want(200)
	c.WaitState(other.ID, fleet.StateStopped)
	c.call("DELETE /api/sessions/"+other.ID+"/with-agent-copy", "").want(204)
}
