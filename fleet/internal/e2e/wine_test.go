//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

const (
	windowsProgram = `C:\Program Files\Fleet\fleet-node.exe`
	windowsData    = `C:\Données de Fleet`
	windowsProject = `C:\Mes projets\café crème`
	windowsShims   = `C:\Program Files (x86)\npm global`

	// Like npm's, it finds its program from its own path and hands on %*.
	shim = "@ECHO off\r\nSETLOCAL\r\nSET \"dp0=%~dp0\"\r\n\"%dp0%\\..\\..\\Program Files\\Fleet\\fleet-node.exe\" mock-agent %*\r\n"
)

// wine is a Linux Host and a Windows Node in a prefix of its own. Every Wine
// process inherits the rig's marker, so closing the rig ends this prefix and no other.
type wine struct {
	*world
	program, prefix string
	node            *rig.Node
}

func newWine(t *testing.T) *wine {
	program := os.Getenv("FLEET_TEST_WINE")
	if program == "" {
		t.Skip("set FLEET_TEST_WINE to the wine program, such as /usr/lib/wine/wine64")
	}
	w := &wine{world: newWorld(t), program: program}
	w.prefix = w.Mkdir("prefix")
	w.check(w.StartHost("--no-local-node"))
	w.run(w.command("wineboot", "--init"))
	w.run(exec.Command("x86_64-w64-mingw32-gcc", "-shared", "-o", w.path(`C:\windows\system32\bcryptprimitives.dll`), "testdata/bcryptprimitives.c", "-ladvapi32"))
	build := exec.Command("go", "build", "-o", w.path(windowsProgram), "../../../apps/node/cmd/fleet-node")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	w.run(build)
	w.check(os.MkdirAll(w.path(windowsProject), 0o700))
	w.check(os.MkdirAll(w.path(windowsShims), 0o700))
	w.write(w.path(windowsShims, "some-agent.cmd"), shim)
	return w
}

// in returns the same fleet for a subtest.
func (w *wine) in(t *testing.T) *wine {
	sub, world := *w, *w.world
	sub.world, world.t = &world, t
	return &sub
}

// path returns the Linux path of a file on the drive C.
func (w *wine) path(parts ...string) string {
	return filepath.Join(w.prefix, "drive_c", strings.ReplaceAll(strings.TrimPrefix(strings.Join(parts, `\`), "C:"), `\`, "/"))
}

func (w *wine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.program, args...)
	cmd.Dir = w.Root
	cmd.Env = append(slices.Clone(w.Env), "WINEPREFIX="+w.prefix, "TMPDIR="+w.Root, "WINEPATH="+windowsShims,
		"LANG=C.UTF-8", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "fleet_secret=hidden", "Kept=shown")
	cmd.WaitDelay = 100 * time.Millisecond // every Wine process holds its parent's Linux stderr open
	return cmd
}

func (w *wine) run(cmd *exec.Cmd) {
	w.t.Helper()
	p := must(rig.Start(cmd))
	if status := p.Wait(); status != 0 {
		w.t.Fatalf("%q ended with %d:\n%s", cmd.Args, status, p.Output())
	}
}

func (w *wine) nodeCommand(more ...string) *exec.Cmd {
	return w.command(append([]string{
		windowsProgram, "--data-dir", windowsData, "--config-port", "0", "--mock-agent",
		"--agent", `quoted="` + windowsShims + `\some-agent.cmd" --state-dir "C:\état & co\a^b (1)" --agent-version "1 | <2> !PATH!\"`,
		"--agent", `bare=some-agent --state-dir C:\O'Neil\#1 --agent-version 'C:\two words'`,
	}, more...)...)
}

func (w *wine) startNode(more ...string) {
	w.t.Helper()
	w.node.Process = must(rig.Start(w.nodeCommand(more...)))
	w.node.ID = w.await(w.node.Process, `connected to the Host.* id=(\w+)\n`)[1]
	w.until("the Node to be online", func() bool { return must(w.Client.Node(w.ctx, w.node.ID)).Online })
}

// children returns the arguments of the Node's keepers and all under them, by Linux pid.
func (w *wine) children() map[int][]string {
	found := map[int][]string{}
	for _, pid := range w.Processes() {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		args := strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
		if pid != w.node.PID() && (strings.HasSuffix(args[0], "fleet-node.exe") || strings.HasSuffix(args[0], "cmd.exe")) {
			found[pid] = args[1:]
		}
	}
	return found
}

func (w *wine) child(args ...string) int {
	w.t.Helper()
	children := w.children()
	for pid, have := range children {
		if slices.Equal(have, args) {
			return pid
		}
	}
	w.t.Fatalf("no process has the arguments %q among %q", args, slices.Collect(maps.Values(children)))
	return 0
}

func (w *wine) session(agent, prompt string) string {
	w.t.Helper()
	s, err := w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: w.node.PlacementID, Agent: agent, Prompt: prompt})
	w.check(err)
	return s.ID
}

// stubborn starts a keeper, cmd.exe, an agent that answers nothing, and a detached child of that.
func (w *wine) stubborn() string {
	w.t.Helper()
	id := w.session("bare", "mock: spawn child.pid; say silent; hang")
	w.awaitText(id, "silent")
	equal(w.t, "the number of processes", len(w.children()), 4)
	return id
}

// gone waits until nothing is left of a session. Linux sees a process end a moment after Wine does.
func (w *wine) gone(id string) {
	w.t.Helper()
	w.until("every process to end", func() bool { return len(w.children()) == 0 })
	equal(w.t, "the session's mark", exists(w.path(windowsData, "sessions", id, "mark")), true)
	w.until("the journal to be deleted", func() bool { return !exists(w.path(windowsData, "sessions", id, "journal")) })
}

