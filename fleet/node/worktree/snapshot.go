package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// Snapshot is the work in a worktree at one moment. Taking one adds objects to the repository, and changes nothing else.
type Snapshot struct {
	Head     string // the commit that is checked out
	HeadTree string
	// Tree has every committed, uncommitted and untracked file, but for those that are ignored, were copied in, or are in Nested or Bulk.
	Tree string
	// Revision is a commit of Tree on top of Head, the same for the same work; or Head itself, if nothing is uncommitted.
	Revision string
	// Fork is where the work left the base: the diff is from here to Tree.
	Fork      string
	Nested    []string // the repositories inside it that are not its submodules
	Untracked []string // the files of Tree that the index lacks
	Bulk      []string // the untracked files and folders that are too large to be read

	base baseTips
}

// Snapshot reads the work as it is now.
func (t *Tree) Snapshot(ctx context.Context) (Snapshot, error) {
	index, remove, err := t.scratchIndex()
	if err != nil {
		return Snapshot{}, err
	}
	defer remove()
	return t.snapshot(ctx, index)
}

// snapshot leaves in a scratch index the tree that it returns.
func (t *Tree) snapshot(ctx context.Context, index git.Git) (s Snapshot, err error) {
	head, err := t.git.Line(ctx, "log", "-1", "--format=%H %T %ct", "HEAD", "--")
	if git.Exited(err, 128) {
		return s, fleet.Errorf(fleet.ErrConflict, "the worktree is on a branch with no commit; run `git switch %s` there", t.Branch)
	} else if err != nil {
		return s, err
	}
	fields := strings.Fields(head)
	s.Head, s.HeadTree = fields[0], fields[1]
	if s.base, err = t.tips(ctx); err != nil {
		return s, err
	}
	if s.Fork = s.base.commit; s.Fork != "" && s.Fork != s.Head {
		if s.Fork, err = t.mergeBase(ctx, s.Head, s.base.all()...); err != nil {
			return s, err
		}
	}
	if s.Fork == "" { // the base is gone, or shares no history any more
		s.Fork = t.Start
	}
	if err := t.stage(ctx, index, &s); err != nil {
		return s, err
	}
	if s.Tree, err = index.Line(ctx, "write-tree"); err != nil {
		return s, err
	}
	if s.Revision = s.Head; s.Tree != s.HeadTree {
		date := "@" + fields[2] + " +0000"
		s.Revision, err = asFleet(t.repo).With("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).
			Line(ctx, "commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", "-p", s.Head, s.Tree)
	}
	return s, err
}

// scratchIndex returns a git that works on a copy of the worktree's index.
func (t *Tree) scratchIndex() (index git.Git, remove func(), err error) {
	dir, remove, err := t.m.scratch()
	if err != nil {
		return index, nil, err
	}
	from, to := filepath.Join(t.GitDir, "index"), filepath.Join(dir, "index")
	info, err := os.Stat(from)
	var text []byte
	if err == nil {
		text, err = os.ReadFile(from)
	}
	if err == nil {
		// By the index's own time git knows which files may have changed within the same tick.
		err = errors.Join(os.WriteFile(to, text, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		remove()
		return index, nil, err
	}
	return t.git.With("GIT_INDEX_FILE=" + to), remove, nil
}

// stage does to a scratch index what `git add -A` would. That command runs git inside each
// submodule, whose configuration an agent can replace, and would store the copied files.
func (t *Tree) stage(ctx context.Context, index git.Git, s *Snapshot) error {
	listed, err := index.Items(ctx, "ls-files", "-z", "-t", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	copied, tracked, folders := map[string]bool{}, map[string]bool{}, map[string]bool{".": true}
	for _, name := range t.Copied {
		copied[name] = true
	}
	var gone, modified, added []string
	for _, item := range listed {
		switch tag, name := item[0], item[2:]; {
		case copied[name]:
			if tag != '?' {
				added = append(added, name)
			}
		case tag == '?' && strings.HasSuffix(name, "/"):
			s.Nested = append(s.Nested, strings.TrimSuffix(name, "/"))
		case tag == '?':
			s.Untracked = append(s.Untracked, name)
		case tag != 'C' && tag != 'M':
			for dir := path.Dir(name); !tracked[dir]; dir = path.Dir(dir) {
				tracked[dir] = true
			}
		case t.hasFolder(folders, path.Dir(name)):
			modified = append(modified, name)
		default: // its folder is gone, or is now a file or a link
			gone = append(gone, name)
		}
	}
	if !t.unbounded {
		s.Untracked, s.Bulk = t.withoutBulk(s.Untracked, tracked)
	}
	if err := resetPaths(ctx, index, s.Fork, added); err != nil { // the copied files that the agent staged or committed
		return err
	}
	if len(gone) > 0 {
		err = index.Given(gone).Run(ctx, "update-index", "--force-remove", "-z", "--stdin")
	}
	if update := append(slices.Compact(modified), s.Untracked...); err == nil && len(update) > 0 {
		err = index.Given(update).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	return err
}

// below reports whether one of the folders above a path is in a set.
func below(set map[string]bool, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if set[dir] {
			return true
		}
	}
	return false
}

// hasFolder reports whether a path is made of real folders all the way down. known holds the answers so far.
func (t *Tree) hasFolder(known map[string]bool, dir string) bool {
	has, ok := known[dir]
	if !ok {
		has = t.hasFolder(known, path.Dir(dir)) && isFolder(t.onDisk(dir))
		known[dir] = has
	}
	return has
}

// committedCopies returns the copied files that are in one of the worktree's own commits. Such commits must go nowhere as they are.
func (t *Tree) committedCopies(ctx context.Context, s Snapshot) ([]string, error) {
	if len(t.Copied) == 0 || s.Head == s.Fork {
		return nil, nil
	}
	names, err := t.repo.Items(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--diff-merges=combined", "--diff-filter=d", s.Head, "^"+s.Fork, "--")
	return slices.DeleteFunc(slices.Clone(t.Copied), func(name string) bool { return !slices.Contains(names, name) }), err
}
