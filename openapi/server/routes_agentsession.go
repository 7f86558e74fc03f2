package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

// addAgentSessionRoutes adds the routes that reach the agents' own records of their sessions.
func (s *server) addAgentSessionRoutes() {
	h := s.host
	add(group{s, "Nodes"}, "GET /api/nodes/{id}/agent-sessions", "agentSessions", "List the sessions that a Node's agents keep, newest first",
		func(ctx context.Context, in *struct {
			param.Resource
			Agent string `query:"agent" doc:"Only those of this agent."`
			param.Page
		}) (fleet.AgentSessionList, error) {
			return h.AgentSessions(ctx, in.ID, in.Agent, fleet.PageRequest(in.Page))
		})
	remove(group{s, "Sessions"}, "DELETE /api/sessions/{id}/with-agent-copy", "dismissWithAgentCopy",
		"Delete an ended session, its transcript and the agent's own record of it", h.DismissWithAgentCopy)
}
