package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addRuleRoutes() {
	h, g := s.host, group{s, "Rules"}
	add(g, "GET /api/rules", "rules", "List the rules, oldest first", paged(h.Rules))
	add(g, "POST /api/rules", "createRule", "Make a rule, unless one already says the same", withBody(h.CreateRule), creates)
	add(g, "GET /api/rules/{id}", "rule", "Read a rule", byID(h.Rule))
	add(g, "PUT /api/rules/{id}", "replaceRule", "Change what a rule says", byIDWithBody(h.ReplaceRule))
	remove(g, "DELETE /api/rules/{id}", "deleteRule", "Delete a rule", h.DeleteRule)
	add(g, "POST /api/rules/try", "tryRules", "List past approvals, newest first, with what the rules would now decide",
		func(ctx context.Context, in *struct {
			param.Page
			Body fleet.TrialRequest
		}) (fleet.Page[fleet.Trial], error) {
			return h.TryRules(ctx, fleet.PageRequest(in.Page), in.Body)
		}, bodyOptional)
	add(g, "POST /api/rules/check", "checkRules", "Say what the rules would decide of a command or a path", withBody(h.CheckRules))
}
