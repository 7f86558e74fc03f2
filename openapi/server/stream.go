package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/openapi"
)

const (
	// How long a watcher may give no sign of life, or take no data, before it is cut off.
	streamPatience = 45 * time.Second
	maxClientFrame = 64 << 10
	maxGatherMS    = 1000
	revokedGrace   = time.Second
)

func (s *server) addStream() {
	op := group{s, "Stream"}.operation("GET "+openapi.StreamPath, "watch", "Open the stream of events and changes")
	op.Description = "A WebSocket of JSON text frames: ClientFrame up and ServerFrame down. Both sides ignore unknown types and fields."
	op.Parameters = []*huma.Param{{
		Name: "gatherMs", In: "query", Schema: &huma.Schema{Type: huma.TypeInteger, Minimum: new(0.0), Maximum: new(float64(maxGatherMS))},
		Description: "Send live frames at most once in this many milliseconds, with consecutive appends to one entry merged.",
	}}
	op.Responses["101"] = &huma.Response{Description: "The socket is open"}
	op.Extensions = map[string]any{"x-frames": describeFrames(s.api.OpenAPI())}
	s.api.OpenAPI().AddOperation(&op.Operation)
	s.mux.HandleFunc("GET "+openapi.StreamPath, s.serveStream)
}

// stream is one watcher's socket.
type stream struct {
	*server
	watcher *host.Watcher
	ws      *websocket.Conn
	conn    *batchConn
	sending sync.Mutex
}

func (s *server) serveStream(w http.ResponseWriter, r *http.Request) {
	gather, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("gatherMs"), "0"))
	if err != nil || gather < 0 || gather > maxGatherMS {
		openapi.NewProblem(fleet.ErrInvalid, fmt.Sprintf("gatherMs must be a whole number from 0 to %d", maxGatherMS)).Write(w)
		return
	}
	// Before the upgrade, so that a client that connects and then reads a resource misses no change to it.
	st := &stream{server: s, watcher: s.host.Watch(), conn: &batchConn{patience: s.patience}}
	defer st.watcher.Close()
	st.watcher.Gather(time.Duration(gather) * time.Millisecond)
	allowed := r.Context()
	var accessChanged <-chan struct{}
	if s.auth != nil {
		var release func()
		allowed, accessChanged, release = s.auth.Hold(allowed)
		defer release()
	}
	checkedAtTheDoor := func(*http.Request) bool { return true }
	upgrader := websocket.Upgrader{ReadBufferSize: 1024, WriteBufferSize: 1024, Error: refuseUpgrade, CheckOrigin: checkedAtTheDoor}
	if st.ws, err = upgrader.Upgrade(hijacker{w, st.conn}, r, nil); err != nil {
		return
	}

	// One who has lost access gets nothing more, and a moment to hear why, even if a write to them is stuck.
	defer context.AfterFunc(allowed, func() {
		st.watcher.Close()
		time.AfterFunc(revokedGrace, func() { st.ws.Close() })
	})()
	ctx, end := context.WithCancelCause(allowed)
	var workers sync.WaitGroup
	hungUp := make(chan struct{})
	workers.Go(func() {
		end(st.read(ctx))
		close(hungUp)
	})
	workers.Go(func() { st.ping(ctx) })
	if accessChanged != nil {
		workers.Go(func() { end(st.tellAccess(ctx, accessChanged)) })
	}
	end(st.pump(ctx))
	if st.farewell(ctx, cmp.Or(context.Cause(allowed), context.Cause(ctx))) {
		// Closing with input unread resets the connection, and the reason could be lost with it.
		select {
		case <-hungUp:
		case <-time.After(s.patience):
		}
	}
	st.ws.Close()
	workers.Wait()
}

func refuseUpgrade(w http.ResponseWriter, _ *http.Request, status int, _ error) {
	switch status {
	case http.StatusInternalServerError:
		openapi.NewProblem(fleet.ErrInternal, "this connection cannot become a WebSocket; use HTTP/1.1").Write(w)
	default:
		unreadable("this route is a WebSocket; connect with a WebSocket client, and let any proxy pass the upgrade on").Write(w)
	}
}

func (st *stream) pump(ctx context.Context) error {
	for {
		frames, err := st.watcher.Next(ctx)
		if err = cmp.Or(err, ctx.Err()); err == nil { // Next gives what is ready, even to one who has just lost access
			hideCheckOutput(ctx, frames)
			err = st.send(frames...)
		}
		if err != nil {
			return err
		}
	}
}

