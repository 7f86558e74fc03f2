package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) sendCommand() *cobra.Command {
	var wait, verbose bool
	cmd := a.command("send SESSION [PROMPT...]", "Send a prompt to a session", func(ctx context.Context, args []string) error {
		session, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		prompt, err := a.readPrompt(ctx, args[1:])
		if err != nil {
			return err
		}
		if wait {
			return a.sendAndWait(ctx, session, verbose, func(ctx context.Context) (fleet.Turn, error) { return a.send(ctx, session.ID, prompt) })
		}
		sent, err := a.send(ctx, session.ID, prompt)
		if err == nil {
			a.done(sent, "%s", describeDelivery(session, sent))
		}
		return err
	})
	cmd.Long = `Send a prompt to a session. It runs at once if the agent is free, and is queued if not.
A session that has ended is resumed, if it can be.

With --wait the turn is shown as by "fleet run --keep", with the same exit codes.`
	cmd.Example = "  fleet send api \"Now add tests\"\n  fleet send --wait api < next-step.md"
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "show the turn, and exit with its outcome")
	verboseFlag(cmd, &verbose)
	return cmd
}

func (a *app) send(ctx context.Context, sessionID, prompt string) (fleet.Turn, error) {
	ctx, cancel := context.WithTimeout(ctx, outageWait)
	defer cancel()
	request := fleet.PromptRequest{Prompt: prompt, IdempotencyKey: fleet.NewID()}
	return persist(ctx, func(ctx context.Context) (fleet.Turn, error) { return a.host.Prompt(ctx, sessionID, request) })
}

func (a *app) sendAndWait(ctx context.Context, session fleet.Session, verbose bool, send func(context.Context) (fleet.Turn, error)) error {
	before, err := a.host.Transcript(ctx, session.ID, fleet.PageRequest{Limit: 1})
	if err != nil {
		return err
	}
	t, ctx, release := a.newTurn(ctx, true, verbose)
	defer release()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sent, err := send(ctx)
	if err != nil {
		return err
	}
	if a.json {
		a.emit(line{Type: "session", Session: &session, TurnID: sent.ID})
	}
	if sent.Status == fleet.TurnQueued || session.State.Ended() {
		a.status(term.Dim, "%s", describeDelivery(session, sent))
	}
	return t.follow(ctx, session, sent.ID, before.Seq)
}

// describeDelivery says what became of a prompt, given the session as it was before.
func describeDelivery(s fleet.Session, sent fleet.Turn) string {
	queued := fmt.Sprintf("Queued for %s as %s", label(s), short(sent.ID))
	switch {
	case sent.Status != fleet.TurnQueued && s.State.Ended():
		return fmt.Sprintf("Resumed %s, and it is running the prompt.", label(s))
	case sent.Status != fleet.TurnQueued:
		return fmt.Sprintf("Running in %s.", label(s))
	case s.State == fleet.StateOffline:
		return queued + ", until its Node is back."
	case s.Setup != "":
		return queued + ", until its worktree is set up."
	case s.PendingApprovals > 0:
		return queued + ", behind a turn that waits for an approval."
	case s.PendingQuestions > 0:
		return queued + ", behind a turn that waits for an answer."
	case s.Queued > 0 && !s.QueueHeld:
		return queued + ", behind the running turn and " + count(s.Queued, "other prompt") + "."
	}
	return queued + ", behind the running turn."
}
