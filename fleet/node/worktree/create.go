package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// stepTimeout bounds a step that goes on when its request has ended.
const stepTimeout = 5 * time.Minute

// Create makes a worktree of the folder req.Source, from its base as freshly fetched.
// A repeat returns the first one's worktree, and a failure leaves nothing behind.
func (m *Manager) Create(ctx context.Context, id string, req wire.NewWorktree) (*Tree, error) {
	if len(id) < suffixLength || !wire.IsID(id) {
		return nil, fleet.Errorf(fleet.ErrInvalid, "%q cannot be the id of a worktree", id)
	}
	t, err := m.locate(ctx, req.Source)
	if err != nil {
		return nil, err
	}
	unlock, err := m.lock(ctx, t.CommonDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if earlier, ok := m.record(id); ok && earlier.Phase != creating {
		return m.tree(earlier), nil
	} else if ok {
		if err := m.tree(earlier).recover(ctx); err != nil {
			return nil, err
		}
	}
	if err := m.checkRoom(); err != nil {
		return nil, err
	}
	t.ID, t.Name, t.PlacementID, t.CreatedAt, t.Phase = id, req.Name, req.PlacementID, time.Now().UTC(), creating
	t = m.tree(t.Record)
	if err := t.plan(ctx, req.WorktreeOptions); err != nil {
		return nil, err
	}
	if err := t.save(); err != nil {
		return nil, err
	}
	if err = t.checkOut(ctx, "--no-track", "-b", t.Branch, "--", t.Top, t.Start); err == nil {
		t.Notice, t.Phase = sentences(t.initSubmodules(ctx), t.copyIn(ctx, req.Copy)), ready
		if err = ctx.Err(); err == nil {
			err = t.save()
		}
	}
	if err != nil {
		return nil, errors.Join(err, t.undoCreation(ctx))
	}
	return t, nil
}

func (m *Manager) checkRoom() error {
	if len(m.Records()) >= fleet.MaxWorktreesPerNode {
		return fleet.Errorf(fleet.ErrConflict, "there are %d worktrees, which is the most that a Node can have; archive some", fleet.MaxWorktreesPerNode)
	}
	return nil
}

// locate finds the repository of a placement's folder.
func (m *Manager) locate(ctx context.Context, placed string) (*Tree, error) {
	if err := m.checkGit(ctx); err != nil {
		return nil, err
	}
	source, err := filepath.EvalSymlinks(placed)
	if err != nil {
		return nil, err
	}
	out, err := git.Git{Dir: source, Env: m.cfg.Env}.Line(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Complaint, "not a git repository") {
		return nil, fleet.Errorf(fleet.ErrConflict, "the folder %q is not in a git repository, so it can have no worktree; run `git init` and commit there, or work without one", source)
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, fleet.Errorf(fleet.ErrInvalid, "the path %q has a line break in it, so it can have no worktree; rename the folder", source)
	}
	return m.tree(Record{
		Placed: placed, Source: source, SourceTop: filepath.Clean(lines[0]), SourceGit: filepath.Clean(lines[1]), CommonDir: filepath.Clean(lines[2]),
		Prefix: strings.TrimSuffix(lines[3], "/"),
	}), nil
}

// plan settles a new worktree's base, commit, branch and folder.
func (t *Tree) plan(ctx context.Context, want fleet.WorktreeOptions) error {
	known, err := t.branches(ctx)
	if err != nil {
		return err
	}
	if err := t.chooseNames(ctx, want.Branch, known); err != nil {
		return err
	}
	if err := t.chooseBase(ctx, want.Base, known); err != nil {
		return err
	}
	base, notice, err := t.fetch(ctx)
	switch {
	case err != nil:
		return err
	case base.commit == "" && len(known) == 0:
		return t.errNoCommits()
	case base.commit == "":
		return fleet.Errorf(fleet.ErrInvalid, "%s", sentences(fmt.Sprintf("there is no branch %q to start from; choose another base.", t.Base), notice))
	}
	t.Start, t.Fetched = base.commit, notice
	if t.Prefix == "" {
		return nil
	}
	if kind, _ := t.repo.Line(ctx, "cat-file", "-t", t.Start+":"+t.Prefix); kind != "tree" {
		return fleet.Errorf(fleet.ErrConflict, "the folder %q is not in the branch %q of the repository at %q; commit it there, or choose another base",
			t.Prefix, t.Base, t.SourceTop)
	}
	return nil
}

func (t *Tree) errNoCommits() error {
	return fleet.Errorf(fleet.ErrConflict, "the repository at %q has no commits yet, so it can have no worktree; make a first commit, or work without one", t.SourceTop)
}

// checkOut runs `git worktree add`, and notes the git dir before an agent can have changed the file that names it.
func (t *Tree) checkOut(ctx context.Context, args ...string) error {
	if err := os.MkdirAll(filepath.Dir(t.Top), 0o700); err != nil {
		return errNoFolder(err)
	}
	if err := t.repo.Guarding(t.Top, t.repo).Run(ctx, append([]string{"worktree", "add", "--quiet"}, args...)...); err != nil {
		return err
	}
	if !t.findGitDir() {
		return fleet.Errorf(fleet.ErrInternal, "git made no record of the worktree at %q", t.Top)
	}
	return nil
}

// findGitDir looks among the repository's own records for the one of this worktree.
func (t *Tree) findGitDir() bool {
	all, _ := os.ReadDir(filepath.Join(t.CommonDir, "worktrees")) // there may be none
	return slices.ContainsFunc(all, func(entry os.DirEntry) bool {
		candidate := *t
		candidate.GitDir = filepath.Join(t.CommonDir, "worktrees", entry.Name())
		if !candidate.registered() {
			return false
		}
		t.GitDir = candidate.GitDir
		t.git = t.m.tree(t.Record).git
		return true
	})
}

func errNoFolder(err error) error {
	return fleet.Errorf(fleet.ErrUnavailable, "the folder for worktrees cannot be made (%v); name another with --worktrees-dir", err)
}

// undoCreation removes all trace of a worktree in which nobody has worked.
func (t *Tree) undoCreation(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	if err := t.removeCheckout(); err != nil {
		return err
	}
	_ = t.repo.Run(ctx, "update-ref", "-d", heads+t.Branch, t.Start) // it fails if the branch was never made, or has moved and must stay
	return t.m.forget(t.ID)
}

// removeCheckout deletes the worktree's folder, and git's record of it.
func (t *Tree) removeCheckout() error {
	if err := removeAll(t.Top); err != nil {
		return fleet.Errorf(fleet.ErrConflict, "the folder cannot be removed (%v); close what is using it, and try again", err)
	}
	return t.unregister()
}

// unregister deletes git's record of a worktree. `git worktree remove` would run git in the folder,
// and `git worktree prune` would also take the records of the user's own worktrees on a disk that is away.
func (t *Tree) unregister() error {
	_ = os.Remove(filepath.Dir(t.Top)) // only if it is empty
	if t.findGitDir() {
		return removeAll(t.GitDir)
	}
	return nil
}

// removeAll also removes folders that are read-only, as those of a Go module cache are.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what matters
		}
		return nil
	})
	return os.RemoveAll(dir)
}
