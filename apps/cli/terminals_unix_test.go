//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

func TestATerminalFromTheCommandLine(t *testing.T) {
	t.Parallel()
	tmux := fleettest.NewTmux(t)
	u := newUser(t, fleettest.Options{Node: tmux.Configure})
	s := onTerminal(t, u.process("terminals", "open", "build"))
	s.sees("ready$ ")
	s.press("stty size\r")
	s.sees("40 120")
	check(s.pty.Resize(90, 25))
	s.press("until [ \"$(stty size)\" = '25 90' ]; do sleep .01; done; echo resized$?\r")
	s.sees("resized0")
	s.press("\x1d")
	s.exits(0)
	s.sees("Detached")

	contains(t, u.ok("terminals", "rename", "build", "deploy"), "deploy")
	contains(t, u.ok("terminals"), "deploy", "node-1", "bash", u.dir)
	s = onTerminal(t, u.process("terminals", "attach", "deploy", "--detach-key", "none"))
	s.sees("resized0")
	u.RestartHost()
	s.sees("Reconnecting")
	u.Eventually("a second drawing", func() bool { return strings.Count(s.String(), "resized0") == 2 })
	s.press("exit 42\r")
	s.exits(42)

	id := decode[fleet.Terminal](u.ok("terminals", "open", "--json")).ID
	u.pipe(strings.NewReader("echo $((6*7)); exit 3\n"), "terminals", "attach", id[:6]).exits(3).out.await(t, "42")
	id = decode[fleet.Terminal](u.ok("terminals", "open", "--json")).ID
	watching := u.start("terminals", "attach", id)
	watching.out.await(t, "ready$")
	u.ok("terminals", "close", id)
	watching.exits(4)
	u.fails(5, words("terminals", "attach", id), "no terminal matches")
	u.fails(2, words("terminals", "open", "--detach-key", "x"), "such as ctrl-q")

	check(os.WriteFile(filepath.Join(filepath.Dir(tmux.Socket), ".bash_profile"), []byte("echo broken; exit 9\n"), 0o600))
	u.pipe(strings.NewReader(""), "terminals", "open").exits(9).out.await(t, "broken")
	if left := u.ok("terminals"); strings.Contains(left, "bash") {
		t.Errorf("the one that failed was read, and is still listed:\n%s", left)
	}

	if tmux.Installed() {
		tmux.Run("new-session", "-d", "-s", "main", "cat")
		contains(t, u.ok("terminals", "tmux"), "main", "80x2")
		id = decode[fleet.Terminal](u.ok("terminals", "open", "--tmux", "main", "--json")).ID
		contains(t, u.ok("terminals", "close", id), "carries on")
		u.fails(5, words("terminals", "tmux", "end", "0", "--yes"), "no tmux session")
		u.fails(2, words("terminals", "tmux", "end", "main"), "--yes")
		u.ok("terminals", "tmux", "end", "main", "--yes")
	}
}
