package terminal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

const tmuxWait = 10 * time.Second

// tmuxProgram runs tmux against one server. No name or path is ever among a
// command's arguments, where tmux would act on a last ";" and on "#{" and "#(".
type tmuxProgram struct {
	path   string
	env    []string
	dir    string // the socket may be relative to it, since a socket's path can be only about a hundred bytes
	socket string // the user's default if empty
}

// findTmux returns what looks for tmux when it is first needed, and again until it is found.
func findTmux(cfg Config) func() (tmuxProgram, error) {
	var found atomic.Pointer[tmuxProgram]
	return func() (tmux tmuxProgram, err error) {
		if known := found.Load(); known != nil {
			return *known, nil
		} else if onWindows {
			return tmux, errors.New("there is no tmux on Windows")
		} else if cfg.Tmux == "" {
			return tmux, errors.New("tmux is turned off on this Node")
		}
		tmux = tmuxProgram{env: cfg.Env, socket: cfg.TmuxSocket}
		if tmux.path, err = proc.LookPath(cfg.Tmux); err != nil {
			return tmux, err
		}
		version, err := tmux.run(context.Background(), "-V")
		if err != nil {
			return tmux, err
		}
		var major, minor int
		if n, _ := fmt.Sscanf(version, "tmux %d.%d", &major, &minor); n == 2 && major*100+minor < 302 {
			return tmux, fmt.Errorf("%s is too old; install 3.2 or later", version)
		}
		found.Store(&tmux)
		return tmux, nil
	}
}

func (p tmuxProgram) line(args ...string) []string {
	if p.socket != "" {
		return append([]string{p.path, "-S", p.socket}, args...)
	}
	return append([]string{p.path}, args...)
}

func (p tmuxProgram) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.path, p.line(append([]string{"-u"}, args...)...)[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env, time.Second
	return cmd
}

var errNoServer = errors.New("no tmux server is running")

func (p tmuxProgram) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tmuxWait)
	defer cancel()
	out, err := p.command(ctx, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		said := string(bytes.TrimSpace(failed.Stderr))
		if strings.HasPrefix(said, "no server running") || strings.HasPrefix(said, "error connecting") && strings.Contains(said, "No such file") {
			return "", errNoServer
		}
		err = fmt.Errorf("tmux failed: %s", cmp.Or(said, err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// sequence joins tmux commands, which then run with nothing between them.
func sequence(commands ...[]string) (args []string) {
	for _, command := range commands {
		args = append(append(args, command...), ";")
	}
	return args[:len(args)-1]
}
