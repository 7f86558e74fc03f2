package host

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	transferWait  = 20 * time.Second // for one of the link's places
	transferStall = time.Minute      // for the Node to take or give more bytes
	transferFlush = 5 * time.Minute  // for it to get them all onto its disk
)

// transfer is a stream that carries bulk bytes, in one direction. It holds no more of them than the stream's window.
type transfer struct {
	link   *link
	stream net.Conn
	in     *wire.Reader
	out    io.WriteCloser
	left   int64 // to be read
	end    func()
}

// begin waits for one of the link's places, sends a request, and returns the first reply. The transfer ends with ctx, and must be closed.
func (l *link) begin(ctx context.Context, request wire.Message) (*transfer, wire.Message, error) {
	return l.beginWithin(ctx, requestTimeout, request)
}

func (l *link) beginWithin(ctx context.Context, limit time.Duration, request wire.Message) (_ *transfer, reply wire.Message, err error) {
	wait, cancel := context.WithTimeout(ctx, transferWait)
	defer cancel()
	select {
	case l.transfers <- struct{}{}:
	case <-wait.Done():
		return nil, reply, fleet.Errorf(fleet.ErrUnavailable,
			"the Node %q already has %d downloads and uploads under way; try again when one has ended", l.nodeName, fleet.MaxTransfers)
	}
	stream, err := l.Open(wait)
	if err != nil {
		<-l.transfers
		return nil, reply, l.outcome(reply, err)
	}
	release := sync.OnceFunc(func() {
		stream.Close()
		<-l.transfers
	})
	stop := context.AfterFunc(ctx, release)
	t := &transfer{link: l, stream: stream, in: wire.NewReader(stream), out: wire.NewBulkWriter(stream), end: func() { stop(); release() }}
	t.allow(limit)
	_ = wire.Send(stream, request) // if it fails, so does the read
	if reply, err = t.reply(); err != nil {
		t.Close()
		return nil, reply, err
	}
	return t, reply, nil
}

func (t *transfer) allow(d time.Duration) { _ = t.stream.SetDeadline(time.Now().Add(d)) } // it fails only on a closed stream

func (t *transfer) reply() (wire.Message, error) {
	reply, err := t.in.Receive()
	return reply, t.link.outcome(reply, err)
}

// Close gives up the transfer's place. The Node discards an upload that was not finished.
func (t *transfer) Close() error {
	t.end()
	return nil
}

// receive returns the bytes that follow the reply. Fewer than length is an error.
func (t *transfer) receive(length int64) io.ReadCloser {
	t.left = length
	return t
}

func (t *transfer) Read(p []byte) (int, error) {
	if t.left == 0 {
		return 0, io.EOF
	}
	t.allow(transferStall)
	n, err := t.in.Read(p[:min(int64(len(p)), t.left)])
	switch t.left -= int64(n); {
	case err == nil || t.left == 0:
		return n, nil
	case errors.Is(err, io.EOF):
		return n, fleet.Errorf(fleet.ErrConflict, "on the Node %q, the file changed while it was being read, or could not be read to its end; try again", t.link.nodeName)
	}
	return n, fleet.Errorf(fleet.ErrNodeOffline, "the download from the Node %q was cut off; try again", t.link.nodeName)
}

// send streams all of body to the Node, which keeps none of it until finish.
func (t *transfer) send(body io.Reader, limit int64) (size int64, _ error) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := body.Read(buffer)
		if size += int64(n); size > limit {
			return size, fleet.Errorf(fleet.ErrTooLarge, "the upload is larger than the limit of %d MiB, and nothing was kept", limit>>20)
		}
		t.allow(transferStall)
		if _, cut := t.out.Write(buffer[:n]); cut != nil {
			_, why := t.reply() // it may have said why it hung up, as when its disk is full
			if why == nil {
				why = t.link.errUnreadable()
			}
			return size, why
		}
		switch {
		case err == io.EOF: // a reader's own end, and not an error that wraps one
			return size, nil
		case err != nil && fleet.CodeOf(err) != fleet.ErrInternal:
			return size, err
		case err != nil:
			return size, fleet.Errorf(fleet.ErrInvalid, "the upload did not arrive whole (%v), and nothing was kept; send it again", err)
		}
	}
}

// finish tells the Node that it has everything, and returns its last reply.
func (t *transfer) finish() (wire.Message, error) {
	t.allow(transferFlush)
	_ = t.out.Close() // if it fails, the reply says why
	return t.reply()
}
