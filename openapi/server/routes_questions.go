package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addQuestionRoutes() {
	h, g := s.host, group{s, "Inbox"}
	add(g, "GET /api/questions", "questions", "List the questions that wait for an answer, oldest first",
		func(ctx context.Context, in *struct {
			SessionID string `query:"sessionId" doc:"Only those of this session."`
			param.Page
		}) (fleet.Page[fleet.Question], error) {
			return h.Questions(ctx, in.SessionID, fleet.PageRequest(in.Page))
		})
	add(g, "GET /api/questions/{id}", "question", "Read a question, pending or not", byID(h.Question))
	add(g, "POST /api/questions/{id}", "answer", "Answer or decline a question", byIDWithBody(h.Answer), carriesPrompt)
}
