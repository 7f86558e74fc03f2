package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const rulesHelp = `Rules answer approvals for you: allow, ask or deny. Deny beats ask, which beats allow.
They do not apply to YOLO sessions, whose agents do not ask.

COMMAND is the words of one command, in quotes. A last lone * stands for any further words.
A PATH is a glob under the session's folder, unless it is absolute or starts with ~/.`

// conditions is the flags that narrow a rule.
type conditions struct{ kind, path, workspace, node string }

func (f *conditions) addTo(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&f.kind, "kind", "", "only this `KIND` of tool: read, edit, delete, move, search, execute, fetch or other")
	flags.StringVar(&f.path, "path", "", "only files that match `PATH`, such as 'src/**'")
	flags.StringVar(&f.workspace, "workspace", "", "only in this `WORKSPACE`")
	flags.StringVar(&f.node, "node", "", "only on this `NODE`")
	return cmd
}

// rule returns what the flags and the arguments [EFFECT [COMMAND]] say.
func (f *conditions) rule(cmd *cobra.Command, c *catalog, args []string) (fleet.RuleRequest, error) {
	r := fleet.RuleRequest{Effect: fleet.Effect(strings.ToLower(optional(args, 0))), Command: optional(args, 1), Kind: f.kind, Path: f.path}
	if len(args) > 0 && !slices.Contains([]fleet.Effect{fleet.EffectAllow, fleet.EffectAsk, fleet.EffectDeny}, r.Effect) {
		return r, usagef("%q is not an effect: start with allow, ask or deny, as in `fleet rules add allow 'go test *'`", args[0])
	}
	if len(args) > 1 && r.Command == "" { // as from a variable that is not set
		return r, usagef("the command is empty; give one, or leave it out")
	}
	for name, value := range map[string]string{"kind": f.kind, "path": f.path, "workspace": f.workspace, "node": f.node} {
		if value == "" && cmd.Flags().Changed(name) { // to drop it would widen the rule
			return r, usagef("--%s is empty; give it a value, or leave it out", name)
		}
	}
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	if exists(r.Path) && exists(r.Command) && filepath.Dir(r.Path) == filepath.Dir(r.Command) {
		return r, usagef("your shell seems to have expanded the path into %q and %q; put it in single quotes", r.Path, r.Command)
	}
	if f.workspace != "" {
		w, err := c.workspace(f.workspace)
		if r.WorkspaceID = w.ID; err != nil {
			return r, err
		}
	}
	if f.node != "" {
		n, err := c.node(f.node)
		if r.NodeID = n.ID; err != nil {
			return r, err
		}
	}
	return r, nil
}

func (a *app) rulesCommand() *cobra.Command {
	var flags conditions
	withRule := func(use, summary, example string, run func(context.Context, *catalog, fleet.RuleRequest) error) *cobra.Command {
		var cmd *cobra.Command
		cmd = flags.addTo(a.command(use, summary, func(ctx context.Context, args []string) error {
			c, err := a.catalog(ctx)
			if err != nil {
				return err
			}
			r, err := flags.rule(cmd, c, args)
			if err != nil {
				return err
			}
			return run(ctx, c, r)
		}))
		cmd.Long, cmd.Example = summary+".\n\n"+rulesHelp, example
		return cmd
	}
	add := withRule("add EFFECT [COMMAND]", "Make a rule", `  fleet rules add allow 'go test *' --workspace shop
  fleet rules add allow --kind edit --path 'src/**'
  fleet rules add ask 'git push *'
  fleet rules add deny --path '~/.ssh/**'`, a.addRule)

	var typed string
	var limit int
	try := withRule("try [EFFECT] [COMMAND]", "Show what the rules would decide of past approvals, and save nothing", `  fleet rules try                                the saved rules, on the latest approvals
  fleet rules try allow 'go test *'              with one more rule, on those that it concerns
  fleet rules try --on 'go vet ./... && make'    on a command of your own`, func(ctx context.Context, _ *catalog, r fleet.RuleRequest) error {
		return a.tryRules(ctx, r, typed, limit)
	})
	try.Flags().StringVar(&typed, "on", "", "try this `COMMAND` instead of past approvals")
	try.Flags().IntVar(&limit, "limit", 20, "show at most `N` approvals")

	remove := a.command("rm RULE...", "Delete rules, each named by the start of its id or by its command or path", a.removeRules)
	remove.Aliases = []string{"delete", "remove"}
	cmd := a.listCommand("rules", "List the rules that answer approvals for you", a.listRules, add, remove, try)
	cmd.Aliases, cmd.Long, cmd.Example = []string{"rule"}, rulesHelp, add.Example
	return cmd
}

