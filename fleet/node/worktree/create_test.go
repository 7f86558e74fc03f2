package worktree

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func fromBase(base string) wire.NewWorktree {
	return wire.NewWorktree{WorktreeOptions: fleet.WorktreeOptions{Base: base}}
}

func onBranch(branch string) wire.NewWorktree {
	return wire.NewWorktree{WorktreeOptions: fleet.WorktreeOptions{Branch: branch}}
}

func TestAWorktreeStartsFromTheBaseAsFreshlyFetched(t *testing.T) {
	s := newShop(t)
	other := s.repo.Publish()
	other.Commit("news.txt", "remote")
	other.Git("push", "--quiet", "origin", "trunk", "trunk:release/1")
	s.repo.Git("switch", "--quiet", "--create", "topic")
	s.repo.Write("README.md", "not committed")
	before := picture(s.repo)

	tree, work := s.add()
	s.same("base, news and notice", []string{tree.Base, work.Read("news.txt"), s.status(tree).Notice}, []string{"trunk", "remote", ""})
	s.same("the checkout", picture(s.repo), before)
	s.same("its upstream", s.repo.Git("for-each-ref", "--format=%(upstream)", heads+tree.Branch), "")
	tree, err := s.try(fromBase(" origin/release/1 "))
	s.ok(err)
	s.same("a base that was never fetched", tree.Base, "release/1")
	tree, err = s.try(fromBase("topic"))
	s.ok(err)
	s.same("the notice of a base that is only local", s.status(tree).Notice, "")

	s.repo.Git("switch", "--quiet", "trunk")
	s.repo.Commit("local.txt", "local")
	tree, work = s.add()
	s.says(s.status(tree).Notice, "diverged")
	s.same("diverged", work.Read("news.txt")+work.Read("local.txt"), "remote")

	s.repo.Git("merge", "--quiet", "origin/trunk")
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer locked.Close()
	s.repo.Git("remote", "set-url", "origin", strings.Replace(locked.URL, "//", "//secret@", 1))
	s.repo.Git("config", "http.proxy", "")
	tree, work = s.add()
	s.says(s.status(tree).Notice, "could not be fetched")
	s.says(s.status(tree).Notice, "'"+locked.URL+"': terminal prompts disabled")
	s.same("with the local one ahead", work.Read("news.txt")+work.Read("local.txt"), "remotelocal")

	list := s.Branches(t.Context(), s.repo.Dir, "")
	s.same("the default and the first", list.Default+" "+list.Items[0].Name, "trunk trunk")
	s.same("trunk, topic, release/1 and those of five worktrees", len(list.Items), 8)
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	s := emptyShop(t)
	fails := func(req wire.NewWorktree, code fleet.Code, naming string) {
		t.Helper()
		_, err := s.try(req)
		s.refused(err, code, naming)
		s.same("what is left", s.leftovers(), "")
	}
	fails(wire.NewWorktree{}, fleet.ErrConflict, "no commits yet")
	fails(fromBase("trunk"), fleet.ErrConflict, "no commits yet")
	fails(wire.NewWorktree{Source: t.TempDir()}, fleet.ErrConflict, "not in a git repository")
	s.says(s.Branches(t.Context(), t.TempDir(), "").Problem, "not in a git repository")

	s.repo.Commit(".gitattributes", "*.bin filter=broken\n", "a.bin", "a")
	s.repo.Write("loose/file", "")
	for _, name := range []string{"--force", "-b", "a b", "a..b", "HEAD", "@{-1}", "trunk^", "a\nb", "x.lock", "*"} {
		fails(fromBase(name), fleet.ErrInvalid, "cannot be the name")
		fails(onBranch(name), fleet.ErrInvalid, "cannot be the name")
	}
	fails(fromBase("nowhere"), fleet.ErrInvalid, `no branch "nowhere"`)
	fails(onBranch("Trunk/x"), fleet.ErrConflict, `already a branch "trunk"`)
	fails(wire.NewWorktree{Source: s.repo.Path("loose")}, fleet.ErrConflict, `"loose" is not in the branch`)
	s.repo.Git("config", "filter.broken.smudge", "false")
	s.repo.Git("config", "filter.broken.required", "true")
	fails(wire.NewWorktree{}, fleet.ErrConflict, "filter")
}

func TestWithADetachedHeadTheBaseMustBeEvident(t *testing.T) {
	s := newShop(t)
	s.repo.Git("branch", "--move", "stable")
	s.repo.Git("switch", "--quiet", "--detach")
	for range 2 { // the first one's branch is no candidate
		tree, _ := s.add()
		s.same("the base", tree.Base, "stable")
	}
	s.repo.Git("branch", "next")
	_, err := s.try(wire.NewWorktree{})
	s.refused(err, fleet.ErrConflict, "name a base")
}

