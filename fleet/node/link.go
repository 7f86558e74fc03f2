package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/transport"
)

const maxReconnectDelay = 5 * time.Second

var (
	// ErrRevoked is returned by [Node.Run] when the Host has forgotten the Node, or another has taken its name.
	ErrRevoked = errors.New("this Node's enrollment was revoked")
	// ErrStopped is returned by [Node.Run] after [Stop].
	ErrStopped = errors.New("the Node was stopped")
)

// Run keeps a link to the Host, reconnecting with back-off, until ctx ends or the
// Node closes; then it returns nil. Once enrolled it gives up only if the Host
// revokes it, having first stopped its agents. While enrolling, a wrong
// fingerprint or a refused grant is an error too. Sessions do not depend on Run.
func (n *Node) Run(ctx context.Context) error {
	// Close waits for the link to end, or the Host could take the next Node on this folder for a clone.
	result := make(chan error, 1)
	if !n.spawn(func() { result <- n.keepLink(ctx) }) {
		return nil
	}
	return <-result
}

func (n *Node) keepLink(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.ctx, cancel)()
	backoff := transport.Backoff{Max: maxReconnectDelay}
	for logged := ""; ctx.Err() == nil; _ = backoff.Wait(ctx) {
		link, err := n.dial(ctx)
		if err == nil {
			backoff.Reset()
			logged, err = "", n.serve(ctx, link)
		}
		if ctx.Err() != nil {
			break
		}
		final := link == nil && n.isFinal(err)
		n.update(func() { n.problem, n.gaveUp = err, final })
		if errors.Is(err, ErrRevoked) {
			return errors.Join(err, n.StopAgents(ctx))
		} else if final {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			n.log.Warn("no link to the Host; retrying", "why", err)
		}
	}
	if cause := context.Cause(n.ctx); errors.Is(cause, ErrStopped) {
		return cause
	}
	return nil
}

// isFinal reports whether trying again is pointless. For a Node that has enrolled
// it hardly ever is: a wrong answer may come from a captive portal or a relay.
func (n *Node) isFinal(err error) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	enrolled := n.enrollment.NodeID != "" && n.enrollment.HostFingerprint == n.cfg.HostFingerprint
	switch {
	case errors.Is(err, ErrRevoked):
		return true
	case enrolled && n.grant == "":
		return false
	case errors.Is(err, transport.ErrWrongHost):
		return !enrolled
	}
	code := fleet.CodeOf(err)
	return code != fleet.ErrInternal && code != fleet.ErrUnavailable
}

func (n *Node) dial(ctx context.Context) (*transport.Link, error) {
	hello, err := json.Marshal(n.hello())
	if err != nil {
		return nil, err
	}
	link, reply, err := transport.Dial(ctx, n.cfg.HostURL, n.cfg.HostFingerprint, hello, n.cfg.Link)
	var welcome wire.Welcome
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok && json.Unmarshal(refused.Reply, &welcome) == nil && welcome.Refusal != nil {
		if welcome.Revoked {
			return nil, fmt.Errorf("%w: %w", ErrRevoked, welcome.Refusal)
		}
		return nil, fmt.Errorf("the Host refused this Node: %w", welcome.Refusal)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(reply, &welcome); err != nil {
		return nil, errors.Join(err, link.Close())
	}
	n.remember(func(e *Enrollment) {
		if n.grant != "" || e.NodeID == "" {
			e.HostURL, e.HostID, e.HostFingerprint = n.cfg.HostURL, n.cfg.HostID, n.cfg.HostFingerprint
			e.GrantID, _, _ = strings.Cut(n.grant, ".")
		}
		if n.cfg.Name != "" {
			e.AskedName = n.cfg.Name
		}
		e.NodeID, e.Name, n.grant = welcome.NodeID, welcome.Name, ""
	})
	n.log.Info("connected to the Host", "url", n.cfg.HostURL, "name", welcome.Name, "id", welcome.NodeID)
	return link, nil
}

func (n *Node) hello() wire.Hello {
	hostname, _ := os.Hostname() // without one, the Host asks for a name
	hello := wire.Hello{
		HostID: n.cfg.HostID, Hostname: hostname, Agents: n.agents(), MaxSessions: n.cfg.MaxSessions, YOLO: n.cfg.YOLO, Limits: n.cfg.Limits,
		ChatsPath: n.chatsPath(), OS: runtime.GOOS, Arch: runtime.GOARCH, Version: fleet.Version(), MachineID: n.machineID,
		User: userName(), ExtraRoots: n.cfg.ExtraRoots, ProcessID: n.processID, Time: time.Now(),
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	hello.Grant, hello.KnownName = n.grant, n.enrollment.Name
	// A name that the Host has heard is not asked for again, or each reconnect would undo a rename there.
	if n.grant != "" || n.cfg.Name != n.enrollment.AskedName {
		hello.Name = n.cfg.Name
	}
	return hello
}

// serve answers the Host's streams until the link ends.
func (n *Node) serve(ctx context.Context, link *transport.Link) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer link.Close()
	defer context.AfterFunc(ctx, func() { link.Close() })()
	n.update(func() { n.online, n.problem = true, nil })
	defer n.update(func() { n.online = false })
	for {
		stream, err := link.Accept()
		if err != nil {
			return err
		}
		n.spawn(func() { n.handle(ctx, stream) })
	}
}
