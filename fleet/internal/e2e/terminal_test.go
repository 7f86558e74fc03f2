//go:build linux

package e2e

import (
	"strings"
	"syscall"
	"testing"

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
	restart := func() {
		n.End(syscall.SIGKILL)
		w.Host.End(syscall.SIGKILL)
		w.check(w.StartHost())
		w.check(n.Start())
	}
	v := attach()
	v.Run(`mine=$RANDOM; seq 300; echo "mine is $mine."`)
	v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), ".\nready$ ") })
	before := v.Text()
	restart()
	if v = attach(); strings.TrimSpace(v.Text()) != strings.TrimSpace(before) {
		t.Errorf("it came back as\n%q\nand not\n%q", v.Text(), before)
	}

	// Killed in a flood, with the program held for a viewer.
	v.Type("yes\r")
	v.Until("a flood", func() bool { return len(v.Output) > fleet.TerminalWindow })
	restart()
	v = attach()
	drawn := len(v.Output)
	v.Until("the flood to go on", func() bool { return len(v.Output) > drawn+2*fleet.TerminalWindow })
	v.Type("\x03")
	v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), "ready$ ") })
	v.Run(`echo "mine is $mine."`)
	v.Sees(before[strings.LastIndex(before, "mine is"):strings.LastIndex(before, "\n")])
	w.check(w.Client.CloseTerminal(w.ctx, id))
}
