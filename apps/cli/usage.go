package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const unknown = "unknown"

func (a *app) usageCommand() *cobra.Command {
	var turns int
	cmd := a.command("usage SESSION", "Show a session's context, tokens and cost, and its account's limits", func(ctx context.Context, args []string) error {
		if turns < 1 || turns > fleet.MaxPageSize {
			return usagef("--turns takes a number from 1 to %d", fleet.MaxPageSize)
		}
		s, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		report, err := a.host.Usage(ctx, s.ID, fleet.PageRequest{Limit: turns})
		if err != nil {
			return err
		}
		if a.json {
			a.emit(report)
		} else {
			a.printUsage(report)
		}
		return nil
	})
	cmd.Long = "Show how full a session's context is, the tokens and money that it has used, and the\nlimits of its agent's account. What the agent does not report is shown as unknown."
	cmd.Example = "  fleet usage api\n  fleet usage api --turns 100 --json"
	cmd.Flags().IntVarP(&turns, "turns", "n", 10, "list the last `N` turns")
	return cmd
}

func (a *app) printUsage(r fleet.UsageReport) {
	fact := func(name, value string) {
		a.Out.Row(a.Out.Paint(term.Dim, fmt.Sprintf("%-9s", name)) + term.Line(cmp.Or(value, unknown)))
	}
	var used, tokens string
	if r.ContextSize > 0 {
		used = fmt.Sprintf("%d of %d tokens (%.0f%%)", r.ContextUsed, r.ContextSize, 100*float64(r.ContextUsed)/float64(r.ContextSize))
	}
	if t := r.Tokens; t != (fleet.Tokens{}) {
		tokens = fmt.Sprintf("%d fresh, %d cached, %d output", t.Input, t.Cached, t.Output)
		if r.Uncounted > 0 {
			tokens += ", without " + count(r.Uncounted, "turn") + " that the agent did not count"
		}
	}
	fact("Context", used)
	fact("Tokens", tokens)
	fact("Cost", money(r.Cost, r.Currency))
	if len(r.Account) == 0 {
		fact("Account", "")
	} else {
		fact("Account", "as reported "+ago(r.AccountAt))
	}
	for _, m := range r.Account {
		fact("", describeMeter(m))
	}
	if len(r.Turns) > 0 {
		var rows [][]term.Cell
		for _, t := range slices.Backward(r.Turns) {
			counts := []string{unknown, unknown, unknown}
			if t.Tokens != nil {
				counts = []string{strconv.FormatInt(t.Tokens.Input, 10), strconv.FormatInt(t.Tokens.Cached, 10), strconv.FormatInt(t.Tokens.Output, 10)}
			}
			rows = append(rows, term.Cells(ago(t.EndedAt), string(t.Outcome), counts[0], counts[1], counts[2], money(t.Cost, r.Currency), term.Short(t.Prompt, 48)))
		}
		a.Out.Print("\n")
		a.Out.Table([]string{"ENDED", "OUTCOME", "FRESH", "CACHED", "OUTPUT", "COST", "PROMPT"}, rows)
	}
	if r.Next != "" {
		a.note(term.Dim, "Earlier turns are left out: raise --turns.")
	}
	for _, name := range r.Commands {
		a.note(term.Dim, "The agent says more with: %s", a.hint("send", "--wait", short(r.SessionID), "/"+name))
	}
	if r.NearlyFull() {
		a.note(term.Yellow, "The context is nearly full. Continue in a fresh session with: %s", a.hint("compact", short(r.SessionID)))
	}
}

func money(cost float64, currency string) string {
	switch {
	case cost == 0:
		return ""
	case cost < 0.01:
		return fmt.Sprintf("%.4f %s", cost, currency)
	}
	return fmt.Sprintf("%.2f %s", cost, currency)
}

func describeMeter(m fleet.Meter) string {
	var parts []string
	if m.Percent != nil {
		parts = append(parts, fmt.Sprintf("%g%% used", *m.Percent))
	}
	if m.Used != nil && m.Limit != nil {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%g of %g %s", *m.Used, *m.Limit, m.Unit)))
	}
	if status := map[string]string{"ok": "within the limit", "warning": "near the limit", "exceeded": "used up"}[m.Status]; status != "" {
		parts = append(parts, status)
	}
	if wait := time.Until(m.ResetsAt); wait > 0 {
		parts = append(parts, "resets in "+render.Span(wait))
	} else if !m.ResetsAt.IsZero() {
		parts = []string{"reset since then"}
	}
	return strings.TrimPrefix(m.Pool+", "+m.Name, ", ") + ": " + cmp.Or(strings.Join(parts, ", "), unknown)
}
