package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	json "github.com/goccy/go-json"
	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

// AttachTerminal connects a viewer to a terminal, until ctx ends or it is closed. The first frames
// redraw the terminal. With the zero size, the viewer leaves its size as it is. It does not reconnect.
//
//	GET /ws/terminals/{id}
func (c *Client) AttachTerminal(ctx context.Context, id string, size fleet.TerminalSize) (fleet.TerminalConn, error) {
	target, err := request{
		path: openapi.TerminalPath + "{id}", ids: map[string]string{"id": id}, query: map[string]any{"cols": size.Cols, "rows": size.Rows},
	}.target()
	if err != nil {
		return nil, err
	}
	s, err := c.dial(ctx, target)
	if err != nil {
		return nil, err
	}
	t := &terminal{client: c, ws: s.ws}
	ctx, t.cancel = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { s.ws.Close() })
	go s.write(ctx) // only pings
	first, err := t.Receive()
	if err != nil {
		t.Close()
		return nil, err
	}
	t.first = &first
	return t, nil
}

type terminal struct {
	client  *Client
	ws      *websocket.Conn
	cancel  context.CancelFunc
	first   *fleet.TerminalFrame // read early, since it may be a refusal
	exited  bool
	sending sync.Mutex
}

func (t *terminal) Receive() (fleet.TerminalFrame, error) {
	if first := t.first; first != nil {
		t.first = nil
		return *first, nil
	} else if t.exited {
		return fleet.TerminalFrame{}, io.EOF
	}
	kind, message, err := t.ws.ReadMessage()
	switch {
	case websocket.IsCloseError(err, websocket.ClosePolicyViolation):
		return fleet.TerminalFrame{}, fleet.Errorf(fleet.ErrUnauthorized, "access to the Host has ended or changed")
	case err != nil:
		return fleet.TerminalFrame{}, t.client.unreachable(err)
	case kind == websocket.BinaryMessage:
		return fleet.TerminalFrame{Type: fleet.TerminalData, Data: message}, nil
	}
	var frame fleet.TerminalFrame
	var refusal fleet.Error
	if err := errors.Join(json.Unmarshal(message, &frame), json.Unmarshal(message, &refusal)); err != nil {
		return frame, err
	} else if refusal.Code != "" {
		return fleet.TerminalFrame{}, &refusal
	}
	t.exited = frame.Type == fleet.TerminalExit
	return frame, nil
}

func (t *terminal) Send(frame fleet.TerminalFrame) error {
	if frame.Type != fleet.TerminalData {
		text, _ := json.Marshal(frame) // plain data
		return t.write(websocket.TextMessage, text)
	}
	for part := range slices.Chunk(frame.Data, fleet.MaxTerminalData) {
		if err := t.write(websocket.BinaryMessage, part); err != nil {
			return err
		}
	}
	return nil
}

func (t *terminal) write(kind int, message []byte) error {
	t.sending.Lock()
	defer t.sending.Unlock()
	_ = t.ws.SetWriteDeadline(time.Now().Add(attemptTimeout))
	if err := t.ws.WriteMessage(kind, message); err != nil {
		return t.client.unreachable(err)
	}
	return nil
}

func (t *terminal) Close() error {
	t.cancel()
	return t.ws.Close()
}

// UploadToTerminal puts a file, such as an image, in a private folder on a terminal's Node, where it is kept for a day.
//
//	POST /api/terminals/{id}/uploads
func (c *Client) UploadToTerminal(ctx context.Context, id, name string, content io.Reader) (fleet.TerminalUpload, error) {
	return upload[fleet.TerminalUpload](ctx, c, request{
		method: http.MethodPost, path: "/api/terminals/{id}/uploads", ids: map[string]string{"id": id}, query: map[string]any{"name": name},
	}, content)
}
