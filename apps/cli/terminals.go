package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) terminalsCommand() *cobra.Command {
	closing := a.terminalCommand("close TERMINAL", "End a terminal and its processes, or detach one from its tmux session", a.closeTerminal)
	closing.Aliases = []string{"rm"}
	cmd := a.listCommand("terminals", "List the terminals on your Nodes, open one, or attach to one", a.listTerminals,
		a.openTerminalCommand(), a.attachCommand(), closing, a.tmuxCommand(),
		a.terminalCommand("rename TERMINAL NAME", "Name a terminal", func(ctx context.Context, t fleet.Terminal, args []string) error {
			t, err := a.host.RenameTerminal(ctx, t.ID, fleet.NameRequest{Name: args[0]})
			if err == nil {
				a.done(t, "The terminal %s is now called %s.", short(t.ID), cmp.Or(t.Name, t.Program))
			}
			return err
		}))
	cmd.Aliases = []string{"terminal"}
	cmd.Example = `  fleet terminals open build --node buildbox --workspace api
  fleet terminals attach build
  fleet terminals close build`
	return cmd
}

func (a *app) terminalCommand(use, summary string, run func(context.Context, fleet.Terminal, []string) error) *cobra.Command {
	return a.command(use, summary, func(ctx context.Context, args []string) error {
		all, err := a.terminals(ctx)
		if err != nil {
			return err
		}
		t, err := pick("terminal", args[0], a.hint("terminals"), all, func(t fleet.Terminal) candidate {
			return candidate{t.ID, t.Name, t.Program + " in " + t.LocalPath}
		})
		if err != nil {
			return err
		}
		return run(ctx, t, args[1:])
	})
}

func (a *app) terminals(ctx context.Context) ([]fleet.Terminal, error) {
	return fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Terminal], error) {
		return a.host.Terminals(ctx, fleet.TerminalFilter{}, page)
	})
}

