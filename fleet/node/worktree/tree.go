package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// Tree is one worktree, for the length of one request.
type Tree struct {
	Record
	m    *Manager
	git  git.Git // runs in the worktree
	repo git.Git // runs in the placement's own checkout: for refs, objects, merges and remotes

	unbounded bool // its snapshots leave out no bulk
}

func (m *Manager) tree(r Record) *Tree {
	t := &Tree{Record: r, m: m}
	t.git = git.Git{Dir: r.Top, GitDir: r.GitDir, Env: m.cfg.Env}
	t.repo = git.Git{Dir: r.SourceTop, GitDir: r.SourceGit, Env: m.cfg.Env}
	if !isFolder(r.SourceTop) || !isFolder(r.SourceGit) { // the placement was itself a worktree, and has gone
		t.repo = git.Git{Dir: r.CommonDir, GitDir: r.CommonDir, Env: m.cfg.Env}
	}
	t.repo = t.repo.With(proc.MarkerEnv(t.marker()))
	t.git = t.git.With(proc.MarkerEnv(t.marker())).Guarding(r.Top, t.repo)
	return t
}

// marker is in the environment of each git that runs for the worktree, since one can outlive a Node that is killed.
func (t *Tree) marker() string { return fleet.DeriveID("worktree", t.m.cfg.StateDir, t.ID) }

// find returns a worktree in any phase, if the Node's owner allows it.
func (m *Manager) find(id string) (*Tree, error) {
	r, ok := m.record(id)
	if !ok {
		return nil, fleet.Errorf(fleet.ErrNotFound, "there is no record of that worktree")
	}
	if m.cfg.Permit != nil {
		if err := m.cfg.Permit(r.Source); err != nil {
			return nil, err
		}
	}
	return m.tree(r), nil
}

// Tree returns a worktree that is there to be read.
func (m *Manager) Tree(id string) (*Tree, error) {
	t, err := m.find(id)
	if err != nil {
		return nil, err
	}
	return t, t.usable()
}

// Hold is [Manager.Tree] for an operation: no other runs in the repository until release is called.
func (m *Manager) Hold(ctx context.Context, id string) (t *Tree, release func(), err error) {
	if t, release, err = m.hold(ctx, id); err != nil {
		return nil, nil, err
	}
	if err := t.usable(); err != nil {
		release()
		return nil, nil, err
	}
	return t, release, nil
}

// hold locks a worktree's repository, and first finishes or undoes what a crash cut short.
func (m *Manager) hold(ctx context.Context, id string) (t *Tree, release func(), err error) {
	if t, err = m.find(id); err != nil {
		return nil, nil, err
	}
	if release, err = m.lock(ctx, t.CommonDir); err != nil {
		return nil, nil, err
	}
	if t, err = m.find(id); err == nil {
		err = t.recover(ctx)
	}
	if err == nil {
		t, err = m.find(id)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return t, release, nil
}

func (t *Tree) save() error { return t.m.save(t.Record) }

func (t *Tree) usable() error {
	if t.Phase != ready {
		return fleet.Errorf(fleet.ErrConflict, "the worktree is archived; restore it first")
	}
	if why := t.absence(); why != "" {
		return fleet.Errorf(fleet.ErrConflict, "%s", why)
	}
	return nil
}

// inside returns the git of a submodule.
func (t *Tree) inside(dir, gitDir string) git.Git {
	return git.Git{Dir: dir, GitDir: gitDir, Env: t.m.cfg.Env}.Guarding(dir, git.Git{Dir: t.repo.Dir, GitDir: gitDir, Env: t.m.cfg.Env})
}

// absence says what is missing of a worktree, if anything is.
func (t *Tree) absence() string {
	switch {
	case !isFolder(t.CommonDir):
		return fmt.Sprintf("its repository is no longer at %q; put it back", t.SourceTop)
	case !isFolder(t.Top):
		return fmt.Sprintf("its folder %q is gone; restore the worktree from its branch, or archive it", t.Top)
	case !t.registered():
		return fmt.Sprintf("git no longer knows the folder %q as a worktree; restore the worktree, which keeps its files", t.Top)
	}
	return ""
}

// registered reports whether the git dir is still this worktree's. After a prune, git gives its name to another.
func (t *Tree) registered() bool {
	text, err := os.ReadFile(filepath.Join(t.GitDir, "gitdir"))
	if t.GitDir == "" || err != nil {
		return false
	}
	named := filepath.Dir(pointee(t.GitDir, string(text)))
	theirs, _ := os.Lstat(named) // git may spell it in another case or form
	ours, _ := os.Lstat(t.Top)
	return named == t.home() || os.SameFile(theirs, ours)
}

// pointee returns the path that a file of git's in dir names.
func pointee(dir, text string) string {
	path := filepath.FromSlash(strings.TrimRight(text, "\r\n"))
	if !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return filepath.Clean(path)
}

// onDisk returns the full path of what git names from the top of the worktree.
func (t *Tree) onDisk(path string) string { return filepath.Join(t.Top, filepath.FromSlash(path)) }

// astray fails unless the worktree is on its own branch with nothing half done, as a sync or an integration needs.
func (t *Tree) astray(ctx context.Context) error {
	if what := halfDone(t.GitDir); what != "" {
		return fleet.Errorf(fleet.ErrConflict, "a %s is half done in the worktree; have the agent finish it, or run `git %[1]s --abort` there", what)
	}
	on, err := t.git.Line(ctx, "symbolic-ref", "-q", "HEAD")
	switch {
	case git.Exited(err, 1):
		return fleet.Errorf(fleet.ErrConflict, "the worktree is on no branch; have the agent bring its work back to %q", t.Branch)
	case err != nil:
		return err
	case on != heads+t.Branch:
		return fleet.Errorf(fleet.ErrConflict, "the worktree is on the branch %q; have the agent bring its work back to %q", strings.TrimPrefix(on, heads), t.Branch)
	}
	return nil
}

// halfDone returns the git command that has stopped half way in a checkout, if one has.
func halfDone(gitDir string) string {
	for _, mark := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(gitDir, mark[0])) {
			return mark[1]
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isFolder is false for a link to a folder.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
