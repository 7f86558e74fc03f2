package render

import (
	"slices"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// Why returns a ruling's rules or its reason as one harmless line, with ids as short as lists show them.
func Why(r fleet.Ruling) string {
	r.Rules = slices.Clone(r.Rules)
	for i, rule := range r.Rules {
		r.Rules[i].ID = rule.ID[:min(len(rule.ID), 8)]
	}
	return term.RevealLine(r.Why())
}

// Always prints, after a lead, the rules that always allowing an approval saves, if there are any.
func Always(out *term.Stream, lead string, rules []fleet.RuleRequest) {
	if len(rules) > 0 {
		out.Row("  " + lead)
	}
	for _, r := range rules {
		out.Row(gutter + term.RevealLine(r.String()))
	}
}
