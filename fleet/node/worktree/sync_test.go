package worktree

import (
	"os"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestSyncKeepsWorkAsItWas(t *testing.T) {
	const file = "côté/a b.txt"
	s := newShop(t)
	other := s.repo.Publish()
	tree, work := s.add()
	s.same("with no news", s.sync(tree).Commits, 0)
	other.Commit("first", "")
	other.Git("push", "--quiet")
	s.sync(tree)
	s.same("a fast-forward", work.Git("rev-parse", "HEAD"), other.Git("rev-parse", "HEAD"))

	work.Commit(file, numbered("1", "committed"))
	work.Write(file, numbered("1", "committed", "3", "staged"))
	work.Git("add", file)
	work.Write(file, numbered("1", "committed", "3", "staged", "5", "modified"), "--force", "untracked", "x.log", "ignored")
	before := work.Status()
	other.Commit(file, numbered("9", "news"), "new/file", "new")
	other.Git("push", "--quiet")
	s.repo.Git("fetch", "--quiet")
	f := s.status(tree).Figures
	s.same("figures", []int{f.ChangedFiles, f.Uncommitted, f.Ahead, f.Behind}, []int{2, 2, 1, 1})

	result := s.sync(tree)
	s.same("the result", []any{result.Result, result.Commits, result.BaseCommit}, []any{fleet.Synced, 1, other.Git("rev-parse", "HEAD")})
	s.same("the status", work.Status(), before)
	s.same("the file", work.Read(file), numbered("1", "committed", "3", "staged", "5", "modified", "9", "news"))
	s.same("the index", work.Git("show", ":"+file)+"\n", numbered("1", "committed", "3", "staged", "9", "news"))
	s.same("the commit", work.Git("show", "HEAD:"+file)+"\n", numbered("1", "committed", "9", "news"))
	f = s.status(tree).Figures
	s.same("figures", []int{f.ChangedFiles, f.Uncommitted, f.Ahead, f.Behind}, []int{2, 2, 2, 0})
}

func TestASyncThatCannotBeDoneTouchesNothing(t *testing.T) {
	s := newShop(t)
	s.repo.Write(".env", "secret")
	tree, work := s.add(".env")
	stays := func(naming string) {
		t.Helper()
		before := picture(work)
		result, err := s.Sync(t.Context(), tree.ID)
		if err == nil {
			s.same("the result", []any{result.Result, result.Files}, "[conflicted "+naming+"]")
		} else {
			s.refused(err, fleet.ErrConflict, naming)
		}
		s.same("the worktree", picture(work), before)
	}
	s.repo.Commit("README.md", "theirs\n", "both", "theirs\n", ".env", "tracked", "build/out", "tracked")
	work.Write("README.md", "ours\n", "both", "untracked\n", "build", "a file")
	stays("[README.md both build]")
	work.Git("checkout", "README.md")
	s.ok(os.Remove(work.Path("both")))
	s.ok(os.Remove(work.Path("build")))
	work.Write("build/out", "ignored")
	stays(`".env", "build/out"`)

	work.Commit("README.md", "ours\n")
	stays("[README.md]")
	s.ok(os.Remove(work.Path(".env")))
	for _, c := range []struct {
		do, undo []string
		problem  string
	}{
		{[]string{"merge", "trunk"}, []string{"merge", "--abort"}, "a merge is half done"},
		{[]string{"rebase", "trunk"}, []string{"rebase", "--abort"}, "a rebase is half done"},
		{[]string{"switch", "--detach"}, []string{"switch", tree.Branch}, "on no branch"},
		{[]string{"switch", "--create", "aside"}, []string{"switch", tree.Branch}, `on the branch "aside"`},
		{[]string{"branch", "--move", "trunk", "renamed"}, []string{"branch", "--move", "renamed", "trunk"}, `"trunk" no longer exists`},
	} {
		_, _ = work.Try(c.do...)
		status := s.status(tree)
		s.says(status.Figures.Problem, c.problem)
		s.same("it has figures", status.Figures.Revision != "", true)
		stays(c.problem)
		work.Git(c.undo...)
	}
}

func TestSyncMovesSubmodulesAndKeepsACheckoutSparse(t *testing.T) {
	s := newShop(t)
	lib := s.addSubmodule()
	tree, work := s.add()
	work.Git("sparse-checkout", "set", "elsewhere")
	lib.Commit("more", "more")
	s.repo.At(s.repo.Path("lib")).Git("pull", "--quiet")
	s.repo.Write("côté/a b.txt", "news")
	s.repo.Git("commit", "--quiet", "--all", "--message=Move lib")
	s.same("the notice", s.sync(tree).Notice, "")
	s.same("the submodule, and what is left out", work.Read("lib/more")+work.Read("côté/a b.txt"), "more")
	s.same("the status", work.Status(), "")
	s.same("changed files", s.status(tree).Figures.ChangedFiles, 0)
	s.ok(s.archive(tree, false))
}

func TestASyncThatACrashCutShortIsFinished(t *testing.T) {
	s := newShop(t)
	start := s.repo.Git("rev-parse", "HEAD")
	s.repo.Git("switch", "--quiet", "--create", "news")
	s.repo.Commit("README.md", "news\n", "added", "added\n")
	s.repo.Git("switch", "--quiet", "trunk")
	head, files := s.repo.Git("rev-parse", "news"), s.repo.Git("rev-parse", "news^{tree}")
	for _, done := range [][]string{nil, {"README.md", "news\n"}, {"README.md", "news\n", "added", "ad"}} {
		tree, work := s.add()
		tree.Move = &move{FromHead: start, From: start, FromTree: work.Git("rev-parse", "HEAD^{tree}"), Head: head, Tree: files, Index: files}
		s.ok(tree.save())
		work.Write(append(done, "since", "written after the crash")...)
		s.restart()
		notice := s.status(tree).Notice
		s.same("the commit and the files", work.Git("rev-parse", "HEAD")+work.Read("README.md")+work.Read("added"), head+"news\nadded\n")
		s.same("the status", work.Status(), "?? since")
		if len(done) == 4 { // a file was half written
			s.says(notice, "refs/fleet/during-sync/")
		}
	}
}
