// Package host is the Host: it decides what should run on its Nodes, and remembers what did.
//
// A [Host] is used through its methods, which the REST API mirrors. It listens
// on nothing itself: mount [Host.NodeHandler] where Nodes can reach it.
//
// Live sessions are held in memory, where their events are folded and handed to
// watchers at once. The Nodes' journals are the write-ahead log: an event is
// acknowledged only after it has been committed to SQLite.
package host

// Locks are taken in this order: filing, a session's, the catalog's, the signals', the
// hub's, a watcher's. The Host's own, the stash's and the committer's are taken last.

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/transport"
)

// Config configures a [Host]. Only DataDir is required.
type Config struct {
	// DataDir holds the database and the Host's key. It is created private to this user.
	DataDir string
	// PublicURL is where other machines reach the Host. It goes into connect commands.
	PublicURL string
	// ListenAddr is the host:port on which the caller serves the Host. Connect
	// commands are made from it when there is no PublicURL.
	ListenAddr string
	// Link tunes the heartbeat and timeout of Node links. Its identity is the Host's own.
	Link transport.Config
	// Decider, if set, has a say in approvals beside the rules. DeciderTimeout is how long it gets: 10 seconds if zero.
	Decider        Decider
	DeciderTimeout time.Duration
	// DoctorWait is how long [Host.Doctor] waits: if zero 20 seconds, which is well inside what proxies allow a request.
	DoctorWait time.Duration
	// Now is the Host's clock; time.Now if nil.
	Now    func() time.Time
	Logger *slog.Logger
}

// Host is a running Host. It is safe for concurrent use.
type Host struct {
	cfg      Config
	log      *slog.Logger
	identity enroll.Identity
	db       *store.DB
	store    *hoststore.Store

	catalog catalog
	commits committer
	hub     hub
	indexer indexer
	signals signals
	stash   stash
	// filing keeps moves apart. A session's order and workspace are stored by the
	// move itself, for all that it touches at once, and only then set in memory.
	filing    sync.Mutex
	lastOrder atomic.Int64
	adopting  sync.Map // the agent sessions for which a session is being made
	// refusals paces the answers to Nodes that are refused. One that may enter never waits for it.
	refusals *rate.Limiter

	deleted, retentionSet chan struct{} // these wake tidy

	ctx     context.Context // ends when the Host closes
	cancel  context.CancelFunc
	workers sync.WaitGroup
	closing func() error

	mu       sync.Mutex
	sessions map[string]*session // those that are live, in use, or not yet committed
	pending  map[string]string   // the session of each approval and question that is held in memory
}

var errClosed = fleet.Errorf(fleet.ErrUnavailable, "the Host is shutting down; try again shortly")

// Open starts a Host on its data folder. ctx bounds only the opening.
func Open(ctx context.Context, cfg Config) (_ *Host, err error) {
	if cfg.DataDir == "" {
		return nil, errors.New("a Host needs a data folder: set Config.DataDir")
	}
	if cfg.PublicURL != "" {
		if cfg.PublicURL, err = transport.ParseHostURL(cfg.PublicURL); err != nil {
			return nil, err
		}
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	h := &Host{
		cfg:      cfg,
		log:      cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		sessions: map[string]*session{},
		pending:  map[string]string{},
		refusals: rate.NewLimiter(rate.Every(refusalDelay), refusalBurst),
	}
	if h.db, err = store.Open(ctx, cfg.DataDir); err != nil {
		return nil, err
	}
	h.ctx, h.cancel = context.WithCancel(context.WithoutCancel(ctx))
	h.closing = sync.OnceValue(h.close)
	h.signals.hub = &h.hub
	h.deleted, h.retentionSet = make(chan struct{}, 1), make(chan struct{}, 1)
	h.commits.init(h)
	h.indexer.init(h)
	if err := h.load(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	h.spawn(h.commits.run)
	h.indexer.start()
	h.spawn(h.tidy)
	return h, nil
}

func (h *Host) load(ctx context.Context) (err error) {
	if h.store, err = hoststore.Open(ctx, h.db); err != nil {
		return err
	}
	if h.identity, err = enroll.LoadOrCreateIdentity(filepath.Join(h.cfg.DataDir, "host.key")); err != nil {
		return err
	}
	h.cfg.Link.Identity, h.cfg.Link.Logger = h.identity, h.log
	if err := h.catalog.load(ctx, h); err != nil {
		return err
	}
	if err := h.stash.load(ctx, h); err != nil {
		return err
	}
	return h.recoverSessions(ctx)
}

// Close drops every link and watcher, commits what it holds, and closes the
// database. It ends no session: the Nodes carry on until a Host returns.
func (h *Host) Close() error { return h.closing() }

func (h *Host) close() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.hub.close()
	h.workers.Wait()
	h.indexer.close()
	return errors.Join(h.commits.flush(false), h.db.Close())
}

// ID returns the Host's id, which follows from its key.
func (h *Host) ID() string { return fleet.DeriveID("host", string(h.Fingerprint())) }

// PublicURL returns where other machines reach the Host, with no trailing slash, or "".
func (h *Host) PublicURL() string { return h.cfg.PublicURL }

// Fingerprint returns the fingerprint that Nodes pin.
func (h *Host) Fingerprint() enroll.Fingerprint { return h.identity.Fingerprint() }

// DB returns the Host's database, in which the layers above it keep their own tables.
func (h *Host) DB() *store.DB { return h.db }

// spawn runs work in a goroutine that Close waits for. It reports false if the Host is closing.
func (h *Host) spawn(work func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.workers.Go(work)
	return true
}

func (h *Host) now() time.Time { return h.cfg.Now().UTC().Truncate(time.Millisecond) }

// update commits one transaction, and words its failure for the caller of the API.
func (h *Host) update(write func(*hoststore.Tx)) error {
	if err := h.store.Update(h.ctx, write); err != nil {
		return fleet.Errorf(fleet.ErrUnavailable, "the Host cannot write to its database (%v); if its disk is full, free some space", err)
	}
	return nil
}

// change is update for what somebody asked for, and audits it in the same transaction.
func (h *Host) change(audit auditstore.Record, write func(*hoststore.Tx)) error {
	return h.update(func(tx *hoststore.Tx) {
		write(tx)
		tx.Audit(audit)
	})
}

// nextRev returns a resource's next rev. Following the clock keeps it above any
// that a watcher saw but a crash kept from being stored.
func nextRev(rev int64) int64 { return max(rev+1, time.Now().UnixMicro()) }
