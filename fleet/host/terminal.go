package host

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Terminals lists the terminals, oldest first. Since it started, the Host has heard only of those on Nodes that have been online.
func (h *Host) Terminals(_ context.Context, filter fleet.TerminalFilter, page fleet.PageRequest) (fleet.Page[fleet.Terminal], error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	return paging.Of(h.catalog.terminalsWhere(filter), page, func(t fleet.Terminal) string { return paging.Key(t.CreatedAt.UnixNano(), t.ID) },
		func(t fleet.Terminal) int { return 1024 + len(t.LocalPath) + len(t.AttachCommand) })
}

// Terminal returns one terminal.
func (h *Host) Terminal(_ context.Context, id string) (fleet.Terminal, error) {
	t, _, err := h.reachTerminal(id)
	if t.ID != "" {
		err = nil
	}
	return t.Terminal, err
}

// reachTerminal finds a terminal, and fails unless it has a link too.
func (h *Host) reachTerminal(id string) (mirroredTerminal, *link, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	for _, n := range h.catalog.nodes {
		if t, ok := n.terminals.byID[id]; ok {
			if t.Terminal = h.catalog.terminalView(t); n.link == nil {
				return t, nil, fleet.Errorf(fleet.ErrNodeOffline, "the terminal's Node %q is offline; try again when it is back", n.Name)
			}
			return t, n.link, nil
		} else if n.terminals.link == nil && strings.HasSuffix(id, terminalSuffix(n.ID)) {
			return t, nil, fleet.Errorf(fleet.ErrNodeOffline, "the Host has yet to hear from the terminal's Node %q; try again when it is back", n.Name)
		}
	}
	return mirroredTerminal{}, nil, notFound("terminal", id)
}

func (h *Host) linkOfNode(id string) (l *link, err error) {
	err = notFound("Node", id)
	h.catalog.withNode(id, func(n *node) {
		if l, err = n.link, nil; l == nil {
			err = n.errOffline()
		}
	})
	return l, err
}

// callTerminals makes a request, and mirrors the list that comes with its reply.
func (h *Host) callTerminals(ctx context.Context, l *link, request wire.TerminalCall) (wire.TerminalReply, error) {
	reply, err := call(ctx, l, wire.Message{Terminal: &request}, func(m wire.Message) *wire.TerminalReply { return m.Terminals })
	if err == nil {
		h.mirrorTerminals(l, &reply)
	}
	return reply, err
}

// auditTerminal comes before the act, so that nothing is done in a terminal without a record. did is a sentence that the terminal completes.
func (h *Host) auditTerminal(ctx context.Context, l *link, t fleet.Terminal, action, did string) error {
	category := fleet.AuditSecurity
	if action == "terminal.attached" { // each reload and reconnect is one, and they would bury the rest
		category = fleet.AuditAccess
	}
	record := h.act(ctx).record(category, action, t.ID, "%s the terminal %q in %q on the Node %q.", did, cmp.Or(t.Name, t.Program), t.LocalPath, l.nodeName)
	return h.change(record, func(*hoststore.Tx) {})
}

// OpenTerminal opens a terminal: a shell or an agent's own CLI in a placement or
// worktree, an ended session in its agent's CLI, or a client of a [fleet.TmuxSession].
func (h *Host) OpenTerminal(ctx context.Context, req fleet.TerminalRequest) (fleet.Terminal, error) {
	open, done, err := h.planTerminal(ctx, req)
	if err != nil {
		return fleet.Terminal{}, err
	}
	defer done()
	l, err := h.linkOfNode(open.NodeID)
	if err != nil {
		return fleet.Terminal{}, err
	}
	idOnNode := fleet.NewID()
	if req.IdempotencyKey != "" {
		idOnNode = fleet.DeriveID("terminal", h.act(ctx).by.ID, req.IdempotencyKey)
	}
	// A caller that hangs up must not leave a terminal that the audit lacks.
	ctx = context.WithoutCancel(ctx)
	reply, err := h.callTerminals(ctx, l, wire.TerminalCall{ID: idOnNode, Open: &open})
	if err != nil {
		return fleet.Terminal{}, err
	}
	t, err := h.Terminal(ctx, terminalID(l.nodeID, reply.ID))
	if err != nil {
		return t, fleet.Errorf(fleet.ErrConflict, "the terminal was closed, or its Node went offline, as soon as it had opened; look at the list of terminals")
	}
	if err := h.auditTerminal(ctx, l, t, "terminal.opened", "Opened"); err != nil {
		if reply.ID == idOnNode {
			_, _ = h.callTerminals(ctx, l, wire.TerminalCall{ID: idOnNode, Close: true}) // nobody can attach to it unaudited either
		}
		return fleet.Terminal{}, err
	}
	return t, nil
}

