package policy

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	execute = "execute"
	other   = "other"
)

func knownKind(kind string) bool {
	switch kind {
	case execute, "think", "fetch", "switch_mode", other:
		return true
	}
	return fileKind(kind)
}

// fileKind reports whether all that a kind of call does is to its paths.
func fileKind(kind string) bool {
	return slices.Contains([]string{"read", "edit", "delete", "move", "search"}, kind)
}

func invalid(format string, args ...any) error {
	return fleet.Errorf(fleet.ErrInvalid, format, args...)
}

// Clean returns a rule in the form in which it is kept, so that two that say the same are
// equal. It refuses one that could never match, and an allow with no condition.
func Clean(r fleet.RuleRequest) (_ fleet.RuleRequest, err error) {
	for _, condition := range []string{r.Kind, r.Command, r.Path} {
		if condition != "" && strings.TrimSpace(condition) == "" { // to drop it would widen the rule
			return r, invalid("a condition is blank; fill it in, or leave it out")
		}
	}
	r.Kind, r.Command, r.Path = strings.ToLower(strings.TrimSpace(r.Kind)), strings.TrimSpace(r.Command), strings.TrimSpace(r.Path)
	allow := r.Effect == fleet.EffectAllow
	switch {
	case !allow && r.Effect != fleet.EffectAsk && r.Effect != fleet.EffectDeny:
		return r, invalid("a rule's effect must be allow, ask or deny")
	case r == fleet.RuleRequest{Effect: fleet.EffectAllow}:
		return r, invalid("this rule would allow everything, everywhere; give it a command, a path, a kind, a workspace or a Node")
	case r.Kind != "" && !knownKind(r.Kind):
		return r, invalid("%s is not a kind of tool; write read, edit, delete, move, search, execute, think, fetch, switch_mode or other", excerpt(r.Kind))
	case len(r.Command) > fleet.MaxPatternBytes || len(r.Path) > fleet.MaxPatternBytes:
		return r, invalid("a pattern can have at most %d bytes; shorten it with a *", fleet.MaxPatternBytes)
	case !utf8.ValidString(r.Command) || !utf8.ValidString(r.Path) || hasControl(r.Command) || hasControl(r.Path):
		return r, invalid("the pattern has a control character, or is not UTF-8; type it again")
	case r.Command != "" && r.Kind != "" && r.Kind != execute:
		return r, invalid("only the kind execute has a command; leave out the kind, or the command")
	case allow && r.Path != "" && (r.Command != "" || r.Kind == execute):
		return r, invalid("a path never allows a command, which can touch any file; leave out the path")
	}
	if r.Command != "" {
		r.Kind = ""
		if r.Command, err = cleanPattern(r.Command, allow); err != nil {
			return r, err
		}
	}
	if r.Path != "" {
		r.Path, err = cleanGlob(r.Path)
	}
	return r, err
}

// rule is a rule with its patterns read.
type rule struct {
	fleet.Rule
	posix, windows pattern
	glob           glob
}

func compile(r fleet.Rule) *rule {
	compiled := &rule{Rule: r, glob: newGlob(r.Path)}
	if r.Command != "" {
		compiled.posix, compiled.windows = posixPattern(r.Command), windowsPattern(r.Command)
	}
	return compiled
}

func (r *rule) pattern(c *call) *pattern {
	if c.windows {
		return &r.windows
	}
	return &r.posix
}

// catches reports whether a deny or an ask applies to any part of a call.
func (r *rule) catches(c *call) bool {
	return (r.Kind == "" || r.Kind == c.kind || r.Kind == other && !knownKind(c.kind) || r.Kind == execute && c.runs()) &&
		(r.Command == "" || r.catchesCommand(c)) && (r.Path == "" || r.catchesPath(c))
}

func (r *rule) catchesCommand(c *call) bool {
	if c.script == nil {
		return false
	}
	p := r.pattern(c)
	for _, words := range c.script.running(p.program) {
		if c.spend(len(words)*len(p.words)) && p.catches(words) {
			return true
		}
	}
	return false
}

func (r *rule) catchesPath(c *call) bool {
	return slices.ContainsFunc(c.everyName(), func(n name) bool { return c.spend(pathSteps) && r.glob.catches(n) })
}

// allows reports whether an allow covers one part of a call.
func (r *rule) allows(c *call, p *part) bool {
	switch {
	case r.Kind != "" && r.Kind != c.kind, !r.glob.spells(p.guards):
		return false
	case r.Command != "":
		return p.words != nil && !p.elsewhere && c.kind == execute && c.spend(1) && r.pattern(c).allows(p.compared)
	case r.Path != "":
		return p.names != nil && (r.Kind != "" || fileKind(c.kind)) &&
			slices.ContainsFunc(p.names, func(n name) bool { return c.spend(pathSteps) && r.glob.allows(n, c.windows) })
	}
	return true
}
