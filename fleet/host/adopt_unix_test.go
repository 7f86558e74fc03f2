//go:build unix

package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// realDesk is a fleet with a real agent, which is also used through its own CLI.
type realDesk struct {
	rig
	agenttest.Agent
}

func newRealDesk(t *testing.T, name string) realDesk {
	a := agenttest.New(t, name)
	return realDesk{rigWith(t, fleettest.Options{Node: func(c *node.Config) {
		c.Agents, c.Env = []acpclient.Profile{acpclient.Named(a.Name, a.Command)}, a.Env
	}}), a}
}

func (d realDesk) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.ctx, program, args...)
	cmd.Dir, cmd.Env = d.Nodes[0].Dir, append(slices.Clone(d.Env), "TERM=xterm-256color", "PWD="+d.Nodes[0].Dir)
	return cmd
}

func (d realDesk) do(program string, args ...string) {
	d.t.Helper()
	if out, err := d.command(program, args...).CombinedOutput(); err != nil {
		d.t.Fatalf("%s %q: %v: %s", program, args, err, out)
	}
}

// screen is a real CLI in a pseudo-terminal.
type screen struct {
	xpty.Pty
	kill func()

	mu   sync.Mutex
	text []byte
}

func (d realDesk) open(args ...string) *screen {
	s, cmd := &screen{Pty: must(xpty.NewUnixPty(120, 40))}, d.command(d.Command[0], args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	equal(d.t, "starting the CLI", s.Start(cmd), nil)
	s.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		s.Close()
	})
	d.t.Cleanup(s.kill)
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := s.Read(buf)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.text = append(s.text, buf[:n]...)
			s.mu.Unlock()
		}
	}()
	return s
}

// confirm presses Enter once a text has been shown.
func (d realDesk) confirm(s *screen, text string) {
	d.Eventually("the terminal to show "+text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(string(s.text), text)
	})
	must(s.Write([]byte("\r")))
}

func (d realDesk) only(matches func(fleet.AgentSession) bool) (found fleet.AgentSession) {
	d.t.Helper()
	d.Eventually("the agent to list the session", func() bool {
		all := d.listed()
		for _, found = range all {
			return len(all) == 1 && matches(found)
		}
		return false
	})
	equal(d.t, "its placement", found.PlacementID, d.Nodes[0].PlacementID)
	return found
}

// goesOn checks a session that Fleet has just taken over: its model knows the first prompt, and it asks.
func (d realDesk) goesOn(id, first string) {
	d.t.Helper()
	s := d.WaitState(id, fleet.StateIdle, fleet.StateFailed)
	equal(d.t, "its error", s.Error, "")
	prompts := d.entriesOf(id, fleet.KindPrompt)
	equal(d.t, "prompts", len(prompts), 1)
	holds(d.t, "the first prompt", asJSON(prompts), first)
	holds(d.t, "the resume command", s.ResumeCommand, d.Name, s.AgentSessionID)
	equal(d.t, "the first prompt, in what the model is sent", d.reply(id, fleet.PromptRequest{Prompt: "find: " + strings.SplitN(first, " ", 2)[1]}), "found")
	d.Prompt(id, "run: touch unasked")
	d.WaitApproval(id)
	must(d.Client.Stop(d.ctx, id))
}

// adoptsAndDeletes also hands the session back for a turn, if it is given the arguments that the id is to follow.
func (d realDesk) adoptsAndDeletes(canDelete bool, resume ...string) {
	d.t.Helper()
	calls := d.Model.Calls()
	found := d.only(func(s fleet.AgentSession) bool { return s.Recent && (s.InTerminal == nil || !*s.InTerminal) })
	s := must(d.takeOver(found.ID, false))
	d.WaitState(s.ID, fleet.StateIdle, fleet.StateFailed)
	equal(d.t, "the history", d.outline(s.ID)+": "+d.Text(s.ID), "prompt message notice: early bird")
	equal(d.t, "model calls", d.Model.Calls(), calls)
	d.goesOn(s.ID, "say early bird")
	if resume != nil {
		d.do(d.Command[0], append(resume, found.ID)...)
		holds(d.t, "a turn made there", d.reply(s.ID, fleet.PromptRequest{Prompt: "find: night owl"}), "found")
		d.end(s.ID)
		d.reply(s.ID, fleet.PromptRequest{Prompt: "say last"}) // after no use elsewhere
		d.end(s.ID)
		takenIn, said := strings.Count(d.Text(s.ID), "night owl"), strings.Count(asJSON(d.entriesOf(s.ID, fleet.KindNotice)), "missing here")
		equal(d.t, "it is taken in, or said to be missing", [2]int{takenIn, said}, map[string][2]int{"copilot": {1, 0}, "claude": {0, 1}}[d.Name])
		equal(d.t, "replies from before", strings.Count(d.Text(s.ID), "found"), 2)
	}
	equal(d.t, "it can delete", d.session(s.ID).CanDeleteAgentCopy, canDelete)
	if canDelete {
		equal(d.t, "deleting", d.Client.DismissWithAgentCopy(d.ctx, s.ID), nil)
		equal(d.t, "agent sessions left", len(d.listed()), 0)
	}
}

