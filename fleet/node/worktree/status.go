package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Status gives an account of a worktree in any state.
func (m *Manager) Status(ctx context.Context, id string) (*wire.WorktreeStatus, error) {
	t, err := m.find(id)
	if err != nil {
		return nil, err
	}
	if t.Move != nil || t.Phase != ready && t.Phase != archived {
		var release func()
		if t, release, err = m.hold(ctx, id); err != nil {
			return nil, err
		}
		release()
	}
	return t.Status(ctx), nil
}

// Status gives an account of the worktree, with fresh figures.
func (t *Tree) Status(ctx context.Context) *wire.WorktreeStatus {
	status := &wire.WorktreeStatus{
		Name: t.Name, PlacementID: t.PlacementID, Source: t.Placed, Path: t.Path(), Branch: t.Branch, Base: t.Base,
		State: fleet.WorktreeActive, Notice: sentences(t.Fetched, t.Notice), SavedRef: t.SavedRef, CreatedAt: t.CreatedAt, Seq: t.m.statuses.Add(1),
	}
	if t.Phase != ready {
		status.State = fleet.WorktreeArchived
	} else if why := t.absence(); why != "" {
		status.State, status.Figures.Problem = fleet.WorktreeMissing, why
	} else if figures, err := t.figures(ctx); err != nil {
		status.Figures.Problem = err.Error()
	} else {
		status.Figures = figures
	}
	return status
}

func (t *Tree) figures(ctx context.Context) (f fleet.WorktreeFigures, err error) {
	t, remove, err := t.withoutTrace()
	if err != nil {
		return f, err
	}
	defer remove()
	s, err := t.Snapshot(ctx)
	if err != nil {
		return f, err
	}
	changed, err := t.changed(ctx, s.Fork, s.Tree, "-M", renameLimit)
	if err != nil {
		return f, err
	}
	uncommitted := changed
	if s.Fork != s.Head {
		if uncommitted, err = t.changed(ctx, s.HeadTree, s.Tree, "-M", renameLimit); err != nil {
			return f, err
		}
	}
	f.Remote, f.Revision, f.ChangedFiles, f.Uncommitted = t.Remote, s.Revision, len(changed)+len(s.Bulk), len(t.withoutCopies(uncommitted))+len(s.Bulk)
	if f.Ahead, err = t.count(ctx, s.Head, s.merged()...); err != nil {
		return f, err
	}
	if s.base.commit == "" {
		f.Problem = t.errNoBase().Error()
		return f, nil
	}
	if err := cmp.Or(t.astray(ctx), s.whole()); err != nil {
		f.Problem = err.Error()
	}
	f.Behind, err = t.count(ctx, s.base.commit, s.Head)
	return f, err
}

// withoutTrace returns the worktree with a git that puts new objects in a scratch folder.
// Figures are taken often and unasked, and would otherwise store each version of a growing file.
func (t *Tree) withoutTrace() (_ *Tree, remove func(), err error) {
	dir, remove, err := t.m.scratch()
	if err != nil {
		return nil, nil, err
	}
	info := filepath.Join(dir, "info")
	if err := errors.Join(os.Mkdir(info, 0o700), os.WriteFile(filepath.Join(info, "alternates"), []byte(filepath.Join(t.CommonDir, "objects")+"\n"), 0o600)); err != nil {
		remove()
		return nil, nil, err
	}
	passing := *t
	passing.git, passing.repo = t.git.With("GIT_OBJECT_DIRECTORY="+dir), t.repo.With("GIT_OBJECT_DIRECTORY="+dir)
	return &passing, remove, nil
}

// merged returns the commits whose history is not the worktree's own work.
func (s Snapshot) merged() []string {
	if s.base.commit == "" {
		return []string{s.Fork}
	}
	return s.base.all()
}

// count returns how many commits of one's history none of the others has.
func (t *Tree) count(ctx context.Context, commit string, others ...string) (n int, err error) {
	if others[0] == commit {
		return 0, nil
	}
	out, err := t.repo.Line(ctx, append([]string{"rev-list", "--count", commit, "--not"}, append(others, "--")...)...)
	if err == nil {
		_, err = fmt.Sscan(out, &n)
	}
	return n, err
}

func (t *Tree) errNoBase() error {
	return fleet.Errorf(fleet.ErrConflict, "its base %q no longer exists; make that branch again, or archive the worktree", t.Base)
}

// some names the first few of a list of paths, for a message.
func some(paths []string) string { return someOf(paths, len(paths)) }

func someOf(paths []string, total int) string {
	const few = 5
	text := fmt.Sprintf("%q", paths[:min(len(paths), few)])
	if text = strings.ReplaceAll(text[1:len(text)-1], `" "`, `", "`); total > few {
		return fmt.Sprintf("%s and %d more", text, total-few)
	}
	return text
}
