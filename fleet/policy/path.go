package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	// What matching one path costs, against one word.
	pathSteps = 2
	// Each group of choices multiplies the work of a match.
	maxChoiceGroups = 3
)

// site is a Node's view of paths.
type site struct {
	*fleet.Resolution
	windows bool
}

func newSite(r *fleet.Resolution) site { return site{r, r.OS == "windows"} }

func (s site) slashed(p string) string {
	if s.windows {
		return strings.ReplaceAll(p, `\`, "/")
	}
	return p
}

func hasDrive(p string) bool { return len(p) >= 2 && p[1] == ':' && madeOf(p[:1], "") }

func (s site) absolute(p string) bool { return strings.HasPrefix(p, "/") || s.windows && hasDrive(p) }

// clean removes . and .. by the text alone.
func (s site) clean(p string) string {
	switch {
	case s.windows && hasDrive(p) && len(p) > len("C:"):
		return p[:2] + path.Clean(p[2:])
	case s.windows && strings.HasPrefix(p, "//"):
		return "/" + path.Clean(p)
	}
	return path.Clean(p)
}

// under returns what follows a folder in a path: "." for the folder itself.
func (s site) under(dir, p string) (rest string, ok bool) {
	if dir == "" {
		return "", false
	}
	dir, p = strings.TrimSuffix(dir, "/")+"/", strings.TrimSuffix(p, "/")+"/"
	if len(p) < len(dir) || p[:len(dir)] != dir && (!s.windows || !strings.EqualFold(p[:len(dir)], dir)) {
		return "", false
	}
	return cmp.Or(strings.TrimSuffix(p[len(dir):], "/"), "."), true
}

// anchor is where a glob starts.
type anchor int

const (
	atFolder anchor = iota
	atHome
	atRoot
)

// name is a path as the globs of one anchor see it.
type name struct {
	anchor anchor
	path   string
	folded bool
}

func (n name) shortest() string {
	if n.anchor == atHome {
		return path.Join("~", n.path)
	}
	return n.path
}

// namesOf returns the ways to write a path, the shortest first. The session's folder
// and the home folder may themselves be links, and go by either of their names.
func (s site) namesOf(p string) []name { return s.namesBy(p, func(text string) string { return text }) }

func (s site) namesBy(p string, fold func(string) string) (names []name) {
	p = fold(s.clean(p))
	whole := []string{p}
	for at, dir := range []fleet.Target{atFolder: s.Folder, atHome: s.Home} {
		dirs := slices.Compact([]string{fold(dir.Real), fold(dir.Path)})
		for _, candidate := range whole { // the session's folder, by its other name, may be in the home folder
			for _, from := range dirs {
				rest, ok := s.under(from, candidate)
				if !ok {
					continue
				}
				names = append(names, name{anchor: anchor(at), path: rest})
				for _, to := range dirs {
					if other := s.clean(to + "/" + rest); to != "" && !slices.Contains(whole, other) {
						whole = append(whole, other)
					}
				}
			}
		}
	}
	for _, p := range whole {
		names = append(names, name{anchor: atRoot, path: p})
	}
	return slices.Compact(names)
}

// looseNames is namesOf for a deny or an ask: it ignores all that the Node's disk may ignore.
func (s site) looseNames(p string) []name {
	if s.windows {
		p = asWindowsOpens(s.clean(p))
	} else if s.OS != "darwin" {
		return s.namesOf(p)
	}
	names := s.namesBy(p, fold)
	for i := range names {
		names[i].folded = true
	}
	return names
}

// asWindowsOpens knows that "key. " and "key::$DATA" both open key.
func asWindowsOpens(p string) string {
	steps := strings.Split(p, "/")
	for i := 1; i < len(steps); i++ {
		step, _, _ := strings.Cut(steps[i], ":")
		steps[i] = strings.TrimRight(step, ". ")
	}
	return strings.Join(steps, "/")
}

func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// glob is a rule's path.
type glob struct {
	anchor       anchor
	text, folded string
}

func newGlob(text string) glob {
	g := glob{text: text}
	switch {
	case text == "~":
		g.anchor, g.text = atHome, "."
	case strings.HasPrefix(text, "~/"):
		g.anchor, g.text = atHome, text[len("~/"):]
	case strings.HasPrefix(text, "/") || hasDrive(text):
		g.anchor = atRoot
	}
	g.folded = fold(g.text)
	return g
}

// reaches keeps * and .* from matching the folder that they are in, whose name here is ".".
func (g glob) reaches(n name) bool {
	return g.anchor == n.anchor && (n.path != "." || g.text == "." || g.text == "**")
}

// allows ignores case only on Windows. A Mac's disk may not, and to ask is safe.
func (g glob) allows(n name, windows bool) bool {
	switch {
	case !g.reaches(n):
		return false
	case windows:
		return doublestar.MatchUnvalidated(strings.ToLower(g.text), strings.ToLower(n.path))
	}
	return doublestar.MatchUnvalidated(g.text, n.path)
}

// catches also takes what is inside a folder that matches.
func (g glob) catches(n name) bool {
	text := g.text
	if n.folded {
		text = g.folded
	}
	if !g.reaches(n) {
		return false
	}
	p := n.path
	if g.anchor == atRoot && hasDrive(p) && !hasDrive(text) { // so that /**/.env means anywhere, on Windows too
		p = p[len("C:"):]
	}
	return text == "." || doublestar.MatchUnvalidated(text, p) || doublestar.MatchUnvalidated(strings.TrimSuffix(text, "/")+"/**", p)
}

// cleanGlob takes a glob as people write it, on any system. So a backslash separates, and escapes nothing.
func cleanGlob(text string) (string, error) {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		text = text[1 : n-1]
	}
	text = strings.ReplaceAll(text, `\`, "/")
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	switch {
	case text == "":
		return "", invalid("the path is empty; write a glob such as src/**")
	case climbs(text):
		return "", invalid("a path with .. never matches, since paths are resolved first; write it from the session's folder, from ~/ or in full")
	case text[0] == '$' || text[0] == '%' || text[0] == '~' && text != "~" && text[1] != '/':
		return "", invalid("variables and other users' homes are not expanded in a path; start it with ~/ or write it in full")
	case text[0] == '!':
		return "", invalid("a path cannot be negated; add a deny or an ask for the exception, which beats an allow")
	case !doublestar.ValidatePattern(text):
		return "", invalid("the path has a [ or { that is not closed, or is empty; write [[] or [{] for the character itself")
	case strings.Count(strings.ReplaceAll(text, "[{]", ""), "{") > maxChoiceGroups:
		return "", invalid("a path can have at most %d groups of choices in braces; make several rules", maxChoiceGroups)
	}
	return path.Clean(text), nil
}

// exactGlob returns the glob that matches only one path.
func exactGlob(n name) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]").Replace(n.shortest())
}