func TestAWindowsNodeUnderWine(t *testing.T) {
	w := newWine(t)
	w.node = new(rig.Node)
	grant := must(w.Client.CreateGrant(w.ctx, fleet.GrantRequest{URL: w.URL, Local: true}))
	w.startNode(strings.Fields(grant.Command)[1:]...)
	w.nodes = append(w.nodes, w.node)
	equal(t, "the Node's system", must(w.Client.Node(w.ctx, w.node.ID)).OS, "windows")
	w.node.PlacementID = must(w.Place(w.ctx, w.node.ID, `"`+windowsProject+`"`)) // as Explorer copies a path

	for _, step := range []struct {
		name string
		run  func(*wine)
	}{
		{"keeps its data folder to itself", (*wine).locksItsFolder},
		{"streams a turn and asks before it writes", (*wine).streamsAndAsks},
		{"hands a shim its arguments whole", (*wine).runsShims},
		{"serves its files, and no device or stream", (*wine).servesFiles},
		{"runs a shell in a terminal", (*wine).runsATerminal},
		{"re-attaches after it is killed", (*wine).reattaches},
		{"loses a keeper with its whole tree", (*wine).losesAKeeper},
		{"stops a stubborn tree", (*wine).stopsAStubbornTree},
		{"stops a frozen keeper", (*wine).stopsAFrozenKeeper},
		{"ends on Ctrl-C and on fleet-node stop", (*wine).ends},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(w.in(t)) }) {
			return // each step expects the last to have left nothing running
		}
	}
}

func (w *wine) locksItsFolder() {
	second := must(rig.Start(w.nodeCommand()))
	w.await(second, "another Node is using this data folder")
	equal(w.t, "the exit status", second.Wait(), 1)
	if _, err := w.Place(w.ctx, w.node.ID, strings.ToUpper(windowsData)); err == nil || !strings.Contains(err.Error(), "overlaps") {
		w.t.Errorf("placing the data folder in capitals gave %v", err)
	}
}

func (w *wine) streamsAndAsks() {
	id := w.session("mock", "mock: cwd; env FLEET_SECRET; env KEPT; stream 2000")
	w.outcome(id, fleet.Completed)
	equal(w.t, "the text", w.text(id), windowsProject+"shown"+chunks(0, 2000))
	for name, decision := range map[string]fleet.Decision{"permis é.txt": fleet.AllowOnce, "refusé.txt": fleet.Deny} {
		w.prompt(id, "mock: write '"+name+"' x")
		w.decide(w.approval(id), decision)
		w.outcome(id, fleet.Completed)
		equal(w.t, name, exists(w.path(windowsProject, name)), decision == fleet.AllowOnce)
	}
	equal(w.t, "the journal", exists(w.path(windowsData, "sessions", id, "journal")), true)
	w.stop(id)
	w.gone(id)
}

func (w *wine) runsShims() {
	for agent, want := range map[string]struct{ state, version string }{
		"quoted": {`C:\état & co\a^b (1)`, `1 | <2> !PATH!\`},
		"bare":   {`C:\O'Neil\#1`, `C:\two words`},
	} {
		id := w.session(agent, "mock: say hello")
		w.outcome(id, fleet.Completed)
		w.child("mock-agent", "--state-dir", want.state, "--agent-version", want.version)
		equal(w.t, "the agent's own folder", exists(w.path(want.state)), true)
		w.stop(id)
		w.gone(id)
	}
}

func (w *wine) reattaches() {
	id := w.session("quoted", "mock: stream 200; await go; stream 200 from=200; record streamed x; write file.txt x")
	w.awaitText(id, mockagent.Chunk(100, 64))
	keeper := w.child("keeper")
	w.node.End(syscall.SIGKILL)
	w.state(id, fleet.StateOffline)
	w.write(w.path(windowsProject, "go"), "")
	w.until("the turn to go on by itself", func() bool { return exists(w.path(windowsProject, "streamed")) })
	w.startNode()
	approval := w.approval(id)
	w.node.End(syscall.SIGKILL)
	w.state(id, fleet.StateOffline)
	w.startNode()
	w.decide(approval, fleet.AllowOnce)
	w.outcome(id, fleet.Completed)
	equal(w.t, "the text", strings.TrimSpace(w.text(id)), chunks(0, 400)+"allowed")
	equal(w.t, "the file", exists(w.path(windowsProject, "file.txt")), true)
	equal(w.t, "the keeper", w.child("keeper"), keeper)
	w.stop(id)
	w.gone(id)
}

func (w *wine) losesAKeeper() {
	id := w.stubborn()
	w.check(syscall.Kill(w.child("keeper"), syscall.SIGKILL))
	w.outcome(id, fleet.Interrupted)
	w.gone(id)
}

func (w *wine) stopsAStubbornTree() {
	id := w.stubborn()
	w.stop(id)
	w.gone(id)
}

func (w *wine) stopsAFrozenKeeper() {
	id := w.stubborn()
	w.check(syscall.Kill(w.child("keeper"), syscall.SIGSTOP))
	w.stop(id)
	w.gone(id)
}

func (w *wine) ends() {
	id := w.session("quoted", "mock: spawn child.pid; say working; wait")
	w.awaitText(id, "working")
	equal(w.t, "the exit status on Ctrl-C", w.node.End(syscall.SIGINT), 0)
	w.gone(id)

	w.startNode()
	w.state(id, fleet.StateIdle) // it resumes by itself
	w.run(w.command(windowsProgram, "stop", "--data-dir", strings.ToLower(windowsData)))
	equal(w.t, "the exit status on stop", w.node.Wait(), 0)
	w.gone(id)
}
