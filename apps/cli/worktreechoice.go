package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// worktreeChoice is what a command line says about the worktree of a new session.
type worktreeChoice struct {
	fresh    bool
	options  fleet.WorktreeOptions
	existing string
}

func branchFlags(cmd *cobra.Command, o *fleet.WorktreeOptions) {
	cmd.Flags().StringVar(&o.Base, "base", "", "start the worktree from this `BRANCH` (default: the workspace's base)")
	cmd.Flags().StringVar(&o.Branch, "branch", "", "the `NAME` of the worktree's new branch")
}

func (o *runOptions) worktreeFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.worktree.fresh, "worktree", false, "work in a new worktree and branch, as --base and --branch also ask")
	branchFlags(cmd, &o.worktree.options)
	cmd.Flags().StringVar(&o.worktree.existing, "in", "", "work in this existing `WORKTREE`")
	cmd.Flags().BoolVar(&o.request.SkipSetup, "skip-setup", false, "do not run the workspace's set-up command")
}

// siteOfRun decides where a run works, and puts any worktree in its request.
func (c *catalog) siteOfRun(ctx context.Context, o *runOptions) (site, error) {
	choice := o.worktree
	if choice.fresh || choice.options != (fleet.WorktreeOptions{}) {
		o.request.Worktree = &choice.options
	}
	var w fleet.Worktree
	var err error
	switch {
	case choice.existing != "" && (o.request.Worktree != nil || o.workspace != "" || o.node != ""):
		return site{}, usagef("--in says where to run, so it does not go with --worktree, --base, --branch, --workspace, --chat or --node")
	case choice.existing != "":
		w, err = c.app.worktree(ctx, choice.existing)
	case o.workspace != "":
		return c.siteOfWorkspace(ctx, o.workspace, o.node)
	case o.node == "":
		w, err = c.worktreeHere(ctx)
	}
	if err != nil {
		return site{}, err
	}
	if w.ID == "" {
		return c.siteOfFolder(ctx, o.node)
	}
	if o.request.Worktree == nil {
		o.request.WorktreeID = w.ID
	}
	node, err := c.node(w.NodeID)
	return c.siteOf(node, fleet.Placement{ID: w.PlacementID, WorkspaceID: w.WorkspaceID}), err
}

// worktreeHere returns the worktree that the current folder is in, if there is one. No part of it must become a workspace of its own.
func (c *catalog) worktreeHere(ctx context.Context) (none fleet.Worktree, _ error) {
	folder, err := c.app.folder(".")
	if err != nil || len(c.placedAt(folder)) > 0 {
		return none, err
	}
	for _, n := range c.localNodes() {
		worktrees, err := c.app.worktrees(ctx, fleet.WorktreeFilter{NodeID: n.ID})
		if err != nil {
			return none, err
		}
		for _, w := range worktrees {
			top, _ := filepath.EvalSymlinks(w.Path)
			if rest, err := filepath.Rel(top, folder); err == nil && filepath.IsLocal(rest) {
				return w, nil
			}
		}
	}
	return none, nil
}

// noteWorktree says in which worktree a new session works, if in one.
func (a *app) noteWorktree(ctx context.Context, s fleet.Session) {
	if s.WorktreeID == "" {
		return
	}
	if w, err := a.host.Worktree(ctx, s.WorktreeID); err == nil { // the turn matters more than this line
		a.note(term.Dim, "Worktree %s: the branch %s, from %s, at %s", w.Name, w.Branch, w.Base, w.Path)
		a.notice(w.Notice)
	}
}

// notice passes on what the Host says fell short, if anything did. A program has it in the result.
func (a *app) notice(text string) {
	if text != "" && !a.json {
		a.note(term.Yellow, "%s", text)
	}
}
