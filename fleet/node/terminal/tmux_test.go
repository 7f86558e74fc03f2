//go:build !windows

package terminal_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// desktop runs a command in a terminal of its own, as somebody at the Node's machine would.
func (w *world) desktop(command string, cols, rows int) io.Writer {
	pty := must(xpty.NewUnixPty(cols, rows))
	cmd := exec.CommandContext(w.t.Context(), "sh", "-c", command)
	cmd.Env, cmd.SysProcAttr = w.tmux.Env, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(w.t, pty.Start(cmd))
	pty.Slave().Close()
	go io.Copy(io.Discard, pty) //nolint:errcheck // it ends with the command
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	w.t.Cleanup(func() {
		_ = cmd.Wait()
		pty.Close()
	})
	return pty
}

func TestAUsersTmuxSessionIsNotDisturbed(t *testing.T) {
	w := newWorld(t, true, func(cfg *node.Config) {
		cfg.Limits.Folders = []string{filepath.Join(filepath.Dir(cfg.DataDir), "work")}
	})
	ctx, x := t.Context(), w.tmux
	list := func() []fleet.TmuxSession { return must(w.Client.TmuxSessions(ctx, w.node.ID)).Items }
	equal(t, "sessions with no server", len(list()), 0)
	if _, err := os.Stat(x.Socket); err == nil {
		t.Error("looking started a server")
	}
	x.Run("new-session", "-d", "-s", "outside", "-c", "/", "cat")
	x.Run("new-session", "-d", "-s", "dev ##{pid} é-longer", "-c", w.node.Dir, "cat")
	x.Run("new-session", "-d", "-s", "dev ##{pid} é", "-c", w.node.Dir, "echo first; cat", ";", "new-window", "echo second; cat")
	equal(t, "the sessions in allowed folders", len(list()), 2)
	s := list()[0]
	equal(t, "the session", fmt.Sprint(s.Name, "|", s.Windows, "|", s.LocalPath), "dev #{pid} é|2|"+w.node.Dir)
	w.desktop(s.AttachCommand, 150, 45)
	state := func() string {
		return x.Run("display", "-p", "-t", "$2:", "#{window_index} #{window_width} #{mouse} #{session_attached}")
	}
	w.Eventually("the desktop to attach", func() bool { return state() == "1 150 0 1" })

	request := fleet.TerminalRequest{NodeID: w.node.ID, TmuxSession: s.ID, Cols: 40, Rows: 12}
	term := must(w.Client.OpenTerminal(ctx, request))
	equal(t, "attaching twice", must(w.Client.OpenTerminal(ctx, request)).ID, term.ID)
	v := fleettest.Attach(t, w.Client, term.ID, fleet.TerminalSize{Cols: 40, Rows: 12})
	v.Sees("second")
	v.Type("\x02p")
	v.Sees("first")
	v.Type("from a phone\r")
	v.Sees("from a phone\nfrom a phone")
	equal(t, "the desktop's window, width, mouse and clients", state(), "1 150 0 1")
	equal(t, "the list", fmt.Sprint(len(list()), list()[0].TerminalID, list()[0].Clients), fmt.Sprint(2, term.ID, 1))

	noView := func() bool { return !strings.Contains(x.Run("list-sessions"), "fleet-view") }
	check(t, w.Client.CloseTerminal(ctx, term.ID))
	w.Eventually("Fleet's session to go", noView)
	equal(t, "the desktop afterwards", state(), "1 150 0 1")

	term = must(w.Client.OpenTerminal(ctx, request))
	w.attach(term.ID).Sees("second")
	check(t, w.Client.EndTmuxSession(ctx, w.node.ID, s.ID))
	w.awaitGone(term.ID)
	w.Eventually("Fleet's session to go", noView)
	equal(t, "what is left", x.Run("list-sessions", "-F", "#{session_name}"), "dev #{pid} é-longer\noutside")
	refused(t, w.Client.EndTmuxSession(ctx, w.node.ID, s.ID), fleet.ErrNotFound, "tmux session")
	request.TmuxSession = "0" + s.ID[1:]
	refused(t, failure(w.Client.OpenTerminal(ctx, request)), fleet.ErrNotFound, "tmux session")
}

func TestTheAttachCommandSharesATerminalWithTheMachine(t *testing.T) {
	w := newWorld(t, true, func(cfg *node.Config) { cfg.DataDir += strings.Repeat(" long", 25) })
	w.tmux.EndWithTest(w.node.DataDir)
	term, v := w.open()
	v.Sees("ready$")
	keys := w.desktop(term.AttachCommand+" -d", 70, 20) // which also throws the Node's client out
	v.Until("the smaller size", func() bool { return v.Size() == fleet.TerminalSize{Cols: 70, Rows: 20} })
	must(io.WriteString(keys, "echo $((6*7))\r"))
	v.Sees("42\n")
	v.Run(`stty raw; echo go$?; head -c 1 | od -An -tx1; stty sane`)
	v.Sees("go0")
	v.Type("\x02") // tmux's prefix
	v.Sees(" 02")
}

func TestWhatHappensWhileTheNodeIsAway(t *testing.T) {
	w := newWorld(t, true)
	check(t, syscall.Mkfifo(w.path("go"), 0o600))
	term, v := w.open()
	v.Run(`read <go; echo last words$?; exit 9`)
	w.node.Stop()
	w.write("go", "\n")
	w.Eventually("the program to end", func() bool {
		return len(must(filepath.Glob(filepath.Join(w.node.DataDir, "terminals", "*.exit")))) == 1
	})
	w.node.Restart()
	w.await(term.ID, "ended", func(term fleet.Terminal) bool { return term.Ended })
	v = w.attach(term.ID)
	v.Until("the exit", func() bool { return v.Exit != nil })
	v.Sees("last words0")
	equal(t, "the exit code", *v.Exit.ExitCode, 9)
}

func TestNoTerminalsHoldsForThoseFromBefore(t *testing.T) {
	w := newWorld(t, true)
	ctx := t.Context()
	term, v := w.open()
	v.Run("echo shell=$$.")
	shell := pid(v, "shell")
	w.node.Stop()
	check(t, os.WriteFile(filepath.Join(w.node.DataDir, "limits.json"), []byte(`{"noTerminals":true}`), 0o600))
	w.node.Restart()
	w.awaitGone(term.ID)
	refused(t, failure(w.Client.AttachTerminal(ctx, term.ID, usual)), fleet.ErrNotFound, "no terminal")
	refused(t, failure(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: w.node.PlacementID})), fleet.ErrForbidden, "--no-terminals")
	refused(t, failure(w.Client.TmuxSessions(ctx, w.node.ID)), fleet.ErrForbidden, "--no-terminals")
	equal(t, "its work goes on", alive(shell), true)
}
