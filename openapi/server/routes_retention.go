package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

func (s *server) addRetentionRoutes() {
	add(group{s, "Host"}, "GET /api/retention", "retention", "Say what an age for ended sessions would delete, and how large the database is",
		func(ctx context.Context, in *struct {
			Days int `query:"days" doc:"The age to try. That of the settings if absent."`
		}) (fleet.Retention, error) {
			return s.host.Retention(ctx, fleet.RetentionFilter(*in))
		}, filteredBy[fleet.RetentionFilter])
}
