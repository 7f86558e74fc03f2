//go:build !windows

package terminal_test

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // they mostly wait
	goleak.VerifyTestMain(m)
}

var usual = fleet.TerminalSize{Cols: 100, Rows: 30}

type world struct {
	*fleettest.Fleet
	t    *testing.T
	tmux *fleettest.Tmux
	node *fleettest.Node
}

func newWorld(t *testing.T, withTmux bool, changes ...func(*node.Config)) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, tmux: fleettest.NewTmux(t)}
	if withTmux && !w.tmux.Installed() {
		t.Skip("tmux is not installed")
	}
	w.Fleet = fleettest.New(t, fleettest.Options{Node: func(cfg *node.Config) {
		if w.tmux.Configure(cfg); !withTmux {
			cfg.Tmux = ""
		}
		for _, change := range changes {
			change(cfg)
		}
	}})
	w.node = w.Nodes[0]
	return w
}

// bothWays runs a test on a PTY of the Node's, and in tmux.
func bothWays(t *testing.T, test func(*testing.T, *world), changes ...func(*node.Config)) {
	t.Parallel()
	for name, withTmux := range map[string]bool{"pty": false, "tmux": true} {
		t.Run(name, func(t *testing.T) { test(t, newWorld(t, withTmux, changes...)) })
	}
}

func (w *world) open() (fleet.Terminal, *fleettest.Viewer) {
	w.t.Helper()
	term := must(w.Client.OpenTerminal(w.t.Context(), fleet.TerminalRequest{
		PlacementID: w.node.PlacementID, Cols: usual.Cols, Rows: usual.Rows, Foreground: "#ddeeff", Background: "#102030",
	}))
	return term, w.attach(term.ID)
}

func (w *world) attach(id string) *fleettest.Viewer {
	w.t.Helper()
	w.await(id, "online", func(term fleet.Terminal) bool { return term.Online })
	return fleettest.Attach(w.t, w.Client, id, usual)
}

func (w *world) await(id, what string, done func(fleet.Terminal) bool) (term fleet.Terminal) {
	w.t.Helper()
	w.Eventually("the terminal to be "+what, func() bool {
		term, _ = w.Client.Terminal(w.t.Context(), id)
		return done(term)
	})
	return term
}

func (w *world) awaitGone(id string) {
	w.t.Helper()
	w.Eventually("the terminal to leave the list", func() bool {
		return errors.Is(failure(w.Client.Terminal(w.t.Context(), id)), fleet.ErrNotFound)
	})
}

func (w *world) path(name string) string { return filepath.Join(w.node.Dir, name) }

func (w *world) write(name, text string) {
	w.t.Helper()
	check(w.t, os.WriteFile(w.path(name), []byte(text), 0o700))
}

// neverStored checks the data folders of the Host and the Node.
func (w *world) neverStored(text string) {
	w.t.Helper()
	for _, dir := range []string{w.DataDir, w.node.DataDir} {
		check(w.t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				w.t.Errorf("%s holds %q", path, text)
			}
			return nil
		}))
	}
}

// pid waits for a line "NAME=123.".
func pid(v *fleettest.Viewer, name string) int {
	line := regexp.MustCompile(name + `=(\d+)\.`)
	v.Until("the pid of "+name, func() bool { return line.MatchString(v.Text()) })
	return must(strconv.Atoi(line.FindStringSubmatch(v.Text())[1]))
}

func alive(pid int) bool { return proc.RunningSince(pid, time.Now()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, code fleet.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
