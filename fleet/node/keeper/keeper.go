// Package keeper owns one session's agent.
//
// A keeper is the agent's parent and its ACP client. It turns what the agent does
// into numbered events in a journal, applies the Host's commands once each, and
// denies approvals that get no answer. It needs neither its Node nor the Host to
// finish a turn. The same code runs in a goroutine ([Start]) or as a detached
// process ([Spawn]); only the second outlives its Node.
//
// A keeper does not close what is open when its agent ends. It records why, and
// the Host does the rest, in the same way as when a keeper is killed.
package keeper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/ipc"
	"github.com/agentfleet/agentfleet/fleet/node/journal"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// How long an ending keeper waits for the Host to take its last events. The Node serves whatever is left.
const drainWait = 2 * time.Second

// Config is all that a keeper needs. It is handed to a detached one as JSON.
type Config struct {
	Dir     Dir
	Command wire.Command // the start
	Agent   acpclient.Profile
	Env     []string // the agent's environment
	// PrivateDirs are Fleet's data folders, in which no rule allows anything.
	PrivateDirs []string
	Setup       Setup

	ApprovalTimeout time.Duration // an approval is denied after this long
	HostGrace       time.Duration // or once the Host has been away this long
	QuestionTimeout time.Duration // a question expires after this long
	NodeGrace       time.Duration // with no Node and no turn for this long, the keeper ends
	Quiet           time.Duration // a turn that the agent began by itself is over after this much silence
	JournalLimit    int64
}

type keeper struct {
	cfg      Config
	log      *slog.Logger
	adopt    bool // this process exists only for the agent
	lock     *flock.Flock
	listener net.Listener
	journal  *journal.Journal

	stopping context.Context // ends, with a stopError, when the agent is to end
	stop     context.CancelCauseFunc
	serving  context.Context // ends when every connection is to close
	hangUp   context.CancelFunc
	workers  sync.WaitGroup
	looks    atomic.Int32 // goroutines that are resolving paths

	commandMu sync.Mutex // keeps commands in order without holding mu over a disk sync
	applied   int64

	mu sync.Mutex
	recorder
	agent       *acpclient.Session // nil until it is ready
	settingUp   bool
	conversing  bool // the agent has done something, so it has a conversation to load later
	canDelete   bool // the agent can delete its record of the conversation
	confined    bool // a Node has said that the agent must stay in its folder
	turn        *turn
	waiting     []wire.Prompt // those that came during a turn of the agent's own
	cancelledAt time.Time     // when a turn last ended as cancelled
	cancelled   []string      // turns that were cancelled while the keeper did not have them
	approvals   []*approval
	questions   []*question    // oldest first
	controls    fleet.Controls // as last reported
	picks       []pick         // those that wait for the agent, the first being under way
	heldUp      string
	usage       fleet.Usage
	host        *attachment // nil while the Host is away
	hostSince   time.Time   // when it went away
	nodes       int         // Nodes that are watching
	idleSince   time.Time   // since when there has been neither a Node nor a turn
	timer       *time.Timer
	timerDue    time.Time
	finished    bool
}

type stopError struct{ wire.Exit }

func (e stopError) Error() string { return string(e.Cause) }

// Start marks the start as applied, runs a keeper in this process, and returns once it can be dialed.
func Start(cfg Config, log *slog.Logger) error {
	if err := cfg.Dir.SetMark(cfg.Command.Number); err != nil {
		return err
	}
	k, err := open(cfg, log)
	if err == nil {
		go k.run()
	}
	return err
}

