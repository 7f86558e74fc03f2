package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// How long a request that starts or stops work is repeated while the Host is unreachable.
const outageWait = 30 * time.Second

// How long it is repeated if it makes a worktree, which in a large repository takes longer than one try waits.
const checkoutWait = 15 * time.Minute

const runHelp = `Run one turn of an agent in the current folder, and show it as it happens.

The agent's reply goes to standard output, and everything else to standard error.
Approvals are asked on the terminal, or answered by the lines of standard input.
Questions are asked on the terminal, or wait for "fleet answer".
Ctrl-C cancels the turn, and a second one stops the session.

Exit codes: 0 completed, 1 failed, 3 cancelled, 4 interrupted;
2 bad usage, 5 refused by the Host, 6 no Host or a bad token.`

type runOptions struct {
	request             fleet.SessionRequest
	node, workspace     string
	chat, keep, verbose bool
	worktree            worktreeChoice
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	var yolo bool
	var cmd *cobra.Command
	cmd = a.command("run [PROMPT...]", "Run an agent in this folder", func(ctx context.Context, args []string) (err error) {
		if cmd.Flags().Changed("yolo") {
			o.request.YOLO = &yolo
		}
		if o.chat && o.workspace != "" {
			return usagef("--chat and --workspace both choose the workspace: give one")
		} else if o.chat {
			o.workspace = fleet.ChatsID
		}
		if o.request.Prompt, err = a.readPrompt(ctx, args); err != nil {
			return err
		}
		return a.run(ctx, o)
	})
	cmd.Long = runHelp
	cmd.Example = `  fleet run "Fix the failing test"
  git diff | fleet run "Review this change" - > review.md
  fleet run --keep --name api --node buildbox "Upgrade the router"
  fleet run --worktree --name fix-login "Fix the login form"
  fleet run --chat "What is a vector clock?"`
	flags := cmd.Flags()
	flags.StringVar(&o.request.Agent, "agent", "", "the agent's `NAME` (default: the Node's first)")
	flags.StringVar(&o.request.Name, "name", "", "a `NAME` by which to refer to the session")
	flags.BoolVar(&yolo, "yolo", false, "let the agent act without asking")
	flags.BoolVar(&o.keep, "keep", false, "leave the session running afterwards")
	flags.StringVar(&o.node, "node", "", "run on this `NODE` (default: this machine's)")
	flags.StringVar(&o.workspace, "workspace", "", "run in this `WORKSPACE` (default: this folder's)")
	flags.BoolVar(&o.chat, "chat", false, "run in Chats, away from any project")
	o.worktreeFlags(cmd)
	verboseFlag(cmd, &o.verbose)
	return cmd
}

func verboseFlag(cmd *cobra.Command, verbose *bool) {
	cmd.Flags().BoolVarP(verbose, "verbose", "v", false, "show all tool output, diffs and diagnostics")
}

func (a *app) run(ctx context.Context, o runOptions) error {
	unlock := lockPlacing(ctx)
	defer unlock()
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	s, err := c.siteOfRun(ctx, &o)
	if err != nil {
		return err
	}
	isNew := s.placement.ID == ""
	if !isNew {
		unlock() // other runs need not wait for this one's checkout
	}

	t, ctx, release := a.newTurn(ctx, o.keep, o.verbose)
	defer release()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	patience := outageWait
	if o.request.Worktree != nil {
		patience = checkoutWait
	}
	var session fleet.Session
	err = a.establish(ctx, &s, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		// With the key, a lost reply can be asked for again without starting a second agent.
		o.request.PlacementID, o.request.IdempotencyKey = s.placement.ID, fleet.NewID()
		session, err = persist(ctx, func(ctx context.Context) (fleet.Session, error) { return a.host.CreateSession(ctx, o.request) })
		return err
	})
	unlock()
	if err != nil {
		return err
	}

	if a.json {
		a.emit(line{Type: "session", Session: &session})
	} else {
		if isNew {
			a.note(term.Dim, "Added %s to the workspace %s.", s.placement.LocalPath, s.workspace.Name)
		}
		a.note(term.Dim, "Session %s: %s in %s on %s", label(session), session.Agent, s.workspace.Name, s.node.Name)
		a.noteWorktree(ctx, session)
		if session.YOLO {
			a.note(term.Yellow, "YOLO: the agent acts without asking.")
		}
	}
	return t.follow(ctx, session, a.firstTurn(ctx, session), 0)
}
