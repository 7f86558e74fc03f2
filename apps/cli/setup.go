package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) setupCommand() *cobra.Command {
	var request fleet.SetupRequest
	cmd := a.command("setup SESSION", "Run again the set-up that a session did not finish", func(ctx context.Context, args []string) error {
		s, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		if s, err = a.host.ContinueSetup(ctx, s.ID, request); err != nil {
			return err
		}
		doing := "is running its set-up again"
		if s.Setup == "" {
			doing = "goes on without a set-up"
		}
		a.done(s, "%s %s. Watch it with `%s`.", label(s), doing, a.hint("logs", "-f", short(s.ID)))
		return nil
	})
	cmd.Long = `Resume a session whose worktree's set-up failed or was stopped, and send the prompts
that waited for it. The workspace's command runs again, as it now is, unless you skip it.`
	cmd.Flags().BoolVar(&request.Skip, "skip", false, "go on without it")
	return cmd
}

// firstTurn returns the turn of a new session's prompt, which waits in the queue during a set-up or a sync. If it cannot tell, that is "".
func (a *app) firstTurn(ctx context.Context, s fleet.Session) string {
	if s.Queued == 0 {
		return s.TurnID
	}
	queue, _ := persist(ctx, func(ctx context.Context) (fleet.Page[fleet.Turn], error) {
		return a.host.Queue(ctx, s.ID, fleet.PageRequest{Limit: 1})
	})
	if len(queue.Items) == 0 {
		return ""
	}
	return queue.Items[0].ID
}

// blameSetup rewords the end of a turn that never ran because of a set-up.
func (t *turn) blameSetup(ctx context.Context) {
	if t.session.Setup == "" || t.outcome != fleet.Interrupted || t.refresh(ctx) != nil {
		return
	}
	if t.session.State == fleet.StateFailed {
		t.outcome = fleet.Failed
	}
	t.reason = fmt.Sprintf("%s\nThe prompt is kept. Try again with `%s`, or add --skip to go on without the set-up.",
		cmp.Or(t.session.Error, "the worktree's set-up was stopped"), t.app.hint("worktrees", "setup", short(t.session.ID)))
}
