package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// obstacle is what keeps the base from moving.
type obstacle struct {
	why   string
	files []string
}

func obstaclef(files []string, format string, args ...any) *obstacle {
	return &obstacle{fmt.Sprintf(format, args...), files}
}

// clearWay finds where the base is checked out (nowhere, if Dir is empty), and what there is
// in the way of its going from one commit to another. It writes nothing, not even the index.
func (t *Tree) clearWay(ctx context.Context, from, to string) (git.Git, *obstacle, error) {
	g, blocked, err := t.baseCheckout(ctx)
	if g.Dir == "" || blocked != nil || err != nil {
		return g, blocked, err
	}
	if from == "" { // the branch that is checked out has no commit yet
		if from, err = t.repo.Line(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
			return g, nil, err
		}
	}
	overlap, _, err := t.overlap(ctx, g, from, to)
	if err != nil {
		return g, nil, err
	}
	untracked, err := inTheWay(ctx, g, from, to)
	if err != nil {
		return g, nil, err
	}
	// What is staged exactly as it will be committed is not in the way, though neither commit tracks it.
	if untracked, err = unstaged(ctx, g, untracked); err != nil {
		return g, nil, err
	}
	if files := slices.Compact(slices.Sorted(slices.Values(append(overlap, untracked...)))); len(files) > 0 {
		return g, obstaclef(files, "%s is checked out in %s, where uncommitted files would be overwritten, and nothing was changed. "+
			"Commit, stash or move them, and integrate again.", t.Base, g.Dir), nil
	}
	return g, nil, nil
}

// unstaged returns those of some files that are not in the index.
func unstaged(ctx context.Context, g git.Git, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	staged, err := g.Items(ctx, "ls-files", "-z")
	return slices.DeleteFunc(files, func(name string) bool {
		_, found := slices.BinarySearch(staged, name)
		return found
	}), err
}

// baseCheckout finds the checkout that has the base. Its git dir is taken from the repository, since a .git file can be rewritten.
func (t *Tree) baseCheckout(ctx context.Context) (found git.Git, _ *obstacle, err error) {
	items, err := t.repo.Items(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return found, nil, err
	}
	gitDirs := map[string]string{}
	linked, _ := os.ReadDir(filepath.Join(t.CommonDir, "worktrees")) // it has at least this worktree
	for _, entry := range linked {
		dir := filepath.Join(t.CommonDir, "worktrees", entry.Name())
		if text, err := os.ReadFile(filepath.Join(dir, "gitdir")); err == nil {
			gitDirs[filepath.Dir(pointee(dir, string(text)))] = dir
		}
	}
	for i, record := range strings.Split(strings.Join(items, "\x00"), "\x00\x00") {
		fields := strings.Split(record, "\x00")
		g := git.Git{Dir: filepath.FromSlash(strings.TrimPrefix(fields[0], "worktree ")), GitDir: t.CommonDir, Env: t.m.cfg.Env}
		if i > 0 {
			g.GitDir = gitDirs[g.Dir]
		}
		if g.GitDir == t.SourceGit { // git names a submodule's own checkout by its git dir
			g.Dir = t.SourceTop
		}
		switch {
		case slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, "prunable") }):
		case rebasing(g.GitDir, heads+t.Base):
			return g, obstaclef(nil, "%s is being rebased in %s, and nothing was changed. Finish or abort that, and integrate again.", t.Base, g.Dir), nil
		case !slices.Contains(fields, "branch "+heads+t.Base):
		case found.Dir != "":
			return g, obstaclef(nil, "%s is checked out in both %s and %s, and nothing was changed. Switch one to another branch, and integrate again.", t.Base, found.Dir, g.Dir), nil
		default:
			found = g
		}
	}
	switch {
	case found.Dir == "":
	case found.GitDir == "" || !isFolder(found.Dir) || !t.mayUpdate(found.Dir):
		return found, obstaclef(nil, "%s is checked out in %s, which this Node cannot reach or may not use, and nothing was changed. "+
			"Switch that checkout to another branch, and integrate again.", t.Base, found.Dir), nil
	case halfDone(found.GitDir) != "":
		return found, obstaclef(nil, "A %s is half done in %s, where %s is checked out, and nothing was changed. Finish or abort it, and integrate again.",
			halfDone(found.GitDir), found.Dir, t.Base), nil
	case found.Dir != t.SourceTop: // it may be another agent's
		found = found.Guarding(found.Dir, t.repo)
	}
	return found, nil, nil
}

func rebasing(gitDir, ref string) bool {
	return gitDir != "" && slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(dir string) bool {
		name, _ := os.ReadFile(filepath.Join(gitDir, dir, "head-name")) // there is nearly never one
		return strings.TrimSpace(string(name)) == ref
	})
}

