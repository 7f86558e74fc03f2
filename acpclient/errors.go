package acpclient

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Errors to test for with [errors.Is]. The errors that wrap them say how to fix them.
var (
	ErrNotFound  = errors.New("the agent is not installed")
	ErrTooOld    = errors.New("the agent is too old")
	ErrSignedOut = errors.New("the agent is signed out")
	ErrMustAsk   = errors.New("this session must ask before it acts")
	ErrBusy      = errors.New("a turn is running: wait for it to end, or cancel it")
	ErrClosed    = errors.New("the session has ended")
)

// signedOutError is ErrSignedOut with the agent's own words.
type signedOutError struct{ reason string }

func (*signedOutError) Error() string { return ErrSignedOut.Error() }
func (*signedOutError) Unwrap() error { return ErrSignedOut }

// oldError is ErrTooOld with the version that was found, if any.
type oldError struct{ version string }

func (*oldError) Error() string { return ErrTooOld.Error() }
func (*oldError) Unwrap() error { return ErrTooOld }

const (
	codeAuthRequired = -32000
	codeUnauthorized = 401 // Gemini answers with the status of its model server
	maxErrorText     = 2 << 10
)

// explain turns a JSON-RPC error into a sentence.
func (p Profile) explain(err error) error {
	var rpc *acp.RequestError
	if !errors.As(err, &rpc) {
		return err
	}
	message := innermost(rpc.Message)
	data := gjson.ParseBytes(rpc.Data)
	for _, detail := range []gjson.Result{data.Get("details"), data.Get("message"), data.Get("error"), data} {
		// Bare JSON is shown only if the message, such as "Internal error", has no detail of its own.
		if present(detail) && (!detail.IsObject() || !strings.Contains(message, ": ")) {
			message += ": " + innermost(detail.String())
			break
		}
	}
	message = shorten(p.masked(message), maxErrorText)
	if rpc.Code == codeAuthRequired || rpc.Code == codeUnauthorized || p.readsSignedOut(rpc.Message+data.Raw) {
		return p.signedOut(message)
	}
	return fmt.Errorf("%s answered: %s (code %d)", p.Name, message, rpc.Code)
}

// innermost takes the message out of a model server's error, which Codex and Gemini pass on as JSON.
func innermost(text string) string {
	if inner := gjson.Get(text, "error.message").Str; inner != "" && gjson.Valid(text) {
		return inner
	}
	return text
}

func (p Profile) readsSignedOut(text string) bool {
	return slices.ContainsFunc(p.SignedOutWords, func(words string) bool { return strings.Contains(text, words) })
}

func (p Profile) signedOut(message string) error {
	// The fix goes first, since a notification shows only the start.
	fix := cmp.Or(advice(p.LoginCommand), ": sign in with its own program, as the user that runs the agent")
	return fmt.Errorf("%w%s (%s says %q)", &signedOutError{message}, fix, p.Name, message)
}

func advice(command string) string {
	if command == "" {
		return ""
	}
	return ": run `" + command + "` as the user that runs the agent"
}

// shorten returns a valid UTF-8 copy of about the first limit bytes of s.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return own(s)
	}
	return fmt.Sprintf("%s… (%d bytes left out)", strings.ToValidUTF8(s[:limit], ""), len(s)-limit)
}
