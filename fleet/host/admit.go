package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	builtInName = "local"

	// After a burst of refusals, each waits this long for its answer, and only one in that time is recorded.
	refusalDelay = time.Second
	refusalBurst = 20
)

var errRevoked = fleet.Errorf(fleet.ErrUnauthorized,
	"the Host has forgotten this Node, or another machine has enrolled under its name; to enroll again, run a new connect command from `fleet nodes add`")

// applicant is a peer that has proved a key and asks to be let in as a Node.
type applicant struct {
	key     []byte
	builtIn bool // it came through the Host's own process, and needs no grant
	wire.Hello
}

// admit decides on an applicant, enrolling it if it brings a grant.
func (h *Host) admit(a *applicant, hello []byte) (fleet.Node, error) {
	if err := json.Unmarshal(hello, &a.Hello); err != nil {
		return fleet.Node{}, fleet.Errorf(fleet.ErrInvalid, "the Node's greeting cannot be read: %v", err)
	}
	vetHello(&a.Hello)
	if a.HostID != "" && a.HostID != h.ID() {
		return fleet.Node{}, fleet.Errorf(fleet.ErrInvalid, "the Host id %.64q is not this Host's, which is %s; check --host-id", a.HostID, h.ID())
	}
	if err := h.refuseClone(a); err != nil {
		return fleet.Node{}, err
	}

	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	known := h.catalog.nodeWithKey(a.key)
	if a.builtIn && known == nil {
		return h.enrollBuiltIn(a)
	}
	if a.Grant != "" {
		grant, spent, err := h.checkGrant(a.Grant, a.key)
		if err != nil {
			return fleet.Node{}, err
		}
		if !spent {
			return h.enrollWithGrant(a, known, grant)
		}
	}
	if known != nil {
		return h.readmit(a, known), nil
	}
	if revoked, err := h.store.Revoked(h.ctx, a.key); err != nil {
		return fleet.Node{}, err
	} else if revoked {
		return fleet.Node{}, errRevoked
	}
	return fleet.Node{}, fleet.Errorf(fleet.ErrUnauthorized, "this Node is not enrolled with the Host; run a connect command from `fleet nodes add`")
}

// noteRefusal records that an applicant was refused, or slows it down if too many are.
func (h *Host) noteRefusal(a *applicant, why error) {
	if !h.refusals.Allow() {
		time.Sleep(refusalDelay)
		return
	}
	h.log.Warn("refused a Node", "hostname", titleOf(a.Hostname), "why", why)
	audit := h.actOfNode("", "a stranger").record(fleet.AuditRefusal, "node.refused", "",
		"Refused a machine that calls itself %q (%s): %v", titleOf(a.Hostname), enroll.FingerprintOf(a.key), why)
	_ = h.update(func(tx *hoststore.Tx) { tx.Audit(audit) }) // the log has it
}

// readmit lets a known Node in, even if what it says of itself cannot be stored: Stop must work on a full disk.
func (h *Host) readmit(a *applicant, n *node) fleet.Node {
	was := n.Name
	// The Host owns the name: a Node's wish counts only if the Host's has not changed since it last heard.
	if name, err := fleet.CleanName("Node", a.Name); err == nil && a.KnownName == n.Name && h.catalog.nodeNamed(name) == nil && n.renames.Allow() {
		n.Name = name
	}
	n.Node = h.described(n.Node, a)
	err := h.update(func(tx *hoststore.Tx) {
		if tx.PutNode(n.Node); n.Name != was {
			tx.Audit(h.actOfNode(n.ID, n.Name).renamedNode(n.ID, was, n.Name))
		}
	})
	if err != nil {
		h.log.Error("cannot store a Node's details", "node", n.Name, "err", err)
	}
	return n.view()
}

