package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// The exit codes. A signal gives 128 plus its number.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitCancelled   = 3
	exitInterrupted = 4
	exitRefused     = 5
	exitConnection  = 6
	exitConflicted  = 7
	exitBlocked     = 8
	exitNotPushed   = 9
)

// The error codes that the CLI adds to the Host's.
const (
	errUsage     fleet.Code = "usage"
	errAmbiguous fleet.Code = "ambiguous"
	errNoHost    fleet.Code = "no_host"
	errOutput    fleet.Code = "output"
)

// failure is an error with an exit code. One with no message is not reported.
type failure struct {
	exit    int
	code    fleet.Code
	message string
}

func (f *failure) Error() string { return f.message }

func usagef(format string, args ...any) error {
	return &failure{exitUsage, errUsage, fmt.Sprintf(format, args...)}
}

func connectionf(format string, args ...any) error {
	return &failure{exitConnection, errNoHost, fmt.Sprintf(format, args...)}
}

func signalled(signal os.Signal) error {
	number, _ := signal.(syscall.Signal)
	return &failure{exit: 128 + int(number)}
}

// unreachable reports whether a request may succeed once the Host is back.
func unreachable(err error) bool { return errors.Is(err, fleet.ErrUnavailable) }

// exit reports an error, if there is one, and returns the exit code.
func (a *app) exit(err error) int {
	if err == nil {
		return 0
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = &failure{exitRefused, fleet.CodeOf(err), err.Error()}
		_, coded := errors.AsType[fleet.Code](err)
		switch {
		case errors.Is(err, fleet.ErrUnauthorized):
			f.exit, f.message = exitConnection, a.hostURL+": "+f.message
		case unreachable(err):
			f.exit = exitConnection
		case !coded: // whatever answered was not a Host, or its login could not be kept
			f.exit, f.code = exitConnection, errNoHost
		}
	}
	switch {
	case f.message == "":
	case a.json:
		refusal, _ := errors.AsType[*fleet.Error](err)
		a.emitTo(a.Err, map[string]fleet.Error{"error": {Code: f.code, Message: f.message, Blockers: cmp.Or(refusal, &fleet.Error{}).Blockers}})
	default:
		a.Err.Row(a.Err.Paint(term.Red, "fleet:") + " " + term.Clean(f.message))
	}
	_ = a.Flush()
	return f.exit
}