func (st *stream) tellAccess(ctx context.Context, changed <-chan struct{}) error {
	for {
		select {
		case <-changed:
			if err := st.send(fleet.Frame{Type: fleet.FrameAccess}); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (st *stream) send(frames ...fleet.Frame) error {
	st.sending.Lock()
	defer st.sending.Unlock()
	return st.conn.batch(func() error {
		for i := range frames {
			if err := encode(messageWriter{st.ws}, &frames[i]); err != nil {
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

func (st *stream) ping(ctx context.Context) {
	ticker := time.NewTicker(st.patience / 3)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = st.ws.WriteControl(websocket.PingMessage, nil, time.Time{}) // the reader notices a dead socket
		case <-ctx.Done():
			return
		}
	}
}

var errSilent = errors.New("it answered no ping")

func (st *stream) read(ctx context.Context) error {
	alive := func(string) error { return st.ws.SetReadDeadline(time.Now().Add(st.patience)) }
	pong := st.ws.PingHandler()
	st.ws.SetPingHandler(func(data string) error { return errors.Join(pong(data), alive(data)) })
	st.ws.SetPongHandler(alive)
	st.ws.SetReadLimit(maxClientFrame)
	for {
		_ = alive("") // if the socket is closed, the read says so
		_, text, err := st.ws.ReadMessage()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			return errSilent
		} else if err != nil {
			return err
		}
		if sessionID, err := st.obey(ctx, text); err != nil && ctx.Err() == nil {
			problem := st.failure(ctx, "watch", err)
			if err := st.send(fleet.Frame{Type: fleet.FrameError, SessionID: sessionID, Code: problem.Code, Message: problem.Detail}); err != nil {
				return err
			}
		}
	}
}

func (st *stream) obey(ctx context.Context, text []byte) (sessionID string, err error) {
	// Not a fleet.Frame, whose other fields a client is free to use in its own way.
	var frame struct {
		Type      fleet.FrameType `json:"type"`
		SessionID string          `json:"sessionId"`
		After     *int64          `json:"after"`
	}
	err = json.Unmarshal(text, &frame)
	switch {
	case frame.Type == "":
		return "", fleet.Errorf(fleet.ErrInvalid, `a frame must be a JSON object with a "type"`)
	case frame.Type == fleet.FramePing:
		return "", st.send(fleet.Frame{Type: fleet.FramePong})
	case frame.Type != fleet.FrameSubscribe && frame.Type != fleet.FrameUnsubscribe:
		return "", nil
	case frame.SessionID == "":
		return "", fleet.Errorf(fleet.ErrInvalid, `the frame needs a "sessionId": a session's id, or %q`, fleet.AllSessions)
	case frame.Type == fleet.FrameUnsubscribe:
		st.watcher.Unsubscribe(frame.SessionID)
		return "", nil
	case err != nil || frame.After != nil && *frame.After < 0:
		return frame.SessionID, fleet.Errorf(fleet.ErrInvalid, `"after" must be a whole number: the last seq seen, or 0`)
	}
	return frame.SessionID, st.watcher.Subscribe(ctx, frame.SessionID, frame.After)
}

// farewell logs why the Host is ending a stream, and reports whether it could tell the watcher too.
func (st *stream) farewell(ctx context.Context, cause error) bool {
	p, _ := fleet.PrincipalFrom(ctx)
	log := st.log.With("watcher", p.Name, "remote", st.ws.RemoteAddr().String())
	code, reason := websocket.CloseTryAgainLater, "too_slow: reconnect, and subscribe after the last seq seen"
	_, closed := errors.AsType[*websocket.CloseError](cause)
	_, broken := errors.AsType[net.Error](cause)
	switch {
	case errors.Is(cause, fleet.ErrUnauthorized):
		code, reason = websocket.ClosePolicyViolation, "unauthorized: access has ended or changed"
	case errors.Is(cause, fleet.ErrTooSlow):
		log.Warn("closed a watcher's socket", "limit", "bytes", "why", cause)
	case errors.Is(cause, errSilent), errors.Is(cause, errNotReading):
		log.Warn("closed a watcher's socket", "limit", "time", "why", cause, "waited", st.patience)
	case errors.Is(cause, fleet.ErrUnavailable), errors.Is(cause, context.Canceled):
		code, reason = websocket.CloseGoingAway, "unavailable: the Host is shutting down"
	case closed, broken, errors.Is(cause, websocket.ErrReadLimit), errors.Is(cause, websocket.ErrCloseSent):
		return false
	default:
		log.Error("a watcher's stream failed", "err", cause)
		code, reason = websocket.CloseInternalServerErr, "internal: "+internalDetail
	}
	return st.ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Time{}) == nil
}
