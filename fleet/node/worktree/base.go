package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

const (
	heads        = "refs/heads/"
	fetchTimeout = time.Minute
)

// baseTips is where the base stands. A commit is empty if there is no such branch.
type baseTips struct {
	local, fetched string
	commit         string // whichever contains the other, or the fetched one if they have diverged
	diverged       bool
}

// all returns the commits that count as the base's: what one of them has is not the worktree's own work.
func (b baseTips) all() []string {
	if b.diverged {
		return []string{b.fetched, b.local}
	}
	return []string{b.commit}
}

// tracking returns the ref that holds what was last fetched of a branch.
func (t *Tree) tracking(branch string) string { return "refs/remotes/" + t.Remote + "/" + branch }

// tips returns where the base stands, without fetching.
func (t *Tree) tips(ctx context.Context) (b baseTips, err error) {
	found, err := t.resolve(ctx, heads+t.Base, t.tracking(t.Base))
	if err != nil {
		return b, err
	}
	b.local, b.fetched = found[0], found[1]
	if b.commit = b.local; b.fetched == "" || b.fetched == b.local {
		return b, nil
	}
	if b.commit = b.fetched; b.local == "" {
		return b, nil
	}
	common, err := t.mergeBase(ctx, b.local, b.fetched)
	if common == b.fetched {
		b.commit = b.local
	}
	b.diverged = common != b.local && common != b.fetched
	return b, err
}

// resolve returns the commit of each of some full refs, or "" for one that does not exist.
func (t *Tree) resolve(ctx context.Context, refs ...string) ([]string, error) {
	out, err := t.repo.Line(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, refs...)...)
	commits := make([]string, len(refs))
	for line := range strings.SplitSeq(out, "\n") {
		commit, ref, _ := strings.Cut(line, " ")
		if i := slices.Index(refs, ref); i >= 0 {
			commits[i] = commit
		}
	}
	return commits, err
}

// mergeBase returns the best ancestor that a commit shares with any of the others, or "" if there is none.
func (t *Tree) mergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	common, err := t.repo.Line(ctx, append([]string{"merge-base", commit}, others...)...)
	if git.Exited(err, 1) {
		return "", nil
	}
	return common, err
}

// fetch brings the base up to date from its remote, if it has one. The notice says what a person should know of the result.
func (t *Tree) fetch(ctx context.Context) (b baseTips, notice string, err error) {
	var failed error
	if t.Remote != "" {
		limited, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		failed = t.repo.Run(limited, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap=",
			"--", t.Remote, "+"+heads+t.Base+":"+t.tracking(t.Base))
	}
	b, err = t.tips(ctx)
	failure, _ := errors.AsType[*git.Error](failed)
	if onlyLocal := failure != nil && b.fetched == "" && strings.Contains(failure.Complaint, "couldn't find remote ref"); failed != nil && !onlyLocal {
		notice = fmt.Sprintf("%q could not be fetched from %q, so it may be out of date (%v).", t.Base, t.Remote, failed)
	}
	if b.diverged {
		notice = sentences(notice, fmt.Sprintf("The local %q and %q have diverged. The remote's was used, which lacks the local commits.",
			t.Base, t.Remote+"/"+t.Base))
	}
	return b, notice, err
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}
