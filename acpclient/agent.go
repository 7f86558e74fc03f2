package acpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// agent is a running agent, as a process tree or in memory.
type agent struct {
	stdin     io.Writer
	stdout    io.ReadCloser
	stderr    *tail
	exited    <-chan struct{}
	exitError func() error
	stop      func(grace time.Duration) error

	reading atomic.Bool
}

func launch(cfg Config, asking Asking) (*agent, error) {
	if cfg.Profile.Serve != nil {
		return serve(cfg), nil
	}
	command, remove, err := cfg.agentCommand(asking)
	if err != nil {
		return nil, err
	}
	stderr := &tail{}
	command.Stderr = stderr
	tree, err := proc.Start(command)
	if err != nil {
		remove()
		if errors.Is(err, proc.ErrNotFound) {
			err = fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		return nil, err
	}
	return &agent{
		stdin: tree.Stdin, stdout: tree.Stdout, stderr: stderr,
		exited: tree.Exited(), exitError: tree.ExitError,
		stop: func(grace time.Duration) error {
			defer remove()
			return tree.Stop(grace)
		},
	}, nil
}

func (cfg Config) command(args []string, asking Asking) proc.Command {
	env := cfg.Env
	if env == nil {
		env = os.Environ()
	}
	env = asking.filterEnv(slices.Concat(env, cfg.Profile.Env))
	return proc.Command{Args: args, Dir: cfg.Dir, Env: env, Marker: cfg.Marker, Adopt: cfg.Adopt}
}

func serve(cfg Config) *agent {
	ctx, cancel := context.WithCancel(context.Background())
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	exited := make(chan struct{})
	var exitErr atomic.Pointer[error]
	hangUp := func() {
		cancel()
		stdin.Close()
		out.Close()
	}
	go func() {
		exitErr.Store(new(cfg.Profile.Serve(ctx, in, out, cfg.Dir, cfg.AllowAll)))
		close(exited)
		hangUp()
	}()
	return &agent{
		stdin: stdin, stdout: stdout, stderr: &tail{}, exited: exited,
		exitError: func() error {
			if err := exitErr.Load(); err != nil {
				return *err
			}
			return nil
		},
		stop: func(time.Duration) error {
			hangUp()
			select {
			case <-exited:
				return nil
			case <-time.After(stopGrace):
				return errors.New("the in-memory agent is still running: its Serve must return when its context ends")
			}
		},
	}
}

// Read reads the agent's standard output.
func (a *agent) Read(p []byte) (int, error) {
	a.reading.Store(true)
	defer a.reading.Store(false)
	return a.stdout.Read(p)
}

// closeOutput closes the standard output of a tree that is gone, once it has
// been read to its end. A process that escaped the tree can keep that end from
// coming, so it also gives up after a while, counting only time spent in Read.
func (a *agent) closeOutput(read <-chan struct{}) {
	defer a.stdout.Close()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for waits := 0; waits < 20; {
		select {
		case <-read:
			return
		case <-tick.C:
			if a.reading.Load() {
				waits++
			}
		}
	}
}

const maxTail = 4 << 10

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(len(p)-maxTail, 0):]...)
	t.kept = t.kept[max(len(t.kept)-maxTail, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(own(string(t.kept)))
}

// withStderr adds what the agent last wrote to standard error.
func (s *Session) withStderr(err error) error {
	if text := s.profile.masked(wholeLines(s.agent.stderr.String())); text != "" {
		return &stderrError{err, text}
	}
	return err
}

type stderrError struct {
	cause  error
	stderr string
}

func (e *stderrError) Error() string {
	return e.cause.Error() + "; its standard error ends: " + e.stderr
}
func (e *stderrError) Unwrap() error { return e.cause }
