package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	t.unbounded = force
	l, err := t.assess(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(l.Blockers) > 0:
		return nil, fleet.Errorf(fleet.ErrConflict, "the worktree cannot be archived. %s", l.Blockers[0])
	case l.NeedsForce && !force:
		return nil, t.refusal(l)
	case exists(t.trash()):
		return nil, fleet.Errorf(fleet.ErrConflict, "%q is left from an earlier archive; move or delete it, and try again", t.trash())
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
	if err := t.keepCommits(ctx, l); err != nil {
		return nil, err
	}
	t.Phase, t.Last.Merged = removing, l.Unmerged == 0
	if err := t.save(); err != nil {
		return nil, err
	}
	if err := t.moveAside(ctx, l); err != nil {
		return nil, errors.Join(err, t.recover(ctx))
	}
	t.Phase = deleting
	if err := t.save(); err != nil {
		return nil, err
	}
	return &l.ArchivePreview, t.finishRemoval(ctx)
}

const trashSuffix = ".removing"

func (t *Tree) trash() string { return t.Top + trashSuffix }

// home is Top, also for the Tree that inTrash returns.
func (t *Tree) home() string { return strings.TrimSuffix(t.Top, trashSuffix) }

// inTrash returns the worktree as it is once its folder has been moved aside.
func (t *Tree) inTrash() *Tree {
	r := t.Record
	r.Top = t.trash()
	moved := t.m.tree(r)
	moved.unbounded = t.unbounded
	return moved
}

// moveAside takes the folder out of everyone's way, and fails unless its work is still that which was checked and saved.
// The Host keeps sessions out meanwhile, but not an editor or a shell.
func (t *Tree) moveAside(ctx context.Context, checked loss) error {
	if !exists(t.Top) {
		return nil
	}
	if err := os.Rename(t.Top, t.trash()); err != nil {
		return fleet.Errorf(fleet.ErrConflict, "the folder cannot be moved (%v); close what is using it, and try again", err)
	}
	now, err := t.inTrash().assess(ctx)
	if err != nil {
		return err
	}
	if same, err := t.sameWork(ctx, checked, now); same || err != nil {
		return err
	}
	return fleet.Errorf(fleet.ErrConflict, "the worktree changed while it was being archived, so it stays; stop what is writing there, and try again")
}

// moveBack undoes an archive that had not begun to delete.
func (t *Tree) moveBack() error {
	if exists(t.trash()) {
		if err := os.Rename(t.trash(), t.Top); err != nil {
			return fleet.Errorf(fleet.ErrConflict, "the worktree's files are in %q, and cannot go back (%v); move away what is at %q now", t.trash(), err, t.Top)
		}
	}
	t.Phase, t.SavedRef, t.Last = ready, "", nil
	return t.save()
}

// finishRemoval clears up after a worktree whose folder is out of the way.
func (t *Tree) finishRemoval(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	if err := moveFiles(t.trash(), t.keptDir(), t.inTrash().editedCopies()); err != nil {
		t.Notice = fmt.Sprintf("The edits to its copied files could not be set aside (%v), so all its files are still in %q.", err, t.trash())
	} else if err := removeAll(t.trash()); err != nil {
		t.Notice = fmt.Sprintf("Some of its files could not be deleted (%v). Delete %q by hand.", err, t.trash())
	}
	if kept := t.keptCopies(); len(kept) > 0 {
		t.Notice = sentences(t.Notice, fmt.Sprintf("Copied in and then edited, so kept in %q: %s.", t.keptDir(), some(kept)))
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
	_ = t.repo.Run(ctx, "branch", "--quiet", "--delete", "--force", "--", t.Branch) // git refuses one that is checked out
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
	case t.Phase == removing:
		return t.moveBack()
	case t.Phase == deleting:
		return t.finishRemoval(ctx)
	case t.Move != nil && t.absence() == "":
		if err := t.finishMove(ctx, true); err != nil { // its notice says so
			t.m.cfg.Logger.Warn("a sync that was cut short could not be finished", "worktree", t.ID, "err", err)
		}
	}
	return nil
}
