package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// loss is all that removing a worktree would take away, as objects that are ready to be saved.
type loss struct {
	fleet.ArchivePreview
	Snapshot
	tip    string   // of its branch, which need not be what is checked out
	staged string   // the index, as a tree
	aside  []string // the commits that a half-done merge or rebase holds
	nested nested
	stamp  string // changes with any file of nested
}

// sameWork reports whether two looks at a worktree found the same.
func (t *Tree) sameWork(ctx context.Context, a, b loss) (bool, error) {
	differing, err := t.changed(ctx, a.Tree, b.Tree, "--ignore-submodules=all") // the stamp has those
	return len(differing) == 0 && a.Head == b.Head && a.staged == b.staged && a.tip == b.tip && a.stamp == b.stamp && a.NeedsForce == b.NeedsForce, err
}

// assess works out a worktree's loss, from whatever is left of it.
func (t *Tree) assess(ctx context.Context) (l loss, err error) {
	if !isFolder(t.CommonDir) {
		l.NeedsForce = isFolder(t.Top)
		return l, nil
	}
	if exists(t.Top) && (!isFolder(t.Top) || !t.registered()) {
		l.Blockers = []string{fmt.Sprintf("Git no longer knows %q as a worktree, so its work cannot be told apart. Restore the worktree first.", t.Top)}
		return l, nil
	}
	tips, err := t.resolve(ctx, heads+t.Branch)
	if err != nil {
		return l, err
	}
	l.tip = tips[0]
	if err := t.readWork(ctx, &l); err != nil {
		return l, err
	}
	modified, err := t.changed(ctx, l.HeadTree, l.Tree)
	if err != nil {
		return l, err
	}
	staged, err := t.changed(ctx, l.HeadTree, l.staged)
	if err != nil {
		return l, err
	}
	l.Uncommitted = fleet.ListPaths(t.withoutCopies(union(modified, staged, l.Bulk)))
	if l.Unmerged, err = t.unmerged(ctx, l); err != nil {
		return l, err
	}
	var ignored []string
	if isFolder(t.Top) {
		if ignored, err = listIgnored(ctx, t.git); err != nil {
			return l, err
		}
	}
	if l.nested, err = t.findNested(ctx, l.Snapshot, ignored); err != nil {
		return l, err
	}
	copied := slices.DeleteFunc(slices.Clone(t.Copied), func(name string) bool {
		return !exists(t.onDisk(name)) || slices.ContainsFunc(ignored, func(dir string) bool { return strings.HasSuffix(dir, "/") && strings.HasPrefix(name, dir) })
	})
	kept := t.editedCopies()
	going := slices.DeleteFunc(union(ignored, l.nested.ignored, copied), func(name string) bool { return slices.Contains(kept, name) })
	l.Ignored, l.ArchivePreview.Nested = fleet.ListPaths(going), fleet.ListPaths(l.nested.work)
	l.NeedsForce = l.Uncommitted.Total+l.Unmerged+len(l.nested.work) > 0
	var size int64
	stamp := sha256.New()
	err = t.eachNested(l.nested, func(name, _ string, info fs.FileInfo) error {
		size += info.Size()
		_, err := fmt.Fprintln(stamp, name, info.Size(), info.ModTime())
		return err
	})
	if l.stamp = string(stamp.Sum(nil)); size > maxNestedBytes {
		l.Blockers = []string{fmt.Sprintf("The repositories inside it are past the %d MiB that can be saved: %s. Push their work, or move them out.",
			maxNestedBytes>>20, some(l.nested.work))}
	}
	return l, err
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// readWork fills in the snapshot, the index and what is set aside. With the folder gone, the index stands for the files.
func (t *Tree) readWork(ctx context.Context, l *loss) (err error) {
	if isFolder(t.Top) {
		index, remove, err := t.scratchIndex()
		if err != nil {
			return err
		}
		defer remove()
		if err := t.unhide(ctx, index); err != nil {
			return err
		}
		if l.Snapshot, err = t.snapshot(ctx, index); err != nil {
			return err
		}
	} else {
		t.git.Dir = t.GitDir
		if t.registered() {
			l.Head, _ = t.git.Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // its branch may be gone too
		}
		if l.base, err = t.tips(ctx); err != nil {
			return err
		}
		l.Head, l.Fork = cmp.Or(l.Head, l.tip, l.base.commit, t.Start), t.Start
		if l.HeadTree, err = t.repo.Line(ctx, "rev-parse", l.Head+"^{tree}"); err != nil {
			return err
		}
	}
	if t.registered() && exists(filepath.Join(t.GitDir, "index")) {
		if l.staged, err = t.stagedTree(ctx); err != nil {
			return err
		}
		for _, name := range []string{"MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"} {
			text, _ := os.ReadFile(filepath.Join(t.GitDir, name)) // it is rarely there
			l.aside = append(l.aside, strings.Fields(string(text))...)
		}
	}
	l.staged = cmp.Or(l.staged, l.HeadTree)
	l.Tree = cmp.Or(l.Tree, l.staged)
	return nil
}

// unhide has a scratch index look at the files whose changes git was told to overlook.
func (t *Tree) unhide(ctx context.Context, index git.Git) error {
	items, err := index.Items(ctx, "ls-files", "-z", "-v")
	var hidden []string
	for _, item := range items {
		if strings.ContainsAny(item[:1], "hsS") && exists(t.onDisk(item[2:])) {
			hidden = append(hidden, item[2:])
		}
	}
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err == nil && len(hidden) > 0 {
			err = index.Given(hidden).Run(ctx, "update-index", option, "-z", "--stdin")
		}
	}
	return err
}

