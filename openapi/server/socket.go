package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

const (
	// How long the other end of a socket may give no sign of life, or take no data, before it is cut off.
	streamPatience = 45 * time.Second
	maxClientFrame = 64 << 10
	revokedGrace   = time.Second
)

var errSilent = errors.New("it answered no ping")

// socket is the WebSocket of somebody who has passed the door. It lasts only as long as their access.
type socket struct {
	*server
	ws      *websocket.Conn
	conn    *batchConn
	sending sync.Mutex

	allowed       context.Context
	accessChanged <-chan struct{} // nil under an embedder's middleware
	release       func()
}

// upgrade returns a socket, which must then be run, or answers the request and returns nil.
func (s *server) upgrade(w http.ResponseWriter, r *http.Request) *socket {
	so := &socket{server: s, conn: &batchConn{patience: s.patience}, allowed: r.Context(), release: func() {}}
	if s.auth != nil {
		so.allowed, so.accessChanged, so.release = s.auth.Hold(so.allowed)
	}
	checkedAtTheDoor := func(*http.Request) bool { return true }
	upgrader := websocket.Upgrader{ReadBufferSize: 1024, WriteBufferSize: 1024, Error: refuseUpgrade, CheckOrigin: checkedAtTheDoor}
	var err error
	if so.ws, err = upgrader.Upgrade(hijacker{w, so.conn}, r, nil); err != nil {
		so.release()
		return nil
	}
	return so
}

func refuseUpgrade(w http.ResponseWriter, _ *http.Request, status int, _ error) {
	switch status {
	case http.StatusInternalServerError:
		openapi.NewProblem(fleet.ErrInternal, "this connection cannot become a WebSocket; use HTTP/1.1").Write(w)
	default:
		unreadable("this route is a WebSocket; connect with a WebSocket client, and let any proxy pass the upgrade on").Write(w)
	}
}

// run hands each message to obey, and runs pump and the others, until one of them returns or access ends. It then closes the socket.
func (so *socket) run(obey func(ctx context.Context, kind int, message []byte) error, pump func(context.Context) error, others ...func(context.Context) error) {
	defer so.release()
	// One who has lost access gets nothing more, and a moment to hear why, even if a write to them is stuck.
	defer context.AfterFunc(so.allowed, func() { time.AfterFunc(revokedGrace, func() { so.ws.Close() }) })()
	ctx, end := context.WithCancelCause(so.allowed)
	var workers sync.WaitGroup
	hungUp := make(chan struct{})
	workers.Go(func() {
		end(so.read(ctx, obey))
		close(hungUp)
	})
	workers.Go(func() { so.ping(ctx) })
	for _, other := range others {
		workers.Go(func() { end(other(ctx)) })
	}
	end(pump(ctx))
	if so.farewell(ctx, cmp.Or(context.Cause(so.allowed), context.Cause(ctx))) {
		// Closing with input unread resets the connection, and the reason could be lost with it.
		select {
		case <-hungUp:
		case <-time.After(so.patience):
		}
	}
	so.ws.Close()
	workers.Wait()
}

// batch sends together all that write writes.
func (so *socket) batch(write func() error) error {
	so.sending.Lock()
	defer so.sending.Unlock()
	return so.conn.batch(write)
}

func (so *socket) send(frames ...fleet.Frame) error {
	return so.batch(func() error {
		for i := range frames {
			if err := encode(messageWriter{so.ws}, &frames[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// messageWriter sends each write as one message.
type messageWriter struct{ ws *websocket.Conn }

func (w messageWriter) Write(text []byte) (int, error) {
	return len(text), w.ws.WriteMessage(websocket.TextMessage, text)
}

func (so *socket) ping(ctx context.Context) {
	ticker := time.NewTicker(so.patience / 3)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = so.ws.WriteControl(websocket.PingMessage, nil, time.Time{}) // the reader notices a dead socket
		case <-ctx.Done():
			return
		}
	}
}

func (so *socket) read(ctx context.Context, obey func(context.Context, int, []byte) error) error {
	alive := func(string) error { return so.ws.SetReadDeadline(time.Now().Add(so.patience)) }
	pong := so.ws.PingHandler()
	so.ws.SetPingHandler(func(data string) error { return errors.Join(pong(data), alive(data)) })
	so.ws.SetPongHandler(alive)
	so.ws.SetReadLimit(maxClientFrame)
	for {
		_ = alive("") // if the socket is closed, the read says so
		kind, message, err := so.ws.ReadMessage()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			return errSilent
		}
		if err == nil && ctx.Err() == nil {
			err = obey(ctx, kind, message)
		}
		if err != nil {
			return err
		}
	}
}

// errSaid ends a socket whose last frame has said why.
var errSaid = errors.New("the last frame was sent")

// farewell logs why the Host is ending a socket, and reports whether it could tell the other end too.
func (so *socket) farewell(ctx context.Context, cause error) bool {
	p, _ := fleet.PrincipalFrom(ctx)
	log := so.log.With("watcher", p.Name, "remote", so.ws.RemoteAddr().String())
	code, reason := websocket.CloseTryAgainLater, "too_slow: reconnect, and subscribe after the last seq seen"
	_, closed := errors.AsType[*websocket.CloseError](cause)
	_, broken := errors.AsType[net.Error](cause)
	switch {
	case errors.Is(cause, errSaid):
		code, reason = websocket.CloseNormalClosure, ""
	case errors.Is(cause, fleet.ErrUnauthorized):
		code, reason = websocket.ClosePolicyViolation, "unauthorized: access has ended or changed"
	case errors.Is(cause, fleet.ErrTooSlow):
		log.Warn("closed a watcher's socket", "limit", "bytes", "why", cause)
	case errors.Is(cause, errSilent), errors.Is(cause, errNotReading):
		log.Warn("closed a watcher's socket", "limit", "time", "why", cause, "waited", so.patience)
	case errors.Is(cause, fleet.ErrUnavailable), errors.Is(cause, context.Canceled):
		code, reason = websocket.CloseGoingAway, "unavailable: the Host is shutting down"
	case closed, broken, errors.Is(cause, websocket.ErrReadLimit), errors.Is(cause, websocket.ErrCloseSent):
		return false
	default:
		log.Error("a watcher's stream failed", "err", cause)
		code, reason = websocket.CloseInternalServerErr, "internal: "+internalDetail
	}
	return so.ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Time{}) == nil
}
