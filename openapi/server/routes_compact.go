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
		byIDWithBody(s.compact), creates, bodyOptional, carriesPrompt)
}

func (s *server) compact(ctx context.Context, id string, req fleet.CompactRequest) (fleet.Session, error) {
	if p, _ := fleet.PrincipalFrom(ctx); !p.Can(fleet.ScopeApprove) { // YOLO approves everything in advance
		if req.YOLO != nil && *req.YOLO {
			return fleet.Session{}, p.Require(fleet.ScopeApprove)
		}
		if req.YOLO == nil && s.defaultsToYOLO(ctx, id, req.PlacementID) {
			return fleet.Session{}, fleet.Errorf(fleet.ErrForbidden,
				"that Node makes sessions YOLO by default, which needs the scope %q; turn YOLO off for this one", fleet.ScopeApprove)
		}
		req.YOLO = new(false) // whatever the Node's default has become meanwhile
	}
	req.IdempotencyKey = repeatOf(ctx).key
	return s.host.Compact(ctx, id, req)
}

// defaultsToYOLO looks at the Node of a placement, or else of a session. What cannot be found is for the Host to report.
func (s *server) defaultsToYOLO(ctx context.Context, sessionID, placementID string) bool {
	if placementID == "" {
		session, _ := s.host.Session(ctx, sessionID)
		placementID = session.PlacementID
	}
	placement, _ := s.host.Placement(ctx, placementID)
	node, _ := s.host.Node(ctx, placement.NodeID)
	return node.YOLO
}
