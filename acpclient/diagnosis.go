package acpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
)

func (c *checker) note(fault fleet.Fault, fix, format string, args ...any) {
	c.result.Findings = append(c.result.Findings, fleet.Finding{Fault: fault, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func (c *checker) broken(fault fleet.Fault, fix, format string, args ...any) {
	c.result.State = fleet.CheckBroken
	c.note(fault, fix, format, args...)
}

func (c *checker) signedOut(message string) {
	c.result.State, c.result.SignedIn = fleet.CheckSignedOut, fleet.SignedInNo
	if c.cfg.Profile.LoginCommand == "" {
		message += " Sign in with its own program."
	}
	c.note(fleet.FaultSignedOut, c.cfg.Profile.LoginCommand, "%s", message)
}

// find reports whether there is a program to start.
func (c *checker) find() bool {
	p := c.cfg.Profile
	if p.Serve != nil {
		return true
	}
	if len(p.Command) == 0 {
		c.broken(fleet.FaultNotFound, "", "It has no command. Give it one.")
		return false
	}
	program := p.Command[0]
	var err error
	if c.result.Path, err = proc.LookPath(program); err == nil {
		return true
	}
	bare := filepath.Base(program) == program
	places := []string{program}
	if bare {
		places = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			places = append(places, filepath.Join(dir, program))
		}
	}
	for _, place := range places {
		// Windows has no bit to set, and npm leaves a script for other shells beside each shim.
		if info, err := os.Stat(place); err == nil && info.Mode().IsRegular() && runtime.GOOS != "windows" && (!bare || filepath.IsAbs(place)) {
			c.result.Path, _ = filepath.Abs(place)
			c.broken(fleet.FaultNotExecutable, proc.Line("chmod", "+x", c.result.Path), "Its program is not executable.")
			return false
		}
	}
	_, err = os.Stat(program)
	switch {
	case bare && p.InstallCommand != "":
		c.result.State = fleet.CheckMissing
		c.note(fleet.FaultNotFound, p.InstallCommand, "`%s` is not on the Node's PATH.", program)
	case bare:
		c.broken(fleet.FaultNotFound, p.InstallCommand, "`%s` is not on the Node's PATH. Install it, or give its full path. %s", program, c.searched())
	case errors.Is(err, fs.ErrNotExist):
		c.broken(fleet.FaultNotFound, p.InstallCommand, "%s does not exist. Correct the path, or install it.", program)
	default:
		c.broken(fleet.FaultNotExecutable, "", "%s is not a program that this user can run. Give the full path of an executable file.", program)
	}
	return false
}

// searched matters under a service manager, whose PATH is not that of the user's shell.
func (c *checker) searched() string {
	return "The PATH is " + cmp.Or(shorten(os.Getenv("PATH"), 300), "empty") + "."
}

func isNodeJS(interpreter []string) bool {
	return slices.ContainsFunc(interpreter, func(word string) bool { return strings.TrimSuffix(filepath.Base(word), ".exe") == "node" })
}

// diagnose turns the error of a failed start into a finding.
func (c *checker) diagnose(err error) {
	p, stray := c.cfg.Profile, c.stray.String()
	if errors.Is(err, ErrSignedOut) {
		message := "It is not signed in."
		if refusal, ok := errors.AsType[*signedOutError](err); ok && !strings.EqualFold(strings.TrimRight(refusal.reason, "."), "authentication required") {
			message += " It says: " + strings.TrimRight(refusal.reason, ".") + "."
		}
		c.signedOut(message)
		return
	}
	cause, stderr := cmp.Or(errors.Unwrap(err), err), ""
	if with, ok := errors.AsType[*stderrError](err); ok {
		cause, stderr = with.cause, with.stderr
	}
	c.result.Output = strings.TrimSpace(wholeLines(stray) + "\n" + stderr)
	const notACP = "Check that its command has the flag or subcommand for ACP, such as `--acp`."
	var byHand string
	// Any argument but a flag or a word as short as "acp" could be a secret.
	if !slices.ContainsFunc(p.Command[min(1, len(p.Command)):], func(arg string) bool { return len(arg) > 4 && !plainFlag(arg) }) {
		byHand = proc.Line(p.Command...)
	}
	step := "as it started"
	if c.result.Starts {
		step = "as it opened a session"
	}
	exit, crashed := errors.AsType[*exec.ExitError](err)
	old, tooOld := errors.AsType[*oldError](err)
	switch {
	case tooOld:
		c.result.Version, c.result.Output = old.version, ""
		c.broken(fleet.FaultTooOld, cmp.Or(p.UpdateCommand, p.InstallCommand), "It is too old: Fleet needs version %s or newer.", p.MinVersion)
	case errors.Is(err, proc.ErrNotFound):
		c.noInterpreter()
	case errors.Is(err, syscall.ENOEXEC), errors.Is(err, fs.ErrPermission):
		c.broken(fleet.FaultNotExecutable, p.InstallCommand,
			"This system cannot run its program: it is half installed, made for another system, or a script with no `#!` line. Install it again.")
	case errors.Is(err, ErrMustAsk):
		c.broken(fleet.FaultWillNotAsk, "", "Fleet cannot make it ask before it acts, so only YOLO sessions would start: %s.", strings.TrimPrefix(reason(cause), ErrMustAsk.Error()+", but "))
	case errors.Is(err, context.DeadlineExceeded) && (stray == "" || c.result.Starts):
		c.broken(fleet.FaultHangs, byHand, "It hung %s, and was stopped after %v. It may be waiting for a person or for the network. Run it by hand to see.", step, c.cfg.StartTimeout)
	case crashed:
		c.broken(fleet.FaultCrashes, byHand, "It crashed %s (%v). Run it by hand to see more.", step, exit)
	case c.result.Starts:
		c.broken(fleet.FaultOther, "", "It starts, but opens no session: %s.", reason(cause))
	case errors.Is(err, context.DeadlineExceeded):
		c.broken(fleet.FaultNoACP, "", "It prints text, but does not speak ACP. %s", notACP)
	default:
		c.broken(fleet.FaultNoACP, "", "It does not speak ACP: %s. %s", reason(cause), notACP)
	}
}

func (c *checker) noInterpreter() {
	interpreter := proc.Interpreter(c.result.Path)
	switch {
	case isNodeJS(interpreter):
		needed := "Node.js"
		if oldest := c.cfg.Profile.Checking.NodeJS; oldest != "" {
			needed += " " + oldest + " or newer"
		}
		c.broken(fleet.FaultNoInterpreter, "", "It needs %s, and `node` was not found. Install that, or add its folder to the Node's PATH. %s", needed, c.searched())
	case len(interpreter) > 0 && strings.HasSuffix(interpreter[len(interpreter)-1], "\r"):
		c.broken(fleet.FaultNoInterpreter, proc.Line("dos2unix", c.result.Path), "Its script has Windows line endings, so its interpreter is not found.")
	default:
		c.broken(fleet.FaultNoInterpreter, "", "Its interpreter, `%s`, was not found. Install that, or add its folder to the Node's PATH. %s", strings.Join(interpreter, " "), c.searched())
	}
}

func plainFlag(arg string) bool { return strings.HasPrefix(arg, "--") && !strings.Contains(arg, "=") }

func reason(err error) string { return strings.TrimRight(err.Error(), ".") }

// wholeLines drops the first line of a tail that was cut, since half a secret could not be recognised.
func wholeLines(tail string) string {
	if len(tail) < maxTail-100 {
		return tail
	}
	if _, rest, ok := strings.Cut(tail, "\n"); ok {
		return rest
	}
	_, rest, _ := strings.Cut(tail, " ")
	return rest
}
