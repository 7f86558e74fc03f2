package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// move is a change of a worktree's files, index and commit. Git cannot make the three at
// once, so it is recorded first, and each step can be repeated after a crash.
type move struct {
	FromHead string `json:"fromHead"`
	From     string `json:"from"` // the snapshot's revision
	FromTree string `json:"fromTree"`
	Staged   string `json:"staged"` // the index as it was; empty if it had conflicts
	Head     string `json:"head"`
	Tree     string `json:"tree"`
	Index    string `json:"index"`
}

// moveTo takes the worktree from a snapshot to a commit, with one tree as its files and another as its index.
// What was edited since the snapshot is kept. If it cannot be, or an ignored file is in the way, nothing changes.
// The repository's lock is held, and the worktree is not astray.
func (t *Tree) moveTo(ctx context.Context, s Snapshot, head, tree, index string) error {
	if lock := filepath.Join(t.GitDir, "index.lock"); exists(lock) {
		return fleet.Errorf(fleet.ErrConflict, "git is at work in the worktree; try again, and if it is not, delete %q", lock)
	}
	if blocked, err := inTheWay(ctx, t.git, s.Tree, tree); err != nil {
		return err
	} else if len(blocked) > 0 {
		return fleet.Errorf(fleet.ErrConflict, "it would overwrite files in the worktree that git does not track: %s; move them away, and try again", some(blocked))
	}
	staged, err := t.stagedTree(ctx)
	if err == nil {
		err = t.adoptCopies(ctx, s, tree)
	}
	if err != nil {
		return err
	}
	t.Move = &move{FromHead: s.Head, From: s.Revision, FromTree: s.Tree, Staged: staged, Head: head, Tree: tree, Index: index}
	if err := t.save(); err != nil {
		return err
	}
	return t.finishMove(ctx, false)
}

// finishMove carries out the recorded move, however far it had got, and clears the record whatever comes of it.
func (t *Tree) finishMove(ctx context.Context, resumed bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout) // a link that drops must not stop it half way
	defer cancel()
	m := *t.Move
	touched, err := t.bringFiles(ctx, m.From, m.Tree, resumed)
	indexed := err == nil
	if indexed {
		err = t.setIndex(ctx, m.Index)
	}
	if tip, _ := t.resolve(ctx, heads+t.Branch); err == nil && tip[0] != m.Head {
		err = t.git.Run(ctx, "update-ref", "-m", "fleet: take in "+t.Base, heads+t.Branch, m.Head, m.FromHead)
	}
	switch {
	case err == nil:
		t.Notice = sentences(t.Notice, t.followSubmodules(ctx, m.FromTree, m.Tree))
	case touched || indexed:
		t.undoMove(ctx, m)
	case resumed:
		t.noteCutShort(ctx, m.From, err)
	}
	t.Move = nil
	if saveErr := t.save(); err == nil {
		return saveErr
	}
	return err
}

func (t *Tree) undoMove(ctx context.Context, m move) {
	target, err := t.commitTree(ctx, m.Tree, "After the move", m.From)
	if err == nil {
		_, err = t.bringFiles(ctx, target, m.FromTree, true)
	}
	if staged, _ := t.stagedTree(ctx); err == nil && staged == m.Index {
		err = t.setIndex(ctx, cmp.Or(m.Staged, m.FromHead))
	}
	if err != nil {
		t.noteCutShort(ctx, m.From, err)
	}
}

func (t *Tree) noteCutShort(ctx context.Context, before string, why error) {
	if ref, err := t.keep(ctx, "before-sync", before); err == nil {
		before = ref
	}
	t.Notice = fmt.Sprintf("A sync was cut short, and could not be finished (%v). The work as it was before is at %s.", why, before)
}

