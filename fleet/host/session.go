package host

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// session is a session in memory. Its methods need its lock, which Host.open takes.
type session struct {
	host *Host
	id   string
	refs int // guarded by the Host's lock

	mu     sync.Mutex
	loaded bool
	exists bool
	record
	recent    fleet.Transcript // every entry that is not yet committed, and the last one that was
	folded    int64            // the bytes of all events so far
	saved     progress         // what is committed
	dirty     bool             // the committer knows that there is more
	amended   []fleet.Event    // folded, and withheld from watchers until amend has committed them
	shown     fleet.Session    // as watchers last had it
	published int64            // the Rev that watchers have

	follower    *follower              // nil while its Node is offline
	online      bool                   // the Host has all that its keeper had on attaching
	stalled     bool                   // its events or its prompt wait for the Host's disk
	picked      int64                  // the number of the last pick that its agent has answered
	newWorktree *fleet.WorktreeRequest // the one that the next launch is to make
	skipSetup   bool                   // the next launch is to go without its set-up command
	launching   bool                   // its Node is being asked whether it can start, with the lock let go
	changed     chan struct{}          // closed at the next change, if anyone waits for one
}

// open returns a session with its lock held, to be changed. Call close on it.
func (h *Host) open(ctx context.Context, id string) (*session, error) {
	return existing(h.reserve(ctx, id))
}

// look is open for a reader, who need not wait for a resume that is under way.
func (h *Host) look(ctx context.Context, id string) (*session, error) {
	return existing(h.acquire(ctx, id))
}

func existing(s *session, err error) (*session, error) {
	if err == nil && !s.exists {
		s.close()
		return nil, notFound("session", s.id)
	}
	return s, err
}

// reserve is open for an id that may have no session yet.
func (h *Host) reserve(ctx context.Context, id string) (*session, error) {
	s, err := h.acquire(ctx, id)
	if err == nil && s.launching && !s.await(ctx, time.Hour, func() bool { return !s.launching }) {
		s.close()
		return nil, cmp.Or(ctx.Err(), errClosed)
	}
	return s, err
}

// acquire locks the session of an id, loading it if need be.
func (h *Host) acquire(ctx context.Context, id string) (*session, error) {
	h.mu.Lock()
	s := h.sessions[id]
	if s == nil {
		s = &session{host: h, id: id}
		h.sessions[id] = s
	}
	s.refs++
	h.mu.Unlock()

	s.mu.Lock()
	if h.ctx.Err() != nil {
		s.close()
		return nil, errClosed
	}
	if !s.loaded {
		stored, err := h.store.Record(ctx, id)
		if err != nil && !errors.Is(err, hoststore.ErrNoRow) {
			s.close()
			return nil, err
		}
		s.loaded, s.exists, s.Record = true, err == nil, stored
		s.saved, s.published = s.progress(), s.Rev
	}
	return s, nil
}

func (s *session) close() {
	s.host.mu.Lock()
	s.refs--
	s.host.mu.Unlock()
	s.evict()
	s.mu.Unlock()
}

// evict lets go of a session that nobody uses and that the store has whole.
func (s *session) evict() {
	if s.exists && (!s.State.Ended() || s.saved != s.progress()) {
		return
	}
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	if s.refs == 0 && s.host.sessions[s.id] == s {
		delete(s.host.sessions, s.id)
	}
}

// eachSession calls use on each of the sessions that exists, with its lock held.
func (h *Host) eachSession(ids []string, use func(*session)) {
	for _, id := range ids {
		if s, err := h.open(h.ctx, id); err == nil {
			use(s)
			s.close()
		}
	}
}

func (s *session) view() fleet.Session {
	view := s.host.viewOf(s.Session)
	if s.turnIsDue() {
		view.State, _ = s.State.Next(fleet.OnTurn)
	}
	if !s.State.Ended() && !s.online {
		view.State, view.LastState = fleet.StateOffline, view.State
	}
	if s.stalled {
		view.HeldUp = "It waits for the Host's database. Nothing is lost meanwhile."
	}
	return view
}

