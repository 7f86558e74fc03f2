// Package auth decides who is calling a Host: it owns people, their ways of signing in,
// browser sign-ins, API tokens and one-time codes. Package openapi/server mounts its
// methods as routes, and decides what each caller may then do.
//
// A method that signs a browser in or out sets cookies, so it works only within a request
// that has passed [Auth.Middleware] or [Auth.Optional]. Called with no principal, the
// others may do everything. Nothing is cached, so a console command counts at once.
package auth

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth/oidc"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/authstore"
)

// Config configures an [Auth]. The zero value gives local accounts.
type Config struct {
	// Provider, if set, signs people in. Passwords and passkeys are then off until an administrator turns them on.
	Provider *oidc.Provider
	// Now is the clock by which things expire; time.Now if nil.
	Now    func() time.Time
	Logger *slog.Logger
}

// Auth is a Host's front door. It is safe for concurrent use.
type Auth struct {
	cfg      Config
	log      *slog.Logger
	store    *authstore.Store
	provider string      // the key of cfg.Provider, or noProvider
	seal     cipher.AEAD // for the cookies of sign-ins that are under way; a restart abandons those

	pace       pace
	pairings   pairings
	holds      holds
	challenges sync.Map // from each passkey challenge that has been answered to when it expires

	stop    context.CancelFunc
	workers sync.WaitGroup
}

const noProvider = "none"

// Open brings the tables in db up to date. ctx bounds only the opening. Close it before db.
func Open(ctx context.Context, db *store.DB, cfg Config) (_ *Auth, err error) {
	a := &Auth{cfg: cfg, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)), provider: noProvider}
	if cfg.Now == nil {
		a.cfg.Now = time.Now
	}
	if cfg.Provider != nil {
		a.provider = cfg.Provider.Key()
	}
	if a.store, err = authstore.Open(ctx, db); err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(random256())
	if err != nil {
		return nil, err
	}
	if a.seal, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return nil, err
	}
	a.pace.init()
	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	a.workers.Go(func() { a.sweep(ctx) })
	return a, nil
}

// Close stops the sweep.
func (a *Auth) Close() {
	a.stop()
	a.workers.Wait()
}

func (a *Auth) now() time.Time { return a.cfg.Now().UTC().Truncate(time.Millisecond) }

func (a *Auth) view(ctx context.Context, use func(*authstore.Tx) error) error {
	return a.reword(ctx, a.store.View(ctx, use))
}

// update makes a change, unless the caller has lost access since they were identified.
// Before it returns, it has ended every held request that the change revoked.
func (a *Auth) update(ctx context.Context, use func(change) error) error {
	by, _ := fleet.PrincipalFrom(ctx)
	tell := audience{}
	err := a.store.Update(context.WithoutCancel(ctx), func(tx *authstore.Tx) error {
		me, err := a.still(tx, callerOf(ctx))
		if err != nil {
			return err
		}
		return use(change{Tx: tx, by: by, me: me.person, now: a.now(), tell: tell})
	})
	if err == nil {
		a.recheckHolds(ctx, tell)
	}
	return a.reword(ctx, err)
}

// reword makes a database's failure no refusal, on which a client would give up. The caller may be a stranger, so only the log has the cause.
func (a *Auth) reword(ctx context.Context, err error) error {
	if _, failed := errors.AsType[authstore.Failure](err); !failed {
		return err
	}
	a.log.ErrorContext(ctx, "the database failed", "err", err)
	return fleet.Errorf(fleet.ErrUnavailable, "the Host cannot use its database; try again shortly, and if its disk is full, free some space")
}

func random256() []byte {
	random := make([]byte, 32)
	rand.Read(random)
	return random
}

// digest needs no salt or stretching, because what it hides has at least 128 random bits.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// notFound does not repeat the id, because people paste a token or a code in its place.
func notFound(what string) error {
	return fleet.Errorf(fleet.ErrNotFound, "there is no %s with that id", what)
}

// list fills one page with the rows that show gives a view of. whose is as for [authstore.Table.Page].
func list[Row authstore.Row, View any](ctx context.Context, a *Auth, req fleet.PageRequest, whose *string,
	table func(*authstore.Tx) authstore.Table[Row], show func(*authstore.Tx, Row) (View, bool),
) (fleet.Page[View], error) {
	page := fleet.Page[View]{Items: []View{}}
	after, err := req.Position()
	if err != nil {
		return page, err
	}
	err = a.view(ctx, func(tx *authstore.Tx) error {
		for len(page.Items) < req.Size() {
			var rows []Row
			rows, after = table(tx).Page(whose, after, req.Size()-len(page.Items))
			for _, row := range rows {
				if view, ok := show(tx, row); ok {
					page.Items = append(page.Items, view)
				}
			}
			if after == 0 {
				return nil
			}
		}
		page.Next = strconv.FormatInt(after, 10)
		return nil
	})
	return page, err
}
