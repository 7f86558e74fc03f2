package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// desk is a fleet whose mock agent is also used outside it, and keeps its files as Copilot does.
type desk struct {
	rig
	mock mockagent.Options
	home string
}

func newDesk(t *testing.T, configure ...func(*node.Config)) desk {
	d := desk{mock: mockagent.Options{StateDir: t.TempDir(), Resume: true}, home: t.TempDir()}
	d.rig = newRig(t, append([]func(*node.Config){func(c *node.Config) {
		p := acpclient.MockInMemory(d.mock)
		p.Terminal = acpclient.Terminal{Resume: "mock --resume=", Files: acpclient.CopilotFiles}
		c.Agents, c.Env = []acpclient.Profile{p}, []string{"COPILOT_HOME=" + d.home}
	}}, configure...)...)
	return d
}

// outside has a conversation with no Fleet and nothing asked, and returns its id.
func (d desk) outside(dir string, prompts ...string) string {
	s := must(acpclient.Start(d.ctx, acpclient.Config{Profile: acpclient.MockInMemory(d.mock), Dir: dir, AllowAll: true}))
	defer s.Close()
	for _, prompt := range prompts {
		must(s.Prompt(d.ctx, prompt))
	}
	return s.ID()
}

func (r rig) listed() map[string]fleet.AgentSession {
	byID := map[string]fleet.AgentSession{}
	for _, s := range must(r.Client.AgentSessions(r.ctx, r.Nodes[0].ID, "", firstPage)).Items {
		byID[s.ID] = s
	}
	return byID
}

func (r rig) takeOver(id string, follow bool) (fleet.Session, error) {
	return r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: r.Nodes[0].PlacementID, AgentSessionID: id, Follow: follow})
}

func (r rig) waitTerminal(id string, want fleet.Followed, state fleet.State) {
	r.t.Helper()
	r.Eventually(fmt.Sprint("the terminal to be ", want, " and the session ", state), func() bool {
		s := r.session(id)
		return s.Terminal == want && s.State == state
	})
}

func TestAgentSessionsAreListedWithinTheNodesLimits(t *testing.T) {
	allowed := must(filepath.EvalSymlinks(t.TempDir()))
	d := newDesk(t, func(c *node.Config) {
		signedOut := acpclient.MockInMemory(mockagent.Options{StateDir: t.TempDir(), SignedOut: true})
		forgetful := acpclient.MockInMemory(mockagent.Options{})
		signedOut.Name, forgetful.Name = "signed-out", "forgetful"
		c.Agents = append(c.Agents, signedOut, forgetful, acpclient.Custom("missing", []string{filepath.Join(allowed, "none")}))
		c.Limits.Folders = []string{allowed, filepath.Dir(c.DataDir)}
	})
	n := d.Nodes[0]
	var want []string
	for i := range 12 {
		want = append(want, d.outside(n.Dir, fmt.Sprint("mock: say ", i)))
	}
	unplaced, forbidden := d.outside(allowed, "mock: say unplaced"), d.outside(t.TempDir(), "mock: say private")
	d.outside(n.DataDir, "mock: say keys")
	gone := filepath.Join(allowed, "gone")
	equal(t, "making a folder", os.Mkdir(gone, 0o700), nil)
	d.outside(gone, "mock: say private")
	d.outside(filepath.Dir(n.DataDir), "mock: say private")
	equal(t, "removing it", os.Remove(gone), nil)
	own, _ := d.run("mock: say own")
	want = append(want, unplaced, d.session(own.ID).AgentSessionID)
	for i, id := range want {
		at := time.Now().Add(time.Duration(i-13) * 10 * time.Minute)
		equal(t, "dating a session", os.Chtimes(filepath.Join(d.mock.StateDir, id+".jsonl"), at, at), nil)
	}

	var got []string
	for page := (fleet.PageRequest{Limit: 5}); ; {
		list := must(d.Client.AgentSessions(d.ctx, n.ID, "", page))
		for _, s := range list.Items {
			got = append(got, s.ID)
		}
		equal(t, "the agents that are missing", len(list.Unlisted), 2)
		holds(t, "their problems", asJSON(list.Unlisted), "signed out", "forgetful cannot list")
		holds(t, "what is left out", fmt.Sprint(list.LeftOut), "2 begun in a folder that overlaps", "1 begun outside", "1 whose folder is gone")
		equal(t, "their titles are shown", strings.Contains(asJSON(list), "private"), false)
		if page.Cursor = list.Next; list.Next == "" {
			break
		}
	}
	slices.Reverse(got)
	equal(t, "the list", fmt.Sprint(got), fmt.Sprint(want))
	byID := d.listed()
	first := byID[want[0]]
	equal(t, "the oldest", fmt.Sprint(first.Title, first.Recent, *first.InTerminal, first.SessionID, first.PlacementID), fmt.Sprint("mock: say 0", false, false, "", n.PlacementID))
	equal(t, "a placement of another folder", byID[unplaced].PlacementID, "")
	equal(t, "Fleet's own", fmt.Sprint(byID[want[13]].SessionID, byID[want[13]].Recent), fmt.Sprint(own.ID, true))

	for _, id := range []string{unplaced, forbidden} {
		refused(t, failure(d.takeOver(id, false)), fleet.ErrInvalid, "does not belong to the folder")
	}
	refused(t, failure(d.takeOver("other", false)), fleet.ErrInvalid, "no such session")
	refused(t, failure(d.takeOver(want[13], false)), fleet.ErrConflict, own.ID)
	refused(t, failure(d.takeOver(want[0], true)), fleet.ErrConflict, "nothing to follow")
	n.Cut()
	refused(t, failure(d.Client.AgentSessions(d.ctx, n.ID, "", firstPage)), fleet.ErrNodeOffline, n.Name)
}

