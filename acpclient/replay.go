package acpclient

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// ACP does not mark replayed history, and some agents send it after their reply
// to session/load, so only silence shows that it is over.
const (
	// The silence after which Start returns, if all the history came before the reply, as ACP asks.
	replayGap = 200 * time.Millisecond
	// The silence that it takes otherwise. Until the first prompt, only this much
	// shows that the agent is saying something new.
	replayOver = 3 * time.Second
)

// replay hides the history that an agent repeats when it loads a session.
type replay struct {
	active  atomic.Bool
	replied atomic.Bool // the agent has answered session/load
	onTime  atomic.Bool // there was history, and none of it came after that answer
	settled atomic.Bool
	last    atomic.Pointer[time.Time] // when history last came

	keeping atomic.Bool
	mu      sync.Mutex
	kept    recollection
}

func (r *replay) begin(cfg Config) {
	r.kept.from = cfg.HistoryFrom
	r.keeping.Store(cfg.History)
	r.active.Store(true)
}

// keeps takes an update if it is history that was asked for.
func (r *replay) keeps(update gjson.Result) bool {
	if !r.keeping.Load() {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keeping.Load() && r.kept.note(update) && r.swallows()
}

// History returns what the agent replayed for [Config.History]. It does so once.
func (s *Session) History() History {
	r := &s.replay
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept.endText()
	history := r.kept.take()
	r.kept = recollection{}
	return history
}

// swallows reports whether the piece of transcript that just came is history.
func (r *replay) swallows() bool {
	if !r.active.Load() {
		return false
	}
	if r.settled.Load() && time.Since(*r.last.Load()) > replayOver {
		r.active.Store(false)
		return false
	}
	r.last.Store(new(time.Now()))
	r.onTime.Store(!r.replied.Load())
	return true
}

// settle waits until the replay has gone quiet.
func (r *replay) settle(ctx context.Context, ended <-chan struct{}) error {
	tick := time.NewTicker(replayGap / 4)
	defer tick.Stop()
	for begin := time.Now(); ; {
		silence := time.Since(begin)
		if last := r.last.Load(); last != nil {
			silence = min(silence, time.Since(*last))
		}
		if silence >= replayOver || silence >= replayGap && r.onTime.Load() {
			r.last.Store(new(time.Now()))
			r.keeping.Store(false)
			r.settled.Store(true)
			return nil
		}
		select {
		case <-tick.C:
		case <-ended:
			return ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
