package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/apps/internal/checkup"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) doctorCommand() *cobra.Command {
	var request fleet.DoctorRequest
	cmd := a.command("doctor [NODE] [AGENT]", "Check a Node's agents, and say how to fix them", func(ctx context.Context, args []string) error {
		request.Agent = optional(args, 1)
		if _, err := request.Timeout(); err != nil {
			return usagef("%v", err)
		}
		n, err := a.nodeToCheck(ctx, optional(args, 0))
		if err != nil {
			return err
		}
		return a.doctor(ctx, n, request)
	})
	cmd.Long = `Have a Node check its agents, and say how to fix them. With no NODE it is the only one, or this machine's.

` + checkup.Help + `

An agent that was installed since the Node started can be used at once afterwards.
The exit status is 1 if no agent is ready, or if the one that is named is not.`
	cmd.Example = "  fleet nodes doctor\n  fleet nodes doctor build-box claude"
	cmd.Flags().IntVar(&request.TimeoutSeconds, "timeout", fleet.DefaultCheckSeconds, "the `SECONDS` that each agent may take")
	return cmd
}

func (a *app) nodeToCheck(ctx context.Context, ref string) (fleet.Node, error) {
	c, err := a.catalog(ctx)
	switch {
	case err != nil:
		return fleet.Node{}, err
	case ref != "":
		return c.node(ref)
	case len(c.nodes) == 0:
		return fleet.Node{}, fleet.Errorf(fleet.ErrNotFound, "there is no Node; enroll a machine with `%s`", a.hint("nodes", "add"))
	case len(c.nodes) == 1:
		return c.nodes[0], nil
	}
	var names []string
	var here []fleet.Node
	for _, n := range c.nodes {
		if names = append(names, n.Name); c.isLocal(n) && n.Online {
			here = append(here, n)
		}
	}
	if len(here) != 1 {
		return fleet.Node{}, usagef("name the Node to check: there is %s", strings.Join(names, ", "))
	}
	return here[0], nil
}

func (a *app) doctor(ctx context.Context, before fleet.Node, request fleet.DoctorRequest) error {
	if !a.json {
		a.note(term.Dim, "Checking the agents of %s…", before.Name)
		_ = a.Flush() // a failure shows at the end
	}
	var agents []fleet.Agent
	for n, err := a.host.Doctor(ctx, before.ID, request); ; n, err = a.host.Node(ctx, before.ID) {
		if err != nil {
			return err
		}
		agents = slices.DeleteFunc(n.Agents, func(agent fleet.Agent) bool {
			return request.Agent != "" && !strings.EqualFold(agent.Name, strings.TrimSpace(request.Agent))
		})
		if !slices.ContainsFunc(agents, func(agent fleet.Agent) bool { return agent.Checking }) {
			break
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	for _, agent := range agents {
		unchanged := func(was fleet.Agent) bool {
			return was.Name == agent.Name && was.Check != nil && was.Check.At.Equal(agent.Check.At)
		}
		if agent.Check == nil || slices.ContainsFunc(before.Agents, unchanged) {
			return fleet.Errorf(fleet.ErrNodeOffline, "the Node %q did not finish checking %s; try again when it is online", before.Name, agent.Name)
		}
	}
	summary, err := checkup.Verdict(agents, request.Agent)
	if a.json {
		a.emit(fleet.Page[fleet.Agent]{Items: agents})
	} else {
		a.printChecks(agents, summary)
	}
	if err != nil {
		return &failure{exitFailed, fleet.ErrAgentMissing, err.Error()}
	}
	return nil
}

func (a *app) printChecks(agents []fleet.Agent, summary string) {
	styles := map[fleet.CheckState]term.Style{
		fleet.CheckReady: term.Green, fleet.CheckSignedOut: term.Yellow, fleet.CheckMissing: term.Dim, fleet.CheckBroken: term.Red,
	}
	for _, agent := range agents {
		name, state := checkup.Heading(agent)
		a.Out.Row(term.Line(name) + ": " + a.Out.Paint(styles[agent.Check.State], state))
		for _, line := range checkup.Details(*agent.Check) {
			a.Out.Row(term.Line(line))
		}
		a.Out.Row("")
	}
	if summary != "" {
		a.Out.Row(term.Line(summary))
	}
}
