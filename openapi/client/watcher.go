package client

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/transport"
)

// The frames that a [Watcher] makes itself. They are never on the wire.
const (
	// FrameDisconnected comes once for each outage, with the cause in its Message.
	FrameDisconnected fleet.FrameType = "disconnected"
	// FrameReconnected says that the stream is on a new socket. Subscribed sessions catch up by
	// themselves, but changes and the events of [fleet.AllSessions] may have been missed: read resources again.
	FrameReconnected fleet.FrameType = "reconnected"
)

const (
	readAhead  = 16              // frames that wait for Next
	maxBackoff = 5 * time.Second // a socket that has lasted this long starts the back-off afresh
)

var errWatcherClosed = fleet.Errorf(fleet.ErrUnavailable, "the watcher is closed")

// Watcher receives the stream: every change to a resource, and the events of the sessions
// that it subscribes to. It reconnects by itself and resumes each session from its cursor, so
// that no event is missed or comes twice. One goroutine calls Next; any may call the rest.
type Watcher struct {
	client   *Client
	ctx      context.Context
	end      context.CancelCauseFunc
	arrivals chan arrival
	done     chan struct{}

	mu      sync.Mutex
	cursors cursors
	socket  *socket         // nil while there is none to subscribe on
	number  int             // of the latest socket
	carried map[string]bool // what that socket has been subscribed to
}

// arrival is a frame and the number of the socket that brought it.
type arrival struct {
	frame  fleet.Frame
	socket int
}

// Watch opens the stream, or fails if the first attempt does. From then on the watcher
// gives up only when ctx ends, it is closed, or the Host refuses its token. Close it when done.
func (c *Client) Watch(ctx context.Context) (*Watcher, error) {
	s, err := c.dial(ctx, openapi.StreamPath)
	if err != nil {
		return nil, err
	}
	w := &Watcher{client: c, arrivals: make(chan arrival, readAhead), done: make(chan struct{}), cursors: newCursors()}
	w.ctx, w.end = context.WithCancelCause(ctx)
	w.adopt(s)
	go func() {
		defer close(w.done)
		w.end(w.run(s))
	}()
	return w, nil
}

// Subscribe asks for the events of a session, or for the live events of [fleet.AllSessions].
// With a cursor, the entries that changed after it come first. A subscribed frame marks where
// the live events begin, again after each reconnection; an error or reset frame ends the subscription.
//
// With a cursor it does not wait for the Host, and works during an outage. Without one it asks the
// Host where the session stands. Subscribing to a session whose events this watcher has been getting,
// by name or through AllSessions, takes a new socket, and so brings a [FrameReconnected].
func (w *Watcher) Subscribe(ctx context.Context, sessionID string, after *int64) error {
	if err := context.Cause(w.ctx); err != nil {
		return err
	}
	if sessionID == fleet.AllSessions {
		after = new(int64)
	} else if after == nil {
		// Or an outage before the first event would leave no cursor to resume from.
		page, err := w.client.Transcript(ctx, sessionID, fleet.PageRequest{Limit: 1})
		if err != nil {
			return err
		}
		after = &page.Seq
	}
	if sessionID == "" {
		return fleet.Errorf(fleet.ErrInvalid, "a subscription needs a session's id, or %q", fleet.AllSessions)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	// Live events that are already on their way cannot be told from the catch-up, and would move the cursor past it.
	if w.socket != nil && sessionID != fleet.AllSessions && (w.carried[sessionID] || w.carried[fleet.AllSessions]) {
		w.socket.ws.Close()
		w.socket = nil
	}
	if w.socket == nil {
		w.cursors.subscribe(sessionID, *after, w.number+1)
		return nil
	}
	w.cursors.subscribe(sessionID, *after, w.number)
	w.request(sessionID)
	return nil
}

func (w *Watcher) request(sessionID string) {
	w.carried[sessionID] = true
	w.socket.send(w.cursors.subscribeFrame(sessionID))
}

// Unsubscribe ends a subscription.
func (w *Watcher) Unsubscribe(sessionID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cursors.unsubscribe(sessionID) && w.socket != nil {
		w.socket.send(fleet.Frame{Type: fleet.FrameUnsubscribe, SessionID: sessionID})
	}
}

// Next waits for a frame. If ctx ends first, the watcher is still good.
func (w *Watcher) Next(ctx context.Context) (fleet.Frame, error) {
	for w.ctx.Err() == nil {
		select {
		case a := <-w.arrivals:
			if w.admit(&a) {
				return a.frame, nil
			}
		case <-w.ctx.Done():
		case <-ctx.Done():
			return fleet.Frame{}, ctx.Err()
		}
	}
	return fleet.Frame{}, context.Cause(w.ctx)
}

func (w *Watcher) admit(a *arrival) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.cursors.admit(&a.frame, a.socket) {
		return false
	}
	if endsSubscription(a.frame) && a.socket == w.number {
		delete(w.carried, a.frame.SessionID)
	}
	return true
}

