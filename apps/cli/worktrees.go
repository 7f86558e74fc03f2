package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const worktreesHelp = `List the worktrees: isolated checkouts, each with a branch, in which agents work side by side.

"fleet run --worktree" makes one. Refer to it by its name, its branch, the start of its id,
or a session that works in it.`

func (a *app) worktreesCommand() *cobra.Command {
	var o worktreeListing
	cmd := a.listCommand("worktrees", "List worktrees and their changes", func(ctx context.Context, _ []string) error { return a.listWorktrees(ctx, o) },
		a.worktreeCommand("show", "Show a worktree, as it is now", a.showWorktree),
		a.createWorktreeCommand(), a.syncCommand(), a.archiveWorktreeCommand(), a.setupCommand(),
		a.worktreeCommand("restore", "Bring back an archived worktree, with its saved work", a.restoreWorktree),
		a.vscodeCommand("open WORKTREE", "Open a worktree in VS Code", a.locateWorktree))
	cmd.Aliases, cmd.Long = []string{"worktree", "wt"}, worktreesHelp
	cmd.Example = "  fleet worktrees --changed --sort behind\n  fleet worktrees sync fix-login\n  fleet worktrees archive fix-login"
	explicit, _, _ := cmd.Find([]string{"list"})
	o.flags(cmd)
	o.flags(explicit)
	return cmd
}

// worktreeCommand makes a command that acts on one worktree.
func (a *app) worktreeCommand(name, summary string, act func(context.Context, fleet.Worktree) error) *cobra.Command {
	return a.command(name+" WORKTREE", summary, func(ctx context.Context, args []string) error {
		w, err := a.worktree(ctx, args[0])
		if err != nil {
			return err
		}
		return act(ctx, w)
	})
}

func (a *app) worktrees(ctx context.Context, f fleet.WorktreeFilter) ([]fleet.Worktree, error) {
	return fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Worktree], error) {
		return a.host.Worktrees(ctx, f, page)
	})
}

// worktree returns the worktree that a reference means: its id or the start of that, its name, its branch, or else a session in it.
// One that is archived counts only if no other matches.
func (a *app) worktree(ctx context.Context, ref string) (none fleet.Worktree, err error) {
	var found []fleet.Worktree
	if ref = strings.TrimSpace(ref); ref != "" {
		if found, err = a.worktrees(ctx, fleet.WorktreeFilter{Match: ref, State: fleet.WorktreeAny}); err != nil {
			return none, err
		}
	}
	// The Host also matches part of a name, which is too little to act on.
	named := func(w fleet.Worktree) bool { return strings.EqualFold(w.Name, ref) || strings.EqualFold(w.Branch, ref) }
	found = prefer(filter(found, func(w fleet.Worktree) bool { return named(w) || strings.HasPrefix(w.ID, strings.ToLower(ref)) }), named)
	switch found = prefer(found, func(w fleet.Worktree) bool { return w.State != fleet.WorktreeArchived }); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return none, ambiguous(fmt.Sprintf("%q could mean %s, so name one by its id", ref, count(len(found), "worktree")), found, describeWorktree)
	}
	switch s, err := a.session(ctx, ref); {
	case errors.Is(err, fleet.ErrNotFound):
		return none, fleet.Errorf(fleet.ErrNotFound, "no worktree matches %q: see `%s`", ref, a.hint("worktrees", "--state", "all"))
	case err != nil:
		return none, err
	case s.WorktreeID == "":
		return none, fleet.Errorf(fleet.ErrNotFound, "the session %s does not work in a worktree: start one that does with `fleet run --worktree`", label(s))
	default:
		return a.host.Worktree(ctx, s.WorktreeID)
	}
}

func describeWorktree(w fleet.Worktree) candidate {
	return candidate{w.ID, w.Name, fmt.Sprintf("%s  %s  %s", w.State, w.Branch, w.Path)}
}

type worktreeListing struct {
	filter          fleet.WorktreeFilter
	workspace, node string
	changed, clean  bool
	limit           int
}

