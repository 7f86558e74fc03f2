// Package gittest makes real git repositories for tests. Neither they nor a Node
// that is given [Env] read the configuration of the machine or its user.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Env returns an environment with a scratch home, in which git knows who the user is and may clone submodules from disk.
func Env(t testing.TB) []string {
	t.Helper()
	home := t.TempDir()
	config := "[user]\nname = owner\nemail = owner@example.com\n[protocol \"file\"]\nallow = always\n[core]\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	return append(env, "HOME="+home, "XDG_CONFIG_HOME="+home, "GIT_CONFIG_NOSYSTEM=1")
}

// Repo is a checkout. Its methods fail the test when something goes wrong.
type Repo struct {
	Dir string
	Env []string
	t   testing.TB
}

// Init makes a repository with no commits in dir, on the branch "trunk".
func Init(t testing.TB, dir string) Repo {
	t.Helper()
	r := Repo{Dir: dir, Env: Env(t), t: t}
	r.check(os.MkdirAll(dir, 0o700))
	r.Git("init", "--quiet", "--template=", "--initial-branch=trunk")
	return r
}

// New is [Init] with a first commit, of README.md.
func New(t testing.TB, dir string) Repo {
	t.Helper()
	r := Init(t, dir)
	r.Commit("README.md", "# Project\n")
	return r
}

// At returns the checkout in another folder, such as a worktree's.
func (r Repo) At(dir string) Repo {
	r.Dir = dir
	return r
}

// Publish pushes trunk to a new bare repository, as origin. It returns another clone, from which to push news.
func (r Repo) Publish() Repo {
	r.t.Helper()
	dir := r.t.TempDir()
	bare, other := filepath.Join(dir, "origin.git"), filepath.Join(dir, "other")
	r.Git("init", "--quiet", "--template=", "--bare", "--initial-branch=trunk", bare)
	r.Git("remote", "add", "origin", bare)
	r.Git("push", "--quiet", "--set-upstream", "origin", "trunk")
	r.Git("clone", "--quiet", "--template=", bare, other)
	return r.At(other)
}

// Git runs a command, and returns its output without the last newline.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %q in %s: %v: %s", args, r.Dir, err, out)
	}
	return out
}

// Try is Git for a command that may fail.
func (r Repo) Try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "core.quotePath=false"}, args...)...)
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Env, &complaint
	out, err := cmd.Output()
	if err != nil {
		out = append(out, complaint.String()...)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Write writes files, given as pairs of a path and its text.
func (r Repo) Write(pairs ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path := r.Path(pair[0])
		r.check(os.MkdirAll(filepath.Dir(path), 0o700))
		r.check(os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

// Commit writes files as Write does, and commits those alone.
func (r Repo) Commit(pairs ...string) {
	r.t.Helper()
	r.Write(pairs...)
	var paths []string
	for pair := range slices.Chunk(pairs, 2) {
		paths = append(paths, pair[0])
	}
	r.Git(append([]string{"add", "--force", "--"}, paths...)...)
	r.Git(append([]string{"commit", "--quiet", "--message=Write " + paths[0], "--"}, paths...)...)
}

// Read returns a file's text, or "" if there is none.
func (r Repo) Read(name string) string {
	text, _ := os.ReadFile(r.Path(name))
	return string(text)
}

// Path returns the full path of a file.
func (r Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Status returns what is staged, modified and untracked, in git's short form.
func (r Repo) Status() string {
	r.t.Helper()
	return r.Git("status", "--porcelain", "--untracked-files=all")
}

func (r Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
