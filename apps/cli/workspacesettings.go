package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const workspaceSettingsHelp = `Show what a workspace says about its worktrees, or change what the flags name.

The set-up command runs once in each worktree, before its first agent starts, with
FLEET_PLACEMENT_PATH naming the placement's folder. An empty value removes a setting.`

func (a *app) workspaceSettingsCommand() *cobra.Command {
	var given fleet.WorktreeSettings
	var cmd *cobra.Command
	cmd = a.command("settings WORKSPACE", "Show or change how a workspace's worktrees are made", func(ctx context.Context, args []string) error {
		c, err := a.catalog(ctx)
		if err != nil {
			return err
		}
		w, err := c.workspace(args[0])
		if err != nil {
			return err
		}
		s, changed := w.Worktrees, cmd.Flags().Changed
		if changed("base") {
			s.Base = given.Base
		}
		if changed("copy") {
			s.Copy = given.Copy
		}
		if changed("setup") {
			s.Setup = given.Setup
		}
		if changed("push-base") {
			s.PushBase = given.PushBase
		}
		if slices.ContainsFunc([]string{"base", "copy", "setup", "push-base"}, changed) {
			if w, err = a.host.SetWorktreeSettings(ctx, w.ID, s); err != nil {
				return err
			}
		}
		s = w.Worktrees
		a.facts(s, "base", cmp.Or(s.Base, "(the repository's default)"), "copy", cmp.Or(strings.Join(s.Copy, "\n"), "(nothing)"),
			"setup", cmp.Or(s.Setup, "(none)"), "push-base", fmt.Sprint(s.PushBase))
		return nil
	})
	cmd.Long = workspaceSettingsHelp
	cmd.Example = `  fleet workspaces settings shop
  fleet workspaces settings shop --copy .env --copy 'config/*.local.yml' --setup 'npm ci'
  fleet workspaces settings shop --setup '' --push-base=false`
	flags := cmd.Flags()
	flags.StringVar(&given.Base, "base", "", "the `BRANCH` that they start from and are integrated into")
	flags.StringArrayVar(&given.Copy, "copy", nil, "a `FILE` or pattern to copy in; repeat it to give the whole list")
	flags.StringVar(&given.Setup, "setup", "", "the shell `COMMAND` that sets each up")
	flags.BoolVar(&given.PushBase, "push-base", false, "push the base after each integration")
	return cmd
}

// facts prints a value to a program, or to a person pairs of a name and a text, but for those with no text.
func (a *app) facts(value any, pairs ...string) {
	if a.json {
		a.emit(value)
		return
	}
	for pair := range slices.Chunk(pairs, 2) {
		name := pair[0]
		for line := range strings.Lines(pair[1]) {
			a.Out.Row(a.Out.Paint(term.Dim, fmt.Sprintf("%-12s", name)) + term.Line(strings.TrimSuffix(line, "\n")))
			name = ""
		}
	}
}

func (e workspaceEdit) archive(ctx context.Context) error {
	w, err := e.app.host.ArchiveWorkspace(ctx, e.target.ID)
	if refusal, ok := errors.AsType[*fleet.Error](err); ok && len(refusal.Blockers) > 0 && !e.app.json {
		lines := []string{"the workspace " + term.Line(e.target.Name) + " has live work, which must end before it is archived:"}
		for _, b := range refusal.Blockers {
			lines = append(lines, "  "+term.Line(fmt.Sprintf("%s  the %s %q %s", short(b.ID), b.Resource, b.Name, b.Reason)))
		}
		return &failure{exitRefused, refusal.Code, strings.Join(lines, "\n")}
	}
	if err == nil {
		e.app.done(w, "Archived the workspace %s. It takes no new work until `%s`.", w.Name, e.app.hint("workspaces", "unarchive", w.Name))
	}
	return err
}

func (e workspaceEdit) unarchive(ctx context.Context) error {
	w, err := e.app.host.UnarchiveWorkspace(ctx, e.target.ID)
	if err == nil {
		e.app.done(w, "The workspace %s takes new work.", w.Name)
	}
	return err
}
