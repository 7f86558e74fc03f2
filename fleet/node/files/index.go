package files

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	indexTime     = 3 * time.Second
	maxIndexBytes = 32 << 20
	// A scan goes this many folders down before it turns to the others, so that what a limit cuts off is the deepest.
	scanDepth = 3
)

// index is the paths in a root that git would not ignore.
type index struct {
	entries   []indexed
	truncated bool
}

type indexed struct {
	path, folded string
	isFolder     bool
}

type scanner struct {
	index
	root   *Root
	prefix string          // the root's path in its repository, which is how patterns know it
	kept   map[string]bool // the tracked files that a pattern ignores, and their folders
	spell  speller
	bytes  int
	later  []pending
}

type pending struct {
	path    string // empty, or with a / at its end
	ignored patterns
	buried  bool // it is ignored, but for what is kept
}

// scan follows no link, and passes over what it cannot read.
func (r *Root) scan(ctx context.Context, tracked Tracked) *index {
	ctx, cancel := context.WithTimeout(ctx, indexTime)
	defer cancel()
	s := &scanner{root: r, kept: map[string]bool{}, later: make([]pending, 1)}
	for _, file := range tracked(ctx) {
		for ; !s.kept[file]; file = path.Dir(file) {
			s.kept[file] = true
		}
	}
	s.later[0].ignored, s.prefix = inherited(r.top.path)
	for ; len(s.later) > 0 && !s.truncated; s.later = s.later[1:] {
		if at, err := r.reach(fleet.EncodeFileName(s.later[0].path), false); err == nil {
			s.scan(ctx, at.folder(), s.later[0], scanDepth)
			at.close()
		}
	}
	return &index{s.entries, s.truncated}
}

func (s *scanner) scan(ctx context.Context, f *folder, at pending, depth int) {
	base := s.prefix + at.path
	if at.path != "" && holds(f.Lstat, ".git") { // a submodule, or one of many repositories
		at.ignored = excluded(f.path, base)
	}
	at.ignored = at.ignored.with(f.readPatterns(".gitignore"), base)
	isIgnored := func(name string, isFolder bool) bool {
		return at.buried || at.ignored.ignore(base+name, name, isFolder)
	}
	var folders []string
	_ = f.each(ctx, func(entry fs.DirEntry) {
		name := entry.Name()
		if s.truncated || name == ".git" || strings.HasPrefix(name, partPrefix) {
			return
		}
		switch {
		case isIgnored(name, entry.IsDir()) && !s.kept[at.path+name]:
		case entry.IsDir():
			folders = append(folders, name)
			s.truncated = len(folders) > fleet.MaxIndexedFiles
		case entry.Type()&^fs.ModeSymlink == 0:
			s.add(at.path+name, false)
		}
	})
	for _, name := range folders {
		if s.truncated = s.truncated || ctx.Err() != nil; s.truncated {
			return
		}
		child, err := s.root.enter(f, name)
		if err != nil {
			continue
		}
		s.add(at.path+name, true)
		if next := (pending{at.path + name + "/", at.ignored, s.kept[at.path+name] && isIgnored(name, true)}); depth > 1 {
			s.scan(ctx, child, next, depth-1)
		} else {
			s.later = append(s.later, next)
		}
		child.Close()
	}
	s.truncated = s.truncated || ctx.Err() != nil
}

func (s *scanner) add(path string, isFolder bool) {
	entry := indexed{path, path, isFolder}
	if folded := s.spell.fold(path); string(folded) != path {
		entry.folded = string(folded)
	}
	s.entries = append(s.entries, entry)
	s.bytes += len(path)
	s.truncated = len(s.entries) >= fleet.MaxIndexedFiles || s.bytes > maxIndexBytes
}
