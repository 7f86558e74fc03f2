package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	maxDirs = 16
	// No system has a longer step in a path, so a word with one is no path.
	maxStep = 255
	// At most this many of a command's words are looked for on the disk.
	maxLookups = 4 * fleet.MaxTargets

	tooManyPaths = "It names too many paths, or too long a one, to check."
)

// Machine is where an approval was asked for.
type Machine struct {
	OS           string // as in GOOS
	Folder, Home string // the session's folder, and its user's home
	// Follow returns where an absolute path with forward slashes leads. If it is nil, there are no links and no files.
	Follow func(path string) fleet.Target
}

// Locate finds the paths in an approval's Command, Input, Cwd and Paths, and has the machine follow each.
func Locate(a fleet.Approval, m Machine) *fleet.Resolution {
	l := &locator{site: newSite(&fleet.Resolution{OS: m.OS}), follow: m.Follow, seen: map[string]bool{}}
	if l.follow == nil {
		l.follow = func(path string) fleet.Target { return fleet.Target{Path: path, Real: l.clean(path)} }
	}
	l.Folder = l.follow(l.clean(l.slashed(m.Folder)))
	if m.Home != "" {
		l.Home = l.follow(l.clean(l.slashed(m.Home)))
	}
	dirs := []string{cmp.Or(l.Folder.Real, l.Folder.Path)}
	if a.Cwd != "" {
		dirs = l.spellings(dirs, a.Cwd)
		l.add(&l.Dirs, dirs, true)
	}
	for _, path := range a.Paths {
		if a.Command == "" {
			l.add(&l.Paths, l.spellings(dirs, path), true)
		} else {
			l.add(&l.Named, l.spellings(dirs, path), true)
		}
	}
	if command := commandIn(a); command != "" {
		l.command(readScript(command, l.windows), dirs)
	}
	return l.Resolution
}

type locator struct {
	site
	follow func(string) fleet.Target
	seen   map[string]bool
}

// command takes each word from every folder that the shell could be in, since any cd may fail or be in a subshell.
func (l *locator) command(s *script, dirs []string) {
	for _, folder := range s.folders {
		if l.full() {
			break
		}
		for _, dir := range l.spellings(dirs, folder) {
			if len(dirs) >= maxDirs || len(dir) > fleet.MaxPathBytes {
				l.Doubt = tooManyPaths
			} else if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
				l.Dirs = append(l.Dirs, l.follow(dir))
			}
		}
	}
	for _, file := range s.files {
		l.add(&l.Named, l.spellings(dirs, file), true)
	}
	// Words that look like paths go first, so that a limit leaves out the least likely.
	for _, likely := range []bool{true, false} {
		for _, word := range s.words {
			if _, value, found := strings.Cut(word, "="); found { // --file=a and if=a
				l.word(dirs, value, likely)
			}
			if !isOption(word) {
				l.word(dirs, strings.TrimPrefix(word, "@"), likely) // curl's -d @file
			}
			if l.full() {
				return
			}
		}
	}
}

// word takes a word that looks like a path, or else one that names something on the disk.
func (l *locator) word(dirs []string, word string, likely bool) {
	looksLikePath := strings.ContainsAny(word, `/\.~`) && !strings.Contains(word, " ") // and not like a sentence that ends in one
	if word == "" || looksLikePath != likely || strings.Contains(word, "\n") || strings.Contains(word, "://") {
		return
	}
	for step := range strings.SplitSeq(l.slashed(word), "/") {
		if len(step) > maxStep {
			return
		}
	}
	l.add(&l.Named, l.spellings(dirs, word), likely)
}

func (l *locator) full() bool { return l.Doubt == tooManyPaths }

func (l *locator) add(list *[]fleet.Target, paths []string, evenIfAbsent bool) {
	for _, path := range paths {
		if list == &l.Named && l.seen[path] || slices.ContainsFunc(*list, func(t fleet.Target) bool { return t.Path == path }) {
			continue
		}
		if len(*list) >= fleet.MaxTargets || len(l.seen) >= maxLookups || len(path) > fleet.MaxPathBytes {
			l.Doubt = tooManyPaths
			return
		}
		l.seen[path] = true
		if t := l.follow(path); evenIfAbsent || t.Exists {
			*list = append(*list, t)
		}
	}
}

// spellings returns the absolute paths that a program in one of some folders might take a path for.
// It may or may not expand ~ or know a file: URL, and may remove .. before or after it follows a link.
func (l *locator) spellings(dirs []string, path string) (paths []string) {
	path = l.slashed(path)
	if rest, isURL := strings.CutPrefix(path, "file:///"); isURL {
		paths = append(paths, "/"+rest)
	}
	for _, home := range []string{"~", "$HOME", "${HOME}", "$env:USERPROFILE"} {
		if rest, ok := strings.CutPrefix(path, home); ok && l.Home.Path != "" && (rest == "" || rest[0] == '/') {
			paths = append(paths, l.Home.Path+rest)
		}
	}
	switch {
	case l.windows && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && hasDrive(dirs[0]):
		paths = append(paths, dirs[0][:2]+path)
		if len(path) > len("/c") && path[2] == '/' { // Git's bash has C: as /c
			paths = append(paths, path[1:2]+":"+path[2:])
		}
	case l.absolute(path):
		paths = append(paths, path)
	default:
		for _, dir := range dirs {
			paths = append(paths, strings.TrimSuffix(dir, "/")+"/"+path)
		}
	}
	for i, path := range paths {
		if climbs(path) && !l.windows {
			paths = append(paths, path)
		}
		paths[i] = l.clean(path)
	}
	return paths
}
