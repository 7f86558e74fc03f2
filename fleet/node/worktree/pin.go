package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// keptPins is how many revisions of a worktree stay readable, besides those that the Host names.
const keptPins = 32

var errChanged = fleet.Errorf(fleet.ErrConflict, "the work has changed since that revision; read the diff again")

// pin is a snapshot that somebody has been shown. It is a commit under a ref, which keeps it from git gc.
// A request can name no other commit, so one who may read diffs cannot read the rest of the repository.
type pin struct {
	revision, commit string
	tree, head, fork string
	message          string // has the last two, and the untracked files
}

func (t *Tree) reviewRefs() string { return "refs/fleet/reviews/" + t.ID + "/" }

func (t *Tree) pinRef(revision string) string { return t.reviewRefs() + "read/" + revision }

// isObjectID reports whether a text is one of git's ids, or enough of its start.
func isObjectID(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}

func names(revision string, s Snapshot) bool {
	return isObjectID(revision) && strings.HasPrefix(s.Revision, revision)
}

// pinned returns a revision that has been shown before, or the present one.
func (t *Tree) pinned(ctx context.Context, revision string, keep []string) (pin, error) {
	if p, err := t.readPin(ctx, revision); p.commit != "" || err != nil {
		return p, err
	}
	s, err := t.Snapshot(ctx)
	if err != nil {
		return pin{}, err
	}
	if revision != "" && !names(revision, s) {
		return pin{}, fleet.Errorf(fleet.ErrNotFound, "the worktree has no revision %.64q, or no longer keeps it; read the diff again", revision)
	}
	return t.pin(ctx, s, keep)
}

// unchanged returns the present work, and fails unless it is that of a revision, if one is given. read is that revision as it was shown, if it was.
func (t *Tree) unchanged(ctx context.Context, revision string, keep []string) (s Snapshot, read pin, err error) {
	if s, err = t.Snapshot(ctx); err == nil {
		read, err = t.readPin(ctx, revision)
	}
	switch {
	case err != nil, read.revision == s.Revision && read.fork == s.Fork:
		return s, read, err
	case revision != "" && !names(revision, s) && !t.onlyCommitted(ctx, read, s):
		return s, read, errChanged
	case read.commit != "" && read.fork != s.Fork:
		// What the base had then was not in the diff, and the work would bring it back.
		if common, err := t.mergeBase(ctx, read.fork, s.Fork); common != read.fork {
			return s, read, cmp.Or(err, fleet.Errorf(fleet.ErrConflict, "%q has lost commits that the work is built on, so they are now part of it; read the diff again", t.Base))
		}
	}
	_, err = t.pin(ctx, s, keep)
	return s, read, err
}

// onlyCommitted reports whether all that has happened since a pin is one commit of exactly what was uncommitted, as a push makes.
func (t *Tree) onlyCommitted(ctx context.Context, p pin, s Snapshot) bool {
	if p.tree != s.Tree || s.HeadTree != s.Tree {
		return false
	}
	parents, _ := t.repo.Line(ctx, "rev-parse", s.Head+"^@") // with none it has changed
	return parents == p.head
}

// readPin returns a pin with no commit if there is none.
func (t *Tree) readPin(ctx context.Context, revision string) (p pin, err error) {
	if !isObjectID(revision) {
		return p, nil
	}
	out, err := t.repo.Line(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=-1) %(objectname) %(tree) %(contents)", t.pinRef(revision)+"*")
	fields := strings.SplitN(out, " ", 4)
	if err != nil || len(fields) < 4 {
		return p, err
	}
	p = pin{revision: fields[0], commit: fields[1], tree: fields[2], message: fields[3]}
	_, err = fmt.Sscanf(p.message, pinHeader, &p.head, &p.fork)
	return p, err
}

const pinHeader = "Work under review in Fleet\n\nhead %s\nfork %s\n"

func (t *Tree) pin(ctx context.Context, s Snapshot, keep []string) (pin, error) {
	message := fmt.Appendf(nil, pinHeader, s.Head, s.Fork)
	for _, name := range s.Untracked {
		message = append(strconv.AppendQuoteToASCII(message, name), '\n')
	}
	p, err := t.readPin(ctx, s.Revision)
	if err != nil || p.message == string(message) {
		return p, err
	}
	p = pin{revision: s.Revision, tree: s.Tree, head: s.Head, fork: s.Fork, message: string(message)}
	args := []string{"commit-tree", "--no-gpg-sign", s.Tree}
	for _, parent := range slices.Compact([]string{s.Revision, s.Fork}) {
		args = append(args, "-p", parent)
	}
	if p.commit, err = asFleet(t.repo).Reading(strings.NewReader(p.message)).Line(ctx, args...); err != nil {
		return p, err
	}
	// Two readers can pin at once, and neither holds the repository's lock.
	if err := t.repo.Run(ctx, "-c", "core.filesRefLockTimeout=5000", "update-ref", t.pinRef(p.revision), p.commit); err != nil {
		return p, err
	}
	t.m.comparisons.forget(t.ID, p.revision)
	t.dropRefs(ctx, t.pinRef(""), keptPins, append(slices.Clip(keep), p.revision))
	return p, nil
}

func (p pin) untracked() map[string]bool {
	untracked := map[string]bool{}
	for line := range strings.SplitSeq(p.message, "\n") {
		if name, err := strconv.Unquote(line); err == nil {
			untracked[name] = true
		}
	}
	return untracked
}

// dropRefs deletes the refs under a prefix, but for the newest few and those of some names. What it cannot delete, a later call does.
func (t *Tree) dropRefs(ctx context.Context, prefix string, newest int, keep []string) {
	out, _ := t.repo.Line(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", prefix)
	refs := strings.Fields(out)
	var script strings.Builder
	for _, ref := range refs[min(newest, len(refs)):] {
		if !slices.Contains(keep, strings.TrimPrefix(ref, prefix)) {
			fmt.Fprintf(&script, "delete %s\n", ref)
		}
	}
	if script.Len() > 0 {
		_ = t.repo.Reading(strings.NewReader(script.String())).Run(ctx, "update-ref", "--stdin")
	}
}

// unpinAll lets git gc have all that reviews of the worktree kept.
func (t *Tree) unpinAll(ctx context.Context) { t.dropRefs(ctx, t.reviewRefs(), 0, nil) }
