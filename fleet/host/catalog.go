package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/policy"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// catalog mirrors the small tables. A change is committed first, with the lock held.
type catalog struct {
	mu         sync.Mutex
	nodes      map[string]*node
	workspaces map[string]fleet.Workspace
	placements map[string]fleet.Placement
	worktrees  map[string]*worktreeRow
	holds      map[string]*worktreeHold
	settings   fleet.Settings
	rules      policy.Set
	intake     intake
}

type node struct {
	hoststore.Node
	link  *link             // nil while it is offline
	seats map[string]string // its live sessions, by id, and the placement of each
	// renames paces the names that it gives itself, whose records would otherwise push the rest out of the audit.
	renames *rate.Limiter

	terminals terminalMirror
}

func newNode(row hoststore.Node) *node {
	return &node{Node: row, seats: map[string]string{}, renames: rate.NewLimiter(rate.Every(time.Hour), 10)}
}

func (n *node) view() fleet.Node {
	view := n.Node.Node
	view.Online, view.LiveSessions, view.Agents = n.link != nil, len(n.seats), n.agentViews()
	return view
}

func (c *catalog) load(ctx context.Context, h *Host) error {
	stored, err := h.store.Catalog(ctx)
	if err != nil {
		return err
	}
	if err := c.loadRules(ctx, h); err != nil {
		return err
	}
	last, err := h.store.LastRank(ctx)
	if err != nil {
		return err
	}
	c.nodes, c.workspaces, c.placements = map[string]*node{}, map[string]fleet.Workspace{}, map[string]fleet.Placement{}
	for _, n := range stored.Nodes {
		n.Rev = nextRev(n.Rev) // it is offline now, whatever a watcher last saw
		c.nodes[n.ID] = newNode(n)
	}
	for _, w := range stored.Workspaces {
		c.workspaces[w.ID], last = w, max(last, w.Order)
	}
	for _, p := range stored.Placements {
		c.placements[p.ID], last = p, max(last, p.Order)
	}
	if err := c.loadWorktrees(ctx, h); err != nil {
		return err
	}
	h.lastOrder.Store(last)
	c.settings = fleet.Settings{AutoResume: true}
	for _, s := range stored.Settings {
		c.settings = s
	}
	if _, ok := c.workspaces[fleet.ChatsID]; ok {
		return nil
	}
	audit := act{at: h.now()}.record(fleet.AuditWork, "workspace.created", fleet.ChatsID, "Created the built-in workspace Chats.")
	return h.putWorkspaces(audit, fleet.Workspace{ID: fleet.ChatsID, Name: "Chats", BuiltIn: true, CreatedAt: h.now()})
}

// takeSeat counts a session against its Node's capacity, and keeps its placement from being changed.
func (c *catalog) takeSeat(sessionID, placementID string) (fleet.Placement, fleet.Node, *link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, ok := c.placements[placementID]
	if !ok {
		return p, fleet.Node{}, nil, notFound("placement", placementID)
	}
	if err := c.admitWork(p.WorkspaceID); err != nil {
		return p, fleet.Node{}, nil, err
	}
	n := c.nodes[p.NodeID]
	switch {
	case n.link == nil:
		return p, fleet.Node{}, nil, n.errOffline()
	case len(n.seats) >= n.MaxSessions:
		return p, fleet.Node{}, nil, fleet.Errorf(fleet.ErrNodeFull,
			"the Node %q is full (%d of %d sessions); stop one, or raise its --max-sessions", n.Name, len(n.seats), n.MaxSessions)
	}
	n.seats[sessionID] = p.ID
	return p, n.view(), n.link, nil
}

// withNode calls use with the lock held, if the Node exists, and reports whether it does.
func (c *catalog) withNode(id string, use func(*node)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.nodes[id]
	if n != nil {
		use(n)
	}
	return n != nil
}

func (c *catalog) seated(nodeID string) (ids []string) {
	c.withNode(nodeID, func(n *node) { ids = slices.Collect(maps.Keys(n.seats)) })
	return ids
}

func (c *catalog) hasPlacement(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, ok := c.placements[id]
	return ok
}

// refuseInUse fails if a placement that matches has a live session or a worktree. The lock is held.
func (c *catalog) refuseInUse(what string, match func(fleet.Placement) bool) error {
	for _, n := range c.nodes {
		for sessionID, placementID := range n.seats {
			if match(c.placements[placementID]) {
				return fleet.Errorf(fleet.ErrInUse, "the %s is in use by the session %s on %q; stop it first", what, sessionID, n.Name)
			}
		}
	}
	return c.refuseOrphaning(what, match)
}

func (n *node) errOffline() error {
	remedy := "start fleet-node on it"
	if n.BuiltIn {
		remedy = "restart fleet-host without --no-local-node"
	}
	return fleet.Errorf(fleet.ErrNodeOffline, "the Node %q is offline; %s, or choose another", n.Name, remedy)
}
