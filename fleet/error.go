package fleet

import (
	"errors"
	"fmt"
)

// Code is the stable name of a kind of failure. It is also an error, so that
// errors.Is(err, fleet.ErrNodeFull) works in process and through the REST client.
type Code string

// The error codes.
const (
	ErrInvalid        Code = "invalid"         // the request cannot be understood as it stands
	ErrTooLarge       Code = "too_large"       // the request is past a stated limit
	ErrUnauthorized   Code = "unauthorized"    // no valid credential
	ErrForbidden      Code = "forbidden"       // the caller may not do this
	ErrSignInAgain    Code = "sign_in_again"   // the change needs a recent sign-in
	ErrNotInvited     Code = "not_invited"     // the account is valid, but nobody has added it, or approved it yet
	ErrHTTPSRequired  Code = "https_required"  // signing in needs HTTPS or loopback
	ErrRateLimited    Code = "rate_limited"    // too many tries; wait a moment
	ErrNotFound       Code = "not_found"       // no such resource
	ErrConflict       Code = "conflict"        // the resource's state does not allow this
	ErrExists         Code = "exists"          // a file has that name, and the request did not ask to overwrite it
	ErrInUse          Code = "in_use"          // a live session depends on the resource
	ErrArchived       Code = "archived"        // the workspace is archived, and takes no new work
	ErrNodeOffline    Code = "node_offline"    // the Node is not connected
	ErrNodeFull       Code = "node_full"       // the Node is at its capacity
	ErrAgentMissing   Code = "agent_missing"   // the Node has no such agent, or not its program
	ErrSessionEnded   Code = "session_ended"   // the session is over and cannot be resumed
	ErrAlreadyDecided Code = "already_decided" // the approval or question is no longer pending
	ErrQueueFull      Code = "queue_full"      // the session cannot queue another prompt
	ErrTooSlow        Code = "too_slow"        // the watcher fell behind and was cut off
	ErrUnsupported    Code = "unsupported"     // the other side is too old for this request
	ErrUnavailable    Code = "unavailable"     // the Host is closing, or cannot write to its disk
	ErrInternal       Code = "internal"        // a fault in Fleet
)

func (c Code) Error() string { return string(c) }

// Error is a failure with a stable code and a message fit to show to a person.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Blockers is the live work that an archive was refused for.
	Blockers []Blocker `json:"blockers,omitempty"`
}

// Errorf returns an [*Error] with a formatted message.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// CodeOf returns the code of a failure: [ErrInternal] if it carries none.
func CodeOf(err error) Code {
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	return ErrInternal
}
