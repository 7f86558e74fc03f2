//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

// clinic is a world whose PATH, as bare as a service manager's, has only what a test puts there.
type clinic struct {
	*world
	path, mock, sleep string
}

func newClinic(t *testing.T) clinic {
	t.Parallel()
	w := newWorld(t)
	c := clinic{w, w.Mkdir("bin"), filepath.Join(bin, "fleet-node") + " mock-agent", must(exec.LookPath("sleep"))}
	w.Env = append(w.Env, "PATH="+c.path)
	return c
}

func (c clinic) install(name, script string) {
	c.t.Helper()
	// A file that this process had open for writing could be busy in another test's child.
	cmd := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, filepath.Join(c.path, name))
	if !strings.HasPrefix(script, "#") {
		script = "#!/bin/sh\n" + script
	}
	cmd.Stdin = strings.NewReader(script + "\n")
	c.check(cmd.Run())
}

// runs runs a program to its end, checks its exit status, and returns what it printed.
func (c clinic) runs(status int, program string, args ...string) string {
	c.t.Helper()
	p := must(rig.Start(c.Command(program, args...)))
	if got := p.Wait(); got != status {
		c.t.Fatalf("%s %q ended with %d, want %d:\n%s", program, args, got, status, p.Output())
	}
	return p.Output()
}

func (c clinic) checks(output string) map[string]fleet.AgentCheck {
	c.t.Helper()
	var page fleet.Page[fleet.Agent]
	c.check(json.NewDecoder(strings.NewReader(output[max(strings.Index(output, `{"items"`), 0):])).Decode(&page))
	checks := map[string]fleet.AgentCheck{}
	for _, agent := range page.Items {
		checks[agent.Name] = *agent.Check
	}
	return checks
}

func (c clinic) says(output string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			c.t.Errorf("%q is not in:\n%s", part, output)
		}
	}
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	c := newClinic(t)
	c.Env = append(c.Env, "SERVICE_TOKEN=a-value-to-keep")
	c.write(filepath.Join(c.path, "not executable"), "#!/bin/sh\n")
	c.check(os.Chmod(filepath.Join(c.path, "not executable"), 0o600))
	c.install("pythonic", "#!/usr/bin/env python3")
	c.install("dos", "#!/bin/sh\r\nexit\r")
	c.install("half", "# its install script never ran")
	c.install("crash", c.sleep+` 600 & printf '\033[31mpanic:\033[0m <b>%s</b> and %s\n' "$SERVICE_TOKEN" "$2" >&2; exit 3`)
	c.install("usage", "echo 'Usage: usage [options]'")
	c.install("late", `read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'; read -r line; echo 'no disk' >&2; exit 4`)
	cases := []struct {
		name, command string
		fault         fleet.Fault
		says          []string
	}{
		{"nowhere", "no-such-agent", fleet.FaultNotFound, []string{"not on the Node's PATH", c.path}},
		{"gemini", "/no/such/gemini --acp", fleet.FaultNotFound, []string{"does not exist", "npm install"}},
		{"plain", "'not executable'", fleet.FaultNotExecutable, []string{"chmod +x '" + c.path + "/not executable'"}},
		{"folder", c.path, fleet.FaultNotExecutable, []string{"not a program"}},
		{"half", "half", fleet.FaultNotExecutable, []string{"half installed"}},
		{"pythonic", "pythonic", fleet.FaultNoInterpreter, []string{"python3", c.path}},
		{"dos", "dos", fleet.FaultNoInterpreter, []string{"Windows line endings", "dos2unix"}},
		{"copilot", c.mock + " --agent-version 1.0.5", fleet.FaultTooOld, []string{"Version:1.0.5", "1.0.69", "copilot update"}},
		{"crash", "crash --api-key another-to-keep unnamed-to-keep", fleet.FaultCrashes, []string{"exit status 3", "panic: <b>[hidden]</b> and [hidden]"}},
		{"late", "late", fleet.FaultCrashes, []string{"as it opened a session", "Starts:true", "no disk", "Fix:late"}},
		{"usage", "usage", fleet.FaultNoACP, []string{"--acp", "Usage: usage"}},
		{"echo", must(exec.LookPath("cat")), fleet.FaultNoACP, []string{"does not speak ACP"}},
		{"out", c.mock + " --signed-out", fleet.FaultSignedOut, []string{"State:signed_out", "SignedIn:no", "Starts:true"}},
	}
	args := []string{"doctor", "--json", "--mock-agent", "--agent", "other=" + c.mock}
	for _, each := range cases {
		args = append(args, "--agent", each.name+"="+each.command)
	}
	output := c.runs(1, "fleet-node", args...)
	checks := c.checks(output)
	for _, each := range cases {
		check := checks[each.name]
		if len(check.Findings) != 1 || check.Findings[0].Fault != each.fault || (check.State == fleet.CheckBroken) != (each.name != "out") {
			t.Errorf("%s is %+v, want the fault %s", each.name, check, each.fault)
		}
		c.says(fmt.Sprintf("%+v", check), each.says...)
	}
	if strings.Contains(output, "-to-keep") {
		t.Errorf("a secret is in %s", output)
	}
	equal(t, "the mock agent", fmt.Sprintf("%s %s %+v", checks["mock"].State, checks["mock"].SignedIn, *checks["mock"].Features),
		"ready yes {Resume:true List:true Images:true MCP:true Pickers:[Model Mode Reasoning effort] Asks:true}")
	equal(t, "an agent that Fleet does not know", fmt.Sprintf("%s %s %t", checks["other"].State, checks["other"].SignedIn, checks["other"].Features.Asks), "ready unknown false")
	c.only(0)
}

