package notify

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/store/notifystore"
)

// How long before its sign-in ends a device is told so.
const warnBefore = 24 * time.Hour

var (
	errNoDevice = fleet.Errorf(fleet.ErrNotFound, "there is no device with that id")
	errNoPush   = fleet.Errorf(fleet.ErrUnsupported, "this Host has no Web Push, because it cannot tell whose a device is; its program must set notify.Config.Credentials")
)

// PushKey returns the Host's public VAPID key, which the first call makes.
func (n *Notifier) PushKey(ctx context.Context) (fleet.PushKey, error) {
	if n.cfg.Credentials == nil {
		return fleet.PushKey{}, errNoPush
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pushKey.Public == "" {
		private, public, err := webpush.GenerateVAPIDKeys()
		if err != nil {
			return fleet.PushKey{}, err
		}
		key := notifystore.PushKey{Private: private, Public: public}
		err = n.update(func(tx *notifystore.Tx) {
			tx.SetPushKey(key)
			tx.Audit(n.audit(ctx, "push.key_made", "", "Had the Host make its key for Web Push."))
		})
		if err != nil {
			return fleet.PushKey{}, err
		}
		n.pushKey = key
	}
	return fleet.PushKey{PublicKey: n.pushKey.Public}, nil
}

// SubscribePush makes the caller's browser a device, or changes the one that it is.
func (n *Notifier) SubscribePush(ctx context.Context, req fleet.PushRequest) (fleet.PushDevice, error) {
	if n.cfg.Credentials == nil {
		return fleet.PushDevice{}, errNoPush
	}
	credentialID := n.cfg.Credentials.CredentialID(ctx)
	cred, err := n.credential(credentialID)
	if err != nil {
		return fleet.PushDevice{}, err
	}
	row, err := deviceOf(req, cred)
	if err != nil {
		return fleet.PushDevice{}, err
	}
	row.ID, row.CredentialID, row.CreatedAt = fleet.NewID(), credentialID, n.now()

	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pushKey.Public == "" {
		return fleet.PushDevice{}, fleet.Errorf(fleet.ErrConflict, "the browser must subscribe with the Host's key; ask for that first")
	}
	var old *target
	others := 0
	for _, t := range n.targets {
		if !t.IsDevice() || t.OwnerID != cred.OwnerID {
			continue
		}
		same := t.CredentialID == credentialID || t.URL == row.URL
		switch _, ended := n.credential(t.CredentialID); {
		case same && old == nil:
			old = t
		case same || hasEnded(ended):
			if err := n.removeEnded(t); err != nil {
				return fleet.PushDevice{}, err
			}
		default:
			others++
		}
	}
	switch {
	case old != nil:
		if row.ID, row.CreatedAt, row.LastDeliveredAt, row.WarnedOf = old.ID, old.CreatedAt, old.LastDeliveredAt, old.WarnedOf; req.Events == nil {
			row.Events = old.Events
		}
		if err = n.reconcile(); err == nil {
			audit := n.audit(ctx, "push.changed", row.ID, "Changed the device %q, which gets %v.", row.Name, row.Events)
			err = n.save(old, row, func(tx *notifystore.Tx) { tx.Audit(audit) })
		}
		old.reviewAt = time.Time{}
		poke(n.wakeups)
	case others >= fleet.MaxPushDevices:
		err = fleet.Errorf(fleet.ErrConflict, "a person can have at most %d devices; remove one first", fleet.MaxPushDevices)
	default:
		err = n.add(row, n.audit(ctx, "push.subscribed", row.ID, "Added the device %q, which gets %v.", row.Name, row.Events))
	}
	return showDevice(row, cred, credentialID), err
}

func deviceOf(req fleet.PushRequest, cred fleet.Credential) (row notifystore.Target, _ error) {
	u, err := parseURL(req.Endpoint, cred.Principal.Can(fleet.ScopeAdmin))
	if err != nil {
		return row, err
	}
	u.User = nil // it would take the place of the VAPID token
	row = notifystore.Target{Name: cred.Name, OwnerID: cred.OwnerID, URL: u.String(), P256dh: strings.TrimRight(req.P256dh, "="), Auth: strings.TrimRight(req.Auth, "=")}
	point, badPoint := base64.RawURLEncoding.DecodeString(row.P256dh)
	secret, badSecret := base64.RawURLEncoding.DecodeString(row.Auth)
	if _, err := ecdh.P256().NewPublicKey(point); err != nil || badPoint != nil || badSecret != nil || len(secret) != 16 {
		return row, fleet.Errorf(fleet.ErrInvalid, "p256dh and auth must be those of the browser's subscription, in base64url")
	}
	row.Events, err = chooseEvents(req.Events, true)
	return row, err
}

// PushDevices lists the caller's devices, or everyone's for an administrator, oldest first.
func (n *Notifier) PushDevices(ctx context.Context, req fleet.PageRequest) (fleet.Page[fleet.PushDevice], error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var list []fleet.PushDevice
	mine := n.reach(ctx)
	for _, t := range n.targets {
		if !mine(t) {
			continue
		}
		switch cred, err := n.credential(t.CredentialID); {
		case hasEnded(err):
			_ = n.removeEnded(t) // it gets nothing meanwhile, and its next review tries again
		case err != nil:
			return fleet.Page[fleet.PushDevice]{}, err
		default:
			list = append(list, showDevice(t.Target, cred, n.cfg.Credentials.CredentialID(ctx)))
		}
	}
	return paging.Of(list, req, func(d fleet.PushDevice) string { return paging.Key(d.CreatedAt.UnixNano(), d.ID) }, nil)
}

// DeletePushDevice removes one of the caller's devices, or anyone's for an administrator.
func (n *Notifier) DeletePushDevice(ctx context.Context, id string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	t, err := n.device(ctx, id)
	if err != nil {
		return err
	}
	return n.remove(t, n.audit(ctx, "push.removed", id, "Removed the device %q.", t.Name))
}

// TestPushDevice makes one attempt to push a test. Delivered means that the device's push service took it.
func (n *Notifier) TestPushDevice(ctx context.Context, id string) (fleet.Delivery, error) {
	return n.test(ctx, "push.tested", func() (*target, error) { return n.device(ctx, id) })
}

// reach returns which devices the caller may see and remove.
func (n *Notifier) reach(ctx context.Context) func(*target) bool {
	if p, ok := fleet.PrincipalFrom(ctx); !ok || p.Can(fleet.ScopeAdmin) {
		return func(t *target) bool { return t.IsDevice() }
	}
	var caller fleet.Credential
	if n.cfg.Credentials != nil {
		caller, _ = n.credential(n.cfg.Credentials.CredentialID(ctx)) // one that has just ended owns nothing
	}
	return func(t *target) bool { return t.IsDevice() && t.OwnerID == caller.OwnerID }
}

func (n *Notifier) device(ctx context.Context, id string) (*target, error) {
	if t := n.find(func(t *target) bool { return t.ID == id }); t != nil && n.reach(ctx)(t) {
		return t, nil
	}
	return nil, errNoDevice
}

func (n *Notifier) credential(id string) (fleet.Credential, error) {
	if n.cfg.Credentials == nil {
		return fleet.Credential{}, fleet.ErrUnauthorized
	}
	return n.cfg.Credentials.Credential(context.WithoutCancel(n.ctx), id)
}

func (n *Notifier) removeEnded(t *target) error {
	return n.remove(t, n.audit(context.Background(), "push.ended", t.ID, "Removed the device %q, whose sign-in had ended.", t.Name))
}

// review removes a device whose sign-in has ended, and warns one whose sign-in soon will. A push is no use of a
// sign-in, or a lost phone would stay signed in; so without the warning, a phone would fall silent unnoticed.
func (n *Notifier) review(t *target) error {
	cred, err := n.credential(t.CredentialID)
	if hasEnded(err) {
		return n.removeEnded(t)
	} else if err != nil {
		return err
	}
	if warnAt := cred.ExpiresAt.Add(-warnBefore); n.now().Before(warnAt) {
		t.reviewAt = warnAt
		return nil
	}
	if !t.WarnedOf.Equal(cred.ExpiresAt) {
		row, warning := t.Target, n.deliveryOf(n.signInEnding(cred.ExpiresAt), t.ID)
		row.WarnedOf = cred.ExpiresAt
		if err := n.save(t, row, func(tx *notifystore.Tx) { tx.AddDelivery(warning) }); err != nil {
			return err
		}
		n.wakeLane(t)
	}
	t.reviewAt = latest(cred.ExpiresAt, n.now().Add(time.Minute))
	return nil
}

func showDevice(row notifystore.Target, cred fleet.Credential, asking string) fleet.PushDevice {
	return fleet.PushDevice{
		ID: row.ID, Name: row.Name, OwnerID: row.OwnerID, Owner: cred.Principal.Name, Events: slices.Clone(row.Events), Current: row.CredentialID == asking,
		Problem: row.Problem, LastDeliveredAt: row.LastDeliveredAt, CreatedAt: row.CreatedAt, ExpiresAt: cred.ExpiresAt,
	}
}
