package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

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

	g := group{s, "Sessions"}
	op := g.operation("DELETE /api/sessions/{id}", "dismissSession", "Delete an ended session and its transcript")
	huma.Register(g.api, op.Operation, func(ctx context.Context, in *struct {
		param.Resource
		AgentCopy bool `query:"agentCopy" doc:"Also delete the agent's own record of it, for good. If that fails, nothing is deleted."`
	}) (*struct{}, error) {
		dismiss := h.DismissSession
		if in.AgentCopy {
			dismiss = h.DismissWithAgentCopy
		}
		if err := dismiss(ctx, in.ID); err != nil {
			return nil, g.failure(ctx, op.OperationID, err)
		}
		return nil, nil
	})
}
