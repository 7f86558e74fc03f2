package host

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/transport"
)

const requestTimeout = 15 * time.Second

// link is the connection of one Node.
type link struct {
	*transport.Link
	nodeID    string
	nodeName  string               // as it was on connecting, for messages
	skew      atomic.Int64         // the nanoseconds added to the Node's times to make them the Host's
	uploads   chan struct{}        // holds a token for each that is under way
	transfers chan struct{}        // and for each download, and each upload of a file
	checks    map[string]*checkRun // those under way, by agent; under the catalog's lock

	refreshes chan struct{} // holds a token for each worktree whose figures are being taken in the background

	ctx    context.Context // ends with the link
	cancel context.CancelFunc
}

// NodeHandler returns the handler to which Nodes connect. Mount it at
// [transport.Path]. It authenticates Nodes itself, so put no sign-in before it.
func (h *Host) NodeHandler() http.Handler { return h.nodeHandler(false) }

// BuiltInNodeHandler returns a handler that takes whoever connects as the Host's
// built-in Node, with no grant. Serve it only within this process, as package local does.
func (h *Host) BuiltInNodeHandler() http.Handler { return h.nodeHandler(true) }

func (h *Host) nodeHandler(builtIn bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := &applicant{builtIn: builtIn}
		var admitted fleet.Node
		conn, err := transport.Accept(w, r, h.cfg.Link, func(peer ed25519.PublicKey, hello []byte) ([]byte, bool) {
			var refusal error
			a.key = peer
			admitted, refusal = h.admit(a, hello)
			welcome := wire.Welcome{NodeID: admitted.ID, Name: admitted.Name}
			if refusal != nil {
				h.noteRefusal(a, refusal)
				welcome = wire.Welcome{Refusal: wire.Failure(refusal).Error, Revoked: errors.Is(refusal, errRevoked)}
			}
			reply, err := json.Marshal(welcome)
			return reply, refusal == nil && err == nil
		})
		if err != nil {
			h.log.Debug("a connection did not become a link", "err", err)
			return
		}
		l := &link{Link: conn, nodeID: admitted.ID, nodeName: admitted.Name, uploads: make(chan struct{}, maxUploads)}
		l.transfers = make(chan struct{}, fleet.MaxTransfers)
		h.compareClocks(l, a.Time)
		if !h.spawn(func() { h.serve(l, a.ChatsPath) }) {
			conn.Close()
		}
	})
}

// serve makes a link its Node's current one, for as long as it lasts.
func (h *Host) serve(l *link, chatsPath string) {
	l.ctx, l.cancel = context.WithCancel(h.ctx)
	l.refreshes = make(chan struct{}, maxRefreshes)
	current := false
	h.catalog.withNode(l.nodeID, func(n *node) {
		if current = bytes.Equal(n.PublicKey, l.Peer()); !current {
			return // revoked during its handshake
		}
		if n.link != nil {
			n.link.cancel()
		}
		if err := h.placeChats(n.ID, chatsPath); err != nil {
			h.log.Error("cannot place Chats", "node", n.Name, "err", err)
		}
		n.link = l
		h.publishNode(n)
	})
	if current {
		h.log.Info("a Node is online", "node", l.nodeName)
		h.spawn(func() { h.watchClock(l) })
		h.spawn(func() { h.refuseStreams(l) })
		h.spawn(func() { h.watchTerminals(l) })
		h.eachSession(h.catalog.seated(l.nodeID), (*session).relink)
		h.spawn(func() { h.reconcile(l) })
		h.spawn(func() { h.reconcileWorktrees(l) })
		h.spawn(func() { h.reconcileReviews(l) })
		select {
		case <-l.Done():
			h.log.Info("a Node is offline", "node", l.nodeName, "why", l.Err())
		case <-l.ctx.Done():
		}
	}
	l.cancel()
	h.catalog.withNode(l.nodeID, func(n *node) {
		if n.link == l {
			n.link, n.LastSeenAt = nil, h.now()
			h.publishNode(n)
			_ = h.update(func(tx *hoststore.Tx) { tx.PutNode(n.Node) }) // only the time would be lost
		}
	})
	h.eachSession(h.catalog.seated(l.nodeID), (*session).relink)
	l.Close()
}

// refuseStreams ends a link on which the Node opens a stream. Only the Host does, and nothing would read what piled up in it.
func (h *Host) refuseStreams(l *link) {
	if _, err := l.Accept(); err == nil {
		h.log.Warn("a Node opened a stream of its own, and its link was closed", "node", l.nodeName)
		l.cancel()
	}
}

// request sends one request on a stream of its own, and returns the reply.
func (l *link) request(ctx context.Context, request wire.Message) (wire.Message, error) {
	return l.requestWithin(ctx, requestTimeout, request)
}

func (l *link) requestWithin(ctx context.Context, limit time.Duration, request wire.Message) (wire.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var reply wire.Message
	stream, err := l.Open(ctx)
	if err == nil {
		defer stream.Close()
		defer context.AfterFunc(ctx, func() { stream.Close() })()
		if err = wire.Send(stream, request); err == nil {
			reply, err = wire.NewReader(stream).Receive()
		}
	}
	return reply, l.outcome(reply, err)
}

// outcome words the failure to get a reply, or the failure that it reports.
func (l *link) outcome(reply wire.Message, err error) error {
	switch {
	case err != nil:
		return fleet.Errorf(fleet.ErrNodeOffline, "the Node %q did not answer; try again when it is back online", l.nodeName)
	case reply.Error != nil:
		return fleet.Errorf(vetCode(reply.Error.Code), "on the Node %q, %s", l.nodeName, sentence(reply.Error.Message))
	}
	return nil
}

// call is request for a reply that must have the part that pick returns.
func call[T any](ctx context.Context, l *link, request wire.Message, pick func(wire.Message) *T) (value T, err error) {
	reply, err := l.request(ctx, request)
	if err != nil {
		return value, err
	}
	if part := pick(reply); part != nil {
		return *part, nil
	}
	return value, l.errUnreadable()
}

func (l *link) errUnreadable() error {
	return fleet.Errorf(fleet.ErrUnsupported, "the Node %q gave an answer that this Host cannot read; update them to the same version", l.nodeName)
}