func TestAnAdoptedSessionHasItsHistoryOnceAndAsks(t *testing.T) {
	d := newDesk(t, func(c *node.Config) { c.YOLO = true })
	long := strings.Repeat("é", fleet.MaxEntryText/2+1)
	id := d.outside(d.Nodes[0].Dir, "mock: think hm; say one; say ' two'", "mock: plan a b; ask Deploy; say "+long)
	var adopted []fleet.Session
	var mu sync.Mutex
	var requests sync.WaitGroup
	for range 4 {
		requests.Go(func() {
			s, err := d.takeOver(id, false)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				adopted = append(adopted, s)
			} else {
				refused(t, err, fleet.ErrConflict, "agent session")
			}
		})
	}
	if requests.Wait(); len(adopted) != 1 {
		t.Fatalf("%d requests adopted it", len(adopted))
	}
	s := d.WaitState(adopted[0].ID, fleet.StateIdle)
	history := d.outline(s.ID)
	equal(t, "the history", history, "prompt thought message prompt prompt plan tool:completed message message notice")
	equal(t, "its text", d.Text(s.ID), "one twoallowed"+long)
	equal(t, "the session", fmt.Sprint(s.YOLO, s.LastOutcome, s.AgentSessionID, s.Title), fmt.Sprint(false, fleet.Outcome(""), id, "mock: think hm; say one; say ' two'"))
	holds(t, "the resume command", s.ResumeCommand, d.Nodes[0].Dir, "mock --resume="+id)
	equal(t, "signals", len(must(d.Client.Signals(d.ctx, firstPage)).Items), 0)
	equal(t, "lines of the timeline", len(must(d.Client.Activity(d.ctx, fleet.ActivityFilter{}, firstPage)).Items), 1)

	must(d.Client.Stop(d.ctx, s.ID))
	terminal := agenttest.OpenTerminal(t, d.home, id, d.Nodes[0].Dir)
	refused(t, failure(d.Client.Resume(d.ctx, s.ID)), fleet.ErrConflict, "open in a terminal")
	refused(t, d.Client.DismissWithAgentCopy(d.ctx, s.ID), fleet.ErrConflict, "open in a terminal")
	terminal.Kill()
	d.RestartHost()
	d.Nodes[0].Mend()
	turn := d.Prompt(s.ID, "mock: ask Again")
	must(d.decide(d.WaitApproval(s.ID).ID, fleet.Deny))
	d.WaitTurn(s.ID, turn.ID)
	holds(t, "the transcript", d.outline(s.ID), history+" prompt tool:failed approval:denied")
	equal(t, "prompts", len(d.entriesOf(s.ID, fleet.KindPrompt)), 4)
}

func TestAPromptThatComesWithAnAdoptionFollowsTheHistory(t *testing.T) {
	d := newDesk(t)
	req := fleet.SessionRequest{PlacementID: d.Nodes[0].PlacementID, Prompt: "mock: history", IdempotencyKey: "once"}
	req.AgentSessionID = d.outside(d.Nodes[0].Dir, "mock: say one")
	s := must(d.Client.CreateSession(d.ctx, req))
	equal(t, "a repeat", must(d.Client.CreateSession(d.ctx, req)).ID, s.ID)
	d.Eventually("the turn", func() bool { return d.session(s.ID).LastOutcome == fleet.Completed })
	equal(t, "the transcript", d.outline(s.ID), "prompt message notice prompt message turn:completed")
	holds(t, "what the agent remembers", d.Text(s.ID), "mock: say one")
}

