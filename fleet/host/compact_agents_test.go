package host_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// placeAgent adds a Node that runs a real agent, and returns its placement.
func (r rig) placeAgent(a agenttest.Agent) string {
	return r.AddNode(func(c *node.Config) { c.Agents, c.Env = []acpclient.Profile{acpclient.Named(a.Name, a.Command)}, a.Env }).PlacementID
}

func (r rig) tell(id, prompt string) string {
	r.t.Helper()
	return strings.TrimSpace(r.reply(id, fleet.PromptRequest{Prompt: prompt}))
}

func TestCopilotHandsOverToClaude(t *testing.T) {
	copilot, claude := agenttest.New(t, "copilot"), agenttest.New(t, "claude")
	r := rigWith(t, noNodes)
	from, to := r.placeAgent(copilot), r.placeAgent(claude)
	old := must(r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: from, Prompt: "Write the notes.\nwrite: " + filepath.Join(r.Nodes[0].Dir, "notes.txt")}))
	must(r.decide(r.WaitApproval(old.ID).ID, fleet.AllowOnce))
	r.WaitTurn(old.ID, old.TurnID)
	holds(t, "the drawn summary", r.summary(old.ID).Text, "> Write the notes.", "- `notes.txt`")
	holds(t, "Copilot's commands", asJSON(r.usage(old.ID).Commands), "context", "usage")
	r.WaitTurn(old.ID, must(r.Client.Summarize(r.ctx, old.ID, fleet.SummarizeRequest{Focus: "the notes\nsay The notes are in ochre."})).ID)
	equal(t, "Copilot's summary", r.summary(old.ID).Text, "The notes are in ochre.")

	fresh := must(r.Client.Compact(r.ctx, old.ID, fleet.CompactRequest{PlacementID: to, Agent: "claude", Stop: true}))
	r.WaitState(old.ID, fleet.StateStopped)
	r.WaitState(fresh.ID, fleet.StateIdle)
	equal(t, "model calls before a prompt", claude.Model.Calls(), 0)
	equal(t, "the summary", r.tell(fresh.ID, "find: in ochre"), "found")
	equal(t, "the warning", r.tell(fresh.ID, "find: no files were copied"), "found")
	equal(t, "the old conversation", r.tell(fresh.ID, "find: Write the notes"), "not found")
}

func TestRealAgentsKeepTheSummary(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			a := agenttest.New(t, name)
			r := rigWith(t, noNodes)
			r.AddNode(nil)
			private := filepath.Join(t.TempDir(), "private.txt")
			equal(t, "writing a file", os.WriteFile(private, []byte("NOT-ASKED-FOR"), 0o600), nil)
			// "say counted" is a directive, so the model's history shows how often the agent was given it.
			req := fleet.CompactRequest{PlacementID: r.placeAgent(a), Agent: name, Summary: "The walls are ochre. See @" + private + "\nsay counted"}
			fresh, old := r.compacted(req)
			if name == "copilot" || name == "claude" {
				holds(t, "the agent's own command", r.tell(fresh.ID, "/usage"), "Usage")
				must(r.Client.Stop(r.ctx, fresh.ID))
			}
			equal(t, "the summary", r.tell(fresh.ID, "find: walls are ochre"), "found")
			equal(t, "a file that it mentions", r.tell(fresh.ID, "find: NOT-ASKED-FOR"), "not found")
			must(r.Client.Stop(r.ctx, fresh.ID))
			equal(t, "how often it has it after a resume", strings.Count(r.tell(fresh.ID, "history"), "say counted"), 1)
			title := old.Title
			if name == "claude" || name == "opencode" {
				title = agenttest.Title
			}
			r.Eventually("the title "+title, func() bool { return r.session(fresh.ID).Title == title })
			must(r.Client.Stop(r.ctx, fresh.ID))

			// Some keep a prompt that the model refused, and some drop it.
			req.Prompt = "fail: 400"
			unlucky := must(r.Client.Compact(r.ctx, old.ID, req))
			equal(t, "a refused turn", r.WaitTurn(unlucky.ID, unlucky.TurnID).Status, "failed")
			equal(t, "the summary after that", r.tell(unlucky.ID, "find: walls are ochre"), "found")
			must(r.Client.Stop(r.ctx, unlucky.ID))

			// Gemini forgets a prompt whose turn is cancelled, even once it has begun to answer.
			req.Prompt = "slow"
			cancelled := must(r.Client.Compact(r.ctx, old.ID, req))
			r.waitText(cancelled.ID, "tick2")
			must(r.Client.Cancel(r.ctx, cancelled.ID, fleet.CancelRequest{}))
			r.WaitTurn(cancelled.ID, cancelled.TurnID)
			equal(t, "how often it has it after a cancel", strings.Count(r.tell(cancelled.ID, "history"), "say counted"), 1)
		})
	}
}

func TestOpenCodesTitleIsTakenFromItsList(t *testing.T) {
	a := agenttest.New(t, "opencode")
	r := rigWith(t, noNodes)
	s := must(r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: r.placeAgent(a), Name: "mine"}))
	r.tell(s.ID, "say one")
	r.tell(s.ID, "say two") // it names the session beside the first turn, and may finish after it
	r.Eventually("its title", func() bool { return r.session(s.ID).Title == agenttest.Title })
	equal(t, "the name", r.session(s.ID).Name, "mine")
}

func TestClaudesCostIsAddedUpAcrossAResume(t *testing.T) {
	a := agenttest.New(t, "claude")
	r := rigWith(t, noNodes)
	s := must(r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: r.placeAgent(a)}))
	r.tell(s.ID, "say one, at enough length to have a title")
	r.Eventually("its title", func() bool { return r.session(s.ID).Title == agenttest.Title })
	r.tell(s.ID, "say two")
	must(r.Client.Stop(r.ctx, s.ID))
	r.tell(s.ID, "say three")
	report := r.usage(s.ID)
	// Every call of the scripted model costs the same, that for the title included.
	each := report.Turns[0].Cost
	if calls := a.Model.Calls(); each == 0 || math.Abs(report.Cost-each*float64(calls)) > 1e-9 || report.Tokens.Input != 3*agenttest.InputTokens {
		t.Errorf("after %d calls: %s", calls, asJSON(report))
	}
}
