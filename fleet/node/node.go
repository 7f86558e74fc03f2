// Package node is the Node: it dials out to a Host and runs the agents that the Host asks for.
//
// Each session has a keeper, which owns its agent and journals its events. The
// Node starts keepers, joins each to a stream of its link, and clears up after
// one that dies. It keeps nothing about a session that a restart would lose.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/files"
	"github.com/agentfleet/agentfleet/fleet/node/terminal"
	"github.com/agentfleet/agentfleet/fleet/node/worktree"
)

const keyFile = "node.key"

// ErrLocked is returned when another Node has the data folder.
var ErrLocked = errors.New("another Node is using this data folder")

// Node is a running Node. It is safe for concurrent use.
type Node struct {
	cfg       Config
	log       *slog.Logger
	lock      *flock.Flock
	control   net.Listener
	machineID string
	processID string
	realChats string // where the Chats folder really was on opening, if folders are limited
	warnChats sync.Once
	terminals *terminal.Manager
	worktrees *worktree.Manager
	finder    files.Finder

	ctx     context.Context // ends when the Node closes
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup
	closing func() error

	// turnstiles keep the starts and releases of any one session apart.
	turnstiles [64]sync.Mutex

	mu         sync.Mutex
	changed    chan struct{} // closed, and replaced, when anything below changes
	enrollment Enrollment
	grant      string // until it has been used
	online     bool
	problem    error // why it is not online
	gaveUp     bool
	stopping   bool
	checking   int // the checks of agents that are under way
	runs       map[string]*run
}

// Status is what a Node knows of itself.
type Status struct {
	NodeID       string           `json:"nodeId"`
	Name         string           `json:"name"`
	HostURL      string           `json:"hostUrl"`
	Online       bool             `json:"online"`
	Problem      string           `json:"problem,omitempty"`
	LiveSessions int              `json:"liveSessions"`
	MaxSessions  int              `json:"maxSessions"`
	Agents       []fleet.Agent    `json:"agents"`
	Limits       fleet.NodeLimits `json:"limits"`
}

// Open takes a Node's data folder and re-attaches to the keepers that are
// still alive there. It contacts nobody: call [Node.Run]. ctx bounds only the opening.
func Open(ctx context.Context, cfg Config) (*Node, error) {
	n, err := newNode(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := n.resolveEnrollment(); err != nil {
		return nil, err
	}
	if err := n.takeFolder(n.resolveLimits); err != nil {
		return nil, err
	}
	if err := n.prepareFiles(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	n.openTerminals(ctx)
	n.machineID, n.cfg.Link.Logger = enroll.MachineID(), n.log
	if n.cfg.Link.Identity, err = enroll.LoadOrCreateIdentity(filepath.Join(n.cfg.DataDir, keyFile)); err == nil {
		err = n.listenForControl()
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func newNode(ctx context.Context, cfg Config) (*Node, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, err
	}
	n := &Node{cfg: cfg, processID: fleet.NewID(), log: cfg.Logger, changed: make(chan struct{}), runs: map[string]*run{}}
	n.ctx, n.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	n.closing = sync.OnceValue(n.close)
	return n, nil
}

// takeFolder locks the data folder, runs prepare, and then takes up the sessions that are there.
func (n *Node) takeFolder(prepare func() error) (err error) {
	if err := private.Dir(n.cfg.DataDir); err != nil {
		return err
	}
	// Process markers are made from this path, so it must be the same however the folder is named.
	if n.cfg.DataDir, err = filepath.EvalSymlinks(n.cfg.DataDir); err != nil {
		return err
	}
	n.lock = flock.New(filepath.Join(n.cfg.DataDir, "node.lock"))
	if locked, err := n.lock.TryLock(); err != nil {
		return fmt.Errorf("lock the data folder %s: %w", n.cfg.DataDir, err)
	} else if !locked {
		return fmt.Errorf("%w: %s; stop it, or give this one a folder of its own", ErrLocked, n.cfg.DataDir)
	}
	if err = prepare(); err == nil {
		err = n.openWorktrees()
	}
	if err == nil {
		n.sweepChecks()
		err = n.recoverRuns()
	}
	if err != nil {
		return errors.Join(err, n.Close())
	}
	return nil
}

// Close ends the link and gives up the data folder. Detached keepers carry on,
// and the next Node there takes them up. Those in this process are stopped.
func (n *Node) Close() error { return n.closing() }

func (n *Node) close() error {
	err := n.stopRuns(context.Background(), func(r *run) bool { return r.inProcess })
	n.update(func() { n.cancel(nil) })
	if n.control != nil {
		n.control.Close()
	}
	n.workers.Wait()
	n.closeTerminals()
	return errors.Join(err, n.lock.Close())
}

// Status returns the Node's status.
func (n *Node) Status() Status {
	agents := n.agents()
	n.mu.Lock()
	defer n.mu.Unlock()
	status := Status{
		NodeID: n.enrollment.NodeID, Name: n.enrollment.Name, HostURL: n.cfg.HostURL, Online: n.online,
		LiveSessions: n.live(), MaxSessions: n.cfg.MaxSessions, Agents: agents, Limits: n.cfg.Limits,
	}
	if n.problem != nil {
		status.Problem = n.problem.Error()
	}
	return status
}

// Online waits until the Node has a link to its Host, and returns its id.
func (n *Node) Online(ctx context.Context) (nodeID string, err error) {
	n.await(ctx, func() bool {
		if n.online {
			nodeID = n.enrollment.NodeID
		}
		err = n.problem
		return n.online || n.gaveUp
	})
	if nodeID == "" {
		return "", fmt.Errorf("the Node is not online: %w", errors.Join(err, ctx.Err(), n.ctx.Err()))
	}
	return nodeID, nil
}

// spawn runs work in a goroutine that Close waits for, unless the Node is closing.
func (n *Node) spawn(work func()) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ctx.Err() != nil {
		return false
	}
	n.workers.Go(work)
	return true
}

// update makes a change with the lock held, and wakes those who wait.
func (n *Node) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	close(n.changed)
	n.changed = make(chan struct{})
}

// await waits until done, which runs with the lock held, reports true. It returns false if ctx or the Node ends first.
func (n *Node) await(ctx context.Context, done func() bool) bool {
	for {
		n.mu.Lock()
		ok, changed := done(), n.changed
		n.mu.Unlock()
		if ok || n.ctx.Err() != nil {
			return ok
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (n *Node) allRuns() []*run {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Values(n.runs))
}
