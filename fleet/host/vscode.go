package host

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// VSCodeLinks returns the links that open a folder of a Node in VS Code. The Node is not asked about it.
func (h *Host) VSCodeLinks(ctx context.Context, nodeID, path, sshHost string) (fleet.VSCodeLinks, error) {
	n, err := h.Node(ctx, nodeID)
	if err != nil {
		return fleet.VSCodeLinks{}, err
	}
	return n.VSCode(path, sshHost)
}

// SetSSHHost sets how people reach a Node by SSH. Fleet itself never does.
func (h *Host) SetSSHHost(ctx context.Context, nodeID string, req fleet.SSHHostRequest) (fleet.Node, error) {
	sshHost, err := fleet.CleanSSHHost(req.SSHHost)
	if err != nil {
		return fleet.Node{}, err
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	n := h.catalog.nodes[nodeID]
	if n == nil {
		return fleet.Node{}, notFound("Node", nodeID)
	}
	row := n.Node
	row.SSHHost = sshHost
	audit := h.act(ctx).record(fleet.AuditSecurity, "node.configured", nodeID, "Set the SSH host of the Node %q to %q.", n.Name, sshHost)
	if err := h.change(audit, func(tx *hoststore.Tx) { tx.PutNode(row) }); err != nil {
		return fleet.Node{}, err
	}
	n.Node = row
	h.publishNode(n)
	return n.view(), nil
}

// loginOf returns as much of a Node's user and host name as makes an SSH host.
func loginOf(hello *wire.Hello) string {
	for _, text := range []string{hello.User + "@" + hello.Hostname, hello.Hostname} {
		if login, err := fleet.CleanSSHHost(text); err == nil {
			return login
		}
	}
	return ""
}
