package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// CreateSession starts a session in a placement. It returns once the session is
// stored; the agent starts meanwhile. A full or offline Node, a missing folder
// or agent program, and what the Node's owner forbids are refused, with nothing stored.
func (h *Host) CreateSession(ctx context.Context, req fleet.SessionRequest) (fleet.Session, error) {
	return h.createSession(ctx, idFor(ctx, "session", req.IdempotencyKey), req, func(*session) {})
}

// createSession is CreateSession for a given id. prepare adds to the commit that creates it, ahead of the first prompt.
func (h *Host) createSession(ctx context.Context, id string, req fleet.SessionRequest, prepare func(*session)) (fleet.Session, error) {
	name, err := optionalName("session", req.Name)
	if err != nil {
		return fleet.Session{}, err
	}
	var first hoststore.Turn
	if strings.TrimSpace(req.Prompt) != "" || len(req.Attachments) > 0 {
		if first, err = h.draft(fleet.PromptRequest{Prompt: req.Prompt, Attachments: req.Attachments}); err != nil {
			return fleet.Session{}, err
		}
		first.ID = fleet.NewID()
	}
	defer func() { h.stash.drop(first.Stash) }()
	s, err := h.reserve(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	if s.exists {
		return s.view(), nil
	}
	if err := s.chooseWorktree(&req); err != nil {
		return fleet.Session{}, err
	}
	if req.Worktree != nil { // a checkout can outlast its request, and a repeat must not begin it again
		ctx = context.WithoutCancel(ctx)
	}
	s.skipSetup = req.SkipSetup
	create := func(did string, n fleet.Node) {
		s.ID, s.Name, s.State, s.Order = s.id, name, fleet.StateQueued, h.nextOrder()
		s.CreatedAt, s.ActiveAt = h.now(), h.now()
		s.audit(h.act(ctx), "session.started", s.describeLaunch(did, n))
		prepare(s)
		if first.ID != "" {
			s.addPrompt(first, h.act(ctx))
		}
	}
	var other string
	if req.AgentSessionID == "" && !req.Follow {
		start := wire.Start{Agent: strings.TrimSpace(req.Agent), WorktreeID: req.WorktreeID}
		err = s.launch(ctx, req.PlacementID, start, req.YOLO, func(n fleet.Node) { create("Started", n) })
	} else if other, err = s.takeOver(ctx, req, create); other != "" {
		return h.takeOverAgain(ctx, other, req.Follow)
	}
	if err != nil {
		return fleet.Session{}, err
	}
	s.exists, first.Stash = true, "" // the session has it now
	return s.view(), nil
}

// Resume starts an ended session's agent again, on the same conversation, with
// no prompt. A session that is live is returned as it is.
func (h *Host) Resume(ctx context.Context, id string) (fleet.Session, error) {
	s, err := h.open(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	if !s.State.Ended() && !s.Stopping && !s.Following {
		return s.view(), nil
	}
	if err := s.commitLive(ctx, func() { s.Alert = nil }); err != nil {
		return fleet.Session{}, err
	}
	return s.view(), nil
}

// commitLive is commit for a change that needs an agent: if the session has ended, the same commit resumes it.
func (s *session) commitLive(ctx context.Context, edit func()) error {
	switch {
	case s.Stopping:
		return fleet.Errorf(fleet.ErrConflict, "the session is being stopped; try again once it has")
	case !s.State.Ended() && s.Following:
		return errFollowing
	case !s.State.Ended():
		return s.commit(edit)
	}
	return s.relaunch(ctx, false, edit)
}

// relaunch resumes an ended session, or follows it again.
func (s *session) relaunch(ctx context.Context, follow bool, edit func()) error {
	if err := s.host.refuseResume(s.Session); err != nil {
		return err
	}
	start := wire.Start{Agent: s.Agent, AgentSessionID: s.Ready.AgentSessionID, Follow: follow, History: s.History, WorktreeID: s.WorktreeID}
	if s.Prompted {
		start.LeftAt = s.LeftAt
	}
	return s.launch(ctx, s.PlacementID, start, new(s.YOLO), func(n fleet.Node) {
		s.audit(s.host.act(ctx), "session.resumed", s.describeLaunch("Resumed", n))
		edit()
	})
}

func (r *record) describeLaunch(did string, n fleet.Node) string {
	mode := "asking first"
	if r.YOLO {
		mode = "YOLO"
	} else if r.Following {
		mode = "read-only"
	}
	return fmt.Sprintf("%s %q (%s) at %q on the Node %q, as", did, r.Agent, mode, r.LocalPath, n.Name)
}

// refuseResume says why an ended session cannot be resumed, if it cannot.
func (h *Host) refuseResume(row hoststore.Session) error {
	why := h.neverResumes(row)
	if why == "" {
		if err := h.catalog.refuseArchivedAt(row.PlacementID); err != nil || row.WorktreeID == "" || h.catalog.hasWorktree(row.WorktreeID) {
			return err
		}
		why = "its worktree is archived or missing, and would have to be restored"
	}
	return fleet.Errorf(fleet.ErrSessionEnded, "the session has ended and cannot be resumed, because %s; start a new one", why)
}

// neverResumes gives the reason, if there is one, that no unarchiving or restoring can take away.
func (h *Host) neverResumes(row hoststore.Session) string {
	switch {
	case row.Ready.AgentSessionID == "" && row.Setup == "":
		return "it never reached its agent"
	case row.Prompted && !row.Ready.CanResume:
		return "its agent cannot load an earlier conversation"
	case !h.catalog.hasPlacement(row.PlacementID):
		return "its placement is gone"
	}
	return ""
}

// launch takes a seat on a Node, has the Node check that the agent can start, and commits edit with the start command.
// A nil yolo is the Node's default.
func (s *session) launch(ctx context.Context, placementID string, start wire.Start, yolo *bool, edit func(fleet.Node)) error {
	h := s.host
	p, n, l, err := h.catalog.takeSeat(s.id, placementID)
	if err != nil {
		return err
	}
	start.Path, start.YOLO = p.LocalPath, *cmp.Or(yolo, &n.YOLO)
	start.Setup = s.setupCommand(p.WorkspaceID)
	leave, err := s.enterWorktree(ctx, l, &start)
	check := wire.Message{CheckStart: &wire.CheckStart{SessionID: s.id, Start: start}}
	var startable wire.Startable
	if err == nil {
		s.unlocked(func() {
			startable, err = call(ctx, l, check, func(m wire.Message) *wire.Startable { return m.Startable })
		})
	}
	if err == nil {
		s.online = true
		err = s.commit(func() {
			s.WorkspaceID, s.PlacementID, s.NodeID, s.LocalPath, s.WorktreeID = p.WorkspaceID, p.ID, p.NodeID, start.Path, start.WorktreeID
			s.Agent, s.YOLO, s.Holder = oneLine(startable.Agent, maxWord), start.YOLO, l.Peer()
			s.Following, s.Terminal, s.History = start.Follow, fleet.Followed{}, cmp.Or(s.History, startable.History)
			edit(n)
			launched := fleet.Activity{Kind: fleet.SessionResumed, At: h.now(), Actor: h.act(ctx).by.Name}
			if s.Epoch == 0 {
				launched.Kind = fleet.SessionStarted
			}
			s.happened(launched)
			s.begin(max(s.Epoch, min(startable.Epoch, wire.MaxEpoch/2)) + 1)
			s.awaitSetup(start.Setup, startable.SetupDue)
		})
	}
	h.catalog.withNode(p.NodeID, func(n *node) {
		if err != nil {
			delete(n.seats, s.id)
		}
		h.publishNode(n)
	})
	if err != nil {
		s.online = false
		leave()
		return err
	}
	s.follow(l) // if the link has gone meanwhile, relink is waiting for this session
	return nil
}

// idFor returns a new id, or the one that belongs to a caller's idempotency key.
func idFor(ctx context.Context, scope, key string) string {
	if key == "" {
		return fleet.NewID()
	}
	p, _ := fleet.PrincipalFrom(ctx)
	return fleet.DeriveID(scope, p.ID, key)
}