func TestASessionIsFollowedThroughOutagesAndThenContinued(t *testing.T) {
	d := newDesk(t)
	n := d.Nodes[0]
	id := d.outside(n.Dir, "mock: say one")
	terminal := agenttest.OpenTerminal(t, d.home, id, n.Dir)
	say := func(text string) {
		terminal.Event("assistant.message", fmt.Sprintf(`{"content":%q}`, text))
		terminal.Event("assistant.turn_end", `{}`)
	}
	terminal.Event("user.message", `{"content":"Count"}`)
	say("1")
	equal(t, "it can be followed", d.listed()[id].CanFollow, true)
	refused(t, failure(d.takeOver(id, false)), fleet.ErrConflict, "follow it")
	s := must(d.takeOver(id, true))
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalIdle}, fleet.StateIdle)
	equal(t, "following it twice", must(d.takeOver(id, true)).ID, s.ID)

	terminal.Event("permission.requested", `{"requestId":"r","permissionRequest":{"fullCommandText":"make"}}`)
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalWaiting, Title: "make"}, fleet.StateRunning)
	for _, err := range []error{
		failure(d.Client.Prompt(d.ctx, s.ID, fleet.PromptRequest{Prompt: "Go on"})),
		failure(d.Client.Cancel(d.ctx, s.ID, fleet.CancelRequest{})), failure(d.Client.Resume(d.ctx, s.ID)),
	} {
		refused(t, err, fleet.ErrConflict, "only follows")
	}
	d.StopHost()
	say("2")
	d.RestartHost()
	d.waitText(s.ID, "12")
	n.Stop()
	say("3")
	n.Restart()
	d.waitText(s.ID, "123")
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalIdle}, fleet.StateIdle)

	stopped := must(d.Client.Stop(d.ctx, s.ID))
	equal(t, "what is said of a terminal that nobody watches", stopped.Terminal, fleet.Followed{})
	refused(t, failure(d.Client.Resume(d.ctx, s.ID)), fleet.ErrConflict, "open in a terminal")
	say("4")
	must(d.takeOver(id, true))
	d.waitText(s.ID, "1234")
	terminal.Kill()
	d.waitTerminal(s.ID, fleet.Followed{State: fleet.TerminalClosed}, fleet.StateStopped)
	equal(t, "signals", len(must(d.Client.Signals(d.ctx, firstPage)).Items), 0)

	say("5") // in another terminal, which Fleet never saw
	written := terminal.Text()
	must(d.Client.Resume(d.ctx, s.ID))
	s = d.WaitState(s.ID, fleet.StateIdle)
	equal(t, "the session", fmt.Sprint(s.Following, s.Terminal, s.LastOutcome), fmt.Sprint(false, fleet.Followed{}, fleet.Outcome("")))
	d.WaitTurn(s.ID, d.Prompt(s.ID, "mock: say 6").ID)
	equal(t, "the text", d.Text(s.ID), "123456")
	holds(t, "the transcript", d.outline(s.ID), "message notice prompt message turn:completed")
	equal(t, "the terminal's file", terminal.Text(), written)
}

func TestTheAgentsCopyGoesOnlyWithFleets(t *testing.T) {
	d := newDesk(t, func(c *node.Config) {
		basic := acpclient.MockInMemory(mockagent.Options{StateDir: t.TempDir(), Basic: true})
		basic.Name, basic.Asking = "basic", acpclient.Asking{}
		c.Agents = append(c.Agents, basic)
	})
	n := d.Nodes[0]
	ended := func(agent string) fleet.Session {
		s := must(d.Client.CreateSession(d.ctx, fleet.SessionRequest{PlacementID: n.PlacementID, Agent: agent, Prompt: "mock: say hi"}))
		d.WaitTurn(s.ID, s.TurnID)
		return must(d.Client.Stop(d.ctx, s.ID))
	}
	both, kept, gone, basic := ended("mock"), ended("mock"), ended("mock"), ended("basic")
	equal(t, "which can delete", fmt.Sprint(both.CanDeleteAgentCopy, basic.CanDeleteAgentCopy), "true false")
	refused(t, d.Client.DismissWithAgentCopy(d.ctx, basic.ID), fleet.ErrConflict, "nothing was deleted")
	n.Cut()
	refused(t, d.Client.DismissWithAgentCopy(d.ctx, both.ID), fleet.ErrNodeOffline, n.Name)
	n.Mend()

	copyOf := func(s fleet.Session) string { return filepath.Join(d.mock.StateDir, s.AgentSessionID+".jsonl") }
	equal(t, "removing a copy", os.Remove(copyOf(gone)), nil)
	equal(t, "putting what cannot be read in its place", os.Mkdir(copyOf(gone), 0o700), nil)
	refused(t, d.Client.DismissWithAgentCopy(d.ctx, gone.ID), fleet.ErrConflict, "was not deleted")
	equal(t, "its transcript", d.Text(gone.ID), "hi")
	equal(t, "removing that", os.Remove(copyOf(gone)), nil)
	equal(t, "deleting one whose copy has gone", d.Client.DismissWithAgentCopy(d.ctx, gone.ID), nil)

	equal(t, "deleting both", d.Client.DismissWithAgentCopy(d.ctx, both.ID), nil)
	equal(t, "deleting Fleet's", d.Client.DismissSession(d.ctx, kept.ID), nil)
	refused(t, failure(d.Client.Session(d.ctx, both.ID)), fleet.ErrNotFound, "")
	left := d.listed()
	equal(t, "the copies left", fmt.Sprint(len(left), left[kept.AgentSessionID].ID, left[basic.AgentSessionID].SessionID), fmt.Sprint(2, kept.AgentSessionID, basic.ID))
	holds(t, "the audit", asJSON(must(d.Client.Audit(d.ctx, fleet.AuditFilter{}, firstPage))), "agent_session.deleted", both.AgentSessionID)
}
