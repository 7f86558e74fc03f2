package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
	"github.com/agentfleet/agentfleet/transport"
)

func (s *server) addRoutes() {
	s.addHostRoutes()
	s.addRetentionRoutes()
	s.addNodeRoutes()
	s.addDoctorRoutes()
	s.addWorkspaceRoutes()
	s.addSpaceRoutes()
	s.addWorktreeRoutes()
	s.addReviewRoutes()
	s.addSessionRoutes()
	s.addAgentSessionRoutes()
	s.addScreenRoutes()
	s.addSearchRoutes()
	s.addCompactRoutes()
	s.addTurnRoutes()
	s.addInboxRoutes()
	s.addRuleRoutes()
	s.addQuestionRoutes()
	s.addFileRoutes()
	s.addTerminalRoutes()
}

func (s *server) addHostRoutes() {
	h, g := s.host, group{s, "Host"}
	add(g, "GET /api/health", "health", "Say that the Host is serving", plain(func(context.Context) (openapi.Health, error) {
		return openapi.Health{Status: "ok", HostID: h.ID()}, nil
	}))
	add(g, "GET /api/host", "info", "Give its id, fingerprint, version and public URL", plain(h.Info))
	add(g, "GET /api/settings", "settings", "Read the Host's settings", plain(h.Settings))
	add(g, "PUT /api/settings", "setSettings", "Replace the Host's settings", withBody(h.SetSettings))
	add(g, "GET /api/audit", "audit", "List who changed what, newest first",
		func(ctx context.Context, in *struct {
			Category fleet.AuditCategory `query:"category" enum:"security,decision,work,access,refusal"`
			ActorID  string              `query:"actorId" doc:"Only what this person, token or Node did."`
			TargetID string              `query:"targetId" doc:"Only what was done to this."`
			param.Page
		}) (fleet.Page[fleet.AuditRecord], error) {
			return h.Audit(ctx, fleet.AuditFilter{Category: in.Category, ActorID: in.ActorID, TargetID: in.TargetID}, fleet.PageRequest(in.Page))
		}, filteredBy[fleet.AuditFilter])
}

func (s *server) addNodeRoutes() {
	h, g := s.host, group{s, "Nodes"}
	add(g, "POST /api/enrollment-grants", "createGrant", "Make a grant with which one Node can enroll",
		withBody(s.createGrant), creates, bodyOptional)
	add(g, "GET /api/nodes", "nodes", "List the Nodes, in the order of their enrollment", paged(h.Nodes))
	add(g, "GET /api/nodes/{id}", "node", "Read a Node", byID(h.Node))
	add(g, "PATCH /api/nodes/{id}", "renameNode", "Rename a Node", byIDWithBody(h.RenameNode))
	remove(g, "DELETE /api/nodes/{id}", "forgetNode", "Forget a Node that will not return, and revoke its key", h.ForgetNode)
	add(g, "GET /api/nodes/{id}/folders", "folders", "List the folders in a folder of a Node, as far as its owner allows",
		func(ctx context.Context, in *struct {
			param.Resource
			Path string `query:"path" doc:"An absolute path on the Node. If absent, the allowed folders or the home folder."`
		}) (fleet.FolderList, error) {
			return h.Folders(ctx, in.ID, in.Path)
		})
}

func (s *server) createGrant(ctx context.Context, req fleet.GrantRequest) (fleet.EnrollmentGrant, error) {
	grant, err := s.host.CreateGrant(ctx, req)
	if address, unusable := transport.ParseHostURL(req.URL); err == nil && unusable == nil && !s.sites.Knows(address) {
		grant.Note = "The Host does not answer to the name in " + address + ". Restart it with that as --public-url, or in FLEET_ALLOWED_HOSTS, before running this."
	}
	return grant, err
}

