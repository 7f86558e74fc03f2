package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

func (s *server) addTerminalSocket(g group) {
	const pattern = "GET " + openapi.TerminalPath + "{id}"
	op := g.operation(pattern, "attachTerminal", "Attach to a terminal")
	op.Description = "A WebSocket. Binary messages of at most 64 KiB are output and input. Text messages are JSON with a type: " +
		"reset {cols, rows}, live, size {cols, rows}, exit {exitCode?}, error {code, message} and pong come down; " +
		"resize {cols, rows}, ack {bytes} and ping go up. Output stops when 128 KiB of it are unacknowledged."
	op.Parameters = []*huma.Param{terminalParameter()}
	for _, name := range []string{"cols", "rows"} {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: name, In: "query", Schema: &huma.Schema{Type: huma.TypeInteger}, Description: "Of the size that suits this viewer. If absent, the size stays.",
		})
	}
	op.Responses["101"] = &huma.Response{Description: "The socket is open"}
	s.api.OpenAPI().AddOperation(&op.Operation)
	s.mux.HandleFunc(pattern, s.serveTerminal)
}

// terminalSocket is one viewer's socket.
type terminalSocket struct {
	*socket
	terminal fleet.TerminalConn
	refusal  error // why there is no terminal
}

func (s *server) serveTerminal(w http.ResponseWriter, r *http.Request) {
	cols, badCols := strconv.Atoi(cmp.Or(r.URL.Query().Get("cols"), "0"))
	rows, badRows := strconv.Atoi(cmp.Or(r.URL.Query().Get("rows"), "0"))
	if badCols != nil || badRows != nil {
		openapi.NewProblem(fleet.ErrInvalid, "cols and rows must be whole numbers").Write(w)
		return
	}
	// A refusal comes after the upgrade, since a browser cannot read the status of a failed one.
	t := terminalSocket{socket: s.upgrade(w, r)}
	if t.socket == nil {
		return
	}
	t.terminal, t.refusal = s.host.AttachTerminal(t.allowed, r.PathValue("id"), fleet.TerminalSize{Cols: cols, Rows: rows})
	t.run(t.obey, t.pump)
}

func (t terminalSocket) pump(ctx context.Context) error {
	err := t.refusal
	if err == nil {
		defer t.terminal.Close()
		defer context.AfterFunc(ctx, func() { t.terminal.Close() })()
	}
	for err == nil {
		var frame fleet.TerminalFrame
		if frame, err = t.terminal.Receive(); err != nil || ctx.Err() != nil {
			break
		}
		if err := t.batch(func() error { return t.write(frame) }); err != nil {
			return err
		} else if frame.Type == fleet.TerminalExit {
			return errSaid
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	problem := t.failure(ctx, "attachTerminal", err)
	return cmp.Or(t.send(fleet.Frame{Type: fleet.FrameError, Code: problem.Code, Message: problem.Detail}), errSaid)
}

func (t terminalSocket) write(frame fleet.TerminalFrame) error {
	if frame.Type == fleet.TerminalData {
		return t.ws.WriteMessage(websocket.BinaryMessage, frame.Data)
	}
	return encode(messageWriter{t.ws}, &frame)
}

func (t terminalSocket) obey(_ context.Context, kind int, message []byte) error {
	frame := fleet.TerminalFrame{Type: fleet.TerminalData, Data: message}
	if kind == websocket.TextMessage {
		frame = fleet.TerminalFrame{}
		_ = json.Unmarshal(message, &frame) // what is not understood is ignored
		if frame.Type == fleet.TerminalFrameType(fleet.FramePing) {
			return t.send(fleet.Frame{Type: fleet.FramePong})
		} else if frame.Type != fleet.TerminalAck && frame.Type != fleet.TerminalResize {
			return nil
		}
	}
	if t.refusal == nil {
		_ = t.terminal.Send(frame) // the pump has the last output to pass on first, and then says what happened
	}
	return nil
}