func (h *Host) enrollWithGrant(a *applicant, known *node, grant hoststore.Grant) (fleet.Node, error) {
	wanted := cmp.Or(a.Name, a.Hostname)
	if a.Name == "" && known != nil {
		wanted = known.Name
	}
	name, err := fleet.CleanName("Node", wanted)
	if err != nil {
		return fleet.Node{}, err
	}
	named := h.catalog.nodeNamed(name)
	switch {
	case named == nil || named == known:
	case named.BuiltIn:
		return fleet.Node{}, fleet.Errorf(fleet.ErrConflict, "%q is the name of the Host's built-in Node; choose another with --name", named.Name)
	case a.Name == "" && named.link != nil:
		// Two machines often share a host name, and neither owner means to replace the other.
		return fleet.Node{}, fleet.Errorf(fleet.ErrConflict,
			"a Node named %q is online; give this one another name with --name, or pass --name=%q to take its place", named.Name, named.Name)
	}
	grant.UsedBy = a.key
	return h.enroll(a, cmp.Or(named, known), name, &grant)
}

func (h *Host) enrollBuiltIn(a *applicant) (fleet.Node, error) {
	if n := h.catalog.findNode(func(n *node) bool { return n.BuiltIn }); n != nil {
		return h.enroll(a, n, n.Name, nil)
	}
	base, err := fleet.CleanName("Node", cmp.Or(a.Name, builtInName))
	if err != nil {
		return fleet.Node{}, err
	}
	name := base
	for i := 2; h.catalog.nodeNamed(name) != nil; i++ {
		name = fmt.Sprintf("%s-%d", base, i)
	}
	return h.enroll(a, nil, name, nil)
}

// enroll gives the applicant's key to a Node, or to a new one if n is nil. A key that the Node had before is revoked.
func (h *Host) enroll(a *applicant, n *node, name string, grant *hoststore.Grant) (fleet.Node, error) {
	did := "Reclaimed"
	if n == nil {
		did = "Enrolled"
		n = newNode(hoststore.Node{})
		n.ID, n.EnrolledAt, n.BuiltIn = fleet.NewID(), h.cfg.Now().UTC(), a.builtIn
	}
	row := h.described(n.Node, a)
	row.Name = name
	former := h.catalog.nodeWithKey(a.key) // the Node that this machine was until now
	how := "as the built-in one"
	if grant != nil {
		how = "with the grant " + grant.ID
	}
	audit := h.actOfNode(n.ID, name).record(fleet.AuditSecurity, "node.enrolled", n.ID, "%s the Node %q %s. Its fingerprint is %s.", did, name, how, row.Fingerprint)
	err := h.change(audit, func(tx *hoststore.Tx) {
		if former != nil && former != n {
			keyless := former.Node
			keyless.PublicKey = nil
			tx.PutNode(keyless)
		}
		tx.Revoke(n.PublicKey)
		tx.Reinstate(a.key)
		tx.PutNode(row)
		if grant != nil {
			tx.PutGrant(*grant)
		}
	})
	if err != nil {
		return fleet.Node{}, err
	}
	if former != nil {
		former.PublicKey = nil
	}
	n.Node = row
	h.catalog.nodes[n.ID] = n
	h.log.Info("enrolled a Node", "node", n.Name, "id", n.ID, "fingerprint", n.Fingerprint)
	return n.view(), nil
}

// described returns a Node's row with what the applicant says of itself.
func (h *Host) described(row hoststore.Node, a *applicant) hoststore.Node {
	row.PublicKey, row.Fingerprint, row.LastSeenAt = a.key, string(enroll.FingerprintOf(a.key)), h.now()
	row.Agents, row.MaxSessions, row.YOLO = withChecks(a.Agents, row.Agents), a.MaxSessions, a.YOLO
	row.Limits, row.Login = a.Limits, loginOf(&a.Hello)
	row.ExtraRoots = extraRoots(row.ID, a.ExtraRoots)
	row.OS, row.Arch, row.Version, row.MachineID = a.OS, a.Arch, a.Version, a.MachineID
	return row
}

func (c *catalog) nodeWithKey(key []byte) *node {
	return c.findNode(func(n *node) bool { return bytes.Equal(n.PublicKey, key) })
}
