package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

func (s *server) addCompactRoutes() {
	h, g := s.host, group{s, "Sessions"}
	add(g, "GET /api/sessions/{id}/usage", "usage", "Read what a session has used of its context, tokens, money and account", pagedByID(h.Usage))
	add(g, "GET /api/sessions/{id}/summary", "summary", "Summarise a session, with no model call", byID(h.Summary))
	add(g, "POST /api/sessions/{id}/summarize", "summarize", "Have a session's agent write its summary, in a turn",
		byIDWithBody(func(ctx context.Context, id string, req fleet.SummarizeRequest) (fleet.Turn, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.Summarize(ctx, id, req)
		}), bodyOptional)
	add(g, "POST /api/sessions/{id}/compact", "compact", "Continue a session's work in a fresh one that starts from a summary",
		byIDWithBody(func(ctx context.Context, id string, req fleet.CompactRequest) (fleet.Session, error) {
			if _, err := permittedYOLO(ctx, &req.YOLO); err != nil {
				return fleet.Session{}, err
			}
			req.IdempotencyKey = repeatOf(ctx).key
			return h.Compact(ctx, id, req)
		}), creates, bodyOptional, carriesPrompt)
}
