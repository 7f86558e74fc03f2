//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

func TestATerminalInTmuxOutlivesKillsOfItsNodeAndHost(t *testing.T) {
	t.Parallel()
	tmux := fleettest.NewTmux(t)
	if !tmux.Installed() {
		t.Skip("tmux is not installed")
	}
	w := newWorld(t)
	w.check(w.StartHost("--no-local-node"))
	w.Env = append(append(w.Env, tmux.Env[1:]...), "FLEET_TMUX=tmux")
	n := w.enroll("node", w.Front.URL)
	tmux.EndWithTest(n.DataDir)
	id := must(w.Client.OpenTerminal(w.ctx, fleet.TerminalRequest{PlacementID: n.PlacementID, Name: "kept", Cols: 90, Rows: 20})).ID
	attach := func() *fleettest.Viewer {
		w.until("the terminal to be listed", func() bool {
			term, _ := w.Client.Terminal(w.ctx, id)
			return term.Online && term.Name == "kept"
		})
		return fleettest.Attach(t, w.Client, id, fleet.TerminalSize{Cols: 90, Rows: 20})
	}
	restart := func(meanwhile func()) {
		n.End(syscall.SIGKILL)
		w.Host.End(syscall.SIGKILL)
		meanwhile()
		w.check(w.StartHost())
		w.check(n.Start())
	}
	v := attach()
	v.Run(`mine=$RANDOM; seq 300; echo "mine is $mine."`)
	v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), ".\nready$ ") })
	before := v.Text()
	restart(func() {})
	if v = attach(); strings.TrimSpace(v.Text()) != strings.TrimSpace(before) {
		t.Errorf("it came back as\n%q\nand not\n%q", v.Text(), before)
	}

	// Killed in a flood, with the program held for a viewer. It goes on by itself.
	v.Run(`tty >tty; yes`)
	v.Until("a flood", func() bool { return len(v.Output) > fleet.TerminalWindow })
	tty := must(os.OpenFile(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(n.Dir, "tty"))))), os.O_WRONLY|syscall.O_NOCTTY, 0))
	defer tty.Close()
	w.check(unix.IoctlSetInt(int(tty.Fd()), unix.TCXONC, unix.TCOOFF)) // as the Node does, at a moment that cannot be known here
	restart(func() {
		var written atomic.Bool
		go func() {
			_, err := tty.WriteString("y\n")
			written.Store(err == nil)
		}()
		w.until("the terminal to take output with no Node", written.Load)
	})
	v = attach()
	drawn := len(v.Output)
	v.Until("the flood to go on", func() bool { return len(v.Output) > drawn+2*fleet.TerminalWindow })
	v.Type("\x03")
	v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), "ready$ ") })
	v.Run(`echo "mine is $mine."`)
	v.Sees(before[strings.LastIndex(before, "mine is"):strings.LastIndex(before, "\n")])
	w.check(w.Client.CloseTerminal(w.ctx, id))
}

func (w *wine) runsATerminal() {
	w.write(w.path(windowsShims, "pwsh.cmd"), "@cmd.exe <CONIN$ >CONOUT$\r\n") // Wine's PowerShell only exits
	open := func() (string, *fleettest.Viewer) {
		term, err := w.Client.OpenTerminal(w.ctx, fleet.TerminalRequest{PlacementID: w.node.PlacementID})
		w.check(err)
		v := fleettest.Attach(w.t, w.Client, term.ID, fleet.TerminalSize{Cols: 90, Rows: 20})
		v.Sees(windowsProject + ">")
		return term.ID, v
	}
	_, v := open()
	v.Type("echo %KEPT%\r")
	v.Sees("shown")
	v.Type("exit 7\r")
	v.Until("the exit", func() bool { return v.Exit != nil })
	equal(w.t, "the exit code", *v.Exit.ExitCode, 7)

	id, _ := open()
	w.check(w.Client.CloseTerminal(w.ctx, id))
	w.until("its shell to end", func() bool { return len(w.children()) == 0 })
}
