package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
)

// Preview says what archiving a worktree would take away.
func (m *Manager) Preview(ctx context.Context, id string) (*fleet.ArchivePreview, error) {
	t, release, err := m.hold(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	if t.Phase == archived {
		return &fleet.ArchivePreview{}, nil
	}
	l, err := t.assess(ctx)
	return &l.ArchivePreview, err
}

// Archive removes a worktree's folder, and its branch if the base has all of that. Work that would be lost
// refuses it, or with force is first saved under a ref. It returns what it found. A repeat changes nothing.
func (m *Manager) Archive(ctx context.Context, id string, force bool) (*fleet.ArchivePreview, error) {
	t, release, err := m.hold(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	return t.archive(ctx, force)
}

// Discard removes all trace of a worktree, unless it has work.
func (m *Manager) Discard(ctx context.Context, id string) error {
	if _, err := m.Archive(ctx, id, false); err != nil {
		return err
	}
	return m.forget(id)
}

func (t *Tree) archive(ctx context.Context, force bool) (*fleet.ArchivePreview, error) {
	if t.Phase == archived {
		return &fleet.ArchivePreview{}, nil
	}
	l, err := t.assess(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(l.Blockers) > 0:
		return nil, fleet.Errorf(fleet.ErrConflict, "the worktree cannot be archived. %s", l.Blockers[0])
	case l.NeedsForce && !force:
		return nil, t.refusal(l)
	}
	t.Notice, t.Fetched, t.Last = "", "", &remains{Head: l.Head, Tip: l.tip, Modules: l.nested.modules}
	if l.Head == "" {
		t.Phase, t.Notice = archived, fmt.Sprintf("Its repository was not at %q, so nothing was removed from %q.", t.SourceTop, t.Top)
		return &l.ArchivePreview, t.save()
	}
	if l.NeedsForce {
		if t.SavedRef, err = t.saveWork(ctx, l); err != nil {
			return nil, err
		}
	}
	t.Phase, t.Last.Merged = removing, l.Unmerged == 0
	if err := t.save(); err != nil {
		return nil, err
	}
	// One rename decides it: a crash leaves the folder whole where it was, or out of everyone's way.
	if err := os.Rename(t.Top, t.trash()); err != nil && exists(t.Top) {
		return nil, errors.Join(fleet.Errorf(fleet.ErrConflict, "the folder cannot be moved (%v); close what is using it, and try again", err), t.recover(ctx))
	}
	return &l.ArchivePreview, t.finishRemoval(ctx)
}

func (t *Tree) trash() string { return t.Top + ".removing" }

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

// finishRemoval clears up after a worktree whose folder is out of the way.
func (t *Tree) finishRemoval(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	if err := removeAll(t.trash()); err != nil {
		t.Notice = fmt.Sprintf("Some of its files could not be deleted (%v). Delete %q by hand.", err, t.trash())
	}
	if err := t.unregister(); err != nil {
		return err
	}
	if t.unpinAll(ctx); t.Last.Merged {
		t.dropBranch(ctx)
	}
	t.Phase = archived
	return t.save()
}

// dropBranch deletes a branch whose changes are in the base, unless it is needed. Failing, it leaves the branch, which loses nothing.
func (t *Tree) dropBranch(ctx context.Context) {
	isBase := slices.ContainsFunc(t.m.Records(), func(r Record) bool { return r.CommonDir == t.CommonDir && r.Base == t.Branch })
	base, err := t.tips(ctx)
	if tip, _ := t.resolve(ctx, heads+t.Branch); isBase || err != nil || base.commit == "" || tip[0] == "" || tip[0] != t.Last.Tip {
		return
	}
	own, err := t.count(ctx, t.Last.Tip, base.all()...)
	if err == nil && own > 0 { // it was squashed, and these are the only copies of its commits
		_, err = t.keep(ctx, "squashed", t.Last.Tip)
	}
	if err == nil {
		_ = t.repo.Run(ctx, "branch", "--quiet", "--delete", "--force", "--", t.Branch) // git refuses one that is checked out
	}
}

// recover finishes or undoes what a crash cut short. The repository's lock is held.
func (t *Tree) recover(ctx context.Context) error {
	if t.Phase == creating || t.Phase == restoring || t.Move != nil {
		if err := proc.Sweep(t.marker()); err != nil {
			return err
		}
	}
	switch {
	case t.Phase == creating:
		return t.undoCreation(ctx)
	case t.Phase == restoring:
		return t.undoRestore()
	case t.Phase == removing && exists(t.Top):
		t.Phase, t.SavedRef, t.Last = ready, "", nil
		return t.save()
	case t.Phase == removing:
		return t.finishRemoval(ctx)
	case t.Move != nil && t.absence() == "":
		if err := t.finishMove(ctx, true); err != nil { // its notice says so
			t.m.cfg.Logger.Warn("a sync that was cut short could not be finished", "worktree", t.ID, "err", err)
		}
	}
	return nil
}