func (a *app) listRules(ctx context.Context, _ []string) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	rules, err := fleet.All(ctx, a.host.Rules)
	if err != nil {
		return err
	}
	empty := "No rules, so every approval asks. Make one with `" + a.hint("rules", "add", "allow", "go test *") + "`."
	list(a, rules, empty, []string{"ID", "EFFECT", "WHAT", "WHERE", "BY"}, func(r fleet.Rule) [][]term.Cell {
		what := strings.TrimPrefix(r.String(), string(r.Effect)+" ")
		return row(short(r.ID), string(r.Effect), term.RevealLine(what), c.scope(r.RuleRequest), r.CreatedBy)
	})
	return nil
}

func (c *catalog) scope(r fleet.RuleRequest) string {
	var where []string
	if r.WorkspaceID != "" {
		where = append(where, "in "+c.workspaceName(r.WorkspaceID))
	}
	if r.NodeID != "" {
		where = append(where, "on "+c.nodeName(r.NodeID))
	}
	return cmp.Or(strings.Join(where, " "), "everywhere")
}

func (a *app) addRule(ctx context.Context, c *catalog, req fleet.RuleRequest) error {
	r, err := a.host.CreateRule(ctx, req)
	if err == nil {
		a.done(r, "Rule %s: %s, %s.", short(r.ID), r.String(), c.scope(r.RuleRequest))
	}
	return err
}

func (a *app) removeRules(ctx context.Context, refs []string) error {
	rules, err := fleet.All(ctx, a.host.Rules)
	if err != nil {
		return err
	}
	var chosen []fleet.Rule
	for _, ref := range refs { // all are found before any is deleted
		r, err := pick("rule", ref, a.hint("rules"), rules, func(r fleet.Rule) candidate {
			return candidate{r.ID, cmp.Or(r.Command, r.Path), string(r.Effect)}
		})
		if err != nil {
			return err
		}
		if !slices.Contains(chosen, r) {
			chosen = append(chosen, r)
		}
	}
	for _, r := range chosen {
		if err := a.host.DeleteRule(ctx, r.ID); err != nil {
			return err
		}
		a.done(deleted{r.ID, true}, "Deleted the rule %s: %s.", short(r.ID), r.String())
	}
	return nil
}

func (a *app) tryRules(ctx context.Context, r fleet.RuleRequest, typed string, limit int) error {
	var draft *fleet.RuleRequest
	switch {
	case limit < 1:
		return usagef("--limit must be 1 or more")
	case r.Effect != "":
		draft = &r
	case r.Kind != "" || r.Path != "" || typed == "" && r != fleet.RuleRequest{}:
		return usagef("those flags describe a rule, so give its effect too: allow, ask or deny")
	}
	if typed != "" {
		ruling, err := a.host.CheckRules(ctx, fleet.CheckRequest{Rule: draft, Command: typed, WorkspaceID: r.WorkspaceID, NodeID: r.NodeID})
		if err == nil {
			a.done(ruling, "%s  %s", ruling.Effect, render.Why(ruling))
		}
		return err
	}
	var trials []fleet.Trial
	for paging := (fleet.PageRequest{}); ; {
		paging.Limit = min(limit-len(trials), fleet.MaxPageSize)
		page, err := a.host.TryRules(ctx, paging, fleet.TrialRequest{Rule: draft, Matching: draft != nil})
		if err != nil {
			return err
		}
		if trials, paging.Cursor = append(trials, page.Items...), page.Next; page.Next == "" || len(trials) >= limit {
			break
		}
	}
	none := "There is no past approval to try the rules on."
	if draft != nil {
		none = "That rule matches no past approval."
	}
	list(a, trials, none, []string{"WHEN", "REQUEST", "WAS", "NOW", "WHY"}, func(t fleet.Trial) [][]term.Cell {
		was := string(t.Approval.Status)
		if t.Approval.DecidedBy != "" && t.Approval.Status != fleet.Expired {
			was += " by " + t.Approval.DecidedBy
		}
		what := cmp.Or(t.Approval.Command, t.Approval.Kind+" "+cmp.Or(optional(t.Approval.Paths, 0), t.Approval.Title))
		return row(ago(t.Approval.CreatedAt), term.Short(term.Reveal(what), 60), was, string(t.Ruling.Effect), render.Why(t.Ruling))
	})
	return nil
}
