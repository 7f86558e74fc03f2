package worktree

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// mergeTree merges two commits in the object store alone. It returns the merged tree, or else the files that conflict.
// It runs in the placement's checkout, so the attributes and merge drivers are not the agent's.
func (t *Tree) mergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	items, err := t.repo.Items(ctx, "merge-tree", "--write-tree", "--name-only", "-z", ours, theirs)
	switch {
	case err == nil && len(items) > 0:
		return items[0], nil, nil
	case !git.Exited(err, 1) || len(items) == 0:
		return "", nil, err
	}
	conflicts = items[1:]
	if end := slices.Index(conflicts, ""); end >= 0 {
		conflicts = conflicts[:end] // messages follow
	}
	for i, name := range conflicts { // a file that has to make way for a folder is named after its side
		conflicts[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs)
	}
	if conflicts = slices.Compact(slices.Sorted(slices.Values(conflicts))); len(conflicts) == 0 { // a folder that was renamed in two ways conflicts in no one file
		conflicts = []string{"."}
	}
	return "", conflicts, nil
}

// commitTree makes a commit that no ref points to. It is the user's, or Fleet's where git has not been told who the user is.
func (t *Tree) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return t.commitWith(ctx, "--no-gpg-sign", tree, message, parents)
}

// commitForGood is commitTree for a commit that goes on a branch. It is signed if git commit would sign it.
func (t *Tree) commitForGood(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if sign, _ := t.repo.Line(ctx, "config", "--type=bool", "commit.gpgSign"); sign != "true" { // empty if it is not set
		return t.commitTree(ctx, tree, message, parents...)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a key can wait for a passphrase that nobody is there to give
	defer cancel()
	commit, err := t.commitWith(ctx, "--gpg-sign", tree, message, parents)
	if err != nil {
		return "", fleet.Errorf(fleet.ErrConflict, "git is set to sign commits, and could not (%v); unlock the key for the Node's user, and try again", err)
	}
	return commit, nil
}

func (t *Tree) commitWith(ctx context.Context, option, tree, message string, parents []string) (string, error) {
	args := []string{"-c", "user.useConfigOnly=true", "commit-tree", option, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	commit, err := t.repo.Reading(strings.NewReader(message)).Line(ctx, args...)
	if git.Exited(err, 128) {
		return asFleet(t.repo).Reading(strings.NewReader(message)).Line(ctx, args...)
	}
	return commit, err
}

func asFleet(g git.Git) git.Git {
	return g.With("GIT_AUTHOR_NAME=Fleet", "GIT_AUTHOR_EMAIL=fleet@localhost", "GIT_COMMITTER_NAME=Fleet", "GIT_COMMITTER_EMAIL=fleet@localhost")
}

// changed lists the paths that differ between two trees or commits. options are those of diff-tree.
func (t *Tree) changed(ctx context.Context, from, to string, options ...string) ([]string, error) {
	if from == to {
		return nil, nil
	}
	return t.repo.Items(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"}, options, []string{from, to})...)
}