// unmerged counts the commits whose changes the base lacks. Those of the branch count for nothing if
// merging it would change nothing, as after a squash here or in a pull request.
func (t *Tree) unmerged(ctx context.Context, l loss) (int, error) {
	known, ends := l.merged(), append([]string{l.Head}, l.aside...)
	if l.tip != "" {
		absorbed, err := t.absorbed(ctx, l.Snapshot, l.tip)
		if err != nil {
			return 0, err
		}
		if ends = append(ends, l.tip); absorbed {
			known = append(known, l.tip)
		}
	}
	out, err := t.repo.Line(ctx, slices.Concat([]string{"rev-list"}, ends, []string{"--not"}, known, []string{"--"})...)
	return len(strings.Fields(out)), err
}

func (t *Tree) absorbed(ctx context.Context, s Snapshot, tip string) (bool, error) {
	if own, err := t.count(ctx, tip, s.merged()...); err != nil || own == 0 || s.base.commit == "" {
		return own == 0, err
	}
	for _, base := range s.base.all() {
		merged, _, err := t.mergeTree(ctx, base, tip)
		if err != nil || merged == "" { // unrelated, or in conflict
			continue
		}
		if differing, err := t.changed(ctx, base, merged); err != nil || len(differing) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// refusal says what an archive without force would lose.
func (t *Tree) refusal(l loss) error {
	if l.Head == "" {
		return fleet.Errorf(fleet.ErrConflict, "the worktree's repository is no longer at %q; put it back, or force the archive, which leaves the folder %q as it is",
			t.SourceTop, t.Top)
	}
	var lost []string
	if l.Uncommitted.Total > 0 {
		lost = append(lost, "uncommitted changes to "+someOf(l.Uncommitted.Paths, l.Uncommitted.Total))
	}
	if l.Unmerged == 1 {
		lost = append(lost, fmt.Sprintf("a commit that %q lacks", t.Base))
	} else if l.Unmerged > 1 {
		lost = append(lost, fmt.Sprintf("%d commits that %q lacks", l.Unmerged, t.Base))
	}
	if len(l.nested.work) > 0 {
		lost = append(lost, "work in the repositories at "+some(l.nested.work))
	}
	return fleet.Errorf(fleet.ErrConflict, "the worktree has %s; integrate the work, or force the archive, which first saves it under a git ref", strings.Join(lost, ", and "))
}
