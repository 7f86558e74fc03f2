package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

type worktreeQuery struct {
	param.Place
	PlacementID string              `query:"placementId" doc:"Only those of this placement."`
	State       fleet.WorktreeState `query:"state" enum:"active,missing,archived,all" doc:"If absent, those that are not archived."`
	HasChanges  string              `query:"hasChanges" enum:"true,false" doc:"Whether any file differs from where it left its base."`
	Branch      string              `query:"branch" doc:"The whole name of its branch."`
	LastSync    fleet.SyncResult    `query:"lastSync" enum:"synced,conflicted,never"`
	Review      fleet.ReviewState   `query:"review" enum:"none,working,waiting,approved,integrated" doc:"Those that are waiting make up the review queue."`
	Match       string              `query:"match" doc:"Part of a name or a branch, in any case, or the start of an id."`
	Sort        string              `query:"sort" enum:"createdAt,activeAt,name,branch,changedFiles,ahead,behind,lastSync" doc:"createdAt if absent."`
	Order       string              `query:"order" enum:"asc,desc" doc:"If absent, names rise, and times and figures fall."`
	param.Page
}

func (s *server) addWorktreeRoutes() {
	h, g := s.host, group{s, "Worktrees"}
	add(g, "GET /api/worktrees", "worktrees", "List worktrees, with their figures",
		func(ctx context.Context, in *worktreeQuery) (fleet.Page[fleet.Worktree], error) {
			filter := fleet.WorktreeFilter{
				WorkspaceID: in.WorkspaceID, PlacementID: in.PlacementID, NodeID: in.NodeID, State: in.State, Branch: in.Branch,
				LastSync: in.LastSync, Review: in.Review, Match: in.Match, Sort: in.Sort, Order: in.Order,
			}
			if in.HasChanges != "" {
				filter.HasChanges = new(in.HasChanges == "true")
			}
			return h.Worktrees(ctx, filter, fleet.PageRequest(in.Page))
		}, filteredBy[fleet.WorktreeFilter])
	add(g, "POST /api/worktrees", "createWorktree", "Make a worktree of a placement, with no session",
		withBody(func(ctx context.Context, req fleet.WorktreeRequest) (fleet.Worktree, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.CreateWorktree(ctx, req)
		}), creates)
	add(g, "GET /api/worktrees/{id}", "worktree", "Read a worktree", byID(h.Worktree))
	remove(g, "DELETE /api/worktrees/{id}", "deleteWorktree", "Archive a worktree, unless it is in use or work would be lost", h.DeleteWorktree)
	add(g, "POST /api/worktrees/{id}/refresh", "refreshWorktree", "Take a worktree's figures now", action(h.RefreshWorktree), bodyOptional)
	add(g, "POST /api/worktrees/{id}/sync", "syncWorktree", "Fetch a worktree's base and merge it in, unless that conflicts", action(h.SyncWorktree), bodyOptional)
	add(g, "GET /api/worktrees/{id}/archive", "previewArchive", "Say what archiving a worktree would take away", byID(h.PreviewArchive))
	add(g, "POST /api/worktrees/{id}/archive", "archiveWorktree", "Archive a worktree, first saving its work under a git ref if forced",
		byIDWithBody(func(ctx context.Context, id string, req fleet.ArchiveRequest) (fleet.Archived, error) {
			if p, _ := fleet.PrincipalFrom(ctx); req.Force && !p.Can(fleet.ScopeApprove) {
				return fleet.Archived{}, p.Require(fleet.ScopeApprove)
			}
			return h.ArchiveWorktree(ctx, id, req)
		}), bodyOptional)
	add(g, "POST /api/worktrees/{id}/restore", "restoreWorktree", "Bring back an archived or missing worktree, with its saved work", action(h.RestoreWorktree), bodyOptional)
	add(g, "GET /api/placements/{id}/branches", "branches", "List the bases that a worktree of a placement could have", byID(h.Branches))
}
