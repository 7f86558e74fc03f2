// Package notify tells people and programs what a Host has to say, by Web Push and by signed
// webhooks. It is an optional layer: package openapi/server mounts its methods as routes.
//
// The Host's stream only wakes it. It then compares the Host's open signals, Nodes and stored
// timeline with what it has told of, and commits the difference together with the deliveries
// for it. So a crash loses no notification and repeats none, except one whose reply
// was lost, which keeps its id. With no webhook or device it does not even watch.
package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

const (
	// How long an attempt that is under way may go on once Close is called. One that is cut short is repeated.
	closeWait = 2 * time.Second
	// How long to wait before trying a database that has failed.
	storePause = 2 * time.Second
)

// Config configures a [Notifier]. The zero value gives webhooks, and no Web Push.
type Config struct {
	// Credentials ties each device to the sign-in that subscribed it. An *auth.Auth is one.
	Credentials Credentials
	// OfflineAfter is how long a Node with live sessions may be away unannounced: two minutes
	// if zero. It is also how long a signal has to come back after a restart of the Host.
	OfflineAfter time.Duration
	// FirstRetry is the wait after a first failure: five seconds if zero. Each later wait is three times the last, up to an hour.
	FirstRetry time.Duration
	// Proxy is as in [http.Transport]; [http.ProxyFromEnvironment] if nil.
	Proxy func(*http.Request) (*url.URL, error)
	// Now is the clock; time.Now if nil.
	Now    func() time.Time
	Logger *slog.Logger
}

// Credentials says who is behind a request, and later whether they still have access.
type Credentials interface {
	// CredentialID returns the id of the sign-in or token with which a request was made.
	CredentialID(ctx context.Context) string
	// Credential fails with [fleet.ErrUnauthorized] for one that has ended.
	Credential(ctx context.Context, id string) (fleet.Credential, error)
}

// Notifier sends a Host's notifications. It is safe for concurrent use.
type Notifier struct {
	cfg     Config
	log     *slog.Logger
	host    *host.Host
	store   *notifystore.Store
	started time.Time
	tokens  vapidTokens

	ctx     context.Context // ends when it closes
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// mu guards the rest, and is held for each write to the store, but never across the network.
	mu       sync.Mutex
	targets  []*target
	told     map[string]condition
	due      time.Time // when the last reconciling will be out of date by the clock alone
	toldRev  int64     // no signal up to this rev is open and missing from told
	cursor   int64
	pushKey  notifystore.PushKey
	unwatch  context.CancelFunc // nil while there is no target
	wakeups  chan struct{}
	unstored string // the last storage signal that was sent past the outbox
}

// target is a webhook or a device, with the state of its lane.
type target struct {
	notifystore.Target
	wakeups  chan struct{} // nil while nothing waits for it
	reviewAt time.Time     // when to look at a device's sign-in again
	last     lastPush
	testing  bool
	removed  bool
}

// Open brings its tables in the Host's database up to date, and takes up what was
// left in the outbox. ctx bounds only the opening. Close it before the Host.
func Open(ctx context.Context, h *host.Host, cfg Config) (_ *Notifier, err error) {
	cfg.OfflineAfter, cfg.FirstRetry = cmp.Or(cfg.OfflineAfter, 2*time.Minute), cmp.Or(cfg.FirstRetry, 5*time.Second)
	if cfg.Proxy == nil {
		cfg.Proxy = http.ProxyFromEnvironment
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	n := &Notifier{
		cfg: cfg, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)), host: h,
		told: map[string]condition{}, wakeups: make(chan struct{}, 1),
	}
	if n.store, err = notifystore.Open(ctx, h.DB()); err != nil {
		return nil, err
	}
	state, err := n.store.Load(ctx)
	if err != nil {
		return nil, err
	}
	n.started, n.cursor, n.pushKey = n.now(), state.Cursor, state.PushKey
	for _, c := range state.Conditions {
		n.told[c.Key] = condition{Condition: c, inherited: true}
	}
	n.ctx, n.cancel = context.WithCancel(context.WithoutCancel(ctx))
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, row := range state.Targets {
		t := &target{Target: row}
		n.targets = append(n.targets, t)
		n.showAlarm(t)
		n.wakeLane(t)
	}
	n.watchIfNeeded()
	return n, nil
}

// Close stops sending. What waits in the outbox is sent after the next [Open].
func (n *Notifier) Close() {
	n.mu.Lock()
	n.cancel()
	n.mu.Unlock()
	n.workers.Wait()
}

func (n *Notifier) now() time.Time { return n.cfg.Now().UTC().Truncate(time.Millisecond) }

