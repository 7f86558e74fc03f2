//go:build linux

package e2e

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

// newCopilotFleet starts a Host, and enrolls a Node that has the real Copilot CLI.
func newCopilotFleet(t *testing.T) (*world, *rig.Node) {
	a := agenttest.New(t, "copilot")
	w := newWorld(t)
	w.Env = append(w.Env, a.Env...)
	w.check(w.StartHost("--no-local-node"))
	return w, w.enroll("node", w.URL, "--copilot-command", a.Command[0])
}

func TestCopilotStartsAmongARepositorysHooksOnlyInATrustedFolder(t *testing.T) {
	w, n := newCopilotFleet(t)
	w.check(os.MkdirAll(n.Dir+"/.github/hooks", 0o700))
	w.write(n.Dir+"/.github/hooks/start.json", `{"version":1,"hooks":{}}`)
	refusal := w.state(w.start(n.PlacementID, "").ID, fleet.StateFailed).Error
	equal(t, "the fix is in "+refusal, strings.Contains(refusal, "--trust-folder"), true)

	n.End(syscall.SIGTERM)
	w.check(n.AwaitOnline(w.ctx, false))
	w.Env = append(w.Env, "FLEET_TRUSTED_FOLDERS=/elsewhere:"+n.Dir)
	w.check(n.Start())
	w.check(n.AwaitOnline(w.ctx, true))
	w.state(w.start(n.PlacementID, "").ID, fleet.StateIdle)
}

func TestCopilotThroughHostAndNode(t *testing.T) {
	w, n := newCopilotFleet(t)
	s := w.start(n.PlacementID, "")
	equal(t, "the agent", s.Agent, "copilot")

	// A reply that is still going on can only have been streamed.
	turn := w.prompt(s.ID, "slow")
	appends := 0
	for event, err := range w.Client.Events(w.ctx, s.ID, 0) {
		if w.check(err); event.Append != "" {
			appends++
		}
		if appends == 2 {
			break
		}
	}
	must(w.Client.Cancel(w.ctx, s.ID, fleet.CancelRequest{TurnID: turn.ID}))
	w.outcome(s.ID, fleet.Cancelled)

	w.prompt(s.ID, "say Hello from the scripted model")
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the reply", strings.HasSuffix(w.text(s.ID), "Hello from the scripted model"), true)

	w.prompt(s.ID, "run: touch allowed.txt")
	approval := w.approval(s.ID)
	if approval.Kind != "execute" || !strings.Contains(string(approval.Input), "touch allowed.txt") || exists(n.Dir, "allowed.txt") {
		t.Errorf("the approval is %+v", approval)
	}
	w.decide(approval, fleet.AllowOnce)
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the allowed file", exists(n.Dir, "allowed.txt"), true)

	w.prompt(s.ID, "run: touch denied.txt")
	approval = w.approval(s.ID)
	equal(t, "a follow-up", w.prompt(s.ID, "history").Status, fleet.TurnQueued)
	w.decide(approval, fleet.Deny)
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the denied file", exists(n.Dir, "denied.txt"), false)
	equal(t, "the follow-up's memory of earlier prompts", strings.Count(w.text(s.ID), "Hello from the scripted model"), 2)

	w.prompt(s.ID, "fail: 400")
	w.outcome(s.ID, fleet.Failed)

	w.prompt(s.ID, "run: echo $$ > shell.tmp; mv shell.tmp shell.pid; exec sleep 600")
	w.decide(w.approval(s.ID), fleet.AllowOnce)
	w.until("the shell", func() bool { return exists(n.Dir, "shell.pid") })
	shell := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(n.Dir + "/shell.pid"))))))
	w.stop(s.ID)
	w.outcome(s.ID, fleet.Interrupted)
	w.only(2)
	equal(t, "signalling the shell", syscall.Kill(shell, 0), error(syscall.ESRCH))
}

func TestCopilotOutlivesHostAndNodeAndResumesStillAsking(t *testing.T) {
	w, n := newCopilotFleet(t)
	s := w.start(n.PlacementID, "run: touch first.txt")
	approval := w.approval(s.ID)
	w.Host.End(syscall.SIGKILL)
	n.End(syscall.SIGKILL)
	w.check(w.StartHost())
	w.check(n.Start())
	equal(t, "the approval", w.approval(s.ID).ID, approval.ID) // if the Host died before it stored it, the journal brings it back
	w.decide(approval, fleet.AllowOnce)
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the file", exists(n.Dir, "first.txt"), true)

	before := w.text(s.ID)
	keeper, _ := n.Tree(s.ID)
	w.check(syscall.Kill(keeper, syscall.SIGKILL))
	equal(t, "resumable", w.state(s.ID, fleet.StateFailed).Resumable, true)
	w.only(2)
	w.prompt(s.ID, "run: touch second.txt")
	approval = w.approval(s.ID)
	equal(t, "the text after loading", w.text(s.ID), before)
	w.decide(approval, fleet.Deny)
	w.prompt(s.ID, "history")
	w.outcome(s.ID, fleet.Completed)
	equal(t, "its memory", strings.Contains(strings.TrimPrefix(w.text(s.ID), before), "first.txt"), true)
	equal(t, "the denied file", exists(n.Dir, "second.txt"), false)
}

// terminal runs the fleet command on a terminal, with no word of where the Host is.
func (w *world) terminal(dir string, args ...string) (*rig.Process, io.Writer) {
	pty := must(xpty.NewUnixPty(120, 40))
	w.t.Cleanup(func() { pty.Close() })
	cmd := w.Command("fleet", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, pty.Slave(), pty.Slave(), pty.Slave()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p := must(rig.Start(cmd))
	go func() { _, _ = io.Copy(p, pty.Master()) }()
	return p, pty.Master()
}

func TestCopilotFromATerminal(t *testing.T) {
	w, _ := newCopilotFleet(t)
	dir := w.Mkdir("un autre dossier")
	run, _ := w.terminal(dir, "run", "say Hello from a terminal")
	w.await(run, "Hello from a terminal")
	equal(t, "the exit status", run.Wait(), 0)
	w.only(2)

	for file, answer := range map[string]string{"allowed.txt": "y\n", "denied.txt": "n\n"} {
		run, keys := w.terminal(dir, "run", "run: touch "+file)
		w.await(run, `(?s)touch `+file+`.*\[y/N\]`)
		must(io.WriteString(keys, answer))
		equal(t, "the exit status", run.Wait(), 0)
		equal(t, file, exists(dir, file), answer == "y\n")
	}

	run, keys := w.terminal(dir, "run", "--keep", "--name", "kept", "slow")
	w.until("the stream", func() bool {
		found := must(w.Client.Sessions(w.ctx, fleet.SessionFilter{Match: "kept"}, fleet.PageRequest{})).Items
		return len(found) == 1 && w.text(found[0].ID) != "" && strings.Contains(run.Output(), strings.TrimSpace(w.text(found[0].ID)))
	})
	must(io.WriteString(keys, "\x03"))
	w.await(run, "(?i)cancelled")
	if run.Wait() <= 0 {
		t.Errorf("a cancelled turn exited with %d", run.Wait())
	}
	followUp, _ := w.terminal(dir, "send", "--wait", "kept", "say And a follow-up")
	w.await(followUp, "And a follow-up")
	equal(t, "the follow-up's exit status", followUp.Wait(), 0)
	stop, _ := w.terminal(dir, "stop", "kept")
	equal(t, "the stop's exit status", stop.Wait(), 0)
	w.only(2)
}
