package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) queueCommand() *cobra.Command {
	cmd := a.listCommand("queue SESSION", "List the prompts that wait in a session", a.listQueue,
		a.turnCommand("edit SESSION TURN [PROMPT...]", "Rewrite a waiting prompt", "Rewrote",
			func(ctx context.Context, t fleet.Turn, args []string) (fleet.Turn, error) {
				prompt, err := a.readPrompt(ctx, args[2:])
				if err != nil {
					return t, err
				}
				return a.host.EditTurn(ctx, t.SessionID, t.ID, fleet.PromptRequest{Prompt: prompt})
			}),
		a.turnCommand("withdraw SESSION TURN", "Take a prompt out of the queue", "Withdrew",
			func(ctx context.Context, t fleet.Turn, _ []string) (fleet.Turn, error) {
				return a.host.WithdrawTurn(ctx, t.SessionID, t.ID)
			}),
		a.turnCommand("release SESSION [TURN]", "Let a held queue run, with this prompt first", "Released",
			func(ctx context.Context, t fleet.Turn, _ []string) (fleet.Turn, error) {
				return a.host.ReleaseTurn(ctx, t.SessionID, t.ID)
			}),
	)
	cmd.Example = "  fleet queue api\n  fleet queue edit api 5hd2 \"Add tests, but no mocks\"\n  fleet queue release api"
	return cmd
}

func (a *app) queue(ctx context.Context, ref string) (fleet.Session, []fleet.Turn, error) {
	s, err := a.session(ctx, ref)
	if err != nil {
		return s, nil, err
	}
	turns, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Turn], error) {
		return a.host.Queue(ctx, s.ID, page)
	})
	return s, turns, err
}

func (a *app) listQueue(ctx context.Context, args []string) error {
	s, turns, err := a.queue(ctx, args[0])
	if err != nil {
		return err
	}
	list(a, turns, "No prompts are waiting.", []string{"TURN", "STATUS", "SENT", "PROMPT"}, func(t fleet.Turn) [][]term.Cell {
		status := string(t.Status)
		if s.QueueHeld && t.Status == fleet.TurnQueued {
			status = "held"
		}
		return row(short(t.ID), status, ago(t.CreatedAt), term.Short(t.Prompt, 80))
	})
	return nil
}

// turnCommand makes a command that changes a waiting prompt: the one named, or else the first.
func (a *app) turnCommand(use, summary, verb string, change func(context.Context, fleet.Turn, []string) (fleet.Turn, error)) *cobra.Command {
	return a.command(use, summary, func(ctx context.Context, args []string) error {
		s, turns, err := a.queue(ctx, args[0])
		if err != nil {
			return err
		}
		if len(turns) == 0 {
			return fleet.Errorf(fleet.ErrNotFound, "no prompts are waiting in %s", label(s))
		}
		t := turns[0]
		if len(args) > 1 {
			describe := func(t fleet.Turn) candidate { return candidate{id: t.ID, detail: term.Short(t.Prompt, 80)} }
			if t, err = pick("waiting prompt", args[1], a.hint("queue", short(s.ID)), turns, describe); err != nil {
				return err
			}
		}
		if t, err = change(ctx, t, args); err == nil {
			a.done(t, "%s %s: %s", verb, short(t.ID), term.Short(t.Prompt, 80))
		}
		return err
	})
}
