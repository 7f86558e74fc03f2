package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// saveWork commits a loss in the shape of a stash: the files, on top of the commit and of the index.
func (t *Tree) saveWork(ctx context.Context, l loss) (ref string, err error) {
	parents := []string{l.Head}
	for _, commit := range append(l.aside, l.tip) {
		if commit != "" && !slices.Contains(parents, commit) {
			parents = append(parents, commit)
		}
	}
	index, err := t.commitTree(ctx, l.staged, "What was staged on "+t.Branch+"\n", parents...)
	if err != nil {
		return "", err
	}
	work, err := t.commitTree(ctx, l.Tree, fmt.Sprintf("The work on %s, when it was archived\n\n%s\n", t.Branch, t.Name), l.Head, index)
	if err != nil {
		return "", err
	}
	inside := ""
	if len(l.nested.work) > 0 {
		if inside, err = t.packNested(ctx, l.nested); err != nil {
			return "", err
		}
	}
	// Git syncs a pack to disk, and no loose object. Packing also proves that each can be read.
	revisions := strings.Join(strings.Fields(work+" "+inside+" ^"+l.Fork), "\n") + "\n"
	if err := t.repo.Reading(strings.NewReader(revisions)).Run(ctx, "pack-objects", "--quiet", "--revs", filepath.Join(t.CommonDir, "objects", "pack", "pack")); err != nil {
		return "", err
	}
	if ref, err = t.keep(ctx, "archive", work); err == nil && inside != "" {
		err = t.setRef(ctx, ref+nestedSuffix, inside)
	}
	return ref, err
}

// keepCommits puts under a ref the commits that would go with the worktree's
// reflog and branch: those that were squashed, amended, reset or left on no branch.
func (t *Tree) keepCommits(ctx context.Context, l loss) error {
	seen := ""
	if t.registered() {
		seen, _ = t.git.Line(ctx, "log", "--walk-reflogs", "--format=%H", "HEAD", "--") // it has none if its branch is gone
	}
	args := []string{"rev-list", "--parents", "--stdin", "--not", "--exclude=" + t.Branch, "--branches", "--remotes", "--tags", "--glob=refs/fleet/archive", "--glob=refs/fleet/commits", "--"}
	out, err := t.repo.Reading(strings.NewReader(strings.Join(strings.Fields(seen+" "+l.Head+" "+l.tip), "\n")+"\n")).Line(ctx, args...)
	if err != nil || out == "" {
		return err
	}
	var ends []string
	parents := map[string]bool{}
	for line := range strings.Lines(out) {
		commits := strings.Fields(line)
		ends = append(ends, commits[0])
		for _, parent := range commits[1:] {
			parents[parent] = true
		}
	}
	ends = slices.DeleteFunc(ends, func(commit string) bool { return parents[commit] })
	all := ends[0]
	if len(ends) > 1 {
		all, err = t.commitTree(ctx, l.HeadTree, "The commits that were once on "+t.Branch+"\n", ends...)
	}
	if err == nil {
		_, err = t.keep(ctx, "commits", all)
	}
	return err
}

// keep puts a commit under a new ref in refs/fleet/, where no collection of garbage takes it.
func (t *Tree) keep(ctx context.Context, kind, commit string) (string, error) {
	first := "refs/fleet/" + kind + "/" + filepath.Base(t.Top)
	taken, err := t.repo.Line(ctx, "for-each-ref", "--format=%(refname)", first+"*")
	if err != nil {
		return "", err
	}
	ref := first
	for n := 2; slices.Contains(strings.Fields(taken), ref); n++ {
		ref = fmt.Sprintf("%s-%d", first, n)
	}
	return ref, t.setRef(ctx, ref, commit)
}

// setRef makes a ref that must be new.
func (t *Tree) setRef(ctx context.Context, ref, commit string) error {
	return t.repo.Run(ctx, "-c", "core.fsync=reference", "update-ref", ref, commit, "")
}
