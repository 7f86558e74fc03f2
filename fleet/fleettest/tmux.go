package fleettest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet/node"
)

// Tmux is a scratch home and tmux server, which stand for those of a Node's user.
type Tmux struct {
	// Socket is that of the server, which starts with its first session and ends with the test.
	Socket string
	// Env has the scratch home, and bash as the shell with the prompt "ready$ ".
	Env []string
	t   testing.TB
}

// NewTmux makes one. Call it before [New], so that it ends after the Nodes.
func NewTmux(t testing.TB) *Tmux {
	t.Helper()
	home, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a socket's path must be short
	if err == nil {
		err = os.WriteFile(filepath.Join(home, ".bash_profile"), []byte("PS1='ready$ '; unset HISTFILE PROMPT_COMMAND\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	x := &Tmux{t: t, Socket: filepath.Join(home, "socket")}
	x.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMUX_TMPDIR=" + home, "SHELL=bash", "TERM=xterm-256color"}
	t.Cleanup(func() {
		x.kill(x.Socket)
		os.RemoveAll(home)
	})
	return x
}

// Installed reports whether this machine has tmux.
func (x *Tmux) Installed() bool {
	_, err := exec.LookPath("tmux")
	return err == nil
}

// Configure gives a Node this home and server. The servers of its terminals end with the test.
func (x *Tmux) Configure(cfg *node.Config) {
	cfg.Env, cfg.Tmux, cfg.TmuxSocket = x.Env, "tmux", x.Socket
	x.EndWithTest(cfg.DataDir)
}

// EndWithTest ends, with the test, the servers of the terminals of the Node with this data folder.
func (x *Tmux) EndWithTest(dataDir string) {
	x.t.Cleanup(func() {
		files, _ := os.ReadDir(filepath.Join(dataDir, "terminals")) // it opened none
		for _, file := range files {
			if file.Type() == os.ModeSocket {
				x.kill(filepath.Join(dataDir, "terminals", file.Name()))
			}
		}
	})
}

func (x *Tmux) kill(socket string) {
	cmd := x.Command("kill-server")
	cmd.Dir, cmd.Args[2] = filepath.Dir(socket), filepath.Base(socket)
	_ = cmd.Run() // there is none
}

// Command returns a tmux command for this server.
func (x *Tmux) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.WithoutCancel(x.t.Context()), "tmux", append([]string{"-S", x.Socket, "-u", "-f", os.DevNull}, args...)...)
	cmd.Env = x.Env
	return cmd
}

// Run runs one, and returns what it printed.
func (x *Tmux) Run(args ...string) string {
	x.t.Helper()
	out, err := x.Command(args...).CombinedOutput()
	if err != nil {
		x.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
