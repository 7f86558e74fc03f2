package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	json "github.com/goccy/go-json"
	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
)

// socket is one connection of a [Watcher].
type socket struct {
	ws       *websocket.Conn
	patience time.Duration
	wakeups  chan struct{}

	mu     sync.Mutex
	outbox []fleet.Frame
}

func (c *Client) dial(ctx context.Context, target string) (*socket, error) {
	// The dialer heeds ctx only until it has connected, and then waits for the handshake.
	var unhook func() bool
	dialer := websocket.Dialer{
		Proxy: c.transport.Proxy, HandshakeTimeout: c.patience, ReadBufferSize: 64 << 10,
		NetDialContext: func(dialCtx context.Context, network, address string) (net.Conn, error) {
			dial := c.transport.DialContext
			if dial == nil {
				dial = new(net.Dialer).DialContext
			}
			conn, err := dial(dialCtx, network, address)
			if err != nil {
				return nil, err
			}
			unhook = context.AfterFunc(ctx, func() { conn.Close() })
			return patientConn{conn, c.patience}, nil
		},
	}
	if config := c.transport.Clone().TLSClientConfig; config != nil {
		config.NextProtos = nil // a WebSocket needs HTTP/1.1
		dialer.TLSClientConfig = config
	}
	ws, resp, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(c.url, "http")+target, c.header())
	if unhook != nil {
		unhook()
	}
	if resp != nil {
		defer resp.Body.Close()
	}
	switch {
	case err == nil:
		ws.SetReadLimit(maxResponse)
		return &socket{ws: ws, patience: c.patience, wakeups: make(chan struct{}, 1)}, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case resp != nil:
		return nil, c.refusal(resp)
	}
	return nil, c.unreachable(err)
}

// send queues a frame, and never waits.
func (s *socket) send(frame fleet.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outbox = append(s.outbox, frame)
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// run hands each frame to deliver until the socket fails or ctx ends, and closes it.
func (s *socket) run(ctx context.Context, deliver func(fleet.Frame)) error {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { s.ws.Close() })
	var writer sync.WaitGroup
	writer.Go(func() { s.write(ctx) })
	defer writer.Wait()
	defer s.ws.Close()
	defer cancel()
	return s.read(deliver)
}

// write sends frames and pings. It leaves it to the reader to report a failure.
func (s *socket) write(ctx context.Context) {
	pings := time.NewTicker(s.patience / 3)
	defer pings.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pings.C:
			_ = s.ws.WriteControl(websocket.PingMessage, nil, time.Now().Add(s.patience))
		case <-s.wakeups:
			s.mu.Lock()
			frames := s.outbox
			s.outbox = nil
			s.mu.Unlock()
			for _, frame := range frames {
				_ = s.ws.SetWriteDeadline(time.Now().Add(s.patience))
				if s.ws.WriteJSON(frame) != nil {
					s.ws.Close()
					return
				}
			}
		}
	}
}

func (s *socket) read(deliver func(fleet.Frame)) error {
	for {
		_, text, err := s.ws.ReadMessage()
		if err != nil {
			return err
		}
		var frame fleet.Frame
		err = json.Unmarshal(text, &frame)
		switch frame.Type {
		case fleet.FrameEvents, fleet.FrameChange, fleet.FrameSubscribed, fleet.FrameReset, fleet.FrameError:
		case "":
			err = errors.New("it is not a JSON object with a type")
		default:
			continue // a later Host's, whose fields may be of any shape
		}
		if err != nil {
			return fmt.Errorf("cannot read a frame: %w", err)
		}
		if frame.Type == fleet.FrameError && frame.Code == fleet.ErrUnavailable {
			return &fleet.Error{Code: frame.Code, Message: frame.Message} // the subscription is good, and worth another try
		}
		deliver(frame)
	}
}

// patientConn fails a read that has waited too long for its first byte. Counting bytes, not
// frames, spares a slow link with a large frame; pings keep a healthy one from being silent.
type patientConn struct {
	net.Conn
	patience time.Duration
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.patience)) // if the socket is closed, the read says so
	return c.Conn.Read(p)
}