func (s *server) addWorkspaceRoutes() {
	h, g := s.host, group{s, "Workspaces"}
	add(g, "GET /api/workspaces", "workspaces", "List the workspaces, by their order", paged(h.Workspaces))
	add(g, "POST /api/workspaces", "createWorkspace", "Create a workspace", withBody(h.CreateWorkspace), creates)
	add(g, "GET /api/workspaces/{id}", "workspace", "Read a workspace", byID(h.Workspace))
	add(g, "PATCH /api/workspaces/{id}", "renameWorkspace", "Rename a workspace", byIDWithBody(h.RenameWorkspace))
	remove(g, "DELETE /api/workspaces/{id}", "deleteWorkspace", "Delete a workspace and its placements, but no folder", h.DeleteWorkspace)
	add(g, "POST /api/workspaces/{id}/move", "moveWorkspace", "Put a workspace before or after another", byIDWithBody(h.MoveWorkspace), bodyOptional)

	add(g, "GET /api/placements", "placements", "List placements, by their order",
		func(ctx context.Context, in *struct {
			param.Place
			param.Page
		}) (fleet.Page[fleet.Placement], error) {
			return h.Placements(ctx, fleet.PlacementFilter(in.Place), fleet.PageRequest(in.Page))
		}, filteredBy[fleet.PlacementFilter])
	add(g, "POST /api/placements", "createPlacement", "Place a workspace in a folder of a Node", withBody(h.CreatePlacement), creates)
	add(g, "GET /api/placements/{id}", "placement", "Read a placement", byID(h.Placement))
	add(g, "PATCH /api/placements/{id}", "repointPlacement", "Move a placement to another folder", byIDWithBody(h.RepointPlacement))
	remove(g, "DELETE /api/placements/{id}", "deletePlacement", "Delete a placement, but not its folder", h.DeletePlacement)
	add(g, "POST /api/placements/{id}/move", "movePlacement", "Put a placement before or after another, in its own workspace or a different one",
		byIDWithBody(h.MovePlacement), bodyOptional)
}

func (s *server) addSessionRoutes() {
	h, g := s.host, group{s, "Sessions"}
	add(g, "GET /api/sessions", "sessions", "List sessions, newest first",
		func(ctx context.Context, in *struct {
			param.Place
			WorktreeID string `query:"worktreeId" doc:"Only those in this worktree."`
			Live       bool   `query:"live" doc:"Only those that have not ended."`
			Match      string `query:"match" doc:"A whole name, in any case, or the start of an id."`
			param.Page
		}) (fleet.Page[fleet.Session], error) {
			filter := fleet.SessionFilter{WorkspaceID: in.WorkspaceID, NodeID: in.NodeID, WorktreeID: in.WorktreeID, Live: in.Live, Match: in.Match}
			return h.Sessions(ctx, filter, fleet.PageRequest(in.Page))
		}, filteredBy[fleet.SessionFilter])
	add(g, "POST /api/sessions", "createSession", "Start a session in a placement",
		withBody(func(ctx context.Context, req fleet.SessionRequest) (_ fleet.Session, err error) {
			if req.YOLO, err = permittedYOLO(ctx, req.YOLO); err != nil {
				return fleet.Session{}, err
			}
			req.IdempotencyKey = repeatOf(ctx).key
			restoreUploads(ctx, req.Attachments)
			return h.CreateSession(ctx, req)
		}), creates, carriesUploads)
	add(g, "POST /api/sessions/clear-ended", "clearEnded", "Delete the ended sessions that cannot be resumed",
		withBody(func(ctx context.Context, _ empty) (fleet.Cleared, error) { return h.ClearEnded(ctx) }), bodyOptional)
	add(g, "GET /api/sessions/{id}", "session", "Read a session", byID(h.Session))
	add(g, "PATCH /api/sessions/{id}", "updateSession", "Set a session's name, its tags, or both", byIDWithBody(h.UpdateSession))
	remove(g, "DELETE /api/sessions/{id}", "dismissSession", "Delete an ended session and its transcript", h.DismissSession)
	add(g, "POST /api/sessions/{id}/move", "moveSession", "Put a session before or after another of its placement", byIDWithBody(h.MoveSession), bodyOptional)
	add(g, "POST /api/sessions/{id}/cancel", "cancel", "Cancel the running turn and keep the agent", byIDWithBody(h.Cancel), bodyOptional)
	add(g, "POST /api/sessions/{id}/stop", "stop", "End the agent and every process that it started", action(h.Stop), bodyOptional)
	add(g, "POST /api/sessions/{id}/resume", "resume", "Start an ended session's agent again, with no prompt", action(h.Resume), bodyOptional)
	add(g, "GET /api/sessions/{id}/transcript", "transcript", "Read the newest entries, oldest first, paging backwards", pagedByID(h.Transcript))
	add(g, "GET /api/sessions/{id}/controls", "controls", "Read the slash commands and pickers that the agent offers", byID(h.Controls))
	add(g, "POST /api/sessions/{id}/controls", "pick", "Set one of a live session's pickers", byIDWithBody(h.Pick))
}

