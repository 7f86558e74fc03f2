package server_test

import "github.com/agentfleet/agentfleet/fleet"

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
