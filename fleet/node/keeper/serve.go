package keeper

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/agentfleet/agentfleet/fleet/wire"
)

// attachment is the Host's connection, which the Node passes through.
type attachment struct {
	cancel  context.CancelFunc
	drained chan struct{} // closed when it will be sent no more
}

func (k *keeper) accept() {
	for {
		conn, err := k.listener.Accept()
		if errors.Is(err, net.ErrClosed) || k.serving.Err() != nil {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of file descriptors, which may pass
			continue
		}
		k.workers.Go(func() { k.serve(conn) })
	}
}

// serve handles one connection, whose first message says what it is for.
func (k *keeper) serve(conn net.Conn) {
	ctx, cancel := context.WithCancel(k.serving)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	in := wire.NewReader(conn)
	for {
		m, err := in.Receive()
		switch {
		case err != nil:
			return
		case m.Attach != nil:
			host := &attachment{cancel: cancel, drained: make(chan struct{})}
			k.attach(host, m.Attach.Confined)
			defer k.detach(host)
			k.workers.Go(func() { k.feed(ctx, host, conn, m.Attach.After) })
		case m.Watch != nil:
			k.change(func() { k.nodes++ })
			defer k.change(func() { k.nodes-- })
			if wire.Send(conn, wire.Message{Watch: &wire.Watch{Version: wire.KeeperVersion, Start: k.cfg.Command.Start}}) != nil {
				return
			}
		case m.Upload != nil:
			k.receive(*m.Upload, in, cancel)
			return
		case m.Command != nil:
			k.apply(*m.Command)
		case m.Ack != 0:
			k.change(func() { k.journal.Trim(m.Ack) })
		}
	}
}

func (k *keeper) attach(host *attachment, confined bool) {
	k.change(func() {
		if k.host != nil {
			k.host.cancel()
		}
		k.host = host
		if confined { // never undone, since the Host can send an Attach of its own through the Node
			k.confine()
		}
	})
}

func (k *keeper) detach(host *attachment) {
	k.change(func() {
		if k.host == host {
			k.host, k.hostSince = nil, time.Now()
		}
	})
}

// feed sends the Host the journal after its cursor, and then each event as it comes.
func (k *keeper) feed(ctx context.Context, host *attachment, conn net.Conn, after int64) {
	defer close(host.drained)
	err := wire.Send(conn, wire.Message{Attached: k.attached()})
	if err == nil {
		err = k.journal.Follow(ctx, after, conn)
	}
	if errors.Is(err, wire.ErrDamaged) {
		// What was lost may be an approval or the end of a turn, so nothing that this
		// session says can be trusted to be whole. The Node saves what it can of the rest.
		k.end(wire.CauseFault, "its journal on the Node was damaged; check the Node's disk")
	}
}
