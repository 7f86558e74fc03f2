package host

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Nodes lists the Nodes, in the order of their enrollment.
func (h *Host) Nodes(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Node], error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	var list []fleet.Node
	for _, n := range h.catalog.nodes {
		list = append(list, n.view().ShownTo(ctx))
	}
	return paging.Of(list, page, func(n fleet.Node) string { return paging.Key(n.EnrolledAt.UnixNano(), n.ID) }, nil)
}

// Node returns one Node.
func (h *Host) Node(ctx context.Context, id string) (view fleet.Node, err error) {
	if !h.catalog.withNode(id, func(n *node) { view = n.view().ShownTo(ctx) }) {
		err = notFound("Node", id)
	}
	return view, err
}

// RenameNode renames a Node, which keeps its id, placements and sessions.
func (h *Host) RenameNode(ctx context.Context, id string, req fleet.NameRequest) (fleet.Node, error) {
	name, err := fleet.CleanName("Node", req.Name)
	if err != nil {
		return fleet.Node{}, err
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	n := h.catalog.nodes[id]
	if n == nil {
		return fleet.Node{}, notFound("Node", id)
	}
	if other := h.catalog.nodeNamed(name); other != nil && other != n {
		return fleet.Node{}, fleet.Errorf(fleet.ErrConflict, "there is already a Node named %q; choose another name", other.Name)
	}
	renamed := n.Node
	renamed.Name = name
	if err := h.change(h.act(ctx).renamedNode(id, n.Name, name), func(tx *hoststore.Tx) { tx.PutNode(renamed) }); err != nil {
		return fleet.Node{}, err
	}
	n.Node = renamed
	h.publishNode(n)
	if l := n.link; l != nil {
		// A Node that misses this learns its name when it next connects.
		h.spawn(func() { _, _ = l.request(h.ctx, wire.Message{Rename: name}) })
	}
	return n.view(), nil
}

func (a act) renamedNode(id, from, to string) auditstore.Record {
	return a.record(fleet.AuditSecurity, "node.renamed", id, "Renamed the Node %q to %q.", from, to)
}

// ForgetNode removes a Node that will not return. Its key is revoked, its
// placements go, and its running turns are interrupted. Its transcripts stay.
// If it does connect again, it is told to stop its agents.
func (h *Host) ForgetNode(ctx context.Context, id string) error {
	seated, err := h.removeNode(ctx, id)
	h.eachSession(seated, h.settleIfOrphaned)
	h.signals.replace(id+clockSignal, nil)
	h.signals.replace(id+cloneSignal, nil)
	return err
}

func (h *Host) removeNode(ctx context.Context, id string) (seated []string, err error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	n := h.catalog.nodes[id]
	switch {
	case n == nil:
		return nil, notFound("Node", id)
	case n.BuiltIn && n.link != nil:
		return nil, fleet.Errorf(fleet.ErrConflict, "%q is the Host's built-in Node; start the Host with --no-local-node first", n.Name)
	}
	audit := h.act(ctx).record(fleet.AuditSecurity, "node.forgotten", id, "Forgot the Node %q and revoked its key.", n.Name)
	err = h.change(audit, func(tx *hoststore.Tx) {
		tx.DeleteNode(id)
		tx.Revoke(n.PublicKey)
	})
	if err != nil {
		return nil, err
	}
	if n.link != nil {
		n.link.cancel()
	}
	delete(h.catalog.nodes, id)
	h.dropTerminals(n, nil)
	h.dropPlacements(func(p fleet.Placement) bool { return p.NodeID == id })
	h.hub.change(fleet.ResourceNode, id, nextRev(n.Rev), nil)
	return slices.Collect(maps.Keys(n.seats)), nil
}

// publishNode tells watchers that a Node has changed. The catalog's lock is held.
func (h *Host) publishNode(n *node) {
	n.Rev = nextRev(n.Rev)
	h.hub.change(fleet.ResourceNode, n.ID, n.Rev, n.view())
}

func (c *catalog) findNode(match func(*node) bool) *node {
	for _, n := range c.nodes {
		if match(n) {
			return n
		}
	}
	return nil
}

func (c *catalog) nodeNamed(name string) *node {
	return c.findNode(func(n *node) bool { return strings.EqualFold(n.Name, name) })
}
