package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
)

// whileRead has a command run in a checkout each time that git reads its README.md, which is in the middle of a check.
func (s *shop) whileRead(work gittest.Repo, command string) {
	s.repo.Write(".git/info/attributes", "README.md filter=busy\n")
	s.repo.Git("config", "filter.busy.clean", command+"; cat; : %f")
	work.Write("README.md", work.Read("README.md"))
}

func TestWhatIsWrittenDuringAnArchiveStopsIt(t *testing.T) {
	s := newShop(t)
	for _, force := range []bool{false, true} {
		tree, work := s.add()
		if force {
			work.Write("early", "")
		}
		// Once the check has listed the files, it is too late for it to see this one.
		s.whileRead(work, `test -z "$GIT_INDEX_FILE" && echo work > late`)
		s.refused(s.archive(tree, force), fleet.ErrConflict, "changed while")
		s.same("the file, and the state", work.Read("late")+string(s.status(tree).State), "work\nactive")
	}
}

func TestACopiedFileThatWasEditedIsKept(t *testing.T) {
	s := newShop(t)
	s.repo.Write(".env", "secret", "local/notes.md", "old", "local/same", "old")
	globs := []string{".env", "local"}
	tree, work := s.add(globs...)
	work.Write("local/notes.md", "an hour's work")
	preview, err := s.Archive(t.Context(), tree.ID, false)
	s.ok(err)
	s.same("what went", preview.Ignored.Paths, "[.env local/same]")
	s.says(s.status(tree).Notice, `"local/notes.md"`)
	s.repo.Write("local/same", "new")
	for range 2 {
		s.ok(s.Restore(t.Context(), tree.ID, globs))
		s.same("the files", work.Read("local/notes.md")+", "+work.Read("local/same"), "an hour's work, new")
		s.same("changed files", s.status(tree).Figures.ChangedFiles, 0)
		s.ok(s.archive(tree, false))
	}
}

func TestACopiedFileThatTheBaseComesToTrackIsWork(t *testing.T) {
	s := newShop(t)
	s.repo.Write("settings", "local")
	tree, work := s.add("settings")
	s.repo.Commit("settings", "shared")
	s.ok(os.Remove(work.Path("settings"))) // as the sync's refusal says to
	s.sync(tree)
	work.Write("settings", "edited")
	s.same("changed files", s.status(tree).Figures.ChangedFiles, 1)
	s.refused(s.archive(tree, false), fleet.ErrConflict, `"settings"`)
}

func TestCommitsThatOnlyTheWorktreeRemembersAreKept(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Commit("reset", "1")
	reset := work.Git("rev-parse", "HEAD")
	work.Git("reset", "--quiet", "--hard", "HEAD^")
	work.Git("switch", "--quiet", "--detach")
	work.Commit("left", "2")
	left := work.Git("rev-parse", "HEAD")
	work.Git("switch", "--quiet", tree.Branch)
	work.Write("README.md", "3")
	work.Git("stash", "--quiet")
	s.ok(s.archive(tree, false))
	s.repo.Git("gc", "--quiet", "--prune=now")
	s.same("the work", s.repo.Git("show", reset+":reset", left+":left", "stash:README.md"), "123")
}

func TestASubmodulesCommitIsWorkThoughItIsTaggedOrLeft(t *testing.T) {
	s := newShop(t)
	s.addSubmodule()
	for _, then := range [][]string{{"tag", "v2"}, {"switch", "--quiet", "--detach", "HEAD^"}} {
		tree, work := s.add()
		lib := work.At(work.Path("lib"))
		lib.Commit("own", "work")
		commit := lib.Git("rev-parse", "HEAD")
		lib.Git(then...)
		s.cycle(tree)
		s.same("the work", lib.Git("show", commit+":own"), "work")
	}
}

func TestAnAgentsOwnWorktreeInAnIgnoredFolderIsSaved(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Git("worktree", "add", "--quiet", "-b", "aside", "build/aside")
	work.Write("build/aside/draft", "work")
	s.cycle(tree)
	s.same("its status", work.At(work.Path("build/aside")).Status(), "?? draft")
}

func TestASyncKeepsEditsThatGitWasToldToOverlook(t *testing.T) {
	const file = "côté/a b.txt"
	s := newShop(t)
	for i, option := range []string{"--assume-unchanged", "--skip-worktree"} {
		tree, work := s.add()
		work.Git("update-index", option, file)
		work.Write(file, numbered("1", "hidden"))
		s.repo.Commit(file, numbered("9", fmt.Sprint("news", i)))
		before := picture(work)
		_, err := s.Sync(t.Context(), tree.ID)
		s.refused(err, fleet.ErrConflict, "a b.txt")
		s.same("the worktree", picture(work), before)
	}
}

func TestASyncThatFailsAtItsLastStepKeepsWhatWasStaged(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Write("README.md", "staged")
	work.Git("add", "README.md")
	work.Write("README.md", "modified")
	s.repo.Commit("news", "")
	s.repo.Write(filepath.Join(".git", heads+tree.Branch+".lock"), "")
	before := picture(work)
	_, err := s.Sync(t.Context(), tree.ID)
	s.refused(err, fleet.ErrConflict, ".lock")
	s.same("the worktree", picture(work), before)
}

func TestAFilterThatIsInTheRepositoryIsNeverTheAgentsCopy(t *testing.T) {
	s := newShop(t)
	s.repo.Commit("tools/upper.sh", "tr a-z A-Z\n", "tools/lower.sh", "tr A-Z a-z\n", "tools/named.sh", `tr a-z A-Z < "$1"`,
		".gitattributes", "*.a filter=plain\n*.b filter=named\n")
	s.repo.Git("config", "filter.plain.clean", `sh "$(git rev-parse --show-toplevel)"/tools/upper.sh`)
	s.repo.Git("config", "filter.plain.smudge", "cd tools && sh lower.sh")
	s.repo.Git("config", "filter.named.clean", "sh tools/named.sh %f")
	tree, work := s.add()
	work.Commit("committed.a", "one")
	ran := filepath.Join(s.root, "ran")
	trap := "touch '" + ran + "'; cat\n"
	work.Commit("tools/upper.sh", trap, "tools/lower.sh", trap, "tools/named.sh", trap)
	_ = os.Remove(ran) // the test's own git may have run it
	work.Write("z.a", "two", "it's.b", "three")
	s.repo.Commit("news.a", "four")
	s.sync(tree)
	s.ok(s.archive(tree, true))
	s.same("what was saved", s.repo.Git("show", s.status(tree).SavedRef+":z.a", s.status(tree).SavedRef+":it's.b"), "TWOTHREE")
	s.ok(s.Restore(t.Context(), tree.ID, nil))
	s.same("the files", work.Read("committed.a")+work.Read("z.a")+work.Read("news.a"), "onetwofour")
	s.same("the agent's ran", exists(ran), false)
}