// bringFiles makes the change from a commit to a tree in the files, as they are now. Where that conflicts
// it fails, unless it is to insist: the files may then be ones that git was killed while writing.
func (t *Tree) bringFiles(ctx context.Context, from, tree string, insist bool) (touched bool, err error) {
	index, remove, err := t.scratchIndex()
	if err != nil {
		return false, err
	}
	defer remove()
	now, err := t.snapshot(ctx, index)
	if err == nil {
		err = t.astray(ctx)
	}
	if err != nil {
		return false, err
	}
	if now.Head != t.Move.FromHead && now.Head != t.Move.Head {
		return false, fleet.Errorf(fleet.ErrConflict, "a commit was made in the worktree meanwhile; try again")
	}
	if now.Revision != from && now.Tree != tree {
		merged, conflicts, err := t.mergeOn(ctx, from, now.Tree, tree)
		switch {
		case err != nil:
			return false, err
		case conflicts == nil:
			tree = merged
		case !insist:
			return false, fleet.Errorf(fleet.ErrConflict, "%s changed in the worktree meanwhile; try again", some(conflicts))
		default:
			ref, err := t.keep(ctx, "during-sync", now.Revision)
			if err == nil {
				tree, err = t.overlay(ctx, now.Tree, from, tree)
			}
			if err != nil {
				return false, err
			}
			t.Notice = fmt.Sprintf("A sync was cut short, and has been put right. The files as they were in between are at %s.", ref)
		}
	}
	if now.Tree == tree {
		return false, nil
	}
	if err := index.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return false, err
	}
	return true, index.Run(ctx, "read-tree", "-m", "-u", now.Tree, tree)
}

// overlay returns a tree in which each path that differs between from and to is as in to.
func (t *Tree) overlay(ctx context.Context, tree, from, to string) (string, error) {
	index, remove, err := t.scratchIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	paths, err := t.changed(ctx, from, to)
	if err == nil {
		err = index.Run(ctx, "read-tree", tree)
	}
	if err == nil {
		err = resetPaths(ctx, index, to, paths)
	}
	if err != nil {
		return "", err
	}
	return index.Line(ctx, "write-tree")
}

// resetPaths makes some paths of an index as they are in a tree.
func resetPaths(ctx context.Context, index git.Git, tree string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return index.Given(paths).Run(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tree)
}

// mergeOn merges two trees that both stem from a commit.
func (t *Tree) mergeOn(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	sides := []string{ours, theirs}
	for i := range sides {
		if sides[i], err = t.commitTree(ctx, sides[i], "A side of a merge", base); err != nil {
			return "", nil, err
		}
	}
	return t.mergeTree(ctx, sides[0], sides[1])
}

// setIndex makes the real index a tree, and leaves the files. Unlike read-tree, reset keeps a sparse checkout sparse.
func (t *Tree) setIndex(ctx context.Context, tree string) error {
	return t.git.Run(ctx, "reset", "--quiet", tree, "--", ".")
}

// stagedTree returns the real index as a tree, or "" if it has unresolved conflicts.
func (t *Tree) stagedTree(ctx context.Context) (string, error) {
	index, remove, err := t.scratchIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	tree, err := index.Line(ctx, "write-tree")
	if err != nil {
		if unmerged, _ := index.Items(ctx, "ls-files", "-z", "--unmerged"); len(unmerged) > 0 {
			return "", nil
		}
	}
	return tree, err
}

// inTheWay lists what is in a checkout, but not in the tree from, and would be overwritten on going to another tree.
// Git itself spares untracked files, but not ignored ones.
func inTheWay(ctx context.Context, checkout git.Git, from, to string) (blocked []string, err error) {
	items, err := checkout.Items(ctx, "diff-tree", "-r", "-z", "--name-status", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	look := func(name string) fs.FileInfo {
		info, _ := os.Lstat(filepath.Join(checkout.Dir, filepath.FromSlash(name))) // nil if it is not there
		return info
	}
	going := map[string][]string{} // by lower case, since the disk may ignore it
	var coming []string
	for pair := range slices.Chunk(items, 2) {
		if key := strings.ToLower(pair[1]); pair[0] == "D" || pair[0] == "T" {
			going[key] = append(going[key], pair[1])
		}
		if pair[0] == "A" || pair[0] == "T" {
			coming = append(coming, pair[1])
		}
	}
	check := func(name string, info fs.FileInfo) {
		if !slices.ContainsFunc(going[strings.ToLower(name)], func(old string) bool { return os.SameFile(info, look(old)) }) {
			blocked = append(blocked, name)
		}
	}
	for _, name := range coming {
		at, info := "", fs.FileInfo(nil)
		for part := range strings.SplitSeq(name, "/") { // as far as it is made of folders
			at = path.Join(at, part)
			if info = look(at); info == nil || !info.IsDir() {
				break
			}
		}
		if info != nil && !info.IsDir() {
			check(at, info)
		} else if info != nil {
			err = fs.WalkDir(os.DirFS(checkout.Dir), at, func(inner string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					check(inner, look(inner))
				}
				return err
			})
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(blocked)
	return slices.Compact(blocked), nil
}