// planTerminal checks a request and finds its Node and folder. Until done is called, its workspace is not archived.
func (h *Host) planTerminal(ctx context.Context, req fleet.TerminalRequest) (open wire.OpenTerminal, done func(), err error) {
	if req, err = checkTerminalRequest(req); err != nil {
		return open, nil, err
	}
	open.TerminalRequest = req
	switch {
	case req.TmuxSession != "":
		return open, func() {}, nil
	case req.SessionID != "":
		s, err := h.Session(ctx, req.SessionID)
		switch {
		case err != nil:
			return open, nil, err
		case !s.State.Ended():
			return open, nil, fleet.Errorf(fleet.ErrConflict, "the session is live, and two programs must not write to one conversation; stop it first")
		case s.ResumeCommand == "":
			return open, nil, fleet.Errorf(fleet.ErrConflict, "%s has no command that would resume this session in a terminal", s.Agent)
		}
		open.PlacementID, open.Path, open.Agent, open.AgentSessionID = s.PlacementID, s.LocalPath, s.Agent, s.AgentSessionID
		open.WorktreeID, open.Name = s.WorktreeID, cmp.Or(req.Name, s.Name)
	}
	if open.WorktreeID != "" {
		done, err = h.planInWorktree(ctx, &open)
		return open, done, err
	}
	p, err := h.Placement(ctx, open.PlacementID)
	if err != nil {
		return open, nil, err
	}
	open.NodeID, open.Path = p.NodeID, cmp.Or(open.Path, p.LocalPath)
	done, err = h.BeginWork(p.WorkspaceID)
	return open, done, err
}

// planInWorktree also keeps the worktree from being archived.
func (h *Host) planInWorktree(ctx context.Context, open *wire.OpenTerminal) (func(), error) {
	var done func()
	release, err := h.claimWorktree(ctx, open.WorktreeID, false)
	if err != nil {
		return nil, err
	}
	w, _, err := h.reachWorktree(ctx, open.WorktreeID)
	if err == nil && w.State != fleet.WorktreeActive {
		err = errUnusable(w)
	}
	if err == nil {
		done, err = h.BeginWork(w.WorkspaceID)
	}
	if err != nil {
		release()
		return nil, err
	}
	open.NodeID, open.PlacementID, open.Path = w.NodeID, w.PlacementID, w.Path
	return func() { done(); release() }, nil
}

func checkTerminalRequest(req fleet.TerminalRequest) (_ fleet.TerminalRequest, err error) {
	places := 0
	for _, place := range []string{req.PlacementID, req.WorktreeID, req.SessionID, req.TmuxSession} {
		if place != "" {
			places++
		}
	}
	switch {
	case places != 1:
		return req, fleet.Errorf(fleet.ErrInvalid, "say where the terminal opens, with exactly one of placementId, worktreeId, sessionId and tmuxSession")
	case (req.TmuxSession == "") != (req.NodeID == ""):
		return req, fleet.Errorf(fleet.ErrInvalid, "nodeId and tmuxSession go together; give both or neither")
	case req.Agent != "" && (req.TmuxSession != "" || req.SessionID != ""):
		return req, fleet.Errorf(fleet.ErrInvalid, "an agent can be named only with a placement or a worktree")
	case req.Cols < 0 || req.Rows < 0:
		return req, fleet.Errorf(fleet.ErrInvalid, "cols and rows cannot be negative")
	}
	req.Name, err = optionalName("terminal", req.Name)
	return req, err
}

// RenameTerminal names a terminal, or takes its name away if the new one is empty. Its Node keeps the name.
func (h *Host) RenameTerminal(ctx context.Context, id string, req fleet.NameRequest) (fleet.Terminal, error) {
	name, err := optionalName("terminal", req.Name)
	if err != nil {
		return fleet.Terminal{}, err
	}
	t, l, err := h.reachTerminal(id)
	if err == nil {
		err = h.auditTerminal(ctx, l, t.Terminal, "terminal.renamed", "Gave the name "+strconv.Quote(name)+" to")
	}
	if err == nil {
		_, err = h.callTerminals(ctx, l, wire.TerminalCall{ID: t.idOnNode, Rename: &name})
	}
	if err != nil {
		return fleet.Terminal{}, err
	}
	return h.Terminal(ctx, id)
}

// CloseTerminal ends a terminal and the processes in it. One that is attached to a [fleet.TmuxSession] only detaches.
func (h *Host) CloseTerminal(ctx context.Context, id string) error {
	t, l, err := h.reachTerminal(id)
	if err != nil {
		return err
	}
	if err := h.auditTerminal(ctx, l, t.Terminal, "terminal.closed", "Closed"); err != nil {
		h.log.Warn("closing a terminal with no record of it", "err", err) // what fills the disk may be running there
	}
	_, err = h.callTerminals(ctx, l, wire.TerminalCall{ID: t.idOnNode, Close: true})
	return err
}
