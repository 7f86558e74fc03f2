//go:build unix

package cli_test

import (
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

// repositoryUser is in a placement that is a git repository, on the branch trunk.
func repositoryUser(t *testing.T) user {
	u := parallelUser(t)
	for _, args := range []string{"init --initial-branch=trunk", "config user.name owner", "config user.email owner@example.com"} {
		u.git(strings.Fields(args)...)
	}
	u.commit("README.md", "one\n")
	return u
}

func (u user) git(args ...string) {
	u.t.Helper()
	if out, err := exec.Command("git", append([]string{"-C", u.dir}, args...)...).CombinedOutput(); err != nil {
		u.t.Fatalf("git %q: %s", args, out)
	}
}

func (u user) commit(name, text string) {
	check(os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600))
	u.git("add", name)
	u.git("commit", "--message", name)
}

func TestAWorktreeFromItsRunToItsArchiveAndBack(t *testing.T) {
	u := repositoryUser(t)
	u.touch(".env")
	contains(t, u.ok("workspaces", "settings", "test", "--copy", ".env", "--setup", "echo installed"), ".env", "echo installed")
	contains(t, u.ok("workspaces", "settings", "test", "--base", "trunk"), "trunk", ".env", "echo installed")

	run := u.start("run", "--worktree", "--yolo", "--name", "menu", "mock: write README.md mine; say done").exits(0)
	w := decode[fleet.Worktree](u.ok("worktrees", "show", "menu", "--json"))
	contains(t, run.err.String(), "installed", w.Branch, w.Path)
	lacks(t, run.out.String(), "installed")
	contains(t, u.ok("worktrees", "create", "spare", "--branch", "topic/spare"), "topic/spare")
	for _, ref := range []string{w.Branch, w.ID[:6], u.latest().ID[:8]} {
		contains(t, u.ok("worktrees", "show", ref), w.ID, "1 file")
	}
	u.fails(5, words("worktrees", "archive", "spar"), `no worktree matches "spar"`)
	lacks(t, u.ok("worktrees", "--changed"), "spare")
	lacks(t, u.ok("worktrees", "list", "--sort", "name", "-n", "1"), "spare")
	u.fails(5, words("worktrees", "--sort", "size"), "changedFiles")

	// A run in one of its folders works there, and makes no workspace of it.
	check(os.Mkdir(filepath.Join(w.Path, "src"), 0o700))
	u.in(filepath.Join(w.Path, "src")).ok("run", "mock: say again")
	equal(t, u.latest().WorktreeID, w.ID)
	u.fails(2, words("run", "--in", "menu", "--worktree", "hello"), "--in")

	u.commit("README.md", "theirs\n")
	contains(t, u.ok("worktrees", "sync", "spare"), "1 commit of trunk")
	conflict := u.start("worktrees", "sync", "menu").exits(7)
	contains(t, conflict.out.String()+conflict.err.String(), "README.md", "--resolve")
	lacks(t, u.ok("worktrees", "--last-sync", "conflicted"), "spare")

	u.fails(5, words("workspaces", "archive", "test"), w.ID[:8], "not in trunk")
	u.fails(5, words("workspaces", "archive", "test", "--json"), `"blockers":[{"resource":"worktree"`)
	contains(t, u.start("worktrees", "archive", "menu").exits(5).out.String(), "README.md", ".env")
	contains(t, u.ok("worktrees", "archive", "menu", "--force"), "refs/fleet/", ".env")
	u.fails(5, words("open", "menu"), "fleet worktrees restore")
	u.ok("workspaces", "archive", "test")
	contains(t, u.ok("workspaces"), "test (archived)")
	u.fails(5, words("run", "--in", "spare", "hello"), "is archived")
	u.ok("workspaces", "unarchive", "test")
	u.ok("worktrees", "restore", "menu")
	contains(t, string(must(os.ReadFile(filepath.Join(w.Path, "README.md")))), "mine")
}

func TestARunWhoseSetupFails(t *testing.T) {
	u := repositoryUser(t)
	u.ok("workspaces", "settings", "test", "--setup", "echo no network; false")
	u.fails(1, words("run", "--worktree", "--name", "menu", "mock: say done"), "(exit status 1): no network", "fleet worktrees setup")
	contains(t, u.ok("ls"), "set-up unfinished")
	u.ok("worktrees", "setup", "menu", "--skip")
	u.Eventually("the prompt to run", func() bool { return u.Text(u.latest().ID) == "done" })
	equal(t, u.ok("run", "--base", "trunk", "--skip-setup", "mock: say too"), "too\n")
}

func TestOpenChoosesItsLinkByTheMachine(t *testing.T) {
	u := parallelUser(t)
	u.named("api", "")
	equal(t, u.ok("open", "api"), "vscode://file"+u.dir+"/?windowId=_blank\n")
	away := u.awayFrom(u.Nodes[0])
	contains(t, away.start("workspaces", "open", "test").exits(0).err.String(), "is a guess")
	contains(t, u.ok("nodes", "ssh-host", "node-1", "ssh dev@box"), "dev@box")
	contains(t, away.ok("open", "api"), "/ssh-remote+"+hex.EncodeToString([]byte(`{"hostName":"box","user":"dev"}`))+u.dir)
	contains(t, u.ok("open", "api", "--ssh", "other"), "/ssh-remote+other/")
	u.fails(5, words("nodes", "ssh-host", "node-1", "two words"), "not an SSH host")
}
