package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// locator finds the folder that a reference means.
type locator func(ctx context.Context, c *catalog, ref string) (nodeID, path string, _ error)

// vscodeCommand makes a command that opens a folder in VS Code: directly if its Node is this machine, and otherwise over SSH.
func (a *app) vscodeCommand(use, summary string, locate locator) *cobra.Command {
	var sshHost string
	var printing bool
	cmd := a.command(use, summary, func(ctx context.Context, args []string) error {
		c, err := a.catalog(ctx)
		if err != nil {
			return err
		}
		nodeID, path, err := locate(ctx, c, args[0])
		if err != nil {
			return err
		}
		node, err := c.node(nodeID)
		if err != nil {
			return err
		}
		links, err := node.VSCode(path, sshHost)
		if err != nil {
			return err
		}
		link, remote := links.Local, sshHost != "" || !c.isLocal(node)
		if remote {
			link = links.SSH
		}
		switch set := a.hint("nodes", "ssh-host", node.Name, "HOST"); {
		case link == "":
			return usagef("%s is another machine and has no SSH host: give one with --ssh, or store it with `%s`", node.Name, set)
		case remote && cmp.Or(sshHost, node.SSHHost) == "":
			a.note(term.Dim, "The SSH host %s is a guess. Give another with --ssh, or store it with `%s`.", links.SSHHost, set)
		}
		if a.done(map[string]string{"url": link}, "%s", link); printing || a.json || !a.Terminal {
			return nil
		}
		if err := browser.OpenURL(link); err != nil {
			return &failure{exitFailed, errOutput, fmt.Sprintf("cannot open that link here (%v); open it on a computer that has VS Code", err)}
		}
		return nil
	})
	cmd.Flags().StringVar(&sshHost, "ssh", "", "connect to this SSH `HOST` (default: the Node's, unless it is this machine)")
	cmd.Flags().BoolVar(&printing, "print", false, "only print the link")
	return cmd
}

func (a *app) openCommand() *cobra.Command {
	cmd := a.vscodeCommand("open SESSION", "Open a session's folder in VS Code", func(ctx context.Context, c *catalog, ref string) (string, string, error) {
		s, err := a.session(ctx, ref)
		if err == nil && s.WorktreeID != "" {
			return a.locateWorktree(ctx, c, s.WorktreeID)
		}
		return s.NodeID, s.LocalPath, err
	})
	cmd.Aliases = []string{"code"}
	cmd.Example = "  fleet open api\n  fleet open api --ssh dev@buildbox\n  fleet worktrees open fix-login\n  fleet workspaces open shop --node buildbox"
	return cmd
}

func (a *app) locateWorktree(ctx context.Context, _ *catalog, ref string) (nodeID, path string, _ error) {
	w, err := a.worktree(ctx, ref)
	if err == nil && w.State == fleet.WorktreeArchived {
		err = fleet.Errorf(fleet.ErrConflict, "the worktree %s is archived, and has no folder: run `%s` first", w.Name, a.hint("worktrees", "restore", short(w.ID)))
	}
	return w.NodeID, w.Path, err
}

func (a *app) openWorkspaceCommand(nodeRef *string) *cobra.Command {
	return a.vscodeCommand("open WORKSPACE", "Open a workspace's folder in VS Code", func(_ context.Context, c *catalog, ref string) (string, string, error) {
		w, err := c.workspace(ref)
		if err != nil {
			return "", "", err
		}
		if placements := c.placementsOf(w.ID); len(placements) == 1 && *nodeRef == "" {
			return placements[0].NodeID, placements[0].LocalPath, nil
		}
		s, err := workspaceEdit{catalog: c, target: w, nodeRef: *nodeRef}.placed()
		return s.node.ID, s.placement.LocalPath, err
	})
}

func (a *app) sshHostCommand() *cobra.Command {
	cmd := a.command("ssh-host NODE [HOST]", "Show or set how VS Code reaches a Node by SSH", func(ctx context.Context, args []string) error {
		n, err := a.node(ctx, args[0])
		if err == nil && len(args) > 1 {
			n, err = a.host.SetSSHHost(ctx, n.ID, fleet.SSHHostRequest{SSHHost: args[1]})
		}
		switch {
		case err != nil:
		case n.SSHHost != "":
			a.done(n, "%s is reached as %s.", n.Name, n.SSHHost)
		case n.Login != "":
			a.done(n, "%s has no SSH host, so %s is tried.", n.Name, n.Login)
		default:
			a.done(n, "%s has no SSH host.", n.Name)
		}
		return err
	})
	cmd.Example = "  fleet nodes ssh-host buildbox dev@10.0.0.7:2222\n  fleet nodes ssh-host buildbox \"\"      removes it"
	return cmd
}
