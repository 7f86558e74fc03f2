package host

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/transport"
)

// A link carries this many uploads at once, so that they leave its other streams their share, and its Node its memory.
const maxUploads = 2

// An upload that has not moved for this long gives its place to the next, and is tried again.
const (
	uploadStall = 30 * time.Second
	uploadStep  = 64 << 10
)

// awaited returns the running turn whose files the keeper has asked for, if there is one.
func (r *record) awaited() *hoststore.Turn {
	if t := r.turn(r.Awaits); t != nil && t.Status == fleet.TurnRunning && !t.Spent() && !t.Cancelling && !r.Stopping {
		return t
	}
	return nil
}

func (r *record) noteAwaits(turnID string) {
	if t := r.turn(r.Awaits); t != nil && t.Status == fleet.TurnRunning && turnID != t.ID {
		t.Uploaded, t.Rev = true, r.touch()
	}
	r.Awaits = turnID
}

// steerUpload starts the upload that the keeper waits for, and ends one that it does not. The session's lock is held.
func (f *follower) steerUpload() {
	t := f.session.awaited()
	if f.endUpload != nil && (t == nil || t.ID != f.uploading) {
		f.endUpload()
		f.endUpload = nil
	}
	if t == nil || f.endUpload != nil {
		return
	}
	upload, stash, length := wire.Upload{SessionID: f.session.id, TurnID: t.ID}, t.Stash, wire.Length(t.Files)
	ctx, cancel := context.WithCancel(f.ctx)
	f.uploading, f.endUpload = t.ID, cancel
	f.session.host.spawn(func() {
		// Only the keeper's report says that it has them, and that ends ctx.
		for backoff := (transport.Backoff{Min: time.Second}); ctx.Err() == nil; _ = backoff.Wait(ctx) {
			if err := f.upload(ctx, upload, stash, length); err != nil && ctx.Err() == nil {
				f.session.host.log.Warn("cannot send a prompt's attachments; trying again", "session", upload.SessionID, "err", err)
			}
		}
	})
}

// upload sends a prompt's files on a stream of their own, and returns when the keeper hangs up.
func (f *follower) upload(ctx context.Context, upload wire.Upload, stash string, length int64) error {
	select {
	case f.link.uploads <- struct{}{}:
		defer func() { <-f.link.uploads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := f.session.host.stash.open(stash)
	if upload.Lost = errors.Is(err, os.ErrNotExist); err != nil && !upload.Lost {
		return err
	}
	if !upload.Lost {
		defer file.Close()
		info, err := file.Stat()
		upload.Lost = err == nil && info.Size() != length
	}
	stream, err := f.link.Open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	err = wire.Send(stream, wire.Message{Upload: &upload})
	for err == nil && !upload.Lost {
		_ = stream.SetDeadline(time.Now().Add(uploadStall)) // it fails only on a closed stream, as the copy then does
		_, err = io.CopyN(stream, file, uploadStep)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	_ = stream.SetDeadline(time.Now().Add(uploadStall))
	_, _ = stream.Read(make([]byte, 1))
	return nil
}