func TestDoctorEndsAnAgentThatHangs(t *testing.T) {
	c := newClinic(t)
	c.install("stuck", "trap '' TERM; : > \"$HOME/started\"; exec "+c.sleep+" 600")
	c.install("chatty", "echo 'Welcome! Ask me anything.'; exec "+c.sleep+" 600")
	c.says(c.runs(1, "fleet-node", "doctor", "--timeout", "2", "--agent", "stuck=stuck", "--agent", "chatty=chatty"),
		"stuck: broken\n  Problem    It hung as it started, and was stopped after 2s.", "chatty: broken\n  Problem    It prints text, but does not speak ACP.", "Welcome!")
	c.only(0)

	c.check(os.Remove(filepath.Join(c.Root, "home", "started")))
	p := must(rig.Start(c.Command("fleet-node", "doctor", "stuck", "--agent", "stuck=stuck")))
	c.until("the agent to start", func() bool { return exists(c.Root, "home", "started") })
	equal(t, "the status after Ctrl-C", p.End(syscall.SIGINT), 1)
	equal(t, "the output", p.Output(), "fleet-node: the check was interrupted\n")
	c.only(0)
}

func TestDoctorsExitStatus(t *testing.T) {
	c := newClinic(t)
	c.says(c.runs(1, "fleet-node", "doctor"), "copilot: not installed\n  Install    npm install -g @github/copilot\n", "opencode: not installed", "no agent is ready")

	// One that was merely found is reported, and fails nothing.
	c.install("claude-agent-acp", "#!/usr/bin/env node")
	c.says(c.runs(0, "fleet-node", "doctor", "--mock-agent"), "mock 1.2.0: ready", "It needs Node.js 22 or newer, and `node` was not found", "Ready: mock.")
	c.install("node", `[ "$1" = --version ] && echo v20.1.0 || { echo SyntaxError >&2; exit 1; }`)
	output := c.runs(1, "fleet-node", "doctor", "CLAUDE", "--mock-agent")
	c.says(output, "claude: broken\n  Problem    It needs Node.js 22 or newer, and runs on 20.1.0.", "SyntaxError", "not ready: claude")
	if strings.Contains(output, "mock") {
		t.Errorf("it checked more than one agent:\n%s", output)
	}
	c.install("codex-acp", "exec "+c.mock+" --signed-out")
	c.says(c.runs(1, "fleet-node", "doctor", "codex"), "codex 1.2.0: signed out", "codex login", "bubblewrap")
	c.says(c.runs(1, "fleet-node", "doctor", "--mock-agent", "--copilot-command", "copilot"), "not ready: copilot")
	c.says(c.runs(1, "fleet-node", "doctor", "claud"), `no agent named "claud"; there is copilot, claude`)
}

func TestDoctorBesideARunningNodeAndThroughItsHost(t *testing.T) {
	c := newClinic(t)
	c.check(c.StartHost("--mock-agent"))
	c.Env = append(c.Env, "FLEET_HOST_URL="+c.URL, "FLEET_TOKEN="+c.Token)
	c.write(filepath.Join(c.Mkdir("node"), "settings.json"), `{"mockAgent": true, "maxSessions": 1, "agents": ["later=later"]}`)
	n := c.enroll("node", c.URL)
	session := c.start(n.PlacementID, "mock: ask 'Go on'")
	approval := c.approval(session.ID)
	c.says(c.runs(1, "fleet-node", "doctor", "--data-dir", n.DataDir), "mock 1.2.0: ready", "later: broken", "not ready: later")
	c.says(c.runs(1, "fleet", "nodes", "doctor", "node", "later"), "later: broken", "not on the Node's PATH")
	c.says(c.runs(0, "fleet", "nodes", "doctor", "local"), "mock 1.2.0: ready", "codex: not installed", "Ready: mock.")
	c.says(c.runs(2, "fleet", "nodes", "doctor"), "local, node")
	c.decide(approval, fleet.AllowOnce)
	c.outcome(session.ID, fleet.Completed)
	c.stop(session.ID)

	later := func() fleet.Agent {
		agents := must(c.Client.Node(c.ctx, n.ID)).Agents
		return agents[slices.IndexFunc(agents, func(a fleet.Agent) bool { return a.Name == "later" })]
	}
	c.install("later", `pwd > "$HOME/folder"; exec `+c.mock)
	equal(t, "available before a check", later().Available, false)
	equal(t, "its state", c.checks(c.runs(0, "fleet", "nodes", "doctor", "node", "--json"))["later"].State, fleet.CheckReady)
	equal(t, "available after it", later().Available, true)
	equal(t, "its folder", string(must(os.ReadFile(filepath.Join(c.Root, "home", "folder")))), filepath.Join(n.DataDir, "check")+"\n")
	checked := later().Check.At

	// A Node that is killed during a check clears up when it is back, and the result before that stands.
	c.install("later", `: > "$HOME/started"; exec `+c.sleep+" 600")
	waiting := must(rig.Start(c.Command("fleet", "nodes", "doctor", "node", "later")))
	c.until("the agent to start", func() bool { return exists(c.Root, "home", "started") })
	n.End(syscall.SIGKILL)
	equal(t, "the status of the command that waited", waiting.Wait(), 5)
	c.Host.End(syscall.SIGKILL)
	c.only(1)
	c.check(c.StartHost())
	c.check(n.Start())
	c.check(n.AwaitOnline(c.ctx, true))
	c.only(2)
	if agent := later(); agent.Checking || !agent.Check.At.Equal(checked) {
		t.Errorf("after the restarts it is %+v", agent)
	}
}
