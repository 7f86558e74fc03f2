package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/openapi"
)

const maxGatherMS = 1000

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
	*socket
	watcher *host.Watcher
}

func (s *server) serveStream(w http.ResponseWriter, r *http.Request) {
	gather, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("gatherMs"), "0"))
	if err != nil || gather < 0 || gather > maxGatherMS {
		openapi.NewProblem(fleet.ErrInvalid, fmt.Sprintf("gatherMs must be a whole number from 0 to %d", maxGatherMS)).Write(w)
		return
	}
	// Before the upgrade, so that a client that connects and then reads a resource misses no change to it.
	st := &stream{watcher: s.host.Watch()}
	defer st.watcher.Close()
	st.watcher.Gather(time.Duration(gather) * time.Millisecond)
	if st.socket = s.upgrade(w, r); st.socket == nil {
		return
	}
	defer context.AfterFunc(st.allowed, st.watcher.Close)()
	st.run(st.answer, st.pump, st.tellAccess)
}

func (st *stream) pump(ctx context.Context) error {
	for {
		frames, err := st.watcher.Next(ctx)
		if err = cmp.Or(err, ctx.Err()); err == nil { // Next gives what is ready, even to one who has just lost access
			hideCheckOutput(ctx, frames)
			err = st.send(hideTerminals(ctx, frames)...)
		}
		if err != nil {
			return err
		}
	}
}

func (st *stream) tellAccess(ctx context.Context) error {
	for {
		select {
		case <-st.accessChanged:
			if err := st.send(fleet.Frame{Type: fleet.FrameAccess}); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (st *stream) answer(ctx context.Context, _ int, text []byte) error {
	if sessionID, err := st.obey(ctx, text); err != nil && ctx.Err() == nil {
		problem := st.failure(ctx, "watch", err)
		return st.send(fleet.Frame{Type: fleet.FrameError, SessionID: sessionID, Code: problem.Code, Message: problem.Detail})
	}
	return nil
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
