package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/transport"
)

// An expired grant is kept this long, so that its holder can be told that it has expired.
const keepExpiredGrants = 7 * 24 * time.Hour

// CreateGrant mints a grant with which one Node can enroll, and the command that uses it.
// The Host keeps only a digest, so the secret cannot be shown again.
func (h *Host) CreateGrant(ctx context.Context, req fleet.GrantRequest) (fleet.EnrollmentGrant, error) {
	address, note, err := h.connectURL(req)
	if err != nil {
		return fleet.EnrollmentGrant{}, err
	}
	grant, expires := enroll.NewGrant(), h.now().Add(enroll.GrantLifetime)
	audit := h.act(ctx).record(fleet.AuditSecurity, "grant.created", grant.ID, "Made the enrollment grant %s.", grant.ID)
	err = h.change(audit, func(tx *hoststore.Tx) {
		tx.DeleteGrants(h.now().Add(-keepExpiredGrants))
		tx.PutGrant(hoststore.Grant{ID: grant.ID, Digest: grant.Digest(), ExpiresAt: expires.UnixMilli()})
	})
	if err != nil {
		return fleet.EnrollmentGrant{}, err
	}
	return fleet.EnrollmentGrant{
		HostID: h.ID(), HostFingerprint: string(h.Fingerprint()), Grant: grant.Reveal(), Note: note, ExpiresAt: expires,
		Command: fmt.Sprintf("fleet-node --url=%s --host-id=%s --host-fingerprint=%s --enrollment-grant=%s",
			shellWord(address), h.ID(), h.Fingerprint(), grant.Reveal()),
	}, nil
}

// checkGrant returns the stored grant that a Node presents. spent says that this
// same Node has used it already, as when its command line is run again.
func (h *Host) checkGrant(text string, publicKey []byte) (stored hoststore.Grant, spent bool, err error) {
	const remedy = "make a new connect command with `fleet nodes add`"
	grant, err := enroll.ParseGrant(text)
	if err != nil {
		return stored, false, fleet.Errorf(fleet.ErrUnauthorized, "%v", err)
	}
	stored, err = h.store.Grant(h.ctx, grant.ID)
	switch {
	case err != nil && !errors.Is(err, hoststore.ErrNoRow):
		return stored, false, err
	case err != nil || !grant.Matches(stored.Digest):
		return stored, false, fleet.Errorf(fleet.ErrUnauthorized, "the Host does not know this enrollment grant; check it for a typing mistake, or %s", remedy)
	case bytes.Equal(stored.UsedBy, publicKey):
		return stored, true, nil
	case stored.UsedBy != nil:
		return stored, false, fleet.Errorf(fleet.ErrUnauthorized, "the enrollment grant was already used by another Node; %s", remedy)
	case h.now().UnixMilli() >= stored.ExpiresAt:
		return stored, false, fleet.Errorf(fleet.ErrUnauthorized, "the enrollment grant has expired, as each does after %.0f minutes; %s",
			enroll.GrantLifetime.Minutes(), remedy)
	}
	return stored, false, nil
}

// connectURL chooses the address for a connect command. Unless the new Node is
// local it is never a loopback one, which on another machine means that machine.
func (h *Host) connectURL(req fleet.GrantRequest) (address, note string, err error) {
	if req.URL != "" {
		if address, err = transport.ParseHostURL(req.URL); err != nil {
			return "", "", fleet.Errorf(fleet.ErrInvalid, "%v", err)
		}
		if !req.Local && transport.IsLocalURL(address) {
			return "", "", fleet.Errorf(fleet.ErrInvalid, "%s is a loopback address, which another machine cannot reach; give another, or ask for a local command", address)
		}
		return address, "", nil
	}
	bound, port, _ := net.SplitHostPort(h.cfg.ListenAddr)
	on := func(host string) string { return "http://" + net.JoinHostPort(host, cmp.Or(port, "8787")) }
	everywhere := port != "" && (bound == "" || net.ParseIP(bound).IsUnspecified())
	switch {
	case req.Local && everywhere:
		return on("127.0.0.1"), "", nil
	case req.Local && port != "":
		return on(bound), "", nil
	case h.cfg.PublicURL != "" && (req.Local || !transport.IsLocalURL(h.cfg.PublicURL)):
		return h.cfg.PublicURL, "", nil
	case everywhere:
		return on(machineAddress()), "", nil
	case port != "" && !transport.IsLoopback(bound):
		return on(bound), "", nil
	}
	return on(machineAddress()), "The Host has no address that another machine can reach. Restart it with `--listen 0.0.0.0:" +
		cmp.Or(port, "8787") + "`, or behind a proxy with `--public-url`, before running this.", nil
}

// machineAddress returns this machine's first address on a network, or else its name.
func machineAddress() string {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if n, ok := address.(*net.IPNet); ok && n.IP.To4() != nil && n.IP.IsGlobalUnicast() {
			return n.IP.String()
		}
	}
	if name, err := os.Hostname(); err == nil && !transport.IsLoopback(name) {
		return name
	}
	return "HOST-ADDRESS"
}

// shellWord makes a URL one plain word in both sh and PowerShell.
func shellWord(address string) string {
	if !strings.ContainsAny(address, "[]!$&'()*,;`\" ") {
		return address
	}
	return "'" + strings.ReplaceAll(address, "'", "%27") + "'"
}
