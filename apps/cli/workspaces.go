package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// workspaceEdit is a change to the workspace that a command's first argument names.
type workspaceEdit struct {
	*catalog
	target  fleet.Workspace
	arg     string // the second argument
	nodeRef string
}

func (a *app) workspacesCommand() *cobra.Command {
	var nodeRef string
	onNode := func(cmd *cobra.Command) *cobra.Command {
		cmd.Flags().StringVar(&nodeRef, "node", "", "the `NODE` that has the folder (default: this machine's)")
		return cmd
	}
	edit := func(use, summary string, change func(workspaceEdit, context.Context) error) *cobra.Command {
		return a.command(use, summary, func(ctx context.Context, args []string) error {
			c, err := a.catalog(ctx)
			if err != nil {
				return err
			}
			w, err := c.workspace(args[0])
			if err != nil {
				return err
			}
			return change(workspaceEdit{c, w, optional(args, 1), nodeRef}, ctx)
		})
	}
	cmd := a.listCommand("workspaces", "List projects and their folders", a.listWorkspaces,
		onNode(a.command("add NAME [PATH]", "Create a workspace, in a folder if one is given", func(ctx context.Context, args []string) error {
			return a.addWorkspace(ctx, args[0], optional(args, 1), nodeRef)
		})),
		edit("rename WORKSPACE NAME", "Rename a workspace", workspaceEdit.rename),
		a.workspaceSettingsCommand(),
		onNode(a.openWorkspaceCommand(&nodeRef)),
		edit("archive WORKSPACE", "Close a workspace to new work, and keep its history", workspaceEdit.archive),
		edit("unarchive WORKSPACE", "Open an archived workspace to new work again", workspaceEdit.unarchive),
		edit("delete WORKSPACE", "Delete a workspace, and leave its folders alone", workspaceEdit.remove),
		onNode(edit("place WORKSPACE [PATH]", "Give a workspace a folder on a Node (default: this one)", workspaceEdit.place)),
		onNode(edit("repoint WORKSPACE PATH", "Move a workspace to another folder of a Node", workspaceEdit.repoint)),
		onNode(edit("unplace WORKSPACE", "Take a workspace off a Node, and leave its folder alone", workspaceEdit.unplace)),
	)
	cmd.Aliases = []string{"workspace", "ws"}
	cmd.Example = "  fleet workspaces add shop .\n  fleet workspaces place shop /srv/shop --node buildbox"
	return cmd
}

// placedWorkspace is a workspace as JSON shows it.
type placedWorkspace struct {
	fleet.Workspace
	Placements []fleet.Placement `json:"placements"`
}

func (a *app) listWorkspaces(ctx context.Context, _ []string) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	var items []placedWorkspace
	for _, w := range c.workspaces {
		items = append(items, placedWorkspace{w, append([]fleet.Placement{}, c.placementsOf(w.ID)...)})
	}
	list(a, items, "No workspaces.", []string{"ID", "NAME", "NODE", "PATH"}, func(w placedWorkspace) (rows [][]term.Cell) {
		if w.Archived() {
			w.Name += " (archived)"
		}
		if len(w.Placements) == 0 {
			return row(short(w.ID), w.Name, "", "")
		}
		for _, p := range w.Placements {
			rows = append(rows, term.Cells(short(w.ID), w.Name, c.nodeName(p.NodeID), p.LocalPath))
		}
		return rows
	})
	return nil
}

func (a *app) addWorkspace(ctx context.Context, name, path, nodeRef string) error {
	if path == "" && nodeRef == "" {
		w, err := a.host.CreateWorkspace(ctx, fleet.NameRequest{Name: name})
		if err == nil {
			a.done(placedWorkspace{w, []fleet.Placement{}}, "Created the workspace %s. Give it a folder with `%s`.", w.Name, a.hint("workspaces", "place", w.Name, "PATH"))
		}
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	s, err := c.placeAt(ctx, fleet.Workspace{Name: name}, path, nodeRef)
	if err == nil {
		a.done(placedWorkspace{s.workspace, []fleet.Placement{s.placement}}, "Created the workspace %s at %s on %s.", s.workspace.Name, s.placement.LocalPath, s.node.Name)
	}
	return err
}

func (c *catalog) placeAt(ctx context.Context, w fleet.Workspace, path, nodeRef string) (s site, err error) {
	s.workspace = w
	if s.node, err = c.chooseNode(nodeRef, nil); err != nil {
		return s, err
	}
	if s.placement.LocalPath, err = c.pathOn(s.node, path); err != nil {
		return s, err
	}
	err = c.app.establish(ctx, &s, func() error { return nil })
	return s, err
}

// pathOn makes a path absolute if it is on this machine. Another machine's path is for its Node to judge.
func (c *catalog) pathOn(node fleet.Node, path string) (string, error) {
	switch {
	case c.isLocal(node):
		return c.app.folder(cmp.Or(path, "."))
	case path == "":
		return "", usagef("%s is another machine, so give the folder's absolute path on it", node.Name)
	}
	return path, nil
}

func (e workspaceEdit) rename(ctx context.Context) error {
	w, err := e.app.host.RenameWorkspace(ctx, e.target.ID, fleet.NameRequest{Name: e.arg})
	if err == nil {
		e.app.done(w, "The workspace %s is now named %s.", e.target.Name, w.Name)
	}
	return err
}

func (e workspaceEdit) remove(ctx context.Context) error {
	err := e.app.host.DeleteWorkspace(ctx, e.target.ID)
	if err == nil {
		e.app.done(deleted{e.target.ID, true}, "Deleted the workspace %s. Its folders are untouched.", e.target.Name)
	}
	return err
}

func (e workspaceEdit) place(ctx context.Context) error {
	s, err := e.placeAt(ctx, e.target, e.arg, e.nodeRef)
	if err == nil {
		e.report(s.node, s.placement)
	}
	return err
}

func (e workspaceEdit) report(node fleet.Node, p fleet.Placement) {
	e.app.done(p, "The workspace %s is at %s on %s.", e.target.Name, p.LocalPath, node.Name)
}

// placed returns the workspace's placement on the chosen Node.
func (e workspaceEdit) placed() (site, error) {
	placements := e.placementsOf(e.target.ID)
	node, err := e.chooseNode(e.nodeRef, placements)
	if err != nil {
		return site{}, err
	}
	if placements = on(node, placements); len(placements) == 0 {
		return site{}, fleet.Errorf(fleet.ErrNotFound, "the workspace %s has no folder on %s: see `%s`, and choose the Node with --node",
			e.target.Name, node.Name, e.app.hint("workspaces"))
	}
	return e.siteOf(node, placements[0]), nil
}

func (e workspaceEdit) repoint(ctx context.Context) error {
	s, err := e.placed()
	if err != nil {
		return err
	}
	path, err := e.pathOn(s.node, e.arg)
	if err != nil {
		return err
	}
	p, err := e.app.host.RepointPlacement(ctx, s.placement.ID, fleet.RepointRequest{LocalPath: path})
	if err == nil {
		e.report(s.node, p)
	}
	return err
}

func (e workspaceEdit) unplace(ctx context.Context) error {
	s, err := e.placed()
	if err != nil {
		return err
	}
	if err = e.app.host.DeletePlacement(ctx, s.placement.ID); err == nil {
		e.app.done(deleted{s.placement.ID, true}, "Took the workspace %s off %s. The folder %s is untouched.", e.target.Name, s.node.Name, s.placement.LocalPath)
	}
	return err
}
