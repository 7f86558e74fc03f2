package acpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// Nothing says when a lock is let go, so a followed session is looked at this often.
	followInterval = 400 * time.Millisecond
	// So much of what was last read must still be in its place, or the file is another. Each line ends with unique ids.
	followOverlap = 256
)

// Doing is what a session is doing in its terminal.
type Doing struct {
	Working bool
	Waiting bool   // for a person, in the terminal
	Title   string // of the tool call that it works on or asks about
}

// CanFollow reports whether [Follow] can read the agent's sessions.
func (p Profile) CanFollow() bool { return p.Terminal.Files == CopilotFiles }

// Follow reads the session cfg.SessionID from the files that its agent keeps, from cfg.HistoryFrom on, and then as
// they grow. It returns nil once no program has the session open and all has been read; with once, it does not wait
// for that. It starts no agent and writes nothing. report is called whenever it has caught up with something new.
func Follow(ctx context.Context, cfg Config, once bool, report func(History, Doing)) error {
	if !cfg.Profile.CanFollow() || !plainID(cfg.SessionID) {
		return fmt.Errorf("%w: this session of %s cannot be followed", ErrUnsupported, cfg.Profile.Name)
	}
	folder := cfg.copilotFolder(cfg.SessionID)
	from, placed := cfg.HistoryFrom, false
	for {
		unreported := &window{from: from}
		log := &copilotLog{keep: unreported.add, dir: cfg.Dir}
		file := &growingFile{ctx: ctx, path: filepath.Join(folder, copilotEvents)}
		file.grows = func() bool { return !once && copilotHolds(folder) }
		file.caughtUp = func() error {
			if placed = placed || log.inDir; !placed {
				return errOtherFolder
			}
			from = max(from, log.place+1)
			report(unreported.take(), log.doing())
			return nil
		}
		if _, err := os.Stat(file.path); err != nil && !placed {
			return fmt.Errorf("cannot read the session's history: %w", err)
		}
		switch err := log.read(file); {
		case errors.Is(err, io.EOF):
			log.halt()
			return file.caughtUp()
		case !errors.Is(err, errReplaced):
			return err
		}
	}
}

// PromptedSince returns the [Past.Place], as [Follow] gives it, of the first prompt that the
// session cfg.SessionID has had after a time. It is 0 if the agent's files show none.
func PromptedSince(cfg Config, since time.Time) (place int64) {
	if !cfg.Profile.CanFollow() || !plainID(cfg.SessionID) {
		return 0
	}
	file, err := os.Open(filepath.Join(cfg.copilotFolder(cfg.SessionID), copilotEvents))
	if err != nil {
		return 0
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.ModTime().After(since) {
		return 0
	}
	log := &copilotLog{dir: cfg.Dir}
	log.keep = func(p *Past) {
		if place == 0 && log.inDir && p.Kind == PastPrompt && p.At.After(since) {
			place = p.Place
		}
	}
	_ = log.read(file) // it always ends with an error, and what came before that stands
	return place
}

var errReplaced = errors.New("the file was replaced")

// growingFile reads a file that another program appends to, and waits at its end for as long as that may go on.
type growingFile struct {
	ctx      context.Context
	path     string
	grows    func() bool
	caughtUp func() error // called before waiting, if anything was read since the last time

	offset int64
	last   []byte // the bytes before offset
	told   bool
}

func (f *growingFile) Read(p []byte) (int, error) {
	for over := false; f.ctx.Err() == nil; {
		n, err := f.readOn(p)
		switch {
		case n > 0 || err != nil:
			f.told = false
			return n, err
		case over:
			return 0, io.EOF
		}
		if over = !f.grows(); over {
			continue // its last words may have come since the read
		}
		if !f.told {
			if err := f.caughtUp(); err != nil {
				return 0, err
			}
			f.told = true
		}
		select {
		case <-time.After(followInterval):
		case <-f.ctx.Done():
		}
	}
	return 0, context.Cause(f.ctx)
}

// readOn opens the file each time, since on Windows an open file cannot be replaced or deleted by its owner.
func (f *growingFile) readOn(p []byte) (int, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil // it is being replaced
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	var overlap [followOverlap]byte
	if n, _ := file.ReadAt(overlap[:len(f.last)], f.offset-int64(len(f.last))); !bytes.Equal(overlap[:n], f.last) {
		return 0, errReplaced
	}
	n, err := file.ReadAt(p, f.offset)
	f.offset += int64(n)
	f.last = append(f.last, p[max(n-followOverlap, 0):n]...)
	f.last = f.last[max(len(f.last)-followOverlap, 0):]
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}
