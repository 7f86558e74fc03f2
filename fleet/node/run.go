package node

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/keeper"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An ended session's mark is kept this long, far past any chance of its commands being sent again.
const keepMarks = 30 * 24 * time.Hour

// run is one epoch of a session, from the start of its keeper until the Host has stored its end.
type run struct {
	wire.Held
	dir       keeper.Dir
	inProcess bool
	inherited bool          // an earlier Node started it
	end       wire.Ended    // what to tell the Host; settled once gone is closed
	gone      chan struct{} // closed when the keeper and all that it started have ended
	doomed    sync.Once
}

func (r *run) alive() bool {
	select {
	case <-r.gone:
		return false
	default:
		return true
	}
}

func (n *Node) sessionsDir() string { return filepath.Join(n.cfg.DataDir, "sessions") }

func (n *Node) sessionDir(id string) (keeper.Dir, error) {
	if !wire.IsID(id) {
		return "", fleet.Errorf(fleet.ErrInvalid, "%.64q is not a session id", id)
	}
	return keeper.Dir(filepath.Join(n.sessionsDir(), id)), nil
}

// enter takes a session's turnstile, and returns its run, if it has one, and the way out.
func (n *Node) enter(id string) (r *run, leave func()) {
	turnstile := &n.turnstiles[int(crc32.ChecksumIEEE([]byte(id))%uint32(len(n.turnstiles)))]
	turnstile.Lock()
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runs[id], turnstile.Unlock
}

// live counts the runs that hold a seat. The lock is held.
func (n *Node) live() (count int) {
	for _, r := range n.runs {
		if r.alive() {
			count++
		}
	}
	return count
}

// checkRoom fails if no session may start. The lock is held.
func (n *Node) checkRoom() error {
	if n.stopping {
		return fleet.Errorf(fleet.ErrNodeOffline, "fleet-node is shutting down")
	}
	if live := n.live(); live >= n.cfg.MaxSessions {
		return fleet.Errorf(fleet.ErrNodeFull, "all %d sessions are in use; stop one, or raise --max-sessions", n.cfg.MaxSessions)
	}
	return nil
}

// recoverRuns takes up every session that has a journal. Each is looked at in a
// goroutine of its own, so that one that is stuck holds up no other.
func (n *Node) recoverRuns() error {
	if err := os.MkdirAll(n.sessionsDir(), 0o700); err != nil {
		return err
	}
	folders, err := os.ReadDir(n.sessionsDir())
	for _, folder := range folders {
		dir, err := n.sessionDir(folder.Name())
		if err != nil {
			continue
		}
		mark, markErr := dir.Mark()
		if _, err := os.Stat(dir.Journal()); err != nil && !dir.Alive() {
			if info, err := folder.Info(); err == nil && mark != 0 && time.Since(info.ModTime()) > keepMarks {
				_ = removeFolder(string(dir)) // the next start tries again
			}
			continue
		}
		if markErr != nil {
			n.log.Error("cannot read a session's mark", "session", folder.Name(), "err", markErr)
		}
		r := newRun(wire.Held{SessionID: folder.Name(), Epoch: wire.EpochOf(mark)}, dir)
		r.inherited = true
		// This holds until its keeper answers. One that is being killed can still have its lock.
		r.end.Exit, r.end.Restart = wire.Exit{Cause: wire.CauseNodeLost, Message: "its Node came back without it, as after a crash or a reboot"}, true
		n.update(func() { n.runs[r.SessionID] = r })
		n.spawn(func() { n.monitor(r) })
	}
	return err
}

func newRun(held wire.Held, dir keeper.Dir) *run {
	return &run{Held: held, dir: dir, gone: make(chan struct{}), end: keeperDied(held.Epoch)}
}

func keeperDied(epoch int64) wire.Ended {
	return wire.Ended{Epoch: epoch, Exit: wire.Exit{Cause: wire.CauseFault, Message: "its keeper on the Node died"}}
}

// start launches a keeper for a start command that has not been applied. The session's turnstile is held.
func (n *Node) start(id string, dir keeper.Dir, command wire.Command) (*run, error) {
	start := *command.Start
	agent, resolved, err := n.prepare(start)
	if err != nil {
		return nil, err
	}
	start.Path, command.Start = resolved, &start
	r := newRun(wire.Held{SessionID: id, Epoch: wire.EpochOf(command.Number)}, dir)
	r.inProcess = len(n.cfg.KeeperCommand) == 0 || agent.Serve != nil
	n.update(func() {
		if err = n.checkRoom(); err == nil {
			n.runs[id] = r
		}
	})
	if err != nil {
		return nil, err
	}
	if err := n.launch(r, keeper.Config{
		Dir: dir, Command: command, Agent: agent, Env: n.cfg.Env, PrivateDirs: n.privateDirs(), JournalLimit: n.cfg.JournalLimit, Quiet: n.cfg.Quiet,
		ApprovalTimeout: n.cfg.ApprovalTimeout, HostGrace: n.cfg.HostGrace, NodeGrace: n.cfg.NodeGrace, QuestionTimeout: n.cfg.QuestionTimeout,
		Setup: n.setupFor(start),
	}); err != nil {
		r.end.Exit = wire.Exit{Cause: wire.CauseStartFailed, Message: "the Node could not start it: " + err.Error()}
	}
	n.spawn(func() { n.monitor(r) })
	return r, nil
}

func (n *Node) launch(r *run, cfg keeper.Config) error {
	if err := os.MkdirAll(r.dir.Journal(), 0o700); err != nil {
		return err
	}
	if r.inProcess {
		return keeper.Start(cfg, n.log.With("session", r.SessionID))
	}
	return keeper.Spawn(n.cfg.KeeperCommand, cfg)
}

// release drops a run whose end the Host has stored.
func (n *Node) release(ctx context.Context, held wire.Held) error {
	r, leave := n.enter(held.SessionID)
	defer leave()
	if r == nil || r.Epoch > held.Epoch {
		return nil
	}
	return n.drop(ctx, r)
}

// drop ends a run and deletes its journal. The session's turnstile is held.
func (n *Node) drop(ctx context.Context, r *run) error {
	if err := n.stop(ctx, r, wire.Exit{Cause: wire.CauseStopped}); err != nil {
		return err
	}
	if err := removeFolder(r.dir.Journal()); err != nil {
		return err
	}
	n.update(func() { delete(n.runs, r.SessionID) })
	return nil
}
