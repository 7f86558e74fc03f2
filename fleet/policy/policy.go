// Package policy decides approvals by rules. It does no I/O and reads no clock.
//
// Deny beats ask, which beats allow, and the order of rules means nothing. Allowing is
// strict: it takes only what is certain to be read as the rule has it, by bash, dash and
// zsh alike, or on Windows by PowerShell. Denying and asking are generous: they look
// through quotes, substitutions and wrappers such as sudo.
//
// A Node calls [Locate] to learn where an approval's paths lead. The Host passes
// the approval, with that result, to [Set.Decide].
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	// A ruling names at most this many rules.
	maxNamed = 20
	// One decision compares at most this many words and paths with patterns. Past that it asks.
	maxSteps = 4 << 20

	tooMuch = "It is too long or too intricate to check."
)

// Set is rules that are ready to decide. It never changes, and its zero value has none.
type Set struct{ rules []*rule }

// New returns the set of some rules, each of which has passed [Clean].
func New(rules ...fleet.Rule) Set { return Set{}.With(rules...) }

// With returns the set with more rules, in place of any that have their ids.
func (s Set) With(rules ...fleet.Rule) Set {
	all := slices.Clone(s.rules)
	for _, r := range rules {
		if at, found := slices.BinarySearchFunc(all, r.ID, byID); found {
			all[at] = compile(r)
		} else {
			all = slices.Insert(all, at, compile(r))
		}
	}
	return Set{all}
}

func byID(r *rule, id string) int { return strings.Compare(r.ID, id) }

// Rule returns one of the set's rules.
func (s Set) Rule(id string) (r fleet.Rule, found bool) {
	at, found := slices.BinarySearchFunc(s.rules, id, byID)
	if found {
		r = s.rules[at].Rule
	}
	return r, found
}

// Without returns the set without a rule.
func (s Set) Without(id string) Set {
	return Set{slices.DeleteFunc(slices.Clone(s.rules), func(r *rule) bool { return r.ID == id })}
}

// Rules returns the set's rules, by id.
func (s Set) Rules() []fleet.Rule {
	rules := make([]fleet.Rule, len(s.rules))
	for i, r := range s.rules {
		rules[i] = r.Rule
	}
	return rules
}

// Request is an approval to decide, and where its session is.
type Request struct {
	// Approval is judged by its Kind, Command, Input, Truncated and Resolved, and never by its title.
	Approval            fleet.Approval
	WorkspaceID, NodeID string
	// Opinion counts as one more rule, which matches.
	Opinion fleet.Opinion
}

// Decide returns what the rules make of a request. If it only lacks rules that allow it,
// always has the narrowest that would. A rule's text in the ruling leaves out its workspace and Node.
func (s Set) Decide(req Request) (ruling fleet.Ruling, always []fleet.RuleRequest) {
	c := newCall(req)
	byEffect := map[fleet.Effect][]*rule{}
	for _, r := range s.rules {
		if (r.WorkspaceID == "" || r.WorkspaceID == req.WorkspaceID) && (r.NodeID == "" || r.NodeID == req.NodeID) {
			byEffect[r.Effect] = append(byEffect[r.Effect], r)
		}
	}
	verdict := func(effect fleet.Effect, by []*rule, reason string) fleet.Ruling {
		ruling := fleet.Ruling{Effect: effect, Reason: reason, Opinion: req.Opinion}
		for _, r := range by[:min(len(by), maxNamed)] {
			ruling.Rules = append(ruling.Rules, fleet.RuleRef{ID: r.ID, Text: r.String()})
		}
		return ruling
	}
	opinion := func(effect fleet.Effect) string {
		if req.Opinion.Effect != effect {
			return ""
		}
		return fmt.Sprintf("The decider says %s: %s", effect, cmp.Or(req.Opinion.Reason, "it gave no reason."))
	}

	for _, effect := range []fleet.Effect{fleet.EffectDeny, fleet.EffectAsk} {
		caught := slices.DeleteFunc(byEffect[effect], func(r *rule) bool { return !r.catches(c) })
		if len(caught) > 0 || req.Opinion.Effect == effect {
			return verdict(effect, caught, opinion(effect)), nil
		}
	}
	if obstacle := c.obstacle(); obstacle != "" {
		return verdict(fleet.EffectAsk, nil, obstacle), nil
	}
	parts := c.parts()
	used, lacking := c.allowedBy(byEffect[fleet.EffectAllow], parts)
	switch {
	case c.steps < 0:
		return verdict(fleet.EffectAsk, nil, tooMuch), nil
	case len(lacking) == 0:
		return verdict(fleet.EffectAllow, used, opinion(fleet.EffectAllow)), nil
	case req.Opinion.Effect == fleet.EffectAllow:
		return verdict(fleet.EffectAllow, nil, opinion(fleet.EffectAllow)), nil
	}
	return verdict(fleet.EffectAsk, nil, c.why(lacking[0], len(parts) == 1)), c.suggest(lacking, req.WorkspaceID)
}

// excerpt makes an agent's text short enough to quote in a reason.
func excerpt(text string) string {
	const most = 80
	if runes := []rune(text[:min(len(text), 4*most+4)]); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return "“" + strings.Join(strings.Fields(text), " ") + "”"
}
