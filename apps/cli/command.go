package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const rootHelp = `Start, watch and steer coding agents on any of your machines.

On the Host's machine there is nothing to set up. Elsewhere, run "fleet login URL" once.
A name, or the start of an id, works wherever an id does.`

func (a *app) rootCommand() *cobra.Command {
	var version bool
	root := &cobra.Command{
		Use:  "fleet",
		Long: rootHelp,
		Example: `  fleet run "Fix the failing test"       one turn in this folder
  fleet run --keep --name api "Plan it"  a session that stays for follow-ups
  fleet send --wait api "Now do it"
  fleet ls`,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !version {
				return cmd.Help()
			}
			a.done(map[string]string{"version": fleet.Version()}, "fleet %s", fleet.Version())
			return nil
		},
	}
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		// pflag spells this out after every switch. Spaces in its place keep the columns.
		const noise = "[=true|false]"
		a.Out.Print(cmp.Or(cmd.Long, cmd.Short) + "\n\n" + strings.ReplaceAll(cmd.UsageString(), noise, strings.Repeat(" ", len(noise))))
	})
	root.Flags().BoolVar(&version, "version", false, "print the version")
	flags := root.PersistentFlags()
	flags.StringVar(&a.flags.url, "url", "", "the Host's `URL` (or FLEET_HOST_URL)")
	flags.StringVar(&a.flags.token, "token", "", "its API `TOKEN` (or FLEET_TOKEN)")
	flags.StringVar(&a.flags.dataDir, "data-dir", "", "use the Host that runs on this machine in `DIR`")
	flags.BoolVar(&a.json, "json", false, "print JSON, one object to a line")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Sessions", a.runCommand(), a.lsCommand(), a.logsCommand(), a.searchCommand(), a.showCommand(), a.sendCommand(), a.queueCommand(),
		a.cancelCommand(), a.stopCommand(), a.resumeCommand(), a.compactCommand(), a.usageCommand(), a.openCommand(),
		a.renameCommand(), a.dismissCommand(), a.clearCommand())
	group("Files", a.filesCommand())
	group("Worktrees", a.worktreesCommand(), a.reviewCommand())
	group("Terminals", a.terminalsCommand())
	group("To and from a terminal", a.agentSessionsCommand(), a.adoptCommand(), a.followCommand(), a.resumeInTerminalCommand())
	group("What needs you", a.approvalsCommand(), a.decideCommand(fleet.AllowOnce), a.decideCommand(fleet.Deny), a.rulesCommand(),
		a.questionsCommand(), a.answerCommand(), a.signalsCommand())
	group("Set-up", a.nodesCommand(), a.workspacesCommand(), a.settingsCommand(), a.webhooksCommand(), a.pushCommand(), a.loginCommand(), a.logoutCommand())
	return root
}

type action func(ctx context.Context, args []string) error

// command makes a command that needs a Host.
func (a *app) command(use, summary string, run action) *cobra.Command {
	return a.localCommand(use, summary, func(ctx context.Context, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// localCommand makes a command whose usage line, such as "send SESSION [PROMPT...]", also checks its arguments.
func (a *app) localCommand(use, summary string, run action) *cobra.Command {
	params := strings.Fields(use)[1:]
	required := slices.DeleteFunc(slices.Clone(params), func(p string) bool { return p[0] == '[' })
	variadic := strings.Contains(use, "...")
	return &cobra.Command{
		Use: use, Short: summary, SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) < len(required):
				return fmt.Errorf("%s is missing: the form is `%s %s`", strings.TrimSuffix(required[len(args)], "..."), cmd.Parent().CommandPath(), use)
			case len(args) <= len(params) || variadic:
				return nil
			case cmd.HasSubCommands():
				var names []string
				for _, sub := range cmd.Commands() {
					names = append(names, sub.Name())
				}
				return fmt.Errorf("`%s` has no command %q: it has %s", cmd.CommandPath(), args[0], strings.Join(names, ", "))
			}
			return fmt.Errorf("%q is one argument too many: the form is `%s %s`, with quotes around anything that has spaces", args[len(params)], cmd.Parent().CommandPath(), use)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a.ran = true
			return run(cmd.Context(), args)
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(params) == 0 || len(args) >= len(params) && !variadic {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.complete(cmd.Context(), params[min(len(args), len(params)-1)])
		},
	}
}

// listCommand makes a command that lists things, and holds the commands that change them.
func (a *app) listCommand(use, summary string, run action, others ...*cobra.Command) *cobra.Command {
	cmd := a.command(use, summary, run)
	explicit := a.command("list"+strings.TrimPrefix(use, cmd.Name()), summary, run)
	explicit.Aliases = []string{"ls"}
	cmd.AddCommand(append(others, explicit)...)
	return cmd
}

// complete offers a shell the values of a parameter.
func (a *app) complete(ctx context.Context, param string) (words []string, _ cobra.ShellCompDirective) {
	if strings.Contains(param, "PATH") {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	switch {
	case a.connect() != nil:
	case strings.Contains(param, "SESSION"):
		page, _ := a.host.Sessions(ctx, fleet.SessionFilter{}, fleet.PageRequest{})
		for _, s := range page.Items {
			words = append(words, term.Line(cmp.Or(s.Name, short(s.ID)))+"\t"+term.Line(string(s.State)+" "+s.Title))
		}
	case strings.Contains(param, "WORKTREE"):
		page, _ := a.host.Worktrees(ctx, fleet.WorktreeFilter{}, fleet.PageRequest{})
		for _, w := range page.Items {
			words = append(words, term.Line(w.Branch)+"\t"+term.Line(w.Name))
		}
	case param == "NODE":
		page, _ := a.host.Nodes(ctx, fleet.PageRequest{})
		for _, n := range page.Items {
			words = append(words, term.Line(n.Name))
		}
	case param == "WORKSPACE":
		page, _ := a.host.Workspaces(ctx, fleet.PageRequest{})
		for _, w := range page.Items {
			words = append(words, term.Line(w.Name))
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

// optional returns an argument that may be absent.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