func (a *app) listTerminals(ctx context.Context, _ []string) error {
	all, err := a.terminals(ctx)
	if err != nil {
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	list(a, all, "No terminals. Open one with `"+a.hint("terminals", "open")+"`.",
		[]string{"ID", "NAME", "NODE", "PROGRAM", "STATE", "FOLDER", "LAST"}, func(t fleet.Terminal) [][]term.Cell {
			cells := row(short(t.ID), t.Name, c.nodeName(t.NodeID), t.Program, "", t.LocalPath, term.Short(cmp.Or(t.Command, t.Title), 60))
			cells[0][4] = terminalState(t)
			return cells
		})
	return nil
}

func terminalState(t fleet.Terminal) term.Cell {
	switch {
	case !t.Online:
		return term.Cell{Text: "offline", Style: term.Dim}
	case t.ExitCode != nil:
		return term.Cell{Text: fmt.Sprint("exited ", *t.ExitCode), Style: term.Dim}
	case t.Busy:
		return term.Cell{Text: "busy", Style: term.Green}
	}
	return term.Cell{Text: "open"}
}

func (a *app) closeTerminal(ctx context.Context, t fleet.Terminal, _ []string) error {
	if err := a.host.CloseTerminal(ctx, t.ID); err != nil {
		return err
	}
	if result := (deleted{t.ID, true}); t.Kind == fleet.TmuxTerminal {
		a.done(result, "Detached from the tmux session %s, which carries on.", t.Program)
	} else {
		a.done(result, "Closed the terminal %s.", cmp.Or(t.Name, short(t.ID)))
	}
	return nil
}

type terminalOptions struct {
	runOptions
	agent, session, tmux string
	detached             bool
	key                  detachKey
}

func (a *app) openTerminalCommand() *cobra.Command {
	var o terminalOptions
	cmd := a.command("open [NAME]", "Open a terminal in this folder, or elsewhere, and attach to it", func(ctx context.Context, args []string) error {
		req := fleet.TerminalRequest{Name: optional(args, 0), Agent: o.agent}
		req.Cols, req.Rows = term.Size(a.Stdout)
		t, err := a.openTerminal(ctx, o, req)
		if err != nil {
			return err
		}
		if o.detached || a.json {
			a.done(t, "Opened the terminal %s. Attach to it with `%s`.", short(t.ID), a.hint("terminals", "attach", short(t.ID)))
			return nil
		}
		err = a.attach(ctx, t, o.key)
		if ended, ok := errors.AsType[*failure](err); ok && ended.message == "" {
			_ = a.host.CloseTerminal(ctx, t.ID) // one that failed at once waits to be read, and would keep its name
		}
		return err
	})
	cmd.Long = "Open a terminal in this folder, or elsewhere, and attach to it.\n\n" + attachHelp
	cmd.Example = `  fleet terminals open
  fleet terminals open --in fix-login --agent claude
  fleet terminals open --session api
  fleet terminals open --node desktop --tmux main`
	flags := cmd.Flags()
	flags.StringVar(&o.node, "node", "", "open it on this `NODE` (default: this machine's)")
	flags.StringVar(&o.workspace, "workspace", "", "open it in this `WORKSPACE` (default: this folder's)")
	flags.StringVar(&o.worktree.existing, "in", "", "open it in this `WORKTREE`")
	flags.StringVar(&o.agent, "agent", "", "run the own CLI of the agent with this `NAME`, in place of a shell")
	flags.StringVar(&o.session, "session", "", "resume this stopped `SESSION` in its agent's own CLI")
	flags.StringVar(&o.tmux, "tmux", "", "attach to the Node's tmux session with this `NAME`")
	flags.BoolVarP(&o.detached, "detach", "d", false, "do not attach to it, as --json also asks")
	o.key.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("session", "tmux", "workspace", "in")
	cmd.MarkFlagsMutuallyExclusive("session", "tmux", "agent")
	cmd.MarkFlagsMutuallyExclusive("session", "node", "in")
	return cmd
}

func (a *app) openTerminal(ctx context.Context, o terminalOptions, req fleet.TerminalRequest) (t fleet.Terminal, err error) {
	switch {
	case o.session != "":
		s, err := a.session(ctx, o.session)
		if err != nil {
			return t, err
		}
		req.SessionID = s.ID
		return a.host.OpenTerminal(ctx, req)
	case o.tmux != "":
		node, s, err := a.tmuxSession(ctx, o.node, o.tmux)
		if err != nil {
			return t, err
		}
		req.NodeID, req.TmuxSession = node.ID, s.ID
		return a.host.OpenTerminal(ctx, req)
	}
	defer lockPlacing(ctx)()
	c, err := a.catalog(ctx)
	if err != nil {
		return t, err
	}
	s, err := c.siteOfRun(ctx, &o.runOptions)
	if err != nil {
		return t, err
	}
	err = a.establish(ctx, &s, func() (err error) {
		if req.WorktreeID = o.request.WorktreeID; req.WorktreeID == "" {
			req.PlacementID = s.placement.ID
		}
		t, err = a.host.OpenTerminal(ctx, req)
		return err
	})
	return t, err
}

func (a *app) tmuxCommand() *cobra.Command {
	var nodeRef string
	var yes bool
	end := a.command("end NAME", "End a tmux session, at the machine too", func(ctx context.Context, args []string) error {
		node, s, err := a.tmuxSession(ctx, nodeRef, args[0])
		if err != nil {
			return err
		} else if !yes {
			return usagef("that would end the tmux session %q on %s, and the programs in its %s; add --yes to go ahead", s.Name, node.Name, count(s.Windows, "window"))
		}
		if err = a.host.EndTmuxSession(ctx, node.ID, s.ID); err == nil {
			a.done(deleted{s.ID, true}, "Ended the tmux session %s on %s.", s.Name, node.Name)
		}
		return err
	})
	end.Flags().BoolVar(&yes, "yes", false, "go ahead")
	cmd := a.listCommand("tmux", "List the tmux sessions of a Node's user", func(ctx context.Context, _ []string) error {
		node, sessions, err := a.tmuxSessions(ctx, nodeRef)
		if err == nil {
			list(a, sessions, "No tmux sessions on "+node.Name+".", []string{"NAME", "WINDOWS", "CLIENTS", "SIZE", "PROGRAM", "FOLDER"},
				func(s fleet.TmuxSession) [][]term.Cell {
					return row(s.Name, strconv.Itoa(s.Windows), strconv.Itoa(s.Clients), fmt.Sprintf("%dx%d", s.Cols, s.Rows), s.Command, s.LocalPath)
				})
		}
		return err
	}, end)
	cmd.PersistentFlags().StringVar(&nodeRef, "node", "", "those of this `NODE` (default: this machine's)")
	return cmd
}

func (a *app) tmuxSessions(ctx context.Context, nodeRef string) (node fleet.Node, _ []fleet.TmuxSession, _ error) {
	c, err := a.catalog(ctx)
	if err == nil {
		node, err = c.chooseNode(nodeRef, nil)
	}
	if err != nil {
		return node, nil, err
	}
	sessions, err := a.host.TmuxSessions(ctx, node.ID)
	if sessions.Problem != "" {
		err = fleet.Errorf(fleet.ErrConflict, "%s lists no tmux sessions: %s", node.Name, sessions.Problem)
	}
	return node, sessions.Items, err
}

func (a *app) tmuxSession(ctx context.Context, nodeRef, ref string) (node fleet.Node, s fleet.TmuxSession, err error) {
	node, sessions, err := a.tmuxSessions(ctx, nodeRef)
	if err == nil {
		// Not by the start of an id, which is a number as many names are.
		sessions = filter(sessions, func(s fleet.TmuxSession) bool { return s.ID == ref || s.Name == ref })
		s, err = pick("tmux session", ref, a.hint("terminals", "tmux", "--node", node.Name), sessions, func(s fleet.TmuxSession) candidate {
			return candidate{s.ID, s.Name, s.LocalPath}
		})
	}
	return node, s, err
}
