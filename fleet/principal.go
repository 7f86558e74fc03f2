package fleet

import (
	"context"
	"slices"
)

// Scope is one kind of thing that a caller may do.
type Scope string

// The scopes.
const (
	ScopeRead    Scope = "read"    // see Nodes, workspaces, sessions and the stream
	ScopeRun     Scope = "run"     // start, prompt, cancel, stop and dismiss sessions, and answer their questions
	ScopeApprove Scope = "approve" // answer approvals, change rules, and start YOLO sessions
	ScopePlace   Scope = "place"   // change workspaces and placements
	ScopeTasks   Scope = "tasks"   // add backlog tasks, and see one's own
	ScopeAccount Scope = "account" // see and revoke one's own sign-ins, passkeys and tokens
	ScopeAdmin   Scope = "admin"   // manage people, Nodes and settings, and read the audit
	// ScopeSensitive is needed, besides another scope, for a change that gives or takes away access.
	// No role has it: it comes with a recent sign-in, or with a token from the Host's console.
	ScopeSensitive Scope = "sensitive"
)

// Role is what a person may do.
type Role string

// The roles.
const (
	Administrator Role = "administrator"
	Operator      Role = "operator"
	Viewer        Role = "viewer"
	Contributor   Role = "contributor"
)

// Scopes returns what the role may do: nothing, if it is unknown.
func (r Role) Scopes() []Scope {
	switch r {
	case Administrator:
		return append(Operator.Scopes(), ScopeAdmin)
	case Operator:
		return []Scope{ScopeRead, ScopeRun, ScopeApprove, ScopePlace, ScopeTasks, ScopeAccount}
	case Viewer:
		return []Scope{ScopeRead, ScopeAccount}
	case Contributor:
		return []Scope{ScopeTasks, ScopeAccount}
	}
	return nil
}

// Via is how a principal proved who it is.
type Via string

// The ways in.
const (
	ViaPassword Via = "password"
	ViaPasskey  Via = "passkey"
	ViaProvider Via = "provider" // Entra or another OIDC provider, in this browser
	ViaDevice   Via = "device"   // the provider's device flow
	ViaQR       Via = "qr"       // a QR code from a screen that was signed in
	ViaToken    Via = "token"
	ViaConsole  Via = "console" // a command on the Host's machine
	ViaNode     Via = "node"
)

// Principal is whoever made a request. It is recorded with each change.
type Principal struct {
	ID     string  `json:"id" doc:"That of a person or a token."`
	Name   string  `json:"name"`
	Via    Via     `json:"via,omitempty" doc:"password, passkey, provider, device, qr or token."`
	Scopes []Scope `json:"scopes" doc:"What it may do now."`
}

// Can reports whether the principal has a scope.
func (p Principal) Can(scope Scope) bool { return slices.Contains(p.Scopes, scope) }

// Require fails unless the principal has each of the scopes.
func (p Principal) Require(scopes ...Scope) error {
	for _, scope := range scopes {
		switch {
		case p.Can(scope):
		case scope != ScopeSensitive && p.Via == ViaToken:
			return Errorf(ErrForbidden, "this needs the scope %q, which this token or its owner's role lacks", scope)
		case scope != ScopeSensitive:
			return Errorf(ErrForbidden, "this needs the scope %q, which your role lacks; an administrator can change that", scope)
		case p.Via == ViaToken:
			return Errorf(ErrSignInAgain, "this token cannot give or take away access; use a browser, or a token from `fleet-host token create` on the Host's machine")
		default:
			return Errorf(ErrSignInAgain, "this needs a sign-in from the last ten minutes, and not one by device code or QR code; sign in again")
		}
	}
	return nil
}

type principalKey struct{}

// WithPrincipal returns a context whose requests are made by p. The REST API holds
// p to its scopes. A program that calls the Host's methods itself may do everything.
func WithPrincipal(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalFrom returns the principal that [WithPrincipal] set.
func PrincipalFrom(ctx context.Context) (Principal, bool) {
	p, ok := ctx.Value(principalKey{}).(Principal)
	return p, ok
}
