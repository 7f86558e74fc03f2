package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// shop is a manager and a real repository, whose paths have spaces and accents.
type shop struct {
	*Manager
	t    *testing.T
	root string
	repo gittest.Repo
}

func newShop(t *testing.T) *shop {
	s := emptyShop(t)
	s.repo.Commit("README.md", "# Project\n", ".gitignore", "*.log\nbuild/\n", "côté/a b.txt", numbered())
	return s
}

func emptyShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{t: t}
	s.root, _ = filepath.EvalSymlinks(t.TempDir())
	s.repo = gittest.Init(t, filepath.Join(s.root, "mon dépôt"))
	s.restart()
	return s
}

// numbered returns a text of nine lines, with some replaced: pairs of old and new.
func numbered(pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace("1\n2\n3\n4\n5\n6\n7\n8\n9\n")
}

func (s *shop) restart() {
	var err error
	s.Manager, err = Open(Config{Dir: filepath.Join(s.root, "les arbres"), StateDir: filepath.Join(s.root, "state"), Env: s.repo.Env})
	s.ok(err)
}

func (s *shop) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) same(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (s *shop) says(text, part string) {
	s.t.Helper()
	if !strings.Contains(text, part) {
		s.t.Errorf("got %q, want %q in it", text, part)
	}
}

func (s *shop) refused(err error, code fleet.Code, naming string) {
	s.t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), naming) {
		s.t.Errorf("got %v, want %s naming %q", err, code, naming)
	}
}

func (s *shop) try(req wire.NewWorktree) (*Tree, error) {
	req.Source = cmp.Or(req.Source, s.repo.Dir)
	return s.Create(s.t.Context(), fleet.NewID(), req)
}

// add makes a worktree that copies in what globs name, and returns it with its checkout.
func (s *shop) add(globs ...string) (*Tree, gittest.Repo) {
	s.t.Helper()
	tree, err := s.try(wire.NewWorktree{Copy: globs})
	s.ok(err)
	return tree, s.repo.At(tree.Top)
}

func (s *shop) status(tree *Tree) *wire.WorktreeStatus {
	s.t.Helper()
	status, err := s.Status(s.t.Context(), tree.ID)
	s.ok(err)
	return status
}

func (s *shop) sync(tree *Tree) *fleet.WorktreeSync {
	s.t.Helper()
	result, err := s.Sync(s.t.Context(), tree.ID)
	s.ok(err)
	return result
}

func (s *shop) archive(tree *Tree, force bool) error {
	_, err := s.Archive(s.t.Context(), tree.ID, force)
	return err
}

// cycle archives by force, lets git forget all that it may, and restores.
func (s *shop) cycle(tree *Tree) {
	s.t.Helper()
	s.refused(s.archive(tree, false), fleet.ErrConflict, "force")
	s.ok(s.archive(tree, true))
	s.same("the folder is there", exists(tree.Top), false)
	s.repo.Git("reflog", "expire", "--expire=now", "--all")
	s.repo.Git("gc", "--quiet", "--prune=now")
	s.restart()
	s.ok(s.Restore(s.t.Context(), tree.ID, nil))
}

// addSubmodule commits a submodule at lib, and returns its own repository.
func (s *shop) addSubmodule() gittest.Repo {
	lib := gittest.New(s.t, filepath.Join(s.root, "lib"))
	s.repo.Git("submodule", "--quiet", "add", lib.Dir, "lib")
	s.repo.Git("commit", "--quiet", "--message=Add lib")
	return lib
}

// leftovers lists all that a worktree could leave behind.
func (s *shop) leftovers() string {
	folders, _ := filepath.Glob(filepath.Join(s.root, "les arbres", "*"))
	records, _ := filepath.Glob(filepath.Join(s.root, "state", "*"))
	known, _ := filepath.Glob(s.repo.Path(".git/worktrees/*"))
	return strings.Join(slices.Concat(folders, records, known), " ") + s.repo.Git("for-each-ref", "refs/heads/fleet", "refs/fleet")
}

// picture describes all of a checkout that a person could lose.
func picture(r gittest.Repo) string {
	var text strings.Builder
	text.WriteString(r.Git("log", "--format=%H%d", "--decorate-refs=HEAD") + "\n" + r.Git("ls-files", "--stage") + "\n")
	_ = filepath.Walk(r.Dir, func(path string, info os.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.Name() == ".git" && info.IsDir():
			return filepath.SkipDir
		case info.Name() != ".git" && !info.IsDir():
			content, _ := os.ReadFile(path)
			target, _ := os.Readlink(path)
			fmt.Fprintf(&text, "%s %v %q %s\n", path, info.Mode()&(os.ModeType|0o100), content, target)
		}
		return nil
	})
	return text.String()
}
