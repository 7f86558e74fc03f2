package host

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

const (
	// checkSlack is what a Node may need beyond a check's own timeout, to clear up.
	checkSlack = 150 * time.Second

	maxFindings  = 4
	maxPickers   = 16
	maxCheckText = 3 << 10
	maxCheckLine = maxCheckText / 2
)

// checkRun is the check of one agent, which all who ask while it runs share.
type checkRun struct {
	done chan struct{}
	err  error // set before done is closed
}

// Doctor has a Node check its agents, or one of them, which calls no model. It returns the Node when that is done,
// or after [Config.DoctorWait] with the agents that are left marked as checking. Those carry on, also if ctx ends, and each result is
// stored and published as a change to the Node. An agent that is being checked already is not checked twice.
func (h *Host) Doctor(ctx context.Context, nodeID string, req fleet.DoctorRequest) (fleet.Node, error) {
	runs, err := h.beginChecks(ctx, nodeID, req)
	if err != nil {
		return fleet.Node{}, err
	}
	patience := time.NewTimer(cmp.Or(h.cfg.DoctorWait, 20*time.Second))
	defer patience.Stop()
	for _, run := range runs {
		select {
		case <-run.done:
			if run.err != nil {
				return fleet.Node{}, run.err
			}
		case <-patience.C:
			return h.Node(ctx, nodeID)
		case <-ctx.Done():
			return fleet.Node{}, ctx.Err()
		}
	}
	return h.Node(ctx, nodeID)
}

func (h *Host) beginChecks(ctx context.Context, nodeID string, req fleet.DoctorRequest) (runs []*checkRun, err error) {
	if _, err := req.Timeout(); err != nil {
		return nil, err
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	n := h.catalog.nodes[nodeID]
	if n == nil {
		return nil, notFound("Node", nodeID)
	}
	l := n.link
	if l == nil {
		return nil, n.errOffline()
	}
	var known, fresh []string
	for _, agent := range n.Agents {
		if known = append(known, agent.Name); req.Agent != "" && !strings.EqualFold(agent.Name, strings.TrimSpace(req.Agent)) {
			continue
		}
		if run := l.checks[agent.Name]; run != nil {
			runs = append(runs, run)
		} else if !slices.Contains(fresh, agent.Name) {
			fresh = append(fresh, agent.Name)
		}
	}
	if len(fresh) == 0 {
		if len(runs) == 0 && req.Agent != "" {
			err = fleet.NoSuchAgent(req.Agent, known)
		}
		return runs, err
	}
	audit := h.act(ctx).record(fleet.AuditWork, "node.checked", nodeID, "Had the Node %q check %s.", n.Name, titleOf(strings.Join(fresh, ", ")))
	if err := h.change(audit, func(*hoststore.Tx) {}); err != nil {
		return nil, err
	}
	// The Node takes only a few at a time, so any one may have to wait for all the others.
	limit := time.Duration(len(known)/wire.MaxChecks+1) * (fleet.MaxCheckSeconds*time.Second + checkSlack)
	if l.checks == nil {
		l.checks = map[string]*checkRun{}
	}
	for _, name := range fresh {
		run, one := &checkRun{done: make(chan struct{})}, req
		one.Agent = name
		if !h.spawn(func() { h.check(l, one, limit, run) }) {
			return nil, fleet.Errorf(fleet.ErrUnavailable, "the Host is shutting down; try again when it is back")
		}
		l.checks[name], runs = run, append(runs, run)
	}
	h.publishNode(n)
	return runs, nil
}

// check asks for the check of one agent, and keeps the result.
func (h *Host) check(l *link, req fleet.DoctorRequest, limit time.Duration, run *checkRun) {
	defer close(run.done)
	reply, err := l.requestWithin(l.ctx, limit, wire.Message{CheckAgent: &req})
	if err == nil && (reply.Agent == nil || reply.Agent.Check == nil) {
		err = l.errUnreadable()
	}
	run.err = err
	h.catalog.withNode(l.nodeID, func(n *node) {
		if delete(l.checks, req.Agent); n.link != l {
			return
		}
		defer h.publishNode(n)
		i := slices.IndexFunc(n.Agents, func(a fleet.Agent) bool { return a.Name == req.Agent })
		if err != nil || i < 0 {
			return
		}
		n.Agents = slices.Clone(n.Agents) // views of the Node share the old one
		agent := &n.Agents[i]
		agent.Available, agent.Problem = reply.Agent.Available, sentence(reply.Agent.Problem)
		agent.Install, agent.Check = vetFix(reply.Agent.Install), vetCheck(*reply.Agent.Check, h.now())
		if err := h.update(func(tx *hoststore.Tx) { tx.PutNode(n.Node) }); err != nil {
			h.log.Error("cannot store the check of an agent", "node", n.Name, "err", err)
		}
	})
	if err != nil {
		h.log.Warn("an agent could not be checked", "node", l.nodeName, "agent", req.Agent, "why", err)
	}
}

// agentViews returns the Node's agents, with those that are being checked marked.
func (n *node) agentViews() []fleet.Agent {
	if n.link == nil || len(n.link.checks) == 0 {
		return n.Agents
	}
	agents := slices.Clone(n.Agents)
	for i := range agents {
		agents[i].Checking = n.link.checks[agents[i].Name] != nil
	}
	return agents
}

// withChecks returns the agents that a Node reports on connecting, each with the last check that the Host has of it,
// unless its program has since come or gone.
func withChecks(reported, before []fleet.Agent) []fleet.Agent {
	agents := append([]fleet.Agent{}, reported...)
	for i := range agents {
		agent := &agents[i]
		agent.Install, agent.Check, agent.Checking = vetFix(agent.Install), nil, false
		if j := slices.IndexFunc(before, func(a fleet.Agent) bool { return a.Name == agent.Name && a.Available == agent.Available }); j >= 0 {
			agent.Check = before[j].Check
		}
	}
	return agents
}

// vetCheck bounds a check and gives it the Host's time. A verdict that is unknown never reads as ready.
func vetCheck(c fleet.AgentCheck, now time.Time) *fleet.AgentCheck {
	c.At, c.Path, c.Version = now, oneLine(c.Path, maxCheckLine), oneLine(c.Version, maxWord)
	c.State = oneOf(c.State, fleet.CheckBroken, fleet.CheckReady, fleet.CheckSignedOut, fleet.CheckMissing)
	c.SignedIn = oneOf(c.SignedIn, fleet.SignedInUnknown, fleet.SignedInYes, fleet.SignedInNo)
	c.Output = sentence(wire.Prefix(c.Output, maxCheckText))
	c.Findings = slices.Clone(c.Findings[:min(len(c.Findings), maxFindings)])
	for i, f := range c.Findings {
		c.Findings[i] = fleet.Finding{Fault: fleet.Fault(oneLine(string(f.Fault), maxWord)), Message: oneLine(f.Message, maxCheckLine), Fix: vetFix(f.Fix)}
	}
	if f := c.Features; f != nil {
		f.Pickers = slices.Clone(f.Pickers[:min(len(f.Pickers), maxPickers)])
		for i := range f.Pickers {
			f.Pickers[i] = oneLine(f.Pickers[i], maxWord)
		}
	}
	return &c
}

// vetFix passes a command whole or not at all, since people paste it into a terminal.
func vetFix(command string) string {
	if len(command) > maxCheckLine || strings.ContainsFunc(command, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return ""
	}
	return command
}
