package auth

import (
	"cmp"
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/authstore"
)

// CredentialID returns the id of the sign-in or token with which a request was made, or "".
func (a *Auth) CredentialID(ctx context.Context) string {
	c := callerOf(ctx)
	if c.signIn != nil {
		return c.signIn.ID
	}
	return c.ID
}

// Credential returns a sign-in or token by its id, or [fleet.ErrUnauthorized] if it has ended. Asking is not a use of it.
func (a *Auth) Credential(ctx context.Context, id string) (found fleet.Credential, err error) {
	err = a.view(ctx, func(tx *authstore.Tx) error {
		var cred credential
		if s := tx.SignIns.Get(id); s != nil {
			cred, found.Name, found.ExpiresAt = credential{digest: string(s.Digest)}, s.Browser, expiry(*s)
		} else if t := tx.Tokens.Get(id); t != nil {
			cred, found.Name, found.ExpiresAt = credential{token: true, digest: string(t.Digest)}, t.Name, t.ExpiresAt
		} else {
			return errSignedOut
		}
		c, err := a.lookUp(tx, cred)
		found.Principal, found.OwnerID = c.Principal, cmp.Or(c.personID(), id)
		return err
	})
	return found, err
}