// mayUpdate reports whether the Node's owner lets Fleet write to a checkout.
func (t *Tree) mayUpdate(top string) bool {
	if top == t.SourceTop || t.m.cfg.Permit == nil {
		return true
	}
	for _, r := range t.m.Records() {
		if r.Top == top {
			top = r.Source
		}
	}
	return t.m.cfg.Permit(top) == nil
}

// overlap returns the tracked files of a checkout whose uncommitted changes meet those between two commits,
// and whether all of the latter are staged there already.
func (t *Tree) overlap(ctx context.Context, g git.Git, from, to string) (files []string, arrived bool, err error) {
	items, err := t.repo.Items(ctx, "diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, false, err
	}
	changes, _ := readRaw(items)
	coming, written, folders := map[string]side{}, map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		if coming[change.path] = (side{change.mode, change.blob}); change.blob != "" {
			written[change.path] = true
			for dir := path.Dir(change.path); dir != "."; dir = path.Dir(dir) {
				folders[dir] = true
			}
		}
	}
	entries, err := g.Items(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	staged := 0
	for _, entry := range entries {
		if fields := strings.SplitN(entry, " ", 11); fields[0] == "u" && len(fields) == 11 {
			files = append(files, fields[10]) // git moves no branch while a conflict is unresolved
		}
		fields := strings.SplitN(entry, " ", 9)
		if fields[0] != "1" || len(fields) != 9 {
			continue
		}
		state, index, name := fields[1], side{nonZero(fields[4]), nonZero(fields[7])}, fields[8]
		switch next, changes := coming[name]; {
		case !changes:
			if index.mode != "" && (folders[name] || below(written, name)) { // a file and a folder of one name
				files = append(files, name)
			}
		case index == next:
			staged++
		case state == ".D" && next.blob == "", state[0] == '.' && index.mode == fleet.ModeSubmodule: // nothing of it would be lost
		default:
			files = append(files, name)
		}
	}
	return files, staged == len(changes), err
}

// moveBase moves the base forward, with its checkout if it has one. It fails if the base has meanwhile moved another way.
func (t *Tree) moveBase(ctx context.Context, g git.Git, from, to string) (*obstacle, error) {
	reason := "fleet: integrate " + t.Branch
	if g.Dir == "" {
		err := t.repo.Run(ctx, "update-ref", "-m", reason, heads+t.Base, to, from)
		if err == nil && from == "" {
			_ = t.repo.Run(ctx, "branch", "--set-upstream-to="+t.tracking(t.Base), "--", t.Base) // a courtesy, as git switch would do
		}
		return nil, err
	}
	if lock := filepath.Join(t.CommonDir, filepath.FromSlash(heads+t.Base+".lock")); exists(lock) { // git would find out after it had updated the files
		return nil, fleet.Errorf(fleet.ErrConflict, "git has locked %q; if no git is running there, remove %s", t.Base, lock)
	}
	// One process updates the files, the index and the branch, and goes on to its end if the Node is killed.
	// It looks at everything again under the index's lock, so it also stops at what was written since clearWay.
	err := g.With("GIT_REFLOG_ACTION="+reason).Run(ctx,
		"merge", "--quiet", "--ff-only", "--no-squash", "--commit", "--no-stat", "--no-autostash", "--no-verify-signatures", "--no-overwrite-ignore", to)
	failure, _ := errors.AsType[*git.Error](err)
	if failure == nil || !strings.Contains(failure.Complaint, "would be") && !strings.Contains(failure.Complaint, "would lose") {
		return nil, err
	}
	var files []string
	for line := range strings.SplitSeq(failure.Complaint, "\n") {
		if name, ok := strings.CutPrefix(line, "\t"); ok {
			files = append(files, name)
		}
	}
	return obstaclef(files, "%s is checked out in %s, where %s would be overwritten, and nothing was changed. Put that aside, and integrate again.",
		t.Base, g.Dir, cmp.Or(some(files), "uncommitted work")), nil
}

// finishMovingBase moves the base if its checkout has been moved already, and reports whether it did.
func (t *Tree) finishMovingBase(ctx context.Context, from, to string) (bool, error) {
	g, blocked, err := t.baseCheckout(ctx)
	if g.Dir == "" || blocked != nil || err != nil {
		return false, err
	}
	if lock := filepath.Join(g.GitDir, "index.lock"); exists(lock) { // the git that a killed Node left may still be at it
		return false, fleet.Errorf(fleet.ErrConflict, "git is at work in %s; try again, and if it is not, delete %q", g.Dir, lock)
	}
	if _, arrived, err := t.overlap(ctx, g, from, to); !arrived || err != nil {
		return false, err
	}
	blocked, err = t.moveBase(context.WithoutCancel(ctx), g, from, to)
	return blocked == nil && err == nil, err
}
