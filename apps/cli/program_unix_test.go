//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"debug/buildinfo"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/openapi/server"
)

const approvalLine = "Allow? [y/N] "

// process returns the built program, ready to run as this user.
func (u user) process(args ...string) *exec.Cmd {
	path := must(program())
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.SysProcAttr = u.dir, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "XDG_CONFIG_HOME=" + os.Getenv("XDG_CONFIG_HOME"), "TERM=xterm"}
	for name, value := range u.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// terminal is a process with a controlling terminal, which is also each standard stream that it was not given.
type terminal struct {
	output
	t   *testing.T
	pty xpty.Pty
	cmd *exec.Cmd
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	pty := must(xpty.NewUnixPty(120, 40))
	t.Cleanup(func() { pty.Close() })
	cmd.ExtraFiles, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = []*os.File{pty.Slave()}, true, 3
	check(pty.Start(cmd))
	screen := &terminal{t: t, pty: pty, cmd: cmd}
	go io.Copy(&screen.output, pty) //nolint:errcheck // it ends when the terminal closes
	return screen
}

func (s *terminal) press(keys string) { must(io.WriteString(s.pty, keys)) }

func (s *terminal) sees(text string) {
	s.t.Helper()
	s.await(s.t, text)
}

func (s *terminal) exits(want int) {
	s.t.Helper()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != want {
		s.t.Fatalf("%v, want exit code %d, after:\n%s", s.cmd.ProcessState, want, s.String())
	}
}

func TestApprovalsOnATerminal(t *testing.T) {
	u := parallelUser(t)
	s := onTerminal(t, u.process("run", "mock: say ready; await go; write early 1; write halfway 1; write after 1; write eof 1; write wanted 1"))
	s.sees("ready")
	s.press("y\nyes")
	s.sees("yes") // the echo: the keys have arrived
	u.touch("go")
	s.sees(approvalLine)
	s.press("\n")

	s.sees(approvalLine)
	s.press("y")
	s.sees("y")
	u.ok("deny")
	s.sees("no longer needed")
	s.sees(approvalLine)
	s.press("\n")

	s.sees(approvalLine)
	s.press("\x04")
	s.sees(approvalLine)
	s.press("Y\n")
	s.exits(0)
	for _, name := range words("early", "halfway", "after", "eof", "wanted") {
		if u.has(name) != (name == "wanted") {
			t.Errorf("%s exists: %t", name, u.has(name))
		}
	}
	contains(t, s.String(), "\x1b[32m+1")
}

func TestTheControllingTerminalIsAskedWhenTheStreamsAreTaken(t *testing.T) {
	u := parallelUser(t)
	u.env["NO_COLOR"] = "1"
	var stdout, stderr output
	cmd := u.process("run")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("mock: ask 'make all'"), &stdout, &stderr
	s := onTerminal(t, cmd)
	s.sees("$ make all")
	s.sees(approvalLine)
	s.press("y\n")
	s.exits(0)
	equal(t, stdout.String(), "allowed\n")
	lacks(t, s.String()+stderr.String(), "\x1b")
}

func TestCtrlC(t *testing.T) {
	u := parallelUser(t)
	s := onTerminal(t, u.process("run", "mock: write never 1"))
	s.sees(approvalLine)
	s.press("\x03")
	s.exits(3)
	equal(t, u.has("never"), false)
	u.expectState(fleet.StateStopped)

	s = onTerminal(t, u.process("run", "mock: say ready; hang"))
	s.sees("ready")
	s.press("\x03")
	s.sees("Ctrl-C again")
	s.press("\x03")
	s.exits(130)
	u.expectState(fleet.StateStopped)
}

func TestEndingTheProgramEndsTheSession(t *testing.T) {
	u := parallelUser(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		s := onTerminal(t, u.process("run", "mock: ask anything"))
		s.sees(approvalLine)
		check(s.cmd.Process.Signal(signal))
		s.exits(128 + int(signal))
		u.expectState(fleet.StateStopped)
	}
	// As with head, whether or not the agent says any more.
	for _, prompt := range words("mock: stream 100000 rate=1000", "mock: stream 1; wait") {
		cmd := u.process("run", prompt)
		stdout := must(cmd.StdoutPipe())
		check(cmd.Start())
		must(bufio.NewReader(stdout).ReadString('\n'))
		stdout.Close()
		_ = cmd.Wait()
		equal(t, cmd.ProcessState.ExitCode(), 141)
		u.expectState(fleet.StateStopped)
	}
}

func TestLoginHidesTheToken(t *testing.T) {
	newHome(t)
	u := hostNamed(t, "home").with(nil)
	s := onTerminal(t, u.process("login", u.URL))
	s.sees("Token for")
	s.press("\x03")
	s.exits(130)

	s = onTerminal(t, u.process("login", u.URL))
	s.sees("Token for")
	s.press(u.Token + "\r")
	s.sees("Logged in")
	s.exits(0)
	lacks(t, s.String(), u.Token[len(u.Token)-8:])
	contains(t, u.ok("workspaces"), "home")
}

func TestAConnectCommandUsesTheAddressThatReachedTheHost(t *testing.T) {
	t.Parallel()
	u := newUser(t, fleettest.Options{Nodes: -1, API: func(cfg *server.Config) { cfg.AllowedHosts = []string{"fleet.invalid"} }})
	// The proxy takes the name to the test's own Host, so it is never looked up.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Host = strings.TrimPrefix(u.URL, "http://") }})
	defer proxy.Close()
	u.env["FLEET_HOST_URL"], u.env["HTTP_PROXY"] = "http://fleet.invalid", proxy.URL
	out := string(must(u.process("nodes", "add").CombinedOutput()))
	contains(t, out, "--url=http://fleet.invalid ")
	lacks(t, out, "--listen")
}

func TestTheProgramLinksNoServer(t *testing.T) {
	t.Parallel()
	modules := must(buildinfo.ReadFile(must(program()))).String()
	contains(t, modules, "spf13/cobra")
	lacks(t, modules, "sqlite", "uptrace/bun", "huma")
}
