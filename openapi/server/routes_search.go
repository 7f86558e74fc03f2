package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addSearchRoutes() {
	add(group{s, "Sessions"}, "GET /api/search", "search", "Find entries in all transcripts, newest first",
		func(ctx context.Context, in *struct {
			Q           string `query:"q" doc:"Any text. All its words must match, those in double quotes as a phrase, and the last also as the start of a word. Its first 1,024 bytes count."`
			WorkspaceID string `query:"workspaceId" doc:"Only in this workspace's sessions."`
			SessionID   string `query:"sessionId" doc:"Only in this session."`
			Kind        string `query:"kind" doc:"Only entries of this kind, such as prompt, message or tool."`
			param.Page
		}) (fleet.SearchPage, error) {
			filter := fleet.SearchFilter{Q: in.Q, WorkspaceID: in.WorkspaceID, SessionID: in.SessionID, Kind: fleet.EntryKind(in.Kind)}
			return s.host.Search(ctx, filter, fleet.PageRequest(in.Page))
		}, filteredBy[fleet.SearchFilter])
}