func open(cfg Config, log *slog.Logger) (*keeper, error) {
	if cfg.Command.Start == nil {
		return nil, errors.New("a keeper needs a start command")
	}
	k := &keeper{cfg: cfg, log: log, lock: cfg.Dir.lock(), applied: cfg.Command.Number, hostSince: time.Now()}
	if locked, err := k.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s already has a keeper", cfg.Dir)
	}
	var err error
	if k.listener, err = ipc.Listen(string(cfg.Dir)); err != nil {
		return nil, errors.Join(err, k.lock.Close())
	}
	k.journal = journal.New(cfg.Dir.Journal(), cfg.JournalLimit)
	k.seq, k.tools = wire.EpochBase(wire.EpochOf(cfg.Command.Number)), map[string]*toolCall{}
	k.stopping, k.stop = context.WithCancelCause(context.Background())
	k.serving, k.hangUp = context.WithCancel(context.Background())
	k.change(func() { k.report(wire.Report{Applied: cfg.Command.Number}) })
	return k, nil
}

func (k *keeper) run() {
	k.workers.Go(k.accept)
	exit := k.runAgent()
	exit.Message = wire.Prefix(exit.Message, maxMessage)
	var host *attachment
	k.change(func() {
		k.flushTools()
		k.report(wire.Report{Exit: &exit})
		k.finished, host = true, k.host
	})
	k.journal.Seal()
	if host != nil {
		select {
		case <-host.drained:
		case <-time.After(drainWait):
		}
	}
	k.listener.Close()
	k.journal.Close()
	k.commandMu.Lock() // no command may touch the mark once the folder is given up
	k.lock.Close()
	k.commandMu.Unlock()
	k.hangUp()
	k.workers.Wait()
}

// runAgent returns, with the reason, once the agent and all that it started are gone.
func (k *keeper) runAgent() wire.Exit {
	start := k.cfg.Command.Start
	if err := k.setUp(); err != nil {
		k.end(wire.CauseStartFailed, err.Error())
		stop, _ := errors.AsType[stopError](context.Cause(k.stopping))
		return stop.Exit
	}
	agent, err := k.startAgent(acpclient.Config{
		Profile: k.cfg.Agent, Dir: start.Path, Env: k.cfg.Env, AllowAll: start.YOLO, SessionID: start.AgentSessionID,
		Marker: k.cfg.Dir.Marker(), Adopt: k.adopt, OnUpdate: k.onUpdate, Logger: k.log,
	})
	if err != nil {
		k.end(wire.CauseStartFailed, err.Error())
	} else if agent != nil {
		k.change(func() { k.ready(agent) })
		select {
		case <-agent.Done():
			k.end(wire.CauseFault, fmt.Sprint(agent.Err()))
		case <-k.stopping.Done():
		}
		if err := agent.Close(); err != nil {
			k.log.Error("cannot end every process of the agent", "err", err)
		}
		<-agent.Done()
	}
	stop, _ := errors.AsType[stopError](context.Cause(k.stopping))
	if agent != nil {
		stop.LeftAt = time.Now()
	}
	return stop.Exit
}

// end has the agent ended. The first reason counts. It takes no lock, so nothing can delay a Stop.
func (k *keeper) end(cause wire.Cause, message string) {
	k.stop(stopError{wire.Exit{Cause: cause, Message: message}})
}

// change runs edit with the lock held, and then journals what it recorded and sets the timer for what is due next.
func (k *keeper) change(edit func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.finished {
		edit()
		k.flush()
		k.schedule()
	}
}

func (k *keeper) diskFails() bool {
	trouble := k.journal.Trouble()
	return trouble != nil && !errors.Is(trouble, journal.ErrFull)
}

func (k *keeper) flush() {
	if len(k.frames) > 0 {
		k.journal.Append(k.frames, k.seq)
		k.clearFrames()
	}
	var heldUp string
	if trouble := k.journal.Trouble(); errors.Is(trouble, journal.ErrFull) {
		heldUp = "Its journal is full of output that the Host has yet to store, so the agent waits."
	} else if trouble != nil {
		heldUp = "The Node cannot write its journal, so the agent goes no faster than the Host can store. If the Node's disk is full, free some space."
	}
	if heldUp != k.heldUp && !k.finished {
		k.heldUp = heldUp
		k.report(wire.Report{HeldUp: &heldUp})
		k.journal.Append(k.frames, k.seq)
		k.clearFrames()
	}
}
