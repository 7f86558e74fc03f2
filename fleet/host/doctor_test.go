package host_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// heldAgents are mock agents that say nothing until they are let go.
type heldAgents struct {
	release          chan struct{}
	started, running atomic.Int32
	crowded          atomic.Bool
}

func (h *heldAgents) configure(c *node.Config) {
	h.release, c.Agents = make(chan struct{}), nil
	for _, name := range []string{"a", "b", "c", "d"} {
		p := acpclient.Mock(nil)
		p.Name = name
		p.Serve = func(ctx context.Context, in io.Reader, out io.Writer, _ string, _ bool) error {
			if h.started.Add(1); h.running.Add(1) > 2 {
				h.crowded.Store(true)
			}
			defer h.running.Add(-1)
			select {
			case <-h.release:
			case <-ctx.Done():
			}
			return mockagent.Serve(ctx, in, out, mockagent.Options{})
		}
		c.Agents = append(c.Agents, p)
	}
}

func (r rig) agentsThat(match func(fleet.Agent) bool) (names string) {
	for _, a := range must(r.Host.Node(r.ctx, r.Nodes[0].ID)).Agents {
		if match(a) {
			names += a.Name
		}
	}
	return names
}

func isChecking(a fleet.Agent) bool { return a.Checking }
func isReady(a fleet.Agent) bool    { return a.Check != nil && a.Check.State == fleet.CheckReady }

func TestCallersShareOneCheckWhichOutlastsThem(t *testing.T) {
	held := new(heldAgents)
	r := newRig(t, held.configure)
	id := r.Nodes[0].ID
	gone, leave := context.WithCancel(r.ctx)
	leave()
	// A caller that has left already has still asked, and returns as soon as it has.
	for _, req := range []fleet.DoctorRequest{{Agent: " B "}, {}, {}, {Agent: "d"}} {
		if _, err := r.Host.Doctor(gone, id, req); err == nil {
			t.Fatal("it answered before any agent did")
		}
	}
	equal(t, "the agents that are being checked", r.agentsThat(isChecking), "abcd")
	r.Eventually("two agents to start", func() bool { return held.running.Load() == 2 })
	close(held.release)
	r.Eventually("the checks", func() bool { return r.agentsThat(isReady) == "abcd" })
	equal(t, "the agents that are being checked", r.agentsThat(isChecking), "")
	equal(t, "the starts", held.started.Load(), 4)
	equal(t, "more than two at once", held.crowded.Load(), false)

	before := asJSON(must(r.Host.Node(r.ctx, id)).Agents)
	r.RestartHost()
	r.Nodes[0].Restart()
	equal(t, "the agents after restarts", asJSON(must(r.Client.Node(r.ctx, id)).Agents), before)
	equal(t, "the starts", held.started.Load(), 4)
}

func TestALostLinkEndsACheckWithNoVerdict(t *testing.T) {
	held := new(heldAgents)
	r := newRig(t, held.configure)
	n := r.Nodes[0]
	var asked sync.WaitGroup
	var err error
	asked.Go(func() { _, err = r.Client.Doctor(r.ctx, n.ID, fleet.DoctorRequest{}) })
	r.Eventually("two agents to start", func() bool { return held.running.Load() == 2 })
	n.Cut()
	asked.Wait()
	refused(t, err, fleet.ErrNodeOffline, "did not answer")
	r.Eventually("the agents to end", func() bool { return held.running.Load() == 0 })
	equal(t, "the agents with a check", r.agentsThat(func(a fleet.Agent) bool { return a.Checking || a.Check != nil }), "")
	refused(t, failure(r.Client.Doctor(r.ctx, n.ID, fleet.DoctorRequest{})), fleet.ErrNodeOffline, "offline")

	close(held.release)
	n.Mend()
	must(r.Client.Doctor(r.ctx, n.ID, fleet.DoctorRequest{}))
	equal(t, "the agents that are ready", r.agentsThat(isReady), "abcd")
}

func TestACheckFromANodeIsBoundedAndWellFormed(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	n := r.newScriptedNode()
	claimed := fleet.Agent{Name: "one", Install: "a\nb", Checking: true, Check: &fleet.AgentCheck{State: fleet.CheckReady}}
	n.connect(wire.Hello{Grant: r.grant(), Name: "scripted", Agents: []fleet.Agent{claimed}})
	equal(t, "the agents", asJSON(must(r.Host.Node(r.ctx, n.id)).Agents), asJSON([]fleet.Agent{{Name: "one"}}))
	refused(t, failure(r.Host.Doctor(r.ctx, n.id, fleet.DoctorRequest{})), fleet.ErrUnsupported, "cannot read")

	long := strings.Repeat("x", 20<<10)
	n.reply.Store(&wire.Message{Agent: &fleet.Agent{Name: "another", Problem: long, Install: long, Check: &fleet.AgentCheck{
		At: time.Now().AddDate(5000, 0, 0), State: "splendid", SignedIn: "surely", Path: long, Version: long, Output: long,
		Findings: slices.Repeat([]fleet.Finding{{Fault: fleet.Fault(long), Message: long, Fix: "login\nsomething else"}}, 6),
		Features: &fleet.AgentFeatures{Pickers: slices.Repeat([]string{long[:1000]}, 100)},
	}}})
	agent := must(r.Host.Doctor(r.ctx, n.id, fleet.DoctorRequest{})).Agents[0]
	c := agent.Check
	if agent.Name != "one" || agent.Install != "" || c.State != fleet.CheckBroken || c.SignedIn != fleet.SignedInUnknown ||
		c.At.After(time.Now()) || c.Findings[0].Fix != "" || len(asJSON(agent)) > 32<<10 {
		t.Errorf("the Host kept %d bytes: %.600s", len(asJSON(agent)), asJSON(agent))
	}
}
