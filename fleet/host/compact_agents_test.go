package host_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
			fresh, old := r.compacted(fleet.CompactRequest{PlacementID: r.placeAgent(a), Agent: name, Summary: "The walls are ochre. See @" + private + "\nsay counted"})
			r.WaitState(fresh.ID, fleet.StateIdle)
			if name == "copilot" || name == "claude" {
				holds(t, "the agent's own command", r.tell(fresh.ID, "/usage"), "Usage")
				must(r.Client.Stop(r.ctx, fresh.ID))
			}
			equal(t, "a failed turn", r.WaitTurn(fresh.ID, r.Prompt(fresh.ID, "fail: 400").ID).Status, "failed")
			equal(t, "the summary", r.tell(fresh.ID, "find: walls are ochre"), "found")
			equal(t, "a file that it mentions", r.tell(fresh.ID, "find: NOT-ASKED-FOR"), "not found")
			given := strings.Count(r.tell(fresh.ID, "history"), "say counted")
			must(r.Client.Stop(r.ctx, fresh.ID))
			equal(t, "how often it has it after a resume", strings.Count(r.tell(fresh.ID, "history"), "say counted"), given)
			title := r.session(fresh.ID).Title
			t.Logf("%s: given %d times, title %q, usage %s", name, given, title, asJSON(r.session(fresh.ID).Usage))
			equal(t, "the title "+title+" is the old one or the model's", title == old.Title || title == agenttest.Title, true)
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

func TestClaudeReportsItsCostAndItsAccount(t *testing.T) {
	a := agenttest.New(t, "claude")
	resets := time.Now().Add(3 * time.Hour).Truncate(time.Second).UTC()
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(strings.TrimSuffix(a.Model.URL, "/v1"))))
	proxy.ModifyResponse = func(response *http.Response) error {
		for name, value := range map[string]any{
			"status": "allowed_warning", "representative-claim": "five_hour", "reset": resets.Unix(),
			"5h-utilization": 0.92, "5h-reset": resets.Unix(), "5h-surpassed-threshold": 0.9,
		} {
			response.Header.Set("anthropic-ratelimit-unified-"+name, fmt.Sprint(value))
		}
		return nil
	}
	limited := httptest.NewServer(proxy)
	t.Cleanup(limited.Close)
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+limited.URL)
	r := rigWith(t, noNodes)
	s := must(r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: r.placeAgent(a)}))
	r.tell(s.ID, "say one")
	r.tell(s.ID, "say two")
	before := r.usage(s.ID)
	equal(t, "the account", asJSON(before.Account), asJSON([]fleet.Meter{{Pool: "Plan usage", Name: "5-hour limit", Status: "warning", Percent: new(92.0), ResetsAt: resets}}))
	equal(t, "the title", r.session(s.ID).Title, agenttest.Title)

	must(r.Client.Stop(r.ctx, s.ID))
	r.tell(s.ID, "say three")
	after := r.usage(s.ID)
	// Every call of the scripted model costs the same.
	each := after.Cost / float64(a.Model.Calls())
	t.Logf("%d calls, %s then %s", a.Model.Calls(), asJSON(before), asJSON(after))
	equal(t, "the cost of the turn after a resume", each > 0 && math.Abs(after.Turns[0].Cost-each) < 1e-9, true)
}
