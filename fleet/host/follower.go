package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/transport"
)

// A session says that it is held up once its events have waited this long for the store.
const stallNotice = 2 * time.Second

// follower carries one epoch of a session over one link: events in, commands and acknowledgements out.
type follower struct {
	session *session
	link    *link
	wakeups chan struct{}
	ctx     context.Context
	cancel  context.CancelFunc

	// These are guarded by the session's lock.
	attached  *wire.Attached     // nil until its keeper has answered on this stream
	uploading string             // the turn whose attachments are being sent
	endUpload context.CancelFunc // nil if none are
}

// relink follows the session over its Node's current link, or marks it offline if there is none.
func (s *session) relink() {
	var current *link
	s.host.catalog.withNode(s.NodeID, func(n *node) { current = n.link })
	if s.State.Ended() || s.follower != nil && s.follower.link == current {
		return
	}
	s.setOnline(false)
	s.follow(current)
}

func (s *session) follow(l *link) {
	if s.follower != nil {
		s.follower.cancel()
		s.follower = nil
	}
	if l == nil {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	f := &follower{session: s, link: l, wakeups: make(chan struct{}, 1), ctx: ctx, cancel: cancel}
	s.follower = f
	s.host.spawn(func() { f.run(ctx) })
}

func (s *session) setOnline(online bool) {
	if s.online != online {
		s.applyLazily(func() { s.online = online })
	}
	if online {
		s.host.hub.resetAhead(s.id, s.Seq)
	}
}

func (f *follower) wake() { poke(f.wakeups) }

// locked runs use with the session's lock, and reports false instead if another follower has taken over.
func (f *follower) locked(use func(*session)) bool {
	f.session.mu.Lock()
	defer f.session.mu.Unlock()
	if f.session.follower != f {
		return false
	}
	use(f.session)
	return true
}

// run attaches until the session ends. A stream ends when its keeper does; the
// next one finds the keeper gone, and brings the rest of the journal and the end.
func (f *follower) run(ctx context.Context) {
	defer f.cancel()
	var backoff transport.Backoff
	for again := false; ctx.Err() == nil; again = true {
		ended, err := f.attach(ctx)
		if ended != nil {
			f.finish(*ended)
			return
		}
		if f.link.Err() != nil {
			return // the next link brings a follower of its own
		}
		if again && ctx.Err() == nil {
			f.session.host.log.Warn("lost a session's stream", "session", f.session.id, "err", err)
			f.locked(func(s *session) { s.setOnline(false) })
			_ = backoff.Wait(ctx)
		}
	}
}

func (f *follower) attach(ctx context.Context) (*wire.Ended, error) {
	attach := wire.Attach{SessionID: f.session.id}
	f.locked(func(s *session) {
		attach.Epoch, attach.After, f.attached = s.Epoch, s.Seq, nil
		if len(s.Commands) > 0 && s.Commands[0].Start != nil {
			attach.Start = new(s.Commands[0])
		}
	})
	stream, err := f.link.Open(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { stream.Close() })
	if err := wire.Send(stream, wire.Message{Attach: &attach}); err != nil {
		return nil, err
	}
	f.session.host.spawn(func() { f.send(ctx, stream) })
	return f.receive(ctx, stream)
}

// send writes commands once they are stored, and acknowledges events once they are.
func (f *follower) send(ctx context.Context, stream net.Conn) {
	var out outgoing
	var acked int64
	for {
		var messages []wire.Message
		f.locked(func(s *session) {
			f.steerUpload()
			messages = out.due(s)
			if s.saved.seq > acked {
				acked = s.saved.seq
				messages = append(messages, wire.Message{Ack: acked})
			}
		})
		for _, m := range messages {
			if wire.Send(stream, m) != nil {
				return // receive reads on to the stream's end
			}
		}
		select {
		case <-f.wakeups:
		case <-out.patience:
			out.overdue = true
		case <-ctx.Done():
			f.wake() // in case this one took a wake-up that was meant for the next stream
			return
		}
	}
}

func (f *follower) receive(ctx context.Context, stream net.Conn) (*wire.Ended, error) {
	in := wire.NewReader(stream)
	upToDateAt := int64(-1)
	for {
		frame, err := in.Next()
		if err != nil {
			return nil, err
		}
		var event wire.Event
		if frame.IsEvent() {
			if event, err = frame.Event(); err != nil {
				f.session.host.log.Error("cannot read an event", "session", f.session.id, "seq", frame.Seq(), "err", err)
				continue // the next event shows the hole
			}
		} else {
			switch m, err := frame.Message(); {
			case err != nil:
				return nil, err
			case m.Error != nil:
				return nil, fmt.Errorf("the Node refused: %s", sentence(m.Error.Message))
			case m.Ended != nil:
				return m.Ended, nil
			case m.Attached != nil:
				upToDateAt = m.Attached.Seq
				f.locked(func(*session) { f.attached = m.Attached })
			}
		}
		current := f.locked(func(s *session) {
			if event.Seq != 0 {
				if err = s.take(event, time.Duration(f.link.skew.Load())); err != nil {
					return
				}
				s.awaitBacklog(ctx)
			}
			if upToDateAt >= 0 && s.Seq >= upToDateAt && s.follower == f {
				upToDateAt = -1
				s.setOnline(true)
			}
		})
		if !current {
			err = errors.New("another link has taken over")
		}
		if err != nil {
			return nil, err
		}
	}
}

// awaitBacklog holds a busy session back while the store is far behind. Its journal takes up the slack.
func (s *session) awaitBacklog(ctx context.Context) {
	commits := &s.host.commits
	if commits.backlog.Load() < commitBacklog {
		return
	}
	commits.wake()
	hasRoom := func() bool { return commits.backlog.Load() < maxBacklog || s.folded-s.saved.bytes < backlogShare }
	if hasRoom() {
		return
	}
	for !s.await(ctx, stallNotice, hasRoom) && ctx.Err() == nil {
		s.setStalled(true) // until the next commit
	}
}

// finish ends the session and, once that is stored, lets the Node drop its journal.
func (f *follower) finish(ended wire.Ended) {
	stored := false
	f.locked(func(s *session) {
		s.follower = nil // so that settle does not cancel this one
		s.settle(ended)
		rev := s.Rev
		stored = s.await(f.link.ctx, time.Hour, func() bool { return s.saved.rev >= rev })
		s.evict()
	})
	if stored {
		// If this is lost, the Node's inventory brings it up again on the next link.
		_, _ = f.link.request(f.link.ctx, wire.Message{Release: &wire.Held{SessionID: f.session.id, Epoch: ended.Epoch}})
	}
}