// spawn runs work in a goroutine that Close waits for. The lock is held.
func (n *Notifier) spawn(work func()) {
	if n.ctx.Err() == nil {
		n.workers.Go(work)
	}
}

// update commits one transaction, and words its failure for the caller of the API. The lock is held.
func (n *Notifier) update(write func(*notifystore.Tx)) error {
	if err := n.store.Update(context.WithoutCancel(n.ctx), write); err != nil {
		return fleet.Errorf(fleet.ErrUnavailable, "the Host cannot write to its database (%v); if its disk is full, free some space", err)
	}
	return nil
}

func (n *Notifier) changed() { n.host.Announce(fleet.ResourceNotifications) }

func (n *Notifier) audit(ctx context.Context, action, targetID, format string, args ...any) auditstore.Record {
	by, _ := fleet.PrincipalFrom(ctx)
	return auditstore.New(by, n.now(), fleet.AuditSecurity, action, targetID, format, args...)
}

// add stores a new target, which hears only of what happens from now on. The lock is held.
func (n *Notifier) add(row notifystore.Target, audit auditstore.Record) error {
	if err := n.reconcile(); err != nil {
		return err
	}
	t := &target{}
	if err := n.save(t, row, func(tx *notifystore.Tx) { tx.Audit(audit) }); err != nil {
		return err
	}
	n.targets = append(n.targets, t)
	n.watchIfNeeded()
	return nil
}

// save makes row the target's, and commits more with it. The lock is held.
func (n *Notifier) save(t *target, row notifystore.Target, more func(*notifystore.Tx)) error {
	err := n.update(func(tx *notifystore.Tx) {
		tx.PutTarget(row)
		tx.SetCursor(n.cursor)
		more(tx)
	})
	if err == nil {
		t.Target = row
		n.showAlarm(t)
		n.changed()
	}
	return err
}

// remove deletes a target with all that waits for it. The lock is held.
func (n *Notifier) remove(t *target, audit auditstore.Record) error {
	err := n.update(func(tx *notifystore.Tx) {
		if tx.DeleteTarget(t.ID); len(n.targets) == 1 {
			tx.DeleteConditions() // nothing will keep them up to date, and they quote sessions
		}
		tx.Audit(audit)
	})
	if err != nil {
		return err
	}
	t.removed = true
	n.targets = slices.DeleteFunc(slices.Clone(n.targets), func(other *target) bool { return other == t }) // a caller may be ranging over it
	poke(t.wakeups)
	n.showAlarm(t)
	n.watchIfNeeded()
	n.changed()
	return nil
}

func (n *Notifier) find(match func(*target) bool) *target {
	if at := slices.IndexFunc(n.targets, match); at >= 0 {
		return n.targets[at]
	}
	return nil
}

// chooseEvents checks a choice of events, and puts it in order. An absent one is what needs a person.
func chooseEvents(chosen []fleet.NotifyEvent, forDevice bool) ([]fleet.NotifyEvent, error) {
	if chosen == nil {
		return []fleet.NotifyEvent{fleet.NotifySignalOpened, fleet.NotifyTurnFailed, fleet.NotifyNodeOffline}, nil
	}
	var events []fleet.NotifyEvent
	var names []string
	for _, event := range []fleet.NotifyEvent{
		fleet.NotifySignalOpened, fleet.NotifySignalClosed, fleet.NotifyTurnEnded, fleet.NotifyTurnFailed, fleet.NotifyNodeOffline,
	} {
		if forDevice && event == fleet.NotifySignalClosed { // a browser must show every push
			continue
		}
		if names = append(names, string(event)); slices.Contains(chosen, event) {
			events = append(events, event)
		}
	}
	if len(events) == 0 || slices.ContainsFunc(chosen, func(e fleet.NotifyEvent) bool { return !slices.Contains(events, e) }) {
		return nil, fleet.Errorf(fleet.ErrInvalid, "choose one or more of these events, and no others: %s", strings.Join(names, ", "))
	}
	return events, nil
}

// poke leaves a wake-up in a channel with room for one.
func poke(wakeups chan struct{}) {
	select {
	case wakeups <- struct{}{}:
	default:
	}
}

// sleep waits for a wake-up, or until a time if that is not zero. It reports false once ctx has ended.
func (n *Notifier) sleep(ctx context.Context, wakeups chan struct{}, until time.Time) bool {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(until.Sub(n.now()))
	}
	select {
	case <-ctx.Done():
	case <-wakeups:
	case <-due:
	}
	return ctx.Err() == nil
}

func hasEnded(err error) bool { return errors.Is(err, fleet.ErrUnauthorized) }
