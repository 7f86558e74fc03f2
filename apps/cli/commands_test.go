package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func TestReferences(t *testing.T) {
	t.Parallel()
	u := newUser(t, fleettest.Options{Node: func(c *node.Config) { c.MaxSessions = 40 }})
	old := u.named("Été", "")
	u.ok("stop", "été")
	live := u.named("été", "")
	equal(t, decode[fleet.Session](u.ok("--json", "resume", " ÉTÉ ")).ID, live.ID)
	equal(t, decode[fleet.Session](u.ok("stop", strings.ToUpper(old.ID[:10]), "--json")).ID, old.ID)

	twin := u.named("été", "")
	other := u.named("other", "")
	u.fails(2, words("stop", "other", "été"), live.ID, twin.ID)
	u.fails(5, words("stop", "other", ""), "no session")
	u.fails(5, words("stop", "other", "%"), "no session")
	u.WaitState(other.ID, fleet.StateIdle)

	// Of 33 ids, two share their first character.
	seen := map[string]string{}
	for {
		s := u.named("", "")
		if first, ok := seen[s.ID[:1]]; ok {
			u.fails(2, words("stop", s.ID[:1]), first, s.ID)
			u.ok("rename", other.ID, s.ID[:1])
			equal(t, decode[fleet.Session](u.ok("--json", "stop", s.ID[:1])).ID, other.ID)
			return
		}
		seen[s.ID[:1]] = s.ID
	}
}

func TestLsShowsLiveAndRecentSessions(t *testing.T) {
	u := parallelUser(t)
	equal(t, u.ok("ls", "--json"), `{"items":[]}`+"\n")
	u.WaitApproval(u.named("oldest", "mock: ask x").ID)
	for i := range 12 {
		u.ok("run", "--name", fmt.Sprintf("n%02d", i), "mock: say x")
	}
	c := u.start("ls").exits(0)
	rows := strings.Split(c.out.String(), "\n")
	equal(t, len(rows), 1+1+10+1)
	contains(t, rows[1], "oldest", "running (needs approval)", "test", "node-1")
	contains(t, rows[2], "n11", "stopped (resumable)")
	contains(t, c.err.String(), "fleet ls --all")
	equal(t, len(decode[fleet.Page[fleet.Session]](u.ok("ls", "--all", "--json")).Items), 13)
}

func TestTheLifeOfASession(t *testing.T) {
	u := parallelUser(t)
	u.ok("run", "--name", "api", "mock: say one")
	c := u.start("send", "--wait", "api", "mock: say two").exits(0)
	equal(t, c.out.String(), "two\n")
	contains(t, c.err.String(), "Resumed")
	id := u.WaitState(u.latest().ID, fleet.StateIdle).ID
	contains(t, u.ok("cancel", "api"), "no turn")
	u.fails(5, words("dismiss", "api"), "stop it first")
	u.ok("stop", "api")
	contains(t, u.ok("resume", "api"), "Resuming")
	u.WaitState(id, fleet.StateIdle)
	u.ok("rename", "api", "web")
	u.ok("stop", "web")
	contains(t, u.ok("clear"), "Cleared 0 sessions")
	u.ok("dismiss", "web")
	equal(t, len(u.sessions()), 0)

	u.in(folder(t, "gone", "")).ok("run", "mock: say x")
	u.ok("workspaces", "delete", "gone")
	equal(t, u.ok("clear", "--json"), `{"removed":1}`+"\n")
}

func TestTheQueue(t *testing.T) {
	u := parallelUser(t)
	s := u.named("api", "")
	u.WaitState(s.ID, fleet.StateIdle)
	contains(t, u.ok("send", "api", "mock: say first; wait"), "Running")
	contains(t, u.ok("send", "api", "mock: say dropped"), "Queued")
	waiter := u.start("send", "-w", "api", "mock: say draft")
	waiter.err.await(t, "behind the running turn and 1 other prompt")
	queue := decode[fleet.Page[fleet.Turn]](u.ok("queue", "api", "--json")).Items

	u.ok("queue", "withdraw", "api", queue[0].ID[:8])
	u.pipe(strings.NewReader("mock: say edited"), "queue", "edit", "api", queue[1].ID).exits(0)
	u.ok("cancel", "api")
	waiter.err.await(t, "fleet queue release")
	contains(t, u.ok("queue", "list", "api"), "held", "mock: say edited")
	u.ok("queue", "release", "api")
	equal(t, waiter.exits(0).out.String(), "edited\n")
	lacks(t, u.Text(s.ID), "dropped", "draft")

	// Ctrl-C on a prompt that is still queued spares the running turn.
	running := u.Prompt(s.ID, "mock: wait")
	waiter = u.start("send", "-w", "api", "mock: say never")
	waiter.err.await(t, "Queued")
	waiter.signals <- os.Interrupt
	contains(t, waiter.exits(3).err.String(), "withdrawn")
	equal(t, u.latest().TurnID, running.ID)
	u.expectState(fleet.StateRunning)

	waiter = u.start("send", "-w", "api", "mock: say never")
	waiter.err.await(t, "Queued")
	u.ok("stop", "api")
	contains(t, waiter.exits(4).err.String(), "before its prompt was delivered")
}