func TestCopilotIsAdoptedFromItsOwnCLI(t *testing.T) {
	d := newRealDesk(t, "copilot")
	d.do(d.Command[0], slices.Concat(d.Command[2:], []string{"--allow-all", "-p", "say early bird"})...)
	d.adoptsAndDeletes(false, slices.Concat(d.Command[2:], []string{"-p", "say night owl", "--resume"})...)
}

func TestCopilotIsFollowedInItsTerminal(t *testing.T) {
	d := newRealDesk(t, "copilot")
	const first = "run: touch made-there; cat gate"
	gate := filepath.Join(d.Nodes[0].Dir, "gate")
	equal(t, "making a pipe", syscall.Mkfifo(gate, 0o600), nil)
	terminal := d.open(slices.Concat(d.Command[2:], []string{"-i", first})...)
	d.confirm(terminal, "trust")
	found := d.only(func(s fleet.AgentSession) bool { return s.CanFollow })
	refused(t, failure(d.takeOver(found.ID, false)), fleet.ErrConflict, "follow it")
	s := must(d.takeOver(found.ID, true))
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalWaiting, Title: "touch made-there; cat gate"}, fleet.StateRunning)
	d.confirm(terminal, "Do you want")
	d.Eventually("the call to be shown as running", func() bool {
		s = d.session(s.ID)
		return s.State == fleet.StateRunning && s.Terminal.State == fleet.TerminalWorking && s.Terminal.Title != ""
	})
	equal(t, "ending the call", os.WriteFile(gate, nil, 0o600), nil)
	d.waitText(s.ID, "tool result")
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalIdle}, fleet.StateIdle)

	terminal.kill() // which leaves its lock files
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalClosed}, fleet.StateStopped)
	must(d.Client.Resume(d.ctx, s.ID))
	d.WaitState(s.ID, fleet.StateIdle, fleet.StateFailed)
	equal(t, "the transcript", d.outline(s.ID), "prompt tool:completed message notice")
	d.goesOn(s.ID, first)
}

func TestClaudeIsAdoptedFromItsOwnCLI(t *testing.T) {
	d := newRealDesk(t, "claude")
	d.do(d.Command[0], "--cli", "-p", "say early bird")
	d.adoptsAndDeletes(true, "--cli", "-p", "say night owl", "--resume")

	terminal := d.open("--cli", "-p", "slow")
	found := d.only(func(s fleet.AgentSession) bool { return *s.InTerminal })
	refused(t, failure(d.takeOver(found.ID, false)), fleet.ErrConflict, "open in a terminal")
	terminal.kill()
	d.only(func(s fleet.AgentSession) bool { return !*s.InTerminal })
}

func TestOpenCodeIsAdoptedFromARepository(t *testing.T) {
	d := newRealDesk(t, "opencode")
	d.do("git", "init")
	d.do("git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit", "--allow-empty", "-m", "Begin")
	d.do(d.Command[0], "run", "--pure", "say", "early", "bird")
	d.adoptsAndDeletes(true)
}

func TestCodexIsAdopted(t *testing.T) {
	d := newRealDesk(t, "codex")
	s := must(acpclient.Start(d.ctx, acpclient.Config{Profile: acpclient.Named(d.Name, d.Command), Env: d.Env, Dir: d.Nodes[0].Dir, AllowAll: true}))
	must(s.Prompt(d.ctx, "say early bird"))
	equal(t, "closing", s.Close(), nil)
	d.adoptsAndDeletes(false)
}

func TestGeminiSaysThatItCannotList(t *testing.T) {
	d := newRealDesk(t, "gemini")
	holds(t, "the list", fmt.Sprint(must(d.Client.AgentSessions(d.ctx, d.Nodes[0].ID, "", firstPage))), "gemini cannot list its sessions")
}
