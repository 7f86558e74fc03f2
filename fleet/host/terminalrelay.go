package host

import (
	"context"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// terminalRelay is a viewer's stream to its terminal.
type terminalRelay struct {
	*wire.TerminalStream
	link   *link
	unhook func() bool
	exited bool
}

// relayTerminal makes a request whose stream stays open, until ctx ends at the latest.
func (l *link) relayTerminal(ctx context.Context, request wire.TerminalCall) (fleet.TerminalConn, error) {
	opening, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := l.Open(opening)
	if err != nil {
		return nil, l.errTerminalLost()
	}
	in, hangUp := wire.NewReader(stream), func() { stream.Close() }
	r := &terminalRelay{TerminalStream: wire.NewTerminalStream(in, stream), link: l, unhook: context.AfterFunc(ctx, hangUp)}
	defer context.AfterFunc(opening, hangUp)()
	_ = wire.Send(stream, wire.Message{Terminal: &request}) // there is then no reply
	if err := l.outcome(in.Receive()); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (l *link) errTerminalLost() error {
	return fleet.Errorf(fleet.ErrNodeOffline, "the link to the Node %q was lost; try again when it is back", l.nodeName)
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
	return r.TerminalStream.Close()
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
	return l.relayTerminal(ctx, wire.TerminalCall{ID: t.idOnNode, View: &size})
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
	transfer, _, err := l.begin(ctx, wire.Message{Terminal: &wire.TerminalCall{ID: t.idOnNode, Upload: &name}})
	if err != nil {
		return upload, err
	}
	defer transfer.Close()
	if _, err := transfer.send(content, fleet.MaxTerminalUpload); err != nil {
		return upload, err
	}
	reply, err := transfer.finish()
	if err != nil {
		return upload, err
	} else if reply.Terminals == nil {
		return upload, l.errUnreadable()
	}
	if u := reply.Terminals.Upload; u != nil && pasteable(u.Path) != "" && pasteable(u.Text) != "" {
		return fleet.TerminalUpload{Path: u.Path, Text: u.Text, ExpiresAt: vetTime(u.ExpiresAt)}, nil
	}
	return upload, l.errUnreadable()
}