// Close ends the watcher.
func (w *Watcher) Close() {
	w.end(errWatcherClosed)
	<-w.done
}

// run reads one socket after another, and returns why it gave up.
func (w *Watcher) run(s *socket) error {
	backoff := transport.Backoff{Max: maxBackoff}
	for {
		began := time.Now()
		err := s.run(w.ctx, w.deliver)
		if time.Since(began) > maxBackoff {
			backoff.Reset()
		}
		w.mu.Lock()
		if w.socket == nil {
			err = nil // Subscribe closed it: this is no outage, unless the next attempt fails
		}
		w.socket = nil
		w.mu.Unlock()

		for announced := false; ; {
			if err != nil {
				if !announced {
					announced = true
					w.deliver(fleet.Frame{Type: FrameDisconnected, Code: fleet.ErrUnavailable, Message: err.Error()})
				}
				if err := backoff.Wait(w.ctx); err != nil {
					return err
				}
			}
			if s, err = w.client.dial(w.ctx, openapi.StreamPath); err == nil {
				break
			} else if errors.Is(err, fleet.ErrUnauthorized) || errors.Is(err, fleet.ErrForbidden) {
				return err
			}
		}
		w.adopt(s)
		w.deliver(fleet.Frame{Type: FrameReconnected})
	}
}

func (w *Watcher) adopt(s *socket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.socket, w.number, w.carried = s, w.number+1, map[string]bool{}
	for _, sessionID := range w.cursors.subscribed() {
		w.request(sessionID)
	}
}

// deliver is called only by run, which is also all that changes the number.
func (w *Watcher) deliver(frame fleet.Frame) {
	select {
	case w.arrivals <- arrival{frame, w.number}:
	case <-w.ctx.Done():
	}
}

// Events yields a session's events after a cursor (0 for all), and then its live events,
// until ctx ends. It rides out outages. A slow reader misses nothing: it gets whole
// entries in place of the appends that it fell behind on.
func (c *Client) Events(ctx context.Context, sessionID string, after int64) iter.Seq2[fleet.Event, error] {
	return func(yield func(fleet.Event, error) bool) {
		if err := c.watchEvents(ctx, sessionID, after, yield); err != nil {
			yield(fleet.Event{}, err)
		}
	}
}

func (c *Client) watchEvents(ctx context.Context, sessionID string, after int64, yield func(fleet.Event, error) bool) error {
	w, err := c.Watch(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	for err = w.Subscribe(ctx, sessionID, &after); err == nil; {
		var frame fleet.Frame
		switch frame, err = w.Next(ctx); frame.Type {
		case fleet.FrameError:
			return &fleet.Error{Code: frame.Code, Message: frame.Message}
		case fleet.FrameReset:
			return fleet.Errorf(fleet.ErrConflict, "the cursor %d is of no use for this session; load its transcript again", after)
		}
		for _, event := range frame.Events {
			if after = event.Seq; !yield(event, nil) {
				return nil
			}
		}
	}
	return err
}
