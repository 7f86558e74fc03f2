package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addSpaceRoutes() {
	h, g := s.host, group{s, "Workspaces"}
	add(g, "PUT /api/workspaces/{id}/worktree-settings", "setWorktreeSettings", "Replace what a workspace says about its worktrees", byIDWithBody(h.SetWorktreeSettings))
	add(g, "POST /api/workspaces/{id}/archive", "archiveWorkspace", "Close a workspace to new work, unless it has live work", action(h.ArchiveWorkspace), bodyOptional)
	add(g, "POST /api/workspaces/{id}/unarchive", "unarchiveWorkspace", "Open an archived workspace to new work again", action(h.UnarchiveWorkspace), bodyOptional)

	add(group{s, "Sessions"}, "POST /api/sessions/{id}/setup", "continueSetup",
		"Run a worktree's unfinished set-up again, or go on without it, and send the prompts that waited", byIDWithBody(h.ContinueSetup), bodyOptional)

	g = group{s, "Nodes"}
	add(g, "PUT /api/nodes/{id}/ssh-host", "setSSHHost", "Set how people reach a Node by SSH", byIDWithBody(h.SetSSHHost))
	add(g, "GET /api/nodes/{id}/vscode", "vSCodeLinks", "Give the links that open a folder of a Node in VS Code",
		func(ctx context.Context, in *struct {
			param.Resource
			Path    string `query:"path" doc:"That of a placement, a worktree or a session."`
			SSHHost string `query:"host" doc:"An SSH host in place of the Node's own."`
		}) (fleet.VSCodeLinks, error) {
			return h.VSCodeLinks(ctx, in.ID, in.Path, in.SSHHost)
		})
}
