package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addTerminalRoutes() {
	h, g := s.host, group{s, "Terminals"}
	add(g, "GET /api/terminals", "terminals", "List the terminals, oldest first",
		func(ctx context.Context, in *struct {
			param.Place
			PlacementID string `query:"placementId" doc:"Only those of this placement, and of its worktrees."`
			WorktreeID  string `query:"worktreeId" doc:"Only those in this worktree."`
			param.Page
		}) (fleet.Page[fleet.Terminal], error) {
			filter := fleet.TerminalFilter{NodeID: in.NodeID, WorkspaceID: in.WorkspaceID, PlacementID: in.PlacementID, WorktreeID: in.WorktreeID}
			return h.Terminals(ctx, filter, fleet.PageRequest(in.Page))
		}, filteredBy[fleet.TerminalFilter])
	add(g, "POST /api/terminals", "openTerminal", "Open a terminal",
		withBody(func(ctx context.Context, req fleet.TerminalRequest) (fleet.Terminal, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.OpenTerminal(ctx, req)
		}), creates)
	add(g, "GET /api/terminals/{id}", "terminal", "Read a terminal", byID(h.Terminal))
	add(g, "PATCH /api/terminals/{id}", "renameTerminal", "Name a terminal, or take its name away", byIDWithBody(h.RenameTerminal))
	remove(g, "DELETE /api/terminals/{id}", "closeTerminal", "End a terminal and its processes, or detach one from its tmux session", h.CloseTerminal)
	add(g, "GET /api/nodes/{id}/tmux-sessions", "tmuxSessions", "List the tmux sessions of a Node's user", byID(h.TmuxSessions))

	op := g.operation("DELETE /api/nodes/{id}/tmux-sessions/{tmuxId}", "endTmuxSession", "End a tmux session, for everybody who is attached to it")
	huma.Register(s.api, op.Operation, func(ctx context.Context, in *struct {
		param.Resource
		TmuxID string `path:"tmuxId"`
	}) (*struct{}, error) {
		if err := h.EndTmuxSession(ctx, in.ID, in.TmuxID); err != nil {
			return nil, s.failure(ctx, "endTmuxSession", err)
		}
		return nil, nil
	})
	s.addTerminalUpload(g)
	s.addTerminalSocket(g)
}

func terminalParameter() *huma.Param {
	return &huma.Param{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
}

func (s *server) addTerminalUpload(g group) {
	const pattern = "POST /api/terminals/{id}/uploads"
	op := g.operation(pattern, "uploadToTerminal", "Put a file of up to 25 MiB on a terminal's Node for a day, and give its path")
	op.Parameters = []*huma.Param{
		terminalParameter(),
		{Name: "name", In: "query", Schema: &huma.Schema{Type: huma.TypeString}, Description: "The file's name, of which the letters and digits are kept."},
	}
	op.RequestBody = bytesBody()
	op.Responses["200"] = &huma.Response{
		Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schemaOf[fleet.TerminalUpload](s.api.OpenAPI())}},
	}
	s.api.OpenAPI().AddOperation(&op.Operation)
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		upload, err := s.host.UploadToTerminal(r.Context(), r.PathValue("id"), r.URL.Query().Get("name"), pacedBody(w, r))
		if err != nil {
			s.failure(r.Context(), op.OperationID, err).Write(w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = encode(w, &upload) // the caller has gone
	})
}

// hideTerminals takes the changes to terminals out of the frames of a watcher that may not use them.
func hideTerminals(ctx context.Context, frames []fleet.Frame) []fleet.Frame {
	return slices.DeleteFunc(frames, func(f fleet.Frame) bool { return f.Resource == fleet.ResourceTerminal && !fleet.CanUseTerminals(ctx) })
}
