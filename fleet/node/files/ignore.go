package files

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxIgnoreBytes = 256 << 10
	// What is left out of a folder that is in no repository, and so has nobody to say.
	usuallyIgnored = "node_modules/\n__pycache__/\n.venv/\n.cache/\n.hg/\n.svn/\n.DS_Store\n"
)

// pattern is a line of a .gitignore. They are read here, and git is not asked, because a root may be no repository
// or hold many, and because git would obey the configuration of a repository that an agent nested there.
type pattern struct {
	glob     string
	base     string // the folder of its file, as paths begin
	head     string // what a match must begin with,
	tail     string // and end with: most patterns fail on these alone
	anchored bool   // it is matched against the path from base, and not against the name
	folders  bool
	negated  bool
}

// patterns are in rising order of precedence.
type patterns []pattern

func (ps patterns) with(text, base string) patterns {
	ps = slices.Clip(ps)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		p := pattern{base: base}
		glob, p.negated = strings.CutPrefix(glob, "!")
		glob, p.folders = strings.CutSuffix(glob, "/")
		p.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") { // to git that is what is in the folder, and not the folder too
			glob += "/*"
		}
		p.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(glob, "/"))
		const special = `*?[]\`
		p.head, p.tail = p.glob, strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, special)+1:], "/")
		if i := strings.IndexAny(p.glob, special); i >= 0 {
			p.head = p.glob[:i]
		}
		if doublestar.ValidatePattern(p.glob) {
			ps = append(ps, p)
		}
	}
	return ps
}

func (ps patterns) ignore(path, name string, isFolder bool) bool {
	for i := len(ps) - 1; i >= 0; i-- {
		p, subject := &ps[i], name
		if p.anchored {
			subject = path[len(p.base):]
		}
		if (isFolder || !p.folders) && strings.HasSuffix(subject, p.tail) && strings.HasPrefix(subject, p.head) && doublestar.MatchUnvalidated(p.glob, subject) {
			return !p.negated
		}
	}
	return false
}

// inherited returns the patterns that reach a folder from its repository and the folders between, and its path from that repository's top.
func inherited(dir string) (ps patterns, prefix string) {
	top := dir
	for ; !holds(os.Lstat, filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return ps.with(usuallyIgnored, ""), ""
		}
	}
	ps = excluded(top, "")
	for rest, _ := filepath.Rel(top, dir); rest != "." && rest != ""; {
		ps = ps.with(readPatterns(filepath.Join(top, prefix), ".gitignore"), prefix)
		var name string
		name, rest, _ = strings.Cut(rest, string(filepath.Separator))
		prefix += name + "/"
	}
	return ps, prefix
}

// excluded returns the patterns with which a repository starts: the user's, and its own that are not committed.
func excluded(top, base string) (ps patterns) {
	config := os.Getenv("XDG_CONFIG_HOME")
	if home, err := os.UserHomeDir(); config == "" && err == nil {
		config = filepath.Join(home, ".config")
	}
	if config != "" {
		ps = ps.with(readPatterns(filepath.Join(config, "git"), "ignore"), base)
	}
	return ps.with(readPatterns(filepath.Join(top, ".git", "info"), "exclude"), base)
}

func readPatterns(dir, name string) string {
	handle, err := os.OpenRoot(asFolder(dir))
	if err != nil {
		return ""
	}
	defer handle.Close()
	return (&folder{Root: handle}).readPatterns(name)
}

// readPatterns returns nothing for what cannot be read, or is a link, as git does.
func (f *folder) readPatterns(name string) string {
	file, _, err := f.openFile(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxIgnoreBytes))
	return string(text)
}
