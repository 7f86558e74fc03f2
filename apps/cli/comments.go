package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) comments(ctx context.Context, w fleet.Worktree) ([]fleet.Comment, error) {
	return fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Comment], error) {
		return a.host.Comments(ctx, w.ID, page)
	})
}

func (a *app) commentCommand() *cobra.Command {
	var req fleet.CommentRequest
	var old bool
	cmd := a.onRevision(&req.Revision, "comment WORKTREE FILE[:LINE[-END]] [TEXT...]", "Comment on a changed file, or on some of its lines", func(ctx context.Context, w fleet.Worktree, args []string) error {
		if req.Path, req.Line, req.EndLine = parsePlace(args[0]); old {
			req.Side = fleet.SideOld
		}
		return a.addComment(ctx, w, req, args[1:])
	})
	cmd.Example = `  fleet review comment login src/auth.go:40-52 "This leaks the token"
  fleet review comment login src/auth.go:12 --old "Why was this check removed?"`
	cmd.Flags().BoolVar(&old, "old", false, "the lines are those of the old side")
	return cmd
}

// parsePlace reads FILE:LINE-END, or a place as a compiler (FILE:LINE:COLUMN) or a forge (FILE#L1-L2) writes it.
func parsePlace(place string) (path string, line, end int) {
	place = strings.TrimPrefix(place, "./")
	m := regexp.MustCompile(`(?s)^(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?:?$`).FindStringSubmatch(place)
	if m == nil {
		return place, 0, 0
	}
	line, _ = strconv.Atoi(m[2])
	end, _ = strconv.Atoi(m[3])
	return m[1], line, end
}

func (a *app) noteCommand() *cobra.Command {
	return a.onWorktree("note WORKTREE [TEXT...]", "Comment on the work as a whole", func(ctx context.Context, w fleet.Worktree, args []string) error {
		return a.addComment(ctx, w, fleet.CommentRequest{}, args)
	})
}

func (a *app) addComment(ctx context.Context, w fleet.Worktree, req fleet.CommentRequest, words []string) (err error) {
	if req.Body, err = a.readComment(ctx, words); err != nil {
		return err
	}
	c, err := a.host.CreateComment(ctx, w.ID, req)
	if err == nil {
		a.done(c, "Added %s on %s. The agent gets it with `%s`.", short(c.ID), placeOf(c), a.hint("review", "request-changes", short(w.ID)))
	}
	return err
}

func (a *app) readComment(ctx context.Context, words []string) (string, error) {
	if len(words) == 0 && term.IsTerminal(a.Stdin) {
		return "", usagef("there is no comment: give it as arguments, or pipe it in")
	}
	return a.readPrompt(ctx, words)
}

func (a *app) findComment(ctx context.Context, w fleet.Worktree, ref string) (fleet.Comment, error) {
	comments, err := a.comments(ctx, w)
	if err != nil {
		return fleet.Comment{}, err
	}
	return pick("comment", ref, a.hint("review", "show", short(w.ID)), comments, func(c fleet.Comment) candidate {
		return candidate{id: c.ID, detail: placeOf(c) + "  " + term.Short(c.Body, 60)}
	})
}

func (a *app) editCommentCommand() *cobra.Command {
	return a.onWorktree("edit-comment WORKTREE COMMENT [TEXT...]", "Rewrite a comment that has not been sent", func(ctx context.Context, w fleet.Worktree, args []string) error {
		c, err := a.findComment(ctx, w, args[0])
		if err != nil {
			return err
		}
		body, err := a.readComment(ctx, args[1:])
		if err != nil {
			return err
		}
		if c, err = a.host.EditComment(ctx, w.ID, c.ID, fleet.CommentUpdate{Body: body}); err == nil {
			a.done(c, "Rewrote %s on %s.", short(c.ID), placeOf(c))
		}
		return err
	})
}

func (a *app) deleteCommentCommand() *cobra.Command {
	return a.onWorktree("delete-comment WORKTREE COMMENT", "Delete a comment", func(ctx context.Context, w fleet.Worktree, args []string) error {
		c, err := a.findComment(ctx, w, args[0])
		if err != nil {
			return err
		}
		if err = a.host.DeleteComment(ctx, w.ID, c.ID); err == nil {
			a.done(deleted{c.ID, true}, "Deleted %s on %s.", short(c.ID), placeOf(c))
		}
		return err
	})
}

func placeOf(c fleet.Comment) string { return cmp.Or(c.Place().String(), "the whole") }

func (a *app) printComment(c fleet.Comment) {
	marks := []string{short(c.ID), c.Author, ago(c.CreatedAt), "unsent"}
	if c.VerdictID != "" {
		marks[3] = "sent"
	}
	if c.Side == fleet.SideOld {
		marks = append(marks, "old side")
	}
	if c.Outdated {
		marks = append(marks, "outdated")
	}
	a.Out.Row(fmt.Sprintf("%s  %s", a.Out.Paint(term.Bold, term.RevealLine(placeOf(c))), a.Out.Paint(term.Dim, term.Line(strings.Join(marks, "  ")))))
	a.indent("  | ", term.Dim, c.Quote)
	a.indent("  ", term.Plain, c.Body)
}
