package cli_test

import (
	"testing"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func TestAnAgentSessionGoesFromATerminalToFleetAndBack(t *testing.T) {
	t.Parallel()
	home, mock := t.TempDir(), acpclient.MockInMemory(mockagent.Options{StateDir: t.TempDir()})
	mock.Terminal = acpclient.Terminal{Resume: "mock --resume=", Files: acpclient.CopilotFiles}
	u := newUser(t, fleettest.Options{Node: func(c *node.Config) {
		c.Agents, c.Env = []acpclient.Profile{mock}, []string{"COPILOT_HOME=" + home}
	}})
	outside := func(dir, prompt string) string {
		s := must(acpclient.Start(t.Context(), acpclient.Config{Profile: mock, Dir: dir}))
		defer s.Close()
		must(s.Prompt(t.Context(), prompt))
		return s.ID()
	}
	shop := folder(t, "my  shop", "")
	left, open := outside(shop, "mock: say earlier \x1b[2J"), outside(u.Nodes[0].Dir, "mock: say watched")
	terminal := agenttest.OpenTerminal(t, home, open, u.Nodes[0].Dir)
	outside(u.Nodes[0].DataDir, "mock: say private")
	contains(t, u.start("agent-sessions").exits(0).err.String(), "Not shown: 1 session begun in a folder that overlaps")
	listed := u.ok("agent-sessions")
	contains(t, listed, left[:8], "say earlier", "terminal")
	lacks(t, listed, "\x1b")
	equal(t, len(decode[fleet.AgentSessionList](u.ok("agent-sessions", "--json")).Items), 2)

	u.fails(5, words("adopt", "zzz"), "fleet agent-sessions")
	u.fails(5, words("follow", left), "adopt it")
	lacks(t, u.workspaceNames(), "shop")
	contains(t, u.ok("adopt", left[:12], "--name", "api"), "fleet logs")
	contains(t, u.workspaceNames(), "shop")
	u.expectState(fleet.StateIdle)
	contains(t, u.ok("logs", "api"), "earlier", "Fleet took over")
	contains(t, u.ok("resume-command", "api"), shop, "mock --resume="+left)
	u.ok("stop", "api")
	u.fails(2, words("dismiss", "api", "--agent-copy"), "mock's own session", "--yes")
	u.ok("dismiss", "api", "--agent-copy", "--yes")
	lacks(t, u.ok("agent-sessions"), "earlier")

	u.ok("follow", open, "--name", "live")
	logs := u.start("logs", "-f", "live")
	terminal.Event("assistant.message", `{"content":"from the terminal"}`)
	terminal.Event("tool.execution_start", `{"toolCallId":"a","toolName":"bash","arguments":{"description":"Build it"}}`)
	u.Eventually("the call to begin", func() bool { return u.latest().State == fleet.StateRunning })
	contains(t, u.ok("ls"), "in a terminal: Build it")
	u.fails(5, words("send", "live", "Hello"), "only follows")
	terminal.Kill()
	contains(t, logs.exits(0).out.String(), "from the terminal")
	u.ok("adopt", open)
	u.expectState(fleet.StateIdle)
	equal(t, u.latest().Following, false)
}
