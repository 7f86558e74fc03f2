package host

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	// Text is committed this often. The Nodes' journals hold it until then.
	commitInterval = 750 * time.Millisecond
	// Text is committed sooner once this many bytes wait.
	commitBacklog = 4 << 20
	// Past maxBacklog, a session with more than its share waiting is not read until it is committed.
	maxBacklog   = 32 << 20
	backlogShare = 64 << 10

	storageSignal = "storage"
)

// committer writes sessions to the store, many in one transaction.
type committer struct {
	host    *Host
	backlog atomic.Int64 // bytes of events that are folded and not committed
	failing atomic.Bool  // the last commit failed
	wakeups chan struct{}
	asks    chan chan<- error // for everything to be committed now

	writing sync.Mutex // held by whoever is writing a group

	mu     sync.Mutex
	open   *group
	dirty  map[*session]struct{}
	urgent map[*session]struct{}
}

// group is the batches of one transaction, in the order of their arrival.
type group struct {
	batches []hoststore.Batch
	written bool
	err     error
}

func (c *committer) init(h *Host) {
	c.host, c.open, c.wakeups = h, new(group), make(chan struct{}, 1)
	c.asks = make(chan chan<- error)
	c.dirty, c.urgent = map[*session]struct{}{}, map[*session]struct{}{}
}

// add puts a batch in the next transaction. Its session's lock is held, which keeps its batches in order.
func (c *committer) add(b hoststore.Batch) *group {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open.batches = append(c.open.batches, b)
	return c.open
}

// write returns once a group has been written, by this caller or by another. It takes no session's lock.
func (c *committer) write(g *group) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if g.written {
		return g.err
	}
	c.mu.Lock()
	c.open = new(group)
	c.mu.Unlock()
	g.err = c.host.update(func(tx *hoststore.Tx) {
		for _, b := range g.batches {
			tx.Write(b)
		}
	})
	g.written, g.batches = true, nil
	c.report(g.err)
	c.host.indexer.wake()
	return g.err
}

func (c *committer) report(err error) {
	if c.failing.Swap(err != nil) == (err != nil) {
		return
	}
	h := c.host
	if err == nil {
		h.log.Info("the database can be written again")
		h.signals.replace(storageSignal, nil)
		return
	}
	h.log.Error("cannot commit", "err", err)
	h.signals.raise(storageSignal, fleet.Signal{
		Kind: fleet.SignalStorage, CreatedAt: h.now(),
		Title: "Nothing is lost, and stop, cancel and deny still work, but " + err.Error() + ".",
	})
}

// schedule has a session committed: at once if urgent, and otherwise with the next round of text.
func (c *committer) schedule(s *session, urgent bool) {
	c.mu.Lock()
	first := len(c.dirty) == 0
	c.dirty[s] = struct{}{}
	if urgent {
		c.urgent[s] = struct{}{}
	}
	c.mu.Unlock()
	if first || urgent {
		c.wake()
	}
}

func (c *committer) wake() { poke(c.wakeups) }

func (c *committer) run() {
	var due <-chan time.Time
	for {
		select {
		case <-c.host.ctx.Done():
			return
		case <-due:
			due = nil
			_ = c.flush(false) // report has said so, and the sessions stay dirty
		case done := <-c.asks:
			done <- c.flush(false)
		case <-c.wakeups:
			_ = c.flush(c.backlog.Load() < commitBacklog || c.failing.Load())
		}
		c.mu.Lock()
		if due == nil && len(c.dirty) > 0 {
			due = time.After(commitInterval)
		}
		c.mu.Unlock()
	}
}

// flushWithin has all that has been folded so far committed, and reports whether it was, in the time.
func (c *committer) flushWithin(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for asks, done := c.asks, make(chan error, 1); ; asks = nil {
		select {
		case asks <- done:
		case err := <-done:
			return err == nil
		case <-ctx.Done():
			return false
		case <-c.host.ctx.Done():
			return false
		}
	}
}

// flush commits the dirty sessions, or only the urgent ones.
func (c *committer) flush(onlyUrgent bool) (err error) {
	type taken struct {
		*session
		group *group
		upTo  progress
	}
	var all []taken
	c.host.indexer.noteLoad()
	c.mu.Lock()
	from := c.dirty
	if onlyUrgent {
		from = c.urgent
	}
	for s := range from {
		all = append(all, taken{session: s})
		delete(c.dirty, s)
		delete(c.urgent, s)
	}
	c.mu.Unlock()

	for i := range all {
		t := &all[i]
		t.mu.Lock()
		if t.dirty, t.upTo = false, t.progress(); t.exists && t.upTo != t.saved {
			t.group = c.add(t.batch())
		}
		t.mu.Unlock()
	}
	for _, t := range all {
		if t.group == nil {
			continue
		}
		failure := c.write(t.group)
		t.mu.Lock()
		if failure == nil {
			t.markSaved(t.upTo)
			t.setStalled(false)
			t.evict()
		} else {
			err = failure
			t.markFailed()
		}
		t.mu.Unlock()
	}
	return err
}
