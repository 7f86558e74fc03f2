package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const reviewExample = `  fleet review                                 what waits for review
  fleet review diff login
  fleet review comment login src/auth.go:40-52 "This leaks the token"
  fleet review request-changes login "Add a test too"
  fleet review diff login --since reviewed     what the second round changed
  fleet review integrate login --squash`

func (a *app) reviewCommand() *cobra.Command {
	cmd := a.listCommand("review", "List the worktrees that wait for review; read, judge and integrate them", a.listReviews,
		a.diffCommand(), a.showReviewCommand(), a.commentCommand(), a.noteCommand(), a.editCommentCommand(), a.deleteCommentCommand(),
		a.approveCommand(), a.requestChangesCommand(), a.integrateCommand(), a.pushBranchCommand(), a.pullRequestCommand())
	cmd.Example = reviewExample
	return cmd
}

// onWorktree makes a command whose first argument is a worktree. run gets the rest.
func (a *app) onWorktree(use, summary string, run func(context.Context, fleet.Worktree, []string) error) *cobra.Command {
	return a.command(use, summary, func(ctx context.Context, args []string) error {
		w, err := a.worktree(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, w, args[1:])
	})
}

// onRevision is onWorktree for a command that acts on the work that was read. It sets revision.
func (a *app) onRevision(revision *string, use, summary string, run func(context.Context, fleet.Worktree, []string) error) *cobra.Command {
	cmd := a.onWorktree(use, summary, func(ctx context.Context, w fleet.Worktree, args []string) error {
		*revision = revisionRead(w, *revision)
		return run(ctx, w, args)
	})
	cmd.Flags().StringVar(revision, "revision", "", "the `REVISION` that you read (default: the one that \"review diff\" last showed here)")
	return cmd
}

func (a *app) listReviews(ctx context.Context, _ []string) error {
	queue, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Worktree], error) {
		return a.host.ReviewQueue(ctx, fleet.PlacementFilter{}, page)
	})
	if err != nil {
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	list(a, queue, "Nothing waits for review.", []string{"WORKTREE", "NAME", "WORKSPACE", "BASE", "FILES", "WAITING", "LAST VERDICT"}, func(w fleet.Worktree) [][]term.Cell {
		var verdict string
		if v := w.Review.Verdict; v != nil {
			verdict = spaced(v.Kind) + " " + ago(v.At)
		}
		return row(short(w.ID), w.Name, c.workspaceName(w.WorkspaceID), w.Base, fmt.Sprint(w.ChangedFiles), strings.TrimSuffix(ago(w.ActiveAt), " ago"), verdict)
	})
	return nil
}

func spaced[T ~string](word T) string { return strings.ReplaceAll(string(word), "_", " ") }

func (a *app) showReviewCommand() *cobra.Command {
	return a.onWorktree("show WORKTREE", "Show a worktree's verdicts and comments", func(ctx context.Context, w fleet.Worktree, _ []string) error {
		comments, err := a.comments(ctx, w)
		if err != nil {
			return err
		}
		verdicts, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Verdict], error) {
			return a.host.Verdicts(ctx, w.ID, page)
		})
		if err != nil {
			return err
		}
		if a.json {
			a.emit(map[string]any{"review": w.Review, "verdicts": verdicts, "comments": comments})
			return nil
		}
		a.Out.Row(a.Out.Paint(term.Bold, term.Line(w.Name)) + ": " + term.Line(spaced(w.Review.State)))
		for _, push := range []*fleet.BranchPush{w.Review.Push, w.Review.BasePush} {
			if push != nil {
				a.Out.Row(term.Line(describePush(*push)))
			}
		}
		if pr := w.Review.PullRequest; pr != nil {
			a.Out.Row("Pull request: " + term.Line(pr.URL))
		}
		for _, v := range verdicts {
			a.Out.Row("")
			a.Out.Row(a.Out.Paint(term.Bold, term.Line(spaced(v.Kind))) + a.Out.Paint(term.Dim, term.Line(fmt.Sprintf("  %s  %s  revision %s", v.Author, ago(v.At), short(v.Revision)))))
			a.indent("  ", term.Plain, v.Note)
		}
		for _, c := range comments {
			a.Out.Row("")
			a.printComment(c)
		}
		return nil
	})
}

// indent prints untrusted lines after a margin.
func (a *app) indent(margin string, style term.Style, text string) {
	for line := range strings.Lines(text) {
		a.Out.Row(a.Out.Paint(style, margin+term.Reveal(strings.TrimRight(line, "\r\n"))))
	}
}

func (a *app) approveCommand() *cobra.Command {
	var req fleet.ApproveRequest
	return a.onRevision(&req.Revision, "approve WORKTREE [NOTE...]", "Approve a worktree's work, until it changes", func(ctx context.Context, w fleet.Worktree, args []string) (err error) {
		if req.Note, err = a.optionalText(ctx, args); err != nil {
			return err
		}
		v, err := a.host.ApproveWorktree(ctx, w.ID, req)
		if err == nil {
			a.done(v, "Approved revision %s of %s. Take it into %s with `%s`.", short(v.Revision), w.Name, w.Base, a.hint("review", "integrate", short(w.ID)))
		}
		return err
	})
}

// optionalText is readPrompt for a text that may be left out, so standard input is read only for a "-".
func (a *app) optionalText(ctx context.Context, words []string) (string, error) {
	if strings.TrimSpace(strings.Join(words, "")) == "" {
		return "", nil
	}
	return a.readPrompt(ctx, words)
}

func (a *app) requestChangesCommand() *cobra.Command {
	var req fleet.ChangesRequest
	var dryRun bool
	cmd := a.onRevision(&req.Revision, "request-changes WORKTREE [NOTE...]", "Send the unsent comments, and a note, to the agent as one prompt", func(ctx context.Context, w fleet.Worktree, args []string) (err error) {
		if req.Note, err = a.optionalText(ctx, args); err != nil {
			return err
		}
		if req.SessionID != "" {
			s, err := a.session(ctx, req.SessionID)
			if err != nil {
				return err
			}
			req.SessionID = s.ID
		}
		if dryRun {
			return a.previewChanges(ctx, w, req)
		}
		v, err := a.host.RequestChanges(ctx, w.ID, req)
		if err == nil {
			sent := "the note"
			if v.Comments > 0 {
				sent = count(v.Comments, "comment")
			}
			a.done(v, "Sent %s to the agent. Watch it with `%s`.", sent, a.hint("logs", "--follow", short(v.SessionID)))
		}
		return err
	})
	cmd.Flags().StringVar(&req.SessionID, "session", "", "send it to this `SESSION` of the worktree, not its latest")
	cmd.Flags().StringVar(&req.Agent, "agent", "", "the `AGENT` of the new session, if one is needed")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the prompt, and send nothing")
	return cmd
}

func (a *app) previewChanges(ctx context.Context, w fleet.Worktree, req fleet.ChangesRequest) error {
	preview, err := a.host.PreviewChanges(ctx, w.ID, req)
	switch {
	case err != nil:
	case a.json:
		a.emit(preview)
	default:
		a.indent("", term.Plain, preview.Prompt)
		a.note(term.Dim, "This would go to %s.", cmp.Or(short(preview.SessionID), "a new session"))
	}
	return err
}
