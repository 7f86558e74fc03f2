package host

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/store/searchstore"
)

const (
	// An entry is indexed once it has gone unchanged for this long, so one that grows is indexed only at its end.
	indexAfter = 2*commitInterval + 500*time.Millisecond

	// The Host is busy while this many bytes of events have lately been waiting to be committed.
	busyBacklog = 32 << 10
	// The indexer gives way to a busy Host for this long. Then it goes on in small slices, resting busyRest times as long as it works.
	indexPatience = 20 * time.Second
	busyRest      = 50

	smallSlice = 16 << 10 // bytes of entries
	largeSlice = 256 << 10

	tidyRound  = 5 * time.Second  // before new entries get a turn
	indexIdle  = 15 * time.Second // until the index is closed
	indexRetry = 30 * time.Second
)

// indexer keeps the search index up to date with what is committed, in time that the streams do not need.
type indexer struct {
	host    *Host
	index   *searchstore.Index
	wakeups chan struct{} // something was committed
	hurry   chan struct{} // somebody is searching
	busyAt  atomic.Pointer[time.Time]

	// Only run uses these.
	finished  int64     // the stamp up to which nothing is left to do
	hurried   bool      // somebody searched during this round
	heldSince time.Time // when it began to give way; zero unless the Host is busy
}

func (x *indexer) init(h *Host) {
	x.host, x.wakeups, x.hurry, x.finished = h, make(chan struct{}, 1), make(chan struct{}, 1), -1
}

func (x *indexer) start() {
	h := x.host
	x.index = searchstore.New(h.cfg.DataDir, h.store, h.log)
	x.wake() // the last Host may have left work
	h.spawn(x.run)
}

func (x *indexer) close() {
	if x.index != nil {
		_ = x.index.Close() // what it could not write is done again
	}
}

func (x *indexer) wake() { poke(x.wakeups) }

// enter keeps the Host from closing until leave, and reports false if it is closing already.
func (x *indexer) enter() bool {
	x.host.mu.Lock()
	defer x.host.mu.Unlock()
	if x.host.ctx.Err() != nil {
		return false
	}
	x.host.workers.Add(1)
	return true
}

// leave has the index catch up, since one search is usually followed by another.
func (x *indexer) leave() {
	poke(x.hurry)
	x.host.workers.Done()
}

func (x *indexer) noteLoad() {
	if x.host.commits.backlog.Load() >= busyBacklog {
		x.busyAt.Store(new(time.Now()))
	}
}

func (x *indexer) busy() bool {
	x.noteLoad()
	at := x.busyAt.Load()
	return at != nil && time.Since(*at) < 2*commitInterval
}

func (x *indexer) run() {
	ctx, log := x.host.ctx, x.host.log
	var idle <-chan time.Time
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-idle:
			idle = nil
			x.close()
			continue
		case <-x.wakeups:
		case <-x.hurry:
			x.hurried, x.finished = true, -1
		}
		err := x.round(ctx)
		x.hurried, idle = false, time.After(indexIdle)
		if err != nil && ctx.Err() == nil {
			if !failing {
				log.Error("cannot update the search index; sessions are not affected", "err", err)
			}
			x.close()
			x.rest(indexRetry)
			x.wake()
		}
		failing = err != nil
	}
}

// round indexes what has been committed so far and then stays as it is, and tidies for a while.
func (x *indexer) round(ctx context.Context) error {
	head, err := x.host.store.Head(ctx)
	if err != nil || head.Last == x.finished {
		return err
	}
	if head.Last == 0 { // any index is of another database
		x.finished = 0
		return x.index.Discard()
	}
	x.rest(indexAfter)
	err = x.slices(ctx, func(size int) (bool, error) {
		behind, err := x.index.Follow(ctx, head.Last, size)
		return behind == 0, err
	})
	if err != nil {
		return err
	}
	x.hurried = false
	until := time.Now().Add(tidyRound)
	return x.slices(ctx, func(int) (bool, error) {
		done, err := x.index.Tidy(ctx)
		if done { // unless it found the index damaged, and emptied it
			var behind int64
			if behind, err = x.index.Follow(ctx, head.Last, smallSlice); behind == 0 && err == nil {
				x.finished = head.Last
			} else {
				x.wake()
			}
		} else if done = x.hurried || time.Now().After(until); done {
			x.wake()
		}
		return done, err
	})
}

// slices calls work until it is done, as often as the Host can spare the time.
func (x *indexer) slices(ctx context.Context, work func(size int) (done bool, err error)) error {
	for ctx.Err() == nil {
		busy := x.busy()
		if !busy {
			x.heldSince = time.Time{}
		} else if x.heldSince.IsZero() {
			x.heldSince = time.Now()
		}
		size, rest := largeSlice, 0.25
		if busy && !x.hurried {
			if time.Since(x.heldSince) < indexPatience {
				x.rest(commitInterval)
				continue
			}
			size, rest = smallSlice, busyRest
		}
		began := time.Now()
		done, err := work(size)
		if x.rest(time.Duration(float64(time.Since(began)) * rest)); done || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// rest waits, unless somebody is searching.
func (x *indexer) rest(d time.Duration) {
	if x.hurried {
		return
	}
	select {
	case <-time.After(d):
	case <-x.hurry:
		x.hurried = true
		poke(x.hurry) // this round stops short of what the search saw, so the next must hurry too
	case <-x.host.ctx.Done():
	}
}