func (s *server) addTurnRoutes() {
	const turn = "/api/sessions/{id}/turns/{turnId}"
	h, g := s.host, group{s, "Turns"}
	add(g, "POST /api/sessions/{id}/prompt", "prompt", "Send a prompt, which waits in the queue if a turn is running",
		byIDWithBody(func(ctx context.Context, id string, req fleet.PromptRequest) (fleet.Turn, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			restoreUploads(ctx, req.Attachments)
			return h.Prompt(ctx, id, req)
		}), carriesUploads)
	add(g, "GET /api/sessions/{id}/queue", "queue", "List the prompts that have not gone to the agent", pagedByID(h.Queue))
	add(g, "GET "+turn, "turn", "Read a turn", byTurn(h.Turn))
	add(g, "PATCH "+turn, "editTurn", "Rewrite a prompt that has not gone to the agent",
		func(ctx context.Context, in *struct {
			param.Turn
			Body fleet.PromptRequest
		}) (fleet.Turn, error) {
			return h.EditTurn(ctx, in.ID, in.TurnID, in.Body)
		}, carriesPrompt)
	add(g, "DELETE "+turn, "withdrawTurn", "Take a prompt out of the queue", byTurn(h.WithdrawTurn))
	add(g, "POST "+turn+"/release", "releaseTurn", "Put a held or undelivered prompt first, and let the queue run", turnAction(h.ReleaseTurn), bodyOptional)
	add(g, "POST "+turn+"/send-now", "sendNow", "Cancel the running turn and run a waiting prompt next", turnAction(h.SendNow), bodyOptional)
}

func (s *server) addInboxRoutes() {
	h, g := s.host, group{s, "Inbox"}
	add(g, "GET /api/approvals", "approvals", "List the approvals that wait for an answer, oldest first",
		func(ctx context.Context, in *struct {
			SessionID string `query:"sessionId" doc:"Only those of this session."`
			param.Page
		}) (fleet.Page[fleet.Approval], error) {
			return h.Approvals(ctx, in.SessionID, fleet.PageRequest(in.Page))
		})
	add(g, "GET /api/approvals/{id}", "approval", "Read an approval, pending or not", byID(h.Approval))
	add(g, "POST /api/approvals/{id}", "decide", "Answer an approval", byIDWithBody(h.Decide))
	add(g, "GET /api/signals", "signals", "List what needs a person, oldest first", paged(h.Signals))
	remove(g, "DELETE /api/signals/{id}", "dismissSignal", "Close a signal that has been seen", h.DismissSignal)
}

// permittedYOLO returns the YOLO of a request that starts a session. YOLO approves everything in advance,
// so a caller who may not approve can neither ask for it nor come by it as a Node's default.
func permittedYOLO(ctx context.Context, asked *bool) (*bool, error) {
	p, _ := fleet.PrincipalFrom(ctx)
	if asked != nil && *asked {
		return asked, p.Require(fleet.ScopeApprove)
	}
	if p.Can(fleet.ScopeApprove) {
		return asked, nil
	}
	return new(false), nil
}
