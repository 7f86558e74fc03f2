package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/apps/internal/checkup"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/transport"
)

func (a *app) nodesCommand() *cobra.Command {
	forget := a.command("forget NODE", "Remove a Node that will not return", a.forgetNode)
	forget.Long = `Remove a Node that will not return. Its key is revoked, its placements go, and its
running turns are interrupted. Its transcripts stay.`
	cmd := a.listCommand("nodes", "List the machines that run agents", a.listNodes,
		a.addNodeCommand(), a.doctorCommand(), a.command("rename NODE NAME", "Rename a Node", a.renameNode), a.sshHostCommand(), forget)
	cmd.Aliases = []string{"node"}
	return cmd
}

func presence(n fleet.Node) term.Cell {
	if n.Online {
		return term.Cell{Text: "online", Style: term.Green}
	}
	return term.Cell{Text: "offline for " + render.Span(time.Since(n.LastSeenAt)), Style: term.Yellow}
}

func (a *app) listNodes(ctx context.Context, _ []string) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	var problems []string
	list(a, c.nodes, "No Nodes. Enroll a machine with `"+a.hint("nodes", "add")+"`.",
		[]string{"ID", "NAME", "STATUS", "SESSIONS", "AGENTS", "SYSTEM", "NOTES"},
		func(n fleet.Node) [][]term.Cell {
			var agents, notes []string
			for _, agent := range n.Agents {
				switch {
				case agent.Available && agent.Check != nil && agent.Check.State != fleet.CheckReady:
					_, state := checkup.Heading(agent)
					agents = append(agents, agent.Name+" ("+state+")")
				case agent.Available:
					agents = append(agents, agent.Name)
				case agent.Install == "": // few machines have all the built-in ones
					problems = append(problems, fmt.Sprintf("%s cannot run %s: %s", n.Name, agent.Name, agent.Problem))
				}
			}
			if len(agents) == 0 {
				problems = append(problems, fmt.Sprintf("%s has no agent: `%s` says how to install each", n.Name, a.hint("nodes", "doctor", n.Name)))
			}
			if c.isLocal(n) {
				notes = append(notes, "this machine")
			}
			if n.BuiltIn {
				notes = append(notes, "built in")
			}
			if n.YOLO {
				notes = append(notes, "yolo by default")
			}
			cells := row(short(n.ID), n.Name, "", fmt.Sprintf("%d/%d", n.LiveSessions, n.MaxSessions),
				strings.Join(agents, ", "), n.OS+"/"+n.Arch, strings.Join(notes, ", "))
			cells[0][2] = presence(n)
			return cells
		})
	for _, problem := range problems {
		a.note(term.Dim, "%s", problem)
	}
	return nil
}

func (a *app) addNodeCommand() *cobra.Command {
	var request fleet.GrantRequest
	cmd := a.command("add", "Print the command that enrolls a machine", func(ctx context.Context, _ []string) error {
		grant, err := a.host.CreateGrant(ctx, request)
		if err == nil && grant.Note != "" && request.URL == "" && !transport.IsLocalURL(a.hostURL) {
			// The Host knows no address of its own, and yet this one has just reached it.
			request.URL = a.hostURL
			grant, err = a.host.CreateGrant(ctx, request)
		}
		if err != nil {
			return err
		}
		if a.done(grant, "%s", grant.Command); a.json {
			return nil
		}
		a.note(term.Dim, "Run that on the machine to enroll. It works once, and expires in %s (at %s).",
			render.Span(time.Until(grant.ExpiresAt)), grant.ExpiresAt.Local().Format("15:04 MST"))
		if grant.Note != "" {
			a.note(term.Yellow, "%s For a Node on the Host's own machine, add --local.", grant.Note)
		}
		return nil
	})
	cmd.Example = "  fleet nodes add\n  fleet nodes add --connect-url https://fleet.example.com"
	cmd.Flags().BoolVar(&request.Local, "local", false, "the new Node runs on the Host's own machine")
	cmd.Flags().StringVar(&request.URL, "connect-url", "", "the `URL` at which the new Node reaches the Host")
	return cmd
}

func (a *app) node(ctx context.Context, ref string) (fleet.Node, error) {
	c, err := a.catalog(ctx)
	if err != nil {
		return fleet.Node{}, err
	}
	return c.node(ref)
}

func (a *app) renameNode(ctx context.Context, args []string) error {
	before, err := a.node(ctx, args[0])
	if err != nil {
		return err
	}
	n, err := a.host.RenameNode(ctx, before.ID, fleet.NameRequest{Name: args[1]})
	if err == nil {
		a.done(n, "The Node %s is now named %s.", before.Name, n.Name)
	}
	return err
}

func (a *app) forgetNode(ctx context.Context, args []string) error {
	n, err := a.node(ctx, args[0])
	if err != nil {
		return err
	}
	if err = a.host.ForgetNode(ctx, n.ID); err == nil {
		a.done(deleted{n.ID, true}, "Forgot the Node %s.", n.Name)
	}
	return err
}
