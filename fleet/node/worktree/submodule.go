package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

const gitlinkMode = "160000 "

// initSubmodules checks out the submodules of a checkout that no agent has touched: all, or those at some paths. The notice says if it could not.
func (t *Tree) initSubmodules(ctx context.Context, paths ...string) (notice string) {
	if !exists(t.onDisk(".gitmodules")) {
		return ""
	}
	if err := t.git.Run(ctx, append([]string{"submodule", "--quiet", "update", "--init", "--recursive", "--checkout", "--"}, paths...)...); err != nil {
		return fmt.Sprintf("Its submodules could not all be checked out (%v). Run `git submodule update --init --recursive` there.", err)
	}
	return ""
}

// followSubmodules checks out the submodules that differ between two trees. One that stayed behind would read as work that undoes the change.
func (t *Tree) followSubmodules(ctx context.Context, from, to string) (notice string) {
	if !exists(t.onDisk(".gitmodules")) {
		return ""
	}
	items, err := t.repo.Items(ctx, "diff-tree", "-r", "-z", "--ignore-submodules=none", from, to)
	if err != nil {
		return fmt.Sprintf("Its submodules were not brought up to date (%v).", err)
	}
	var own, foreign []string
	for pair := range slices.Chunk(items, 2) {
		if !strings.Contains(pair[0], " "+gitlinkMode) {
			continue
		}
		inside, err := t.repositoriesIn(pair[1], nil)
		if err != nil || slices.ContainsFunc(inside, func(dir string) bool { return t.moduleOf(dir) == "" }) {
			foreign = append(foreign, pair[1])
		} else {
			own = append(own, pair[1])
		}
	}
	if len(own) > 0 {
		notice = t.initSubmodules(ctx, own...)
	}
	if len(foreign) > 0 {
		notice = sentences(notice, fmt.Sprintf("Not brought up to date, since Fleet runs no git in a repository that was put there: %s.", some(foreign)))
	}
	return notice
}

// repositoriesIn lists the folders at or below one that have a .git, but for the top. It enters none of skip.
func (t *Tree) repositoriesIn(start string, skip map[string]bool) (dirs []string, err error) {
	err = filepath.WalkDir(t.onDisk(start), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(t.Top, path) // it is below the top
		name = filepath.ToSlash(name)
		isGit := strings.EqualFold(entry.Name(), ".git")
		if isGit && strings.Contains(name, "/") {
			dirs = append(dirs, name[:len(name)-len("/.git")])
		}
		if entry.IsDir() && (isGit || skip[name+"/"]) {
			return fs.SkipDir
		}
		return nil
	})
	return dirs, err
}

func (t *Tree) modulesDir() string { return filepath.Join(t.GitDir, "modules") }

// moduleOf returns the git dir of a submodule, if it is one that git keeps for this worktree, out of an agent's reach.
// Any other may have a configuration that runs commands.
func (t *Tree) moduleOf(dir string) string {
	link := t.onDisk(dir + "/.git")
	if info, err := os.Lstat(link); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<10 {
		return ""
	}
	text, _ := os.ReadFile(link) // unread, it names nothing
	target, ok := strings.CutPrefix(string(text), "gitdir: ")
	if !filepath.IsAbs(filepath.FromSlash(target)) {
		target = t.onDisk(dir) + string(filepath.Separator) + target // not cleaned: git follows a link before the .. after it
	}
	resolved, err := filepath.EvalSymlinks(strings.TrimRight(target, "\r\n"))
	if rest, relErr := filepath.Rel(t.modulesDir(), resolved); !ok || err != nil || relErr != nil || !filepath.IsLocal(rest) {
		return ""
	}
	return resolved
}

// gitlinks lists the submodules in a checkout's index.
func gitlinks(ctx context.Context, checkout git.Git) (paths []string, err error) {
	items, err := checkout.Items(ctx, "ls-files", "-z", "--stage")
	for _, item := range items {
		if _, name, _ := strings.Cut(item, "\t"); strings.HasPrefix(item, gitlinkMode) {
			paths = append(paths, name)
		}
	}
	return slices.Compact(paths), err
}
