package acpclient

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

const (
	closeWait   = 500 * time.Millisecond // for the reply to session/close
	stopGrace   = time.Second            // between asking the tree to end and killing it
	orphanGrace = 100 * time.Millisecond // the same for what a dead agent left behind
	hangUpWait  = time.Second            // for an agent that closed a pipe to exit by itself
)

// Session is one running agent and one conversation with it. Its methods are
// safe for concurrent use.
type Session struct {
	profile  Profile
	asking   Asking // empty with AllowAll
	allowAll bool
	onUpdate func(Update)
	log      *slog.Logger
	agent    *agent
	rpc      *rpc
	in       inbound
	replay   replay

	// Fixed once started is set.
	id                          acp.SessionId
	canResume, canClose         bool
	takesImages, takesResources bool
	firstMode                   string

	started   atomic.Bool
	abandoned atomic.Bool // the start failed, so there is no one to tell
	repinning atomic.Bool
	confined  atomic.Bool

	stopping chan struct{} // closed when closing is set
	gone     chan struct{} // closed when the tree is gone, and err and stopErr are set
	done     chan struct{}
	err      error
	stopErr  error

	mu       sync.Mutex // never held across OnUpdate or a wait for the agent
	turn     *turn
	pending  []*pending
	options  []Option
	commands []Command
	closing  bool
	cause    error // why this side ended the session; nil if the agent did
}

// ID is the agent's own id for the session, to give as [Config.SessionID] later.
func (s *Session) ID() string { return string(s.id) }

// CanResume reports whether the agent can continue a session in a new process.
// Most can do so only for a session that has had a prompt.
func (s *Session) CanResume() bool { return s.canResume }

// Done is closed once the agent and every process that it started are gone, and
// OnUpdate has returned for the last time.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err says why the session ended, with the agent's exit status and the tail of
// its standard error. It is nil while the agent runs, and if Close ended it.
func (s *Session) Err() error {
	select {
	case <-s.gone:
		return s.err
	default:
		return nil
	}
}

// Close ends the agent and every process that it started, and returns when they
// are gone: within about two seconds, unless it fails to kill one. It does not
// wait for OnUpdate, which may still be given what the agent wrote; [Session.Done]
// does. It may be called more than once, and from OnUpdate.
func (s *Session) Close() error {
	s.stop(ErrClosed)
	<-s.gone
	return s.stopErr
}

// stop begins the end of the session. The first cause counts.
func (s *Session) stop(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return
	}
	s.closing, s.cause = true, cause
	s.cancelPending()
	close(s.stopping)
}

// run starts the session's three goroutines: writer, reader and supervisor.
func (s *Session) run() {
	hungUp := make(chan string, 2)
	read := make(chan struct{})
	go func() {
		if s.rpc.out.drain(s.agent.stdin) != nil {
			hungUp <- "input"
		}
	}()
	go func() {
		defer close(s.done)
		s.read(s.agent)
		close(read)
		hungUp <- "output"
		<-s.gone
		s.rpc.end()
		s.interruptTurn()
	}()
	go func() {
		s.supervise(hungUp)
		s.agent.closeOutput(read)
	}()
}

// supervise waits for a reason to end, and then ends the tree.
func (s *Session) supervise(hungUp <-chan string) {
	defer close(s.gone)
	var pipe string // which one the agent closed without exiting
	select {
	case <-s.stopping:
	case <-s.agent.exited:
	case which := <-hungUp:
		select {
		case <-s.stopping:
		case <-s.agent.exited:
		case <-time.After(hangUpWait):
			pipe = which
		}
	}
	s.stop(nil)

	grace := orphanGrace
	if s.cause != nil {
		grace = stopGrace
		s.sayGoodbye()
	}
	s.stopErr = s.agent.stop(grace)
	s.rpc.out.close()

	switch {
	case s.cause == ErrClosed: //nolint:errorlint // only Close gives this very value
	case s.cause != nil:
		s.err = s.cause
	case pipe != "":
		s.err = s.withStderr(fmt.Errorf("%s closed its standard %s, and was stopped", s.profile.Name, pipe))
	case s.agent.exitError() != nil:
		s.err = s.withStderr(fmt.Errorf("%s ended: %w", s.profile.Name, s.agent.exitError()))
	default:
		s.err = s.withStderr(fmt.Errorf("%s ended by itself, with exit status 0", s.profile.Name))
	}
	s.log.Debug("agent ended", "agent", s.profile.Name)
	if s.stopErr != nil {
		s.log.Warn("agent could not be stopped", "agent", s.profile.Name, "error", s.stopErr)
	}
}

// sayGoodbye gives the agent a moment to save its session.
func (s *Session) sayGoodbye() {
	if !s.started.Load() || !s.canClose {
		return
	}
	c := s.rpc.request(context.Background(), acp.AgentMethodSessionClose, acp.CloseSessionRequest{SessionId: s.id}, nil)
	select {
	case <-c.done:
	case <-s.agent.exited:
	case <-time.After(closeWait):
	}
}

func (s *Session) interruptTurn() {
	s.mu.Lock()
	t := s.turn
	s.turn = nil
	s.mu.Unlock()
	if t != nil {
		s.endTurn(t, TurnEnded{Outcome: Interrupted, Err: cmp.Or(s.err, ErrClosed)})
	}
}
