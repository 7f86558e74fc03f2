package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentfleet/agentfleet/fleet"
)

// remains is how a worktree stood when it was archived.
type remains struct {
	Head    string `json:"head,omitempty"`
	Tip     string `json:"tip,omitempty"`     // of its branch
	Merged  bool   `json:"merged,omitempty"`  // the base had all that its commits changed
	Modules bool   `json:"modules,omitempty"` // its submodules were saved
}

// Restore brings back an archived or missing worktree at its old path, with the work that was saved,
// and copies files in as [Manager.Create] does. The ref that held the work stays.
func (m *Manager) Restore(ctx context.Context, id string, globs []string) error {
	t, release, err := m.hold(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	switch {
	case t.usable() == nil:
		return nil
	case !isFolder(t.CommonDir):
		return fleet.Errorf(fleet.ErrConflict, "the worktree cannot be restored: %s", t.absence())
	case isFolder(t.Top) && (t.Phase == ready || t.Last.Head == ""): // its files were never removed
		return t.reattach(ctx)
	case exists(t.Top):
		return fleet.Errorf(fleet.ErrConflict, "something else is at %q now; move it away, and try again", t.Top)
	case t.Phase == ready || t.Last.Head == "": // its git dir may still have staged work, and commits that are on no branch
		t.Phase = ready
		if _, err := t.archive(ctx, true); err != nil {
			return err
		}
		t = m.tree(t.Record)
	}
	if err := m.checkRoom(); err != nil {
		return err
	}
	t.Phase = restoring
	if err := t.save(); err != nil {
		return err
	}
	before := t.Record
	if err = t.rebuild(ctx); err == nil {
		t.Phase, t.SavedRef, t.Last = ready, "", nil
		t.Notice = sentences(t.Notice, t.copyIn(ctx, globs))
		if err = ctx.Err(); err == nil {
			err = t.save()
		}
	}
	if err != nil {
		return errors.Join(err, m.tree(before).undoRestore())
	}
	if err := moveFiles(t.keptDir(), t.Top, t.keptCopies()); err != nil {
		t.Notice = sentences(t.Notice, fmt.Sprintf("The edits to its copied files are still in %q (%v).", t.keptDir(), err))
		return t.save()
	}
	return removeAll(t.keptDir())
}

func (t *Tree) undoRestore() error {
	if err := t.removeCheckout(); err != nil {
		return err
	}
	t.Phase = archived
	return t.save()
}

// rebuild checks out the branch, and lays the saved files, index and repositories over it.
func (t *Tree) rebuild(ctx context.Context) error {
	ref := cmp.Or(t.SavedRef, "refs/fleet/none")
	found, err := t.resolve(ctx, heads+t.Branch, ref, ref+nestedSuffix)
	if err != nil {
		return err
	}
	tip, saved, inside, oldGitDir := found[0], found[1], found[2], t.GitDir
	if t.Notice = ""; t.SavedRef != "" && saved == "" {
		t.Notice = fmt.Sprintf("The ref %s was deleted, so only what its branch has is back.", t.SavedRef)
	}
	if tip == "" {
		if tip, err = t.remakeBranch(ctx); err != nil {
			return err
		}
	}
	where := []string{"--", t.Top, t.Branch}
	if saved != "" && tip != t.Last.Head {
		where = []string{"--detach", "--", t.Top, t.Last.Head}
		t.Notice = fmt.Sprintf("Its saved work is not on top of the branch %q, so it is back on no branch.", t.Branch)
	}
	if err := t.checkOut(ctx, where...); err != nil {
		return err
	}
	if saved != "" {
		if err := t.git.Run(ctx, "read-tree", "-m", "-u", "HEAD", saved); err != nil {
			return err
		}
	}
	if !t.Last.Modules || inside == "" {
		t.Notice = sentences(t.Notice, t.initSubmodules(ctx))
	}
	if inside != "" {
		if err := t.unpackNested(ctx, inside, oldGitDir); err != nil {
			return err
		}
		t.Notice = sentences(t.Notice, t.fillSubmodules(ctx))
	}
	if saved == "" {
		return nil
	}
	return t.setIndex(ctx, saved+"^2")
}

// fillSubmodules checks out again the submodules whose git dirs were saved after their folders had been deleted.
func (t *Tree) fillSubmodules(ctx context.Context) (notice string) {
	links, _ := gitlinks(ctx, t.git) // failing, they stay empty
	for _, link := range links {
		if inside, _ := os.ReadDir(t.onDisk(link)); len(inside) == 0 && t.Last.Modules {
			notice = sentences(notice, t.initSubmodules(ctx, link))
		}
	}
	return notice
}

// remakeBranch makes the branch again where it last stood, or at the base if that commit is no more.
func (t *Tree) remakeBranch(ctx context.Context) (string, error) {
	tip := t.Start
	if t.Last != nil {
		tip = cmp.Or(t.Last.Tip, t.Last.Head, tip)
	}
	if t.repo.Run(ctx, "cat-file", "-e", tip) != nil {
		base, err := t.tips(ctx)
		if tip = base.commit; err != nil || tip == "" {
			return "", cmp.Or(err, t.errNoBase())
		}
	}
	return tip, t.setRef(ctx, heads+t.Branch, tip)
}

// reattach makes git know a folder as a worktree again, with its files as they are.
func (t *Tree) reattach(ctx context.Context) error {
	if !t.findGitDir() {
		tip, err := t.resolve(ctx, heads+t.Branch)
		if err == nil && tip[0] == "" {
			_, err = t.remakeBranch(ctx)
		}
		if err != nil {
			return err
		}
		// Git adds a worktree only in an empty folder, so its record is made for one, and then pointed here.
		dir, remove, err := t.m.scratch()
		if err != nil {
			return err
		}
		defer remove()
		empty := t.m.tree(t.Record)
		empty.Top = filepath.Join(dir, filepath.Base(t.Top))
		if err := empty.checkOut(ctx, "--no-checkout", "--", empty.Top, t.Branch); err != nil {
			return err
		}
		t.GitDir, t.git.GitDir = empty.GitDir, empty.GitDir
		link := filepath.Join(t.Top, ".git")
		_ = os.Remove(link) // what is in its place fails the write
		err = writeLink(link, t.GitDir)
		if err == nil {
			err = t.setIndex(ctx, "HEAD")
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(t.GitDir, "gitdir"), []byte(filepath.ToSlash(link)+"\n"), 0o644)
		}
		if err != nil {
			return errors.Join(err, removeAll(t.GitDir))
		}
	}
	t.Phase, t.Notice, t.Last = ready, "", nil
	return t.save()
}

func writeLink(link, gitDir string) error {
	file, err := os.OpenFile(link, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "gitdir: %s\n", filepath.ToSlash(gitDir))
	return errors.Join(err, file.Close())
}