func TestApproveNeverGuesses(t *testing.T) {
	u := parallelUser(t)
	u.fails(5, words("approve"), "no approval is pending")
	a, b := u.named("a", "mock: write a.txt alpha"), u.named("b", "mock: write b.txt beta")
	first, second := u.WaitApproval(a.ID), u.WaitApproval(b.ID)
	u.fails(2, words("approve"), first.ID, second.ID)
	u.fails(5, words("approve", ""), "no pending approval")
	contains(t, u.ok("approvals"), first.ID[:8], "Edit a.txt", second.ID[:8])
	contains(t, u.ok("approvals", second.ID[:8]), "+beta")

	u.ok("deny", "a")
	u.fails(5, words("approve", first.ID), "denied")
	u.fails(5, words("approve", "a"), "has no pending approval")
	contains(t, u.ok("approve"), "+beta", "Allowed")
	u.WaitState(b.ID, fleet.StateIdle)
	equal(t, u.has("a.txt"), false)
	equal(t, u.has("b.txt"), true)
}

func TestLogs(t *testing.T) {
	u := parallelUser(t)
	s := u.named("api", "mock: open-tool Slow; tools 1100; say end")
	u.WaitTurn(s.ID, s.TurnID)
	equal(t, strings.Count(u.ok("logs", "api"), "• "), 1101)
	equal(t, u.ok("logs", "--tail", "2", "api"), "end\n── completed\n")
	equal(t, strings.Count(u.ok("logs", "--json", "-n", "1050", "api"), "\n"), 1050)
	equal(t, u.ok("logs", "--tail", "0", "api"), "")

	u.Prompt(s.ID, "mock: stream 2; await go; stream 2 from=2; wait")
	u.Eventually("the first chunks", func() bool { return strings.HasSuffix(u.Text(s.ID), chunks(2, 64)) })
	follower := u.start("logs", "-f", "-n", "1", "api")
	follower.out.await(t, mockagent.Chunk(1, 64))
	u.touch("go")
	follower.out.await(t, mockagent.Chunk(3, 64))
	u.StopHost()
	follower.err.await(t, "Lost the Host")
	u.RestartHost()
	u.ok("stop", "api")
	equal(t, follower.exits(0).out.String(), chunks(4, 64)+"• Slow\n  ✗ cancelled\n── interrupted: the session was stopped\n")
	contains(t, u.ok("logs", "api"), "say end\n• Slow\n  ✗ cancelled\n") // in its place, though it changed last
	contains(t, u.ok("logs", "-f", "-n", "1", "api"), "interrupted")
}

func TestNodes(t *testing.T) {
	u := parallelUser(t)
	c := u.start("nodes", "add").exits(0)
	if out := c.out.String(); !strings.HasPrefix(out, "fleet-node --url=") || strings.Count(out, "\n") != 1 {
		t.Errorf("stdout is %q", out)
	}
	lacks(t, c.out.String(), "127.0.0.1", "localhost")
	contains(t, c.err.String(), "expires in 15m", "--listen")
	contains(t, u.ok("nodes", "add", "--local"), "--url="+u.URL+" ")
	contains(t, u.ok("nodes", "add", "--connect-url", "https://fleet.example.com/"), "--url=https://fleet.example.com ")
	u.fails(5, words("nodes", "add", "--connect-url", u.URL), "loopback")

	u.ok("nodes", "rename", "NODE-1", "büro")
	contains(t, u.ok("nodes"), "büro", "online", "0/10", "mock", "this machine")
	u.Nodes[0].Cut()
	contains(t, u.ok("nodes", "list"), "offline")
	u.ok("nodes", "forget", u.Nodes[0].ID[:6])
	equal(t, u.ok("nodes", "--json"), `{"items":[]}`+"\n")
}

func TestSignalsAndSettings(t *testing.T) {
	u := parallelUser(t)
	u.WaitState(u.named("crasher", "mock: exit 1").ID, fleet.StateFailed)
	contains(t, u.ok("signals"), "crasher")
	u.ok("signals", "dismiss", decode[fleet.Page[fleet.Signal]](u.ok("signals", "--json")).Items[0].ID[:6])
	equal(t, u.ok("signals"), "")

	equal(t, u.ok("settings"), "auto-resume on\nretention off\n")
	u.ok("settings", "auto-resume", "off")
	u.fails(2, words("settings", "auto-resume", "maybe"), "on or off")
	stored := must(u.Host.Settings(t.Context()))
	equal(t, u.ok("settings", "--json"), fmt.Sprintf(`{"autoResume":false,"rev":%d}`+"\n", stored.Rev))
}

func TestUsage(t *testing.T) {
	u := user{t: t}
	contains(t, u.ok(), "Examples:", "approve")
	lacks(t, u.ok("run", "--help"), "true|false")
	equal(t, u.ok("--version"), "fleet "+fleet.Version()+"\n")
	u.fails(2, words("resum"), "resume")
	u.fails(2, words("nodes", "remove"), "forget")
	u.fails(2, words("rename", "a", "b", "c"), "quotes")
	equal(t, decode[map[string]fleet.Error](u.start("ls", "--bogus", "--json").exits(2).err.String())["error"].Code, "usage")
}
