package worktree

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

func TestArchivedWorkOutlastsGarbageCollection(t *testing.T) {
	s := newShop(t)
	s.repo.Write(".env", "secret")
	tree, work := s.add(".env")
	work.Commit("unmerged", "committed")
	work.Write("README.md", "staged")
	work.Git("add", "README.md")
	work.Git("update-index", "--assume-unchanged", ".gitignore")
	work.Write("README.md", "modified", "new/é t.txt", "untracked", ".gitignore", "*.log\nbuild/\nhidden\n")
	before := picture(work)
	work.Write("x.log", "", "build/a", "")

	preview, err := s.Preview(t.Context(), tree.ID)
	s.ok(err)
	s.same("the preview", *preview, "{[] true {[.gitignore README.md new/é t.txt] 3} 1 {[] 0} {[.env build/ x.log] 3}}")
	s.refused(s.archive(tree, false), fleet.ErrConflict, `"new/é t.txt", and a commit that "trunk" lacks`)
	s.ok(s.archive(tree, true))
	s.ok(s.archive(tree, true))
	ref := s.status(tree).SavedRef
	s.same("refs", s.repo.Git("for-each-ref", "--format=%(refname)", "refs/fleet"), ref)

	s.repo.Git("branch", "--delete", "--force", tree.Branch)
	s.repo.Git("reflog", "expire", "--expire=now", "--all")
	s.repo.Git("gc", "--quiet", "--prune=now")
	s.same("by plain git", s.repo.Git("show", ref+":README.md", ref+"^2:README.md", ref+"^:unmerged"), "modifiedstagedcommitted")
	s.same("the secret", s.repo.Git("ls-tree", ref, ".env"), "")
	s.restart()
	s.ok(s.Restore(t.Context(), tree.ID, []string{".env"}))
	s.same("the worktree", picture(work), before)
	s.same("its branch", work.Git("branch", "--show-current"), tree.Branch)
}