func TestNamesAreReadableAndARepeatMakesNoSecond(t *testing.T) {
	s := newShop(t)
	for text, want := range map[string]string{
		"Fix the flaky test in the café's log-in page, today": "fix-the-flaky-test-in-the-cafes", "--force": "force", "修复": "work", strings.Repeat("x", 50): strings.Repeat("x", 32),
	} {
		s.same("the slug", slug(text, "work"), want)
	}
	var wait sync.WaitGroup
	for _, id := range []string{"abcd1", "abcd1", "abcd2"} {
		wait.Go(func() {
			tree, err := s.Create(t.Context(), id, wire.NewWorktree{Source: s.repo.Dir, Name: "Réparer"})
			if err != nil || !regexp.MustCompile(`^fleet[/-]reparer-abcd\d?$`).MatchString(tree.Branch) || filepath.Base(filepath.Dir(tree.Top)) != "mon-depot" {
				t.Errorf("got %+v, %v", tree, err)
			}
		})
	}
	wait.Wait()
	s.same("checkouts", strings.Count(s.repo.Git("worktree", "list"), "\n")+1, 3)
}

func TestCopiedFilesStayInsideAndOutOfTheWork(t *testing.T) {
	s := newShop(t)
	s.repo.Write("côté/.env", "secret", "côté/.env.local", "b", "côté/deep/er/key.pem", "c", "côté/certs/x/y", "d", "côté/a b.txt", "edited", "outside", "e")
	s.ok(os.Chmod(s.repo.Path("côté/.env"), 0o600))
	s.ok(os.Symlink("../outside", s.repo.Path("côté/.env.out")))
	s.ok(os.Symlink(".env.local", s.repo.Path("côté/.env.in")))
	tree, err := s.try(wire.NewWorktree{Source: s.repo.Path("côté"), Copy: []string{".env*", "**/*.pem", "certs", "*.txt", "absent/file"}})
	s.ok(err)
	work := s.repo.At(tree.Path())
	s.same("the path", tree.Path(), filepath.Join(tree.Top, "côté"))
	s.same("copied", tree.Copied, "[côté/.env côté/.env.in côté/.env.local côté/certs/x/y côté/deep/er/key.pem]")
	s.same("a tracked file", work.Read("a b.txt"), numbered())
	s.says(tree.Notice, ".env.out")
	info, err := os.Stat(work.Path(".env"))
	s.ok(err)
	s.same("permissions", info.Mode(), "-rw-------")
	s.same("changed files", s.status(tree).Figures.ChangedFiles, 0)
	if _, err := work.Try("cat-file", "-e", work.Git("hash-object", ".env")); err == nil {
		t.Error("the secret is in the repository")
	}

	work.Write("new.txt", "new")
	work.Git("add", "--all")
	work.Git("commit", "--quiet", "--message=All")
	snapshot, err := tree.Snapshot(t.Context())
	s.ok(err)
	s.same("the work, after the agent committed everything", s.repo.Git("diff", "--name-only", snapshot.Fork, snapshot.Tree), "côté/new.txt")
	leaked, err := tree.committedCopies(t.Context(), snapshot)
	s.ok(err)
	s.same("committed copies", leaked, tree.Copied)

	s.ok(os.Truncate(s.repo.Path("outside"), fleet.MaxCopiedBytes+1))
	tree, _ = s.add("outside")
	s.says(tree.Notice, "the limit is")
}

func TestNothingThatAnAgentWritesGetsRun(t *testing.T) {
	s := newShop(t)
	lib, ran := s.addSubmodule(), filepath.Join(s.root, "ran")
	script := "#!/bin/sh\necho $0 >> '" + ran + "'\ncat\n"
	tree, work := s.add()
	s.same("the submodule", work.Read("lib/README.md"), "# Project\n")
	lib.Commit("more", "")
	s.repo.At(s.repo.Path("lib")).Git("pull", "--quiet")
	s.repo.Git("commit", "--quiet", "--all", "--message=Move lib")

	// Tracked hooks, and repositories with a configuration of the agent's: one nested, and named by both .git files.
	s.repo.Git("config", "core.hooksPath", "hooks")
	for _, hook := range []string{"run", "post-checkout", "post-index-change", "reference-transaction", "post-merge"} {
		work.Write("hooks/"+hook, script)
		s.ok(os.Chmod(work.Path("hooks/"+hook), 0o700))
	}
	s.repo.Git("clone", "--quiet", lib.Dir, work.Path("trap"))
	trap := work.At(work.Path("trap"))
	trap.Git("reset", "--quiet", "--hard", "HEAD^")
	for _, key := range []string{"core.fsmonitor", "filter.trap.clean"} {
		trap.Git("config", key, "'"+work.Path("hooks/run")+"'")
	}
	link := "gitdir: " + trap.Path(".git") + "\n"
	work.Write(".git", link, "lib/.git", link, "lib/.gitattributes", "* filter=trap\n", "lib/README.md", "# Altered\n")

	s.same("changed files", s.status(tree).Figures.ChangedFiles, 5)
	s.says(s.sync(tree).Notice, `runs no git in a repository that was put there: "lib"`)
	preview, err := s.Preview(t.Context(), tree.ID)
	s.ok(err)
	s.same("nested", preview.Nested.Paths, "[lib trap]")
	s.same("what ran", exists(ran), false)
	_, _ = work.At(work.Path("lib")).Try("status")
	s.same("what plain git runs there", exists(ran), true)
	s.ok(os.Remove(ran))
	s.ok(s.archive(tree, true))
	s.ok(s.Restore(t.Context(), tree.ID, nil))
	s.same("what ran", exists(ran), false)
}