// turnIsDue reports whether a prompt would be running but for a set-up or an operation on the worktree.
// It stays in the queue meanwhile, but a program that waits for the session to be idle must go on waiting.
func (s *session) turnIsDue() bool {
	free := s.online && s.History == nil && !s.Stopping && s.Exit == nil
	return s.Queued > 0 && !s.QueueHeld && (s.Setup == fleet.SetupRunning || free)
}

func (h *Host) viewOf(row hoststore.Session) fleet.Session {
	view := row.Session
	view.Resumable = row.State.Ended() && h.refuseResume(row) == nil
	describeAgentSession(&view, row.Ready, row.Prompted)
	return view
}

// commit makes a change that counts only once it is stored. If it cannot be, nothing has changed.
func (s *session) commit(edit func()) error {
	before := s.clone()
	edit()
	s.advance()
	if err := s.save(); err != nil {
		s.record = before
		return err
	}
	s.publish()
	return nil
}

// apply makes a change that holds whether or not it can be stored, and has it stored at once.
func (s *session) apply(edit func()) {
	s.applyLazily(edit)
	s.markDirty(true)
}

// applyLazily is apply for a change that can wait for the next round of text: unless
// it moves the state, sends a command, or has an agent waiting for the acknowledgement.
func (s *session) applyLazily(edit func()) {
	state, command := s.State, s.LastCommand
	edit()
	s.advance()
	s.publish()
	s.markDirty(s.State != state || s.LastCommand != command || s.HeldUp != "")
}

// amend is apply for a change that puts entries of the Host's own making. No journal
// could replay those after a crash, so watchers get them only after the commit.
func (s *session) amend(edit func()) {
	edit()
	s.advance()
	if s.save() != nil {
		s.markDirty(false)
	}
	for _, event := range s.amended {
		s.host.hub.event(event)
	}
	s.amended = nil
	s.publish()
}

func (s *session) advance() {
	if s.online && !s.waitsForWorktree() { // while it is offline, prompts stay where they can be edited
		s.dispatch()
	}
	s.summarize()
}

// publish tells watchers, signals and waiters what has changed in the record.
func (s *session) publish() {
	h := s.host
	for _, t := range s.Turns {
		if t.Rev > s.published {
			h.hub.change(fleet.ResourceTurn, t.ID, t.Rev, t.Turn)
		}
	}
	for _, a := range s.Approvals {
		if a.Rev > s.published {
			h.indexWaiting(a.ID, s.id)
			h.hub.change(fleet.ResourceApproval, a.ID, a.Rev, a)
		}
	}
	for _, q := range s.Questions {
		if q.Rev > s.published {
			h.indexWaiting(q.ID, s.id)
			h.hub.change(fleet.ResourceQuestion, q.ID, q.Rev, q)
		}
	}
	if s.Controls.Rev > s.published {
		h.hub.change(fleet.ResourceControls, s.id, s.Controls.Rev, s.controlsView())
	}
	view := s.view()
	h.signals.replace(s.id, signalsOf(view, s.Alert, s.Approvals, s.Questions))
	if s.shown.Rev, s.shown.ActiveAt = view.Rev, view.ActiveAt; !reflect.DeepEqual(view, s.shown) {
		s.shown = view
		h.noteInWorktree(view)
		h.hub.change(fleet.ResourceSession, s.id, s.Rev, view)
	}
	s.published = s.Rev
	s.prune()
	s.notify()
}

func (s *session) notify() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	if s.follower != nil {
		s.follower.wake()
	}
}

// await waits until done reports true, ctx ends or the time is up, and reports
// whether it is done. The lock is let go meanwhile, and is held when done runs.
func (s *session) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if ctx.Err() != nil || s.host.ctx.Err() != nil {
			return false
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-s.host.ctx.Done():
		}
		s.mu.Lock()
	}
	return true
}
