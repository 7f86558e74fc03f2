// Package git runs the git program so that nothing in a working folder can make it run anything else:
// it runs no hook and no file monitor, enters no submodule unasked, and never prompts.
// The filters and credential helpers of the user's and the repository's configuration do work: see [Git.Guarding].
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	maxOutput    = 128 << 20
	maxComplaint = 16 << 10
)

// Git says where git runs. Commands that show a diff must add --no-ext-diff and --no-textconv,
// and those that compare with files on disk --ignore-submodules=dirty.
type Git struct {
	Dir    string   // the working directory
	GitDir string   // if set, the repository, and Dir is the top of its files; otherwise git looks for it from Dir
	Env    []string // this process's if nil

	extra   []string
	stdin   io.Reader
	filters func(context.Context) (settings []string, err error)
}

// With returns a Git whose commands also get some variables, as NAME=value.
func (g Git) With(variables ...string) Git {
	g.extra = slices.Concat(g.extra, variables)
	return g
}

// Reading returns a Git for one command, which reads from in.
func (g Git) Reading(in io.Reader) Git {
	g.stdin = in
	return g
}

// Given returns a Git for one command, which reads items that each end in a NUL.
func (g Git) Given(items []string) Git {
	var in bytes.Buffer
	for _, item := range items {
		in.WriteString(item)
		in.WriteByte(0)
	}
	return g.Reading(&in)
}

// Command prepares a command, for a caller that streams its output. Paths in it are literal.
func (g Git) Command(ctx context.Context, args ...string) *exec.Cmd {
	var head, filters []string
	var err error
	if g.filters != nil {
		filters, err = g.filters(ctx)
	}
	for _, setting := range append([]string{
		"core.hooksPath=" + noFolder(), "core.fsmonitor=false", "core.splitIndex=false", "core.longpaths=true", "core.safecrlf=false",
		"submodule.recurse=false", "fetch.recurseSubmodules=false", "push.recurseSubmodules=no", "diff.ignoreSubmodules=dirty",
		"gc.auto=0", "maintenance.auto=false", "credential.interactive=false", "color.ui=false", "log.showSignature=false",
	}, filters...) {
		head = append(head, "-c", setting)
	}
	if g.GitDir != "" {
		head = append(head, "--git-dir="+g.GitDir, "--work-tree="+g.Dir)
	}
	cmd := exec.CommandContext(ctx, "git", append(head, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Env, cmd.WaitDelay = g.Dir, g.stdin, g.environment(), 2*time.Second
	if isolate(cmd); cmd.Err == nil {
		cmd.Err = err
	}
	return cmd
}

func (g Git) environment() []string {
	env := slices.Clone(g.Env)
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(env, func(variable string) bool {
		switch name, _, _ := strings.Cut(strings.ToUpper(variable), "="); name {
		// Inside a git hook the first of these name the hook's repository, whatever the folder.
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_EXTERNAL_DIFF", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS":
			return true
		}
		return false
	})
	return slices.Concat(env, []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "GIT_EDITOR=:",
		"GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C",
		// Otherwise glibc hands zlib's memory back after each object, and storing many small files takes half as long again.
		"MALLOC_TOP_PAD_=4194304",
	}, g.extra)
}

// Output runs a command and returns up to 128 MiB of output, also if it fails.
func (g Git) Output(ctx context.Context, args ...string) ([]byte, error) {
	out := &capped{room: maxOutput}
	err := g.Stream(ctx, out, args...)
	if err == nil && out.room < 0 {
		return nil, fleet.Errorf(fleet.ErrTooLarge, "git %s gave more than %d MiB of output", verb(args), maxOutput>>20)
	}
	return out.text, err
}

// Stream runs a command with its output going to out.
func (g Git) Stream(ctx context.Context, out io.Writer, args ...string) error {
	complaint := &capped{room: maxComplaint}
	cmd := g.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = out, complaint
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection outlives git, and keeps its pipes
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fleet.Errorf(fleet.ErrUnsupported, "git is not installed, or not on the PATH of fleet-node; install git 2.38 or later")
	case ctx.Err() != nil:
		return &Error{Verb: verb(args), Exit: -1, Complaint: "it took too long, or was cancelled"}
	case exited:
		return &Error{Verb: verb(args), Exit: exit.ExitCode(), Complaint: Redact(strings.TrimSpace(string(complaint.text)))}
	}
	return &Error{Verb: verb(args), Exit: -1, Complaint: err.Error()}
}

// Run runs a command for its effect.
func (g Git) Run(ctx context.Context, args ...string) error {
	return g.Stream(ctx, io.Discard, args...)
}

// Line runs a command and returns its output without the last newline, or "" if it fails.
func (g Git) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Items runs a command that was given -z, and returns the items of its output, also if it fails.
func (g Git) Items(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

// Error is a command's failure. Its code is [fleet.ErrConflict]: the state of a repository is nearly always the cause.
type Error struct {
	Verb      string
	Exit      int    // -1 if it did not get to exit
	Complaint string // what it wrote to stderr, with no credentials
}

func (e *Error) Error() string {
	var said []string
	for line := range strings.Lines(e.Complaint) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "hint:") && len(said) < 4 {
			said = append(said, strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: "))
		}
	}
	if len(said) == 0 {
		return fmt.Sprintf("git %s failed with status %d", e.Verb, e.Exit)
	}
	return fmt.Sprintf("git %s failed: %s", e.Verb, strings.Join(said, " "))
}

// Unwrap returns the code.
func (e *Error) Unwrap() error { return fleet.ErrConflict }

// Exited reports whether err is a command's exit with that status.
func Exited(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Exit == status
}

// Redact removes the user, password and query from each URL in a text.
func Redact(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return regexp.MustCompile(`://(?:\S*@)?([^\s?'"]*)(?:\?[^\s'"]*)?`).ReplaceAllString(text, "://$1")
}

func verb(args []string) string {
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// capped keeps the start of what is written to it. Its room is negative if there was more.
type capped struct {
	text []byte
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	c.text = append(c.text, p[:min(len(p), max(c.room, 0))]...)
	c.room = max(c.room-len(p), -1)
	return len(p), nil
}
