package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const integrateHelp = `Take a worktree's work into its base branch, committing what the agent left uncommitted.
It is refused if the work has changed since you last read its diff here, or since it was approved.

It exits with 7 on a conflict and 8 if the base's checkout has work in the way; neither changes
anything. It exits with 9 if the work was integrated but the base could not be pushed.`

func (a *app) integrateCommand() *cobra.Command {
	var req fleet.IntegrateRequest
	var merge, squash bool
	cmd := a.onRevision(&req.Revision, "integrate WORKTREE", "Take a worktree's work into its base branch", func(ctx context.Context, w fleet.Worktree, _ []string) error {
		if squash {
			req.Strategy = fleet.StrategySquash
		} else if merge {
			req.Strategy = fleet.StrategyMerge
		}
		outcome, err := a.host.Integrate(ctx, w.ID, req)
		if err != nil {
			return err
		}
		if a.done(outcome, "%s", outcome.Message); !a.json {
			for _, file := range outcome.Files {
				a.Out.Row("  " + term.RevealLine(file))
			}
			if outcome.Omitted > 0 {
				a.Out.Row(fmt.Sprintf("  and %d more", outcome.Omitted))
			}
			if outcome.BasePush != nil {
				a.Out.Row(term.Line(describePush(*outcome.BasePush)))
			}
		}
		switch {
		case outcome.Result == fleet.IntegrationConflicted:
			return &failure{exit: exitConflicted}
		case outcome.Result != fleet.Integrated:
			return &failure{exit: exitBlocked}
		case outcome.BasePush != nil && outcome.BasePush.Result != fleet.PushDone:
			a.note(term.Plain, "Try again with `%s`.", a.hint("review", "push", "--base", short(w.ID)))
			return &failure{exit: exitNotPushed}
		}
		return nil
	})
	cmd.Long = integrateHelp
	cmd.Example = "  fleet review integrate login --squash -m \"Fix the sign-in loop\""
	cmd.Flags().BoolVar(&merge, "merge", false, "keep the branch's commits, under a merge commit (the default)")
	cmd.Flags().BoolVar(&squash, "squash", false, "make one commit of it")
	cmd.Flags().StringVarP(&req.Message, "message", "m", "", "the commit's `MESSAGE`")
	cmd.MarkFlagsMutuallyExclusive("merge", "squash")
	return cmd
}

func describePush(p fleet.BranchPush) string {
	if p.Result == fleet.PushDone {
		return fmt.Sprintf("Pushed %s (%s) to %s.", p.Branch, short(p.Commit), p.Remote)
	}
	return fmt.Sprintf("%s was not pushed: %s", p.Branch, p.Error)
}

func (a *app) pushBranchCommand() *cobra.Command {
	var req fleet.BranchPushRequest
	cmd := a.onRevision(&req.Revision, "push WORKTREE", "Push a worktree's branch, committing what is uncommitted; exit with 9 if that fails", func(ctx context.Context, w fleet.Worktree, _ []string) error {
		push, err := a.host.PushWorktree(ctx, w.ID, req)
		if err != nil {
			return err
		}
		if a.done(push, "%s", describePush(push)); push.Result != fleet.PushDone {
			return &failure{exit: exitNotPushed}
		}
		return nil
	})
	cmd.Flags().StringVarP(&req.Message, "message", "m", "", "the `MESSAGE` of the commit of what is uncommitted")
	cmd.Flags().BoolVar(&req.Base, "base", false, "push its base branch instead")
	return cmd
}

func (a *app) pullRequestCommand() *cobra.Command {
	var req fleet.PullRequestRequest
	cmd := a.onRevision(&req.Revision, "pull-request WORKTREE", "Push a worktree's branch and open a pull request, with gh on its Node", func(ctx context.Context, w fleet.Worktree, _ []string) (err error) {
		if req.Body == "-" {
			if req.Body, err = a.readStdin(ctx, fleet.MaxCommentBytes); err != nil {
				return err
			}
		}
		pr, err := a.host.OpenPullRequest(ctx, w.ID, req)
		if err != nil {
			return err
		}
		if pr.Existing && !a.json {
			a.note(term.Dim, "It was open already, and now has the latest work.")
		}
		a.done(pr, "%s", pr.URL)
		return nil
	})
	cmd.Aliases = []string{"pr"}
	cmd.Flags().StringVar(&req.Title, "title", "", "its `TITLE`")
	cmd.Flags().StringVar(&req.Body, "body", "", "its `TEXT`, or - for standard input")
	cmd.Flags().BoolVar(&req.Draft, "draft", false, "open it as a draft")
	return cmd
}
