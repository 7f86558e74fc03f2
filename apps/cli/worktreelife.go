package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) createWorktreeCommand() *cobra.Command {
	o := runOptions{worktree: worktreeChoice{fresh: true}}
	cmd := a.command("create [NAME]", "Make a worktree of this folder, with no session", func(ctx context.Context, args []string) error {
		c, err := a.catalog(ctx)
		if err != nil {
			return err
		}
		s, err := c.siteOfRun(ctx, &o)
		if err != nil {
			return err
		}
		var w fleet.Worktree
		err = a.establish(ctx, &s, func() (err error) {
			w, err = a.host.CreateWorktree(ctx, fleet.WorktreeRequest{PlacementID: s.placement.ID, Name: optional(args, 0), WorktreeOptions: o.worktree.options})
			return err
		})
		if err == nil {
			a.done(w, "Made the worktree %s: the branch %s, from %s, at %s on %s.", w.Name, w.Branch, w.Base, w.Path, s.node.Name)
			a.notice(w.Notice)
		}
		return err
	})
	cmd.Aliases = []string{"add"}
	cmd.Example = "  fleet worktrees create fix-login --base release\n  fleet run --in fix-login \"Fix the login form\""
	branchFlags(cmd, &o.worktree.options)
	cmd.Flags().StringVar(&o.workspace, "workspace", "", "make it in this `WORKSPACE` (default: this folder's)")
	cmd.Flags().StringVar(&o.node, "node", "", "make it on this `NODE` (default: this machine's)")
	return cmd
}

func (a *app) syncCommand() *cobra.Command {
	var resolve bool
	cmd := a.worktreeCommand("sync", "Bring the base's news into a worktree", func(ctx context.Context, w fleet.Worktree) error {
		sync, err := a.host.SyncWorktree(ctx, w.ID)
		if err != nil {
			return err
		}
		switch a.notice(sync.Notice); {
		case sync.Result == fleet.SyncConflicted:
			a.done(sync, "%s conflicts with %s in these files, and was left as it was:", w.Name, w.Base)
			a.printPaths("", fleet.PathList{Paths: sync.Files})
			return a.afterConflict(ctx, w, sync, resolve)
		case sync.Commits == 0:
			a.done(sync, "%s already has all of %s.", w.Name, w.Base)
		default:
			a.done(sync, "Synced %s with %s of %s.", w.Name, count(sync.Commits, "commit"), w.Base)
		}
		return nil
	})
	cmd.Long = "Fetch the base and merge it into a worktree. A conflict touches nothing, and exits with 7."
	cmd.Flags().BoolVar(&resolve, "resolve", false, "after a conflict, ask the worktree's session to resolve it")
	return cmd
}

func (a *app) afterConflict(ctx context.Context, w fleet.Worktree, sync fleet.WorktreeSync, resolve bool) error {
	switch {
	case w.SessionID == "":
		a.notice(fmt.Sprintf("Merge it by hand in %s, or start an agent there with `%s`.", w.Path, a.hint("run", "--in", short(w.ID), "PROMPT")))
	case !resolve:
		a.notice(fmt.Sprintf("Ask its agent to resolve that with `%s`.", a.hint("worktrees", "sync", short(w.ID), "--resolve")))
	default:
		if _, err := a.host.Prompt(ctx, w.SessionID, fleet.PromptRequest{Prompt: sync.Prompt}); err != nil {
			return err
		}
		a.notice(fmt.Sprintf("Asked its agent to resolve that. Watch it with `%s`.", a.hint("logs", "-f", short(w.SessionID))))
	}
	return &failure{exit: exitConflicted}
}

const archiveHelp = `Remove a worktree's folder. Its ignored files go with it, and so do unedited ones that were copied in.

It is refused while a session is live in it, or while it has work that is not in its base.
With --force that work is first saved under a git ref, from which "restore" brings it back.`

func (a *app) archiveWorktreeCommand() *cobra.Command {
	var request fleet.ArchiveRequest
	var dry bool
	cmd := a.worktreeCommand("archive", "Remove a worktree, unless work would be lost", func(ctx context.Context, w fleet.Worktree) error {
		if w.State == fleet.WorktreeArchived {
			a.done(fleet.Archived{Worktree: w, SavedRef: w.SavedRef, Ignored: fleet.ListPaths(nil)}, "%s is already archived.", w.Name)
			return nil
		}
		preview, err := a.host.PreviewArchive(ctx, w.ID)
		switch {
		case err != nil:
			return err
		case dry:
			a.printPreview(w, preview)
			return nil
		case len(preview.Blockers) == 0 && preview.NeedsForce && !request.Force:
			if !a.json {
				a.printPreview(w, preview)
			}
			return fleet.Errorf(fleet.ErrConflict, "%s was not archived, because it has work that is not in %s: integrate that, or add --force to save it under a git ref", w.Name, w.Base)
		}
		archived, err := a.host.ArchiveWorktree(ctx, w.ID, request)
		if err != nil {
			return err
		}
		if restore := a.hint("worktrees", "restore", short(w.ID)); archived.SavedRef != "" {
			a.done(archived, "Archived %s. Its work is saved as %s, and `%s` brings it back.", w.Name, archived.SavedRef, restore)
		} else {
			a.done(archived, "Archived %s.", w.Name)
		}
		a.printPaths("These ignored and copied files went with it:", archived.Ignored)
		a.notice(archived.Worktree.Notice)
		return nil
	})
	cmd.Long, cmd.SuggestFor = archiveHelp, []string{"rm", "remove", "delete"}
	cmd.Flags().BoolVarP(&request.Force, "force", "f", false, "save its unmerged work under a git ref, and go on")
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only say what would go")
	return cmd
}

func (a *app) printPreview(w fleet.Worktree, p fleet.ArchivePreview) {
	switch {
	case len(p.Blockers) > 0:
		a.done(p, "%s cannot be archived now. %s", w.Name, strings.Join(p.Blockers, " "))
	case p.NeedsForce:
		a.done(p, "%s has work that is not in %s, which --force saves under a git ref.", w.Name, w.Base)
	default:
		a.done(p, "%s has no work that %s lacks.", w.Name, w.Base)
	}
	if p.Unmerged > 0 && !a.json {
		a.Out.Row(fmt.Sprintf("Unmerged commits: %d", p.Unmerged))
	}
	a.printPaths("Uncommitted files:", p.Uncommitted)
	a.printPaths("Repositories inside it that have work:", p.Nested)
	a.printPaths("Ignored and copied files, which go and are not saved:", p.Ignored)
}

// printPaths lists paths for a person, under a heading if there is one.
func (a *app) printPaths(heading string, list fleet.PathList) {
	if a.json || len(list.Paths) == 0 {
		return
	}
	if heading != "" {
		a.Out.Row(heading)
	}
	for _, path := range list.Paths {
		a.Out.Row("  " + term.Line(path))
	}
	if more := list.Total - len(list.Paths); more > 0 {
		a.Out.Row(fmt.Sprintf("  and %d more", more))
	}
}

func (a *app) restoreWorktree(ctx context.Context, before fleet.Worktree) error {
	w, err := a.host.RestoreWorktree(ctx, before.ID)
	if err == nil {
		a.done(w, "%s is at %s, on the branch %s.", w.Name, w.Path, w.Branch)
		a.notice(w.Notice)
	}
	return err
}
