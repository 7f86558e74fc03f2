package host

import (
	"context"
	"errors"
	"io"
	"net"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// terminalRelay is a stream to one terminal.
type terminalRelay struct {
	*wire.TerminalStream
	link   *link
	stream net.Conn
	in     *wire.Reader
	unhook func() bool
	exited bool
}

// relayTerminal makes a request whose stream stays open, until ctx ends at the latest.
func (l *link) relayTerminal(ctx context.Context, request wire.TerminalCall) (*terminalRelay, error) {
	opening, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := l.Open(opening)
	if err != nil {
		return nil, l.errTerminalLost()
	}
	r := &terminalRelay{link: l, stream: stream, in: wire.NewReader(stream), unhook: context.AfterFunc(ctx, func() { stream.Close() })}
	r.TerminalStream = wire.NewTerminalStream(r.in, stream)
	_ = wire.Send(stream, wire.Message{Terminal: &request}) // there is then no reply
	if _, err := r.reply(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (l *link) errTerminalLost() error {
	return fleet.Errorf(fleet.ErrNodeOffline, "the link to the Node %q was lost; try again when it is back", l.nodeName)
}

func (r *terminalRelay) reply() (*wire.TerminalReply, error) {
	defer time.AfterFunc(requestTimeout, func() { r.stream.Close() }).Stop()
	switch m, err := r.in.Receive(); {
	case err != nil:
		return nil, r.link.errTerminalLost()
	case m.Error != nil:
		return nil, fleet.Errorf(vetCode(m.Error.Code), "on the Node %q, %s", r.link.nodeName, sentence(m.Error.Message))
	case m.Terminals == nil:
		return nil, r.link.errUnreadable()
	default:
		return m.Terminals, nil
	}
}

func (r *terminalRelay) Receive() (fleet.TerminalFrame, error) {
	for !r.exited {
		f, err := r.TerminalStream.Receive()
		if err != nil {
			return fleet.TerminalFrame{}, r.link.errTerminalLost()
		}
		switch f.Type {
		case fleet.TerminalData, fleet.TerminalLive:
			return fleet.TerminalFrame{Type: f.Type, Data: f.Data}, nil
		case fleet.TerminalReset, fleet.TerminalResized:
			return fleet.TerminalFrame{Type: f.Type, TerminalSize: fleet.TerminalSize{Cols: max(f.Cols, 1), Rows: max(f.Rows, 1)}.Bounded()}, nil
		case fleet.TerminalExit:
			r.exited = true
			return fleet.TerminalFrame{Type: f.Type, ExitCode: f.ExitCode}, nil
		}
	}
	return fleet.TerminalFrame{}, io.EOF
}

func (r *terminalRelay) Send(f fleet.TerminalFrame) error {
	if r.TerminalStream.Send(f) != nil {
		return r.link.errTerminalLost()
	}
	return nil
}

func (r *terminalRelay) Close() error {
	r.unhook()
	return r.stream.Close()
}

// AttachTerminal connects a viewer to a terminal, until ctx ends or it is closed. The
// first frames redraw the terminal. With the zero size, the viewer leaves its size as it is.
func (h *Host) AttachTerminal(ctx context.Context, id string, size fleet.TerminalSize) (fleet.TerminalConn, error) {
	t, l, err := h.reachTerminal(id)
	if err == nil {
		err = h.auditTerminal(ctx, l, t.Terminal, "terminal.attached", "Attached to")
	}
	if err != nil {
		return nil, err
	}
	relay, err := l.relayTerminal(ctx, wire.TerminalCall{ID: t.idOnNode, View: &size})
	if err != nil {
		return nil, err
	}
	return relay, nil
}

// UploadToTerminal puts a file, such as an image, in a private folder on a terminal's Node, where it is kept for a day.
func (h *Host) UploadToTerminal(ctx context.Context, id, name string, content io.Reader) (upload fleet.TerminalUpload, err error) {
	name = oneLine(path.Base(strings.ReplaceAll(name, `\`, "/")), maxWord)
	t, l, err := h.reachTerminal(id)
	if err == nil {
		err = h.auditTerminal(ctx, l, t.Terminal, "terminal.uploaded", "Sent the file "+strconv.Quote(name)+" to")
	}
	if err != nil {
		return upload, err
	}
	relay, err := l.relayTerminal(ctx, wire.TerminalCall{ID: t.idOnNode, Upload: &name})
	if err != nil {
		return upload, err
	}
	defer relay.Close()
	for buffer, total := make([]byte, 32<<10), 0; ; {
		n, err := content.Read(buffer)
		if total += n; total > fleet.MaxTerminalUpload {
			return upload, fleet.Errorf(fleet.ErrTooLarge, "a file for a terminal can have at most %d MiB", fleet.MaxTerminalUpload>>20)
		}
		if relay.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: buffer[:n]}) != nil || errors.Is(err, io.EOF) {
			break // if the Node has given up, its reply says why
		} else if err != nil {
			return upload, fleet.Errorf(fleet.ErrInvalid, "the file did not arrive whole, and nothing was kept; send it again")
		}
	}
	_ = relay.Send(fleet.TerminalFrame{Type: fleet.TerminalExit})
	reply, err := relay.reply()
	if err != nil {
		return upload, err
	}
	if u := reply.Upload; u != nil && pasteable(u.Path) != "" && pasteable(u.Text) != "" {
		return fleet.TerminalUpload{Path: u.Path, Text: u.Text, ExpiresAt: vetTime(u.ExpiresAt)}, nil
	}
	return upload, l.errUnreadable()
}
