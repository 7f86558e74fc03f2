package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) signalsCommand() *cobra.Command {
	cmd := a.listCommand("signals", "List everything that needs a person", a.listSignals,
		a.command("dismiss SIGNAL", "Close a signal that you have seen", a.dismissSignal))
	cmd.Aliases = []string{"inbox"}
	return cmd
}

func (a *app) listSignals(ctx context.Context, _ []string) error {
	signals, err := fleet.All(ctx, a.host.Signals)
	if err != nil {
		return err
	}
	list(a, signals, "Nothing needs you.", []string{"ID", "KIND", "SESSION", "RAISED", "TITLE"}, func(s fleet.Signal) [][]term.Cell {
		return row(short(s.ID), string(s.Kind), short(s.SessionID), ago(s.CreatedAt), s.Title)
	})
	return nil
}

func (a *app) dismissSignal(ctx context.Context, args []string) error {
	signals, err := fleet.All(ctx, a.host.Signals)
	if err != nil {
		return err
	}
	s, err := pick("signal", args[0], a.hint("signals"), signals, func(s fleet.Signal) candidate { return candidate{id: s.ID, detail: s.Title} })
	if err != nil {
		return err
	}
	if err = a.host.DismissSignal(ctx, s.ID); err == nil {
		a.done(deleted{s.ID, true}, "Dismissed: %s", s.Title)
	}
	return err
}