func TestMergedWorkIsArchivedWithoutForce(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Write("build/cache/a", "ignored")
	s.ok(os.Chmod(work.Path("build/cache"), 0o500))
	s.ok(s.Discard(t.Context(), tree.ID))
	s.same("what is left", s.leftovers(), "")

	tree, work = s.add()
	work.Commit("feature", "1")
	tip := work.Git("rev-parse", "HEAD")
	s.repo.Commit("feature", "1", "other", "as a squash leaves it")
	s.ok(s.archive(tree, false))
	s.same("refs", s.repo.Git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/fleet", "refs/fleet"), tip+" refs/fleet/commits/"+filepath.Base(tree.Top))
	s.ok(s.Restore(t.Context(), tree.ID, nil))
	s.same("the commit", work.Git("rev-parse", "HEAD"), tip)
}

func TestWorkOnNoBranchIsSaved(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Git("switch", "--quiet", "--detach")
	work.Commit("detached", "")
	before := picture(work)
	s.cycle(tree)
	s.same("the worktree", picture(work), before)
	s.says(s.status(tree).Notice, "on no branch")

	tree, work = s.add()
	work.Commit("README.md", "ours\n")
	s.repo.Commit("README.md", "theirs\n")
	work.Write(".gitignore", "set aside")
	_, _ = work.Try("rebase", "--autostash", "trunk")
	stash := strings.TrimSpace(work.At(tree.GitDir).Read("rebase-merge/autostash"))
	s.cycle(tree)
	s.says(work.Read("README.md"), "<<<<<<<")
	s.same("what the rebase held", s.repo.Git("show", stash+":.gitignore", tree.Branch+":README.md"), "set asideours")
}

func TestWorkInRepositoriesInsideIsSaved(t *testing.T) {
	s := newShop(t)
	s.addSubmodule()
	tree, work := s.add()
	lib := work.At(work.Path("lib"))
	lib.Commit("own", "a commit that only this clone has")
	lib.Write("README.md", "modified", "loose", "untracked")
	inside := []gittest.Repo{work, lib, gittest.New(t, work.Path("vendor/new")), gittest.New(t, work.Path("côté"))}
	gittest.Init(t, work.Path("no commits")).Write("file", "untracked")
	s.ok(os.Symlink("README.md", work.Path("vendor/new/link")))
	var before []string
	for _, r := range inside {
		before = append(before, picture(r))
	}
	s.refused(s.archive(tree, false), fleet.ErrConflict, `repositories at "côté", "lib", "no commits", "vendor/new"`)
	s.cycle(tree)
	for i, r := range inside {
		s.same(r.Dir, picture(r), before[i])
	}
	s.same("the notice", s.status(tree).Notice, "")

	// Git shows nothing of a file in a submodule that is not checked out, nor of a stash in one.
	tree, work = s.add()
	lib = work.At(work.Path("lib"))
	lib.Write("README.md", "stashed")
	lib.Git("stash", "--quiet")
	s.refused(s.archive(tree, false), fleet.ErrConflict, `"lib"`)
	lib.Git("stash", "clear")
	work.Git("submodule", "--quiet", "deinit", "lib")
	lib.Write("file", "hidden")
	s.cycle(tree)
	s.same("the file", lib.Read("file"), "hidden")
}

func TestAWorktreeThatWasDamagedByHand(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Commit("committed", "1")
	work.Write("staged", "2")
	work.Git("add", "staged")
	before := picture(work)
	restores := func(problem string) {
		t.Helper()
		status := s.status(tree)
		s.same("the state", status.State, fleet.WorktreeMissing)
		s.says(status.Figures.Problem, problem)
		s.ok(s.Restore(t.Context(), tree.ID, nil))
		s.same("the state", s.status(tree).State, fleet.WorktreeActive)
	}
	s.ok(os.RemoveAll(tree.Top))
	s.refused(s.archive(tree, false), fleet.ErrConflict, `"staged"`)
	restores("is gone")
	s.same("the worktree", picture(work), before)

	s.ok(os.RemoveAll(tree.GitDir))
	s.refused(s.archive(tree, true), fleet.ErrConflict, "Restore the worktree first")
	restores("no longer knows")
	s.same("the status", work.Status(), "?? staged")

	s.repo.Git("worktree", "remove", "--force", tree.Top)
	restores("is gone")
	s.same("what was committed", work.Read("committed"), "1")

	s.ok(os.Rename(s.repo.Dir, s.repo.Dir+" moved"))
	s.refused(s.archive(tree, false), fleet.ErrConflict, "repository is no longer")
	s.ok(s.archive(tree, true))
	s.same("the files stay", work.Read("committed"), "1")
	s.ok(os.Rename(s.repo.Dir+" moved", s.repo.Dir))
	s.ok(s.Restore(t.Context(), tree.ID, nil))
	s.same("ahead", s.status(tree).Figures.Ahead, 1)
}

func TestAnArchiveThatACrashCutShortIsFinishedOrUndone(t *testing.T) {
	s := newShop(t)
	for _, want := range []fleet.WorktreeState{fleet.WorktreeActive, fleet.WorktreeArchived} {
		tree, work := s.add()
		tree.Phase, tree.Last = removing, &remains{Head: tree.Start, Tip: tree.Start, Merged: true}
		if want == fleet.WorktreeArchived {
			tree.Phase = deleting
		}
		s.ok(tree.save())
		work.Write("since", "written after the check")
		s.ok(os.Rename(tree.Top, tree.trash()))
		s.restart()
		s.same("the state", s.status(tree).State, want)
		s.same("what is there", []bool{exists(work.Path("since")), exists(tree.GitDir), exists(tree.trash())}, []bool{want == fleet.WorktreeActive, want == fleet.WorktreeActive, false})
	}
}

func TestAnyWorkIsSnapshottedAsGitWouldAddItAndComesBack(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	random := rand.New(rand.NewPCG(20, 7))
	names := []string{"a", "a/b", "a/b/c", "côté", "côté/a b.txt", "--force", ":(glob)*", "line\nbreak", "README.md"}
	for round := range 5 {
		for step := range 10 {
			name := names[random.IntN(len(names))]
			for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
				if !isFolder(work.Path(dir)) {
					_ = os.Remove(work.Path(dir))
				}
			}
			s.ok(os.MkdirAll(filepath.Dir(work.Path(name)), 0o700))
			s.ok(os.RemoveAll(work.Path(name)))
			switch text := []byte{byte(round), byte(step)}; random.IntN(5) {
			case 0:
			case 1:
				s.ok(os.Symlink("côté", work.Path(name)))
			default:
				s.ok(os.WriteFile(work.Path(name), text, os.FileMode(0o644|random.IntN(2)<<6)))
			}
			if step == 3 || step == 6 {
				work.Git("add", "--all")
			}
			if step == 3 {
				work.Git("commit", "--quiet", "--allow-empty", "--message=Step")
			}
		}
		before := picture(work)
		snapshot, err := tree.Snapshot(t.Context())
		s.ok(err)
		s.same("a second revision", s.status(tree).Figures.Revision, snapshot.Revision)
		s.ok(s.archive(tree, true))
		s.ok(s.Restore(t.Context(), tree.ID, nil))
		s.same("the worktree", picture(work), before)
		work.Git("add", "--all")
		s.same("the tree", snapshot.Tree, work.Git("write-tree"))
	}
}
