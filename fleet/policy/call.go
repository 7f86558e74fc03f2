package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/fleet"
)

// call is an approval, read once for all the rules.
type call struct {
	site
	kind      string
	truncated bool
	script    *script // nil if it has no command
	supposed  bool    // the script is only an argument of some other tool
	steps     int     // what is left of maxSteps
	names     []name  // see everyName
}

func newCall(req Request) *call {
	a := req.Approval
	resolved := cmp.Or(a.Resolved, &fleet.Resolution{Doubt: "Its Node did not say where its paths lead."})
	c := &call{site: newSite(resolved), kind: a.Kind, truncated: a.Truncated, steps: maxSteps}
	if command := commandIn(a); command != "" {
		c.script, c.supposed = readScript(command, c.windows), a.Command == ""
	}
	return c
}

// commandIn returns an approval's command, or else the argument of that name. An agent need not give a tool's kind,
// and an MCP tool may run a shell too. So such an argument can be denied or asked about, but no command rule allows it.
func commandIn(a fleet.Approval) string {
	if a.Command != "" {
		return a.Command
	}
	argument := gjson.GetBytes(a.Input, "command")
	if !argument.IsArray() {
		return argument.Str
	}
	var words []string
	for _, word := range argument.Array() {
		words = append(words, word.String())
	}
	return exactPattern(words, false)
}

// runs reports whether the call is known to be a shell command.
func (c *call) runs() bool { return c.script != nil && !c.supposed }

func (c *call) spend(steps int) bool {
	c.steps -= steps
	return c.steps >= 0
}

// everyName returns all that the call's paths are called, for a deny or an ask to match.
func (c *call) everyName() []name {
	if c.names == nil {
		seen := map[string]bool{"": true}
		for _, t := range slices.Concat(c.Dirs, c.Paths, c.Named) {
			for _, path := range append([]string{t.Path, t.Real}, t.Via...) {
				if !seen[path] {
					seen[path] = true
					c.names = append(c.names, c.looseNames(path)...)
				}
			}
		}
	}
	return c.names
}

// obstacle says why no rule can allow the call, if that is so.
func (c *call) obstacle() string {
	switch {
	case c.truncated:
		return "It was too large to keep whole."
	case !c.runs() && c.kind == execute:
		return "The agent did not say which command it would run."
	case c.script != nil && c.script.obstacle != "":
		return c.script.obstacle
	case c.Doubt != "":
		return c.Doubt
	case !c.runs() && len(c.Paths) == 0 && fileKind(c.kind) && c.kind != "search":
		return "The agent did not say which files it would touch."
	}
	for _, t := range slices.Concat(c.Dirs, c.Paths, c.Named) {
		switch {
		case t.Private:
			return excerpt(t.Path) + " is in one of Fleet's own data folders."
		case t.Real == "":
			return "Its Node cannot tell where " + excerpt(t.Path) + " leads."
		}
	}
	for _, t := range c.Paths {
		switch {
		case t.HoldsPrivate:
			return excerpt(t.Path) + " holds one of Fleet's own data folders."
		case c.windows && asWindowsOpens(t.Path) != t.Path:
			return "Windows may take " + excerpt(t.Path) + " for another name."
		}
	}
	for _, dir := range c.Dirs {
		if _, inside := c.under(c.Folder.Real, dir.Real); !inside {
			return "It would run in " + excerpt(dir.Real) + ", outside the session's folder."
		}
	}
	return ""
}

// part is one of the things in a call that must each be allowed: a command, a path, or else the whole.
type part struct {
	words     []string
	compared  []string // the words, as patterns are compared with them
	elsewhere bool     // its program is a relative path, from a folder that is not the session's
	names     []name   // all of one path
	guards    []string // what a rule must name, to allow a change to that path
}

// why says what keeps a part from being allowed, unless that would only repeat the whole call.
func (c *call) why(p *part, alone bool) string {
	switch {
	case p.elsewhere:
		return excerpt(p.words[0]) + " would run from another folder, so it is not the program that a rule names."
	case p.guards != nil:
		return "A change to " + excerpt(p.names[0].shortest()) + " can make programs run unasked, so a rule must name " + excerpt(p.guards[len(p.guards)-1]) + " to allow it."
	case c.supposed && !fileKind(c.kind):
		return "The agent does not call this a shell command, so no rule for a command allows it."
	case alone:
		return ""
	case p.words != nil:
		return "No rule allows " + excerpt(strings.Join(p.words, " ")) + "."
	}
	return "No rule allows " + excerpt(p.names[0].shortest()) + "."
}

func (c *call) parts() (parts []*part) {
	if c.runs() {
		moved := slices.ContainsFunc(c.Dirs, func(dir fleet.Target) bool { return dir.Real != c.Folder.Real })
		for _, words := range c.script.commands {
			program := c.slashed(words[0])
			parts = append(parts, &part{
				words: words, compared: foldWords(words, c.windows), elsewhere: moved && strings.Contains(program, "/") && !c.absolute(program),
			})
		}
		return parts
	}
	// A tool may replace a link instead of following it, so both ends count.
	for _, t := range c.Paths {
		for _, path := range slices.Compact([]string{t.Path, t.Real}) {
			p := &part{names: c.namesOf(path)}
			if c.kind != "read" && c.kind != "search" {
				p.guards = c.guardsOf(p.names[0])
			}
			parts = append(parts, p)
		}
	}
	if parts == nil {
		return []*part{{}}
	}
	return parts
}

// allowedBy returns the rules that allow some parts, and the parts that none allows.
func (c *call) allowedBy(allows []*rule, parts []*part) (used []*rule, lacking []*part) {
	for _, p := range parts {
		at := slices.IndexFunc(allows, func(r *rule) bool { return r.allows(c, p) })
		if at < 0 {
			lacking = append(lacking, p)
		} else if !slices.Contains(used, allows[at]) {
			used = append(used, allows[at])
		}
		if c.steps < 0 {
			break
		}
	}
	return used, lacking
}

// suggest returns a rule for exactly each of some parts, or nothing if one of them can have none.
func (c *call) suggest(lacking []*part, workspaceID string) (rules []fleet.RuleRequest) {
	for _, p := range lacking {
		r := fleet.RuleRequest{Effect: fleet.EffectAllow, WorkspaceID: workspaceID}
		switch {
		case p.words != nil:
			r.Command = exactPattern(p.words, c.windows)
		case p.names != nil && fileKind(c.kind):
			r.Kind, r.Path = c.kind, exactGlob(p.names[0])
		default:
			return nil // a rule for its whole kind would be far more than "this"
		}
		r, err := Clean(r)
		if err != nil || !compile(fleet.Rule{RuleRequest: r}).allows(c, p) {
			return nil
		}
		if !slices.Contains(rules, r) {
			rules = append(rules, r)
		}
		if len(rules) > fleet.MaxAlways {
			return nil
		}
	}
	return rules
}