func (o *worktreeListing) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.workspace, "workspace", "", "only those of this `WORKSPACE`")
	flags.StringVar(&o.node, "node", "", "only those on this `NODE`")
	flags.StringVar((*string)(&o.filter.State), "state", "", "active, missing, archived or all (default: all but archived)")
	flags.BoolVar(&o.changed, "changed", false, "only those with changes")
	flags.BoolVar(&o.clean, "unchanged", false, "only those with none")
	flags.StringVar(&o.filter.Branch, "branch", "", "only the one with this `BRANCH`")
	flags.StringVar((*string)(&o.filter.LastSync), "last-sync", "", "synced, conflicted or never")
	flags.StringVar(&o.filter.Sort, "sort", "", "createdAt (default), activeAt, name, branch, changedFiles, ahead, behind or lastSync")
	flags.StringVar(&o.filter.Order, "order", "", "asc or desc (default: names rise, and the rest fall)")
	flags.IntVarP(&o.limit, "limit", "n", 0, "only the first `N`")
}

func (a *app) listWorktrees(ctx context.Context, o worktreeListing) error {
	if o.changed && o.clean || o.limit < 0 {
		return usagef("give at most one of --changed and --unchanged, and no negative --limit")
	} else if o.changed || o.clean {
		o.filter.HasChanges = &o.changed
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	if o.workspace != "" {
		w, err := c.workspace(o.workspace)
		if o.filter.WorkspaceID = w.ID; err != nil {
			return err
		}
	}
	if o.node != "" {
		n, err := c.node(o.node)
		if o.filter.NodeID = n.ID; err != nil {
			return err
		}
	}
	worktrees, err := a.worktrees(ctx, o.filter)
	if err != nil {
		return err
	}
	empty := "No worktrees. Start a session in one with `fleet run --worktree PROMPT`."
	if o.filter != (fleet.WorktreeFilter{Sort: o.filter.Sort, Order: o.filter.Order}) {
		empty = "No worktree matches."
	}
	list(a, worktrees[:min(len(worktrees), cmp.Or(o.limit, len(worktrees)))], empty,
		[]string{"ID", "NAME", "STATE", "BRANCH", "BASE", "CHANGED", "AHEAD", "BEHIND", "LAST SYNC", "WORKSPACE", "NODE"},
		func(w fleet.Worktree) [][]term.Cell {
			cells := row(short(w.ID), term.Short(w.Name, 40), "", w.Branch, w.Base, strconv.Itoa(w.ChangedFiles), strconv.Itoa(w.Ahead), strconv.Itoa(w.Behind),
				"", c.workspaceName(w.WorkspaceID), c.nodeName(w.NodeID))
			cells[0][2], cells[0][8] = c.worktreeState(w), lastSync(w.LastSync)
			return cells
		})
	return nil
}

func (c *catalog) worktreeState(w fleet.Worktree) term.Cell {
	switch node, _ := c.node(w.NodeID); {
	case w.State == fleet.WorktreeArchived:
		return term.Cell{Text: "archived", Style: term.Dim}
	case w.State == fleet.WorktreeMissing:
		return term.Cell{Text: "missing", Style: term.Red}
	case !node.Online:
		return term.Cell{Text: "offline (seen " + ago(w.CheckedAt) + ")", Style: term.Yellow}
	case w.Running:
		return term.Cell{Text: "running", Style: term.Green}
	}
	return term.Cell{Text: string(w.State)}
}

func lastSync(s fleet.WorktreeSync) (cell term.Cell) {
	if s.Result != "" {
		cell.Text = string(s.Result) + " " + ago(s.At)
	}
	if s.Result == fleet.SyncConflicted {
		cell.Style = term.Red
	}
	return cell
}

func (a *app) showWorktree(ctx context.Context, w fleet.Worktree) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	if now, err := a.host.RefreshWorktree(ctx, w.ID); err == nil { // or else the stored figures do, with their time
		w = now
	}
	a.facts(w, "id", w.ID, "name", w.Name, "state", c.worktreeState(w).Text, "workspace", c.workspaceName(w.WorkspaceID), "node", c.nodeName(w.NodeID),
		"path", w.Path, "branch", w.Branch, "base", fmt.Sprintf("%s (%d ahead, %d behind)", w.Base, w.Ahead, w.Behind),
		"changes", fmt.Sprintf("%s, %d uncommitted, as of %s", count(w.ChangedFiles, "file"), w.Uncommitted, ago(w.CheckedAt)),
		"last sync", lastSync(w.LastSync).Text, "conflicts", strings.Join(w.LastSync.Files, "\n"), "session", short(w.SessionID),
		"saved as", w.SavedRef, "problem", w.Problem, "notice", w.Notice)
	return nil
}
