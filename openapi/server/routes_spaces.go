package server

func (s *server) addSpaceRoutes() {
	h, g := s.host, group{s, "Workspaces"}
	add(g, "PUT /api/workspaces/{id}/worktree-settings", "setWorktreeSettings", "Replace what a workspace says about its worktrees", byIDWithBody(h.SetWorktreeSettings))
	add(g, "POST /api/workspaces/{id}/archive", "archiveWorkspace", "Close a workspace to new work, unless it has live work", action(h.ArchiveWorkspace), bodyOptional)
	add(g, "POST /api/workspaces/{id}/unarchive", "unarchiveWorkspace", "Open an archived workspace to new work again", action(h.UnarchiveWorkspace), bodyOptional)
}
