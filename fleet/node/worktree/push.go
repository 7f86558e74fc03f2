package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const pushTimeout = 5 * time.Minute

var errNoRemote = fleet.Errorf(fleet.ErrConflict, "the repository has no remote; add one with `git remote add`")

// destinations says where things are pushed. The names are empty if there is no remote.
type destinations struct {
	base, branch string
	count        int
}

func (t *Tree) destinations(ctx context.Context) (r destinations, err error) {
	all, err := t.remotes(ctx)
	if err != nil || len(all) == 0 {
		return r, err
	}
	known := func(wanted ...string) string {
		return cmp.Or(slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(all, name) })...)
	}
	r.base, r.count = known(t.Remote, "origin", all[0]), len(all)
	r.branch = known(t.setting(ctx, "branch."+t.Branch+".pushRemote"), t.setting(ctx, "remote.pushDefault"), r.base)
	return r, nil
}

// setting returns a value of git's configuration, or "" if it has none.
func (t *Tree) setting(ctx context.Context, key string) string {
	value, _ := t.repo.Line(ctx, "config", "--get", key)
	return value
}

// pushBranch commits what is uncommitted, and pushes the branch.
func (t *Tree) pushBranch(ctx context.Context, req wire.ReviewRequest, ask wire.Push, reply *wire.ReviewReply) error {
	to, err := t.destinations(ctx)
	if to.branch == "" {
		return cmp.Or(err, errNoRemote)
	}
	if err := t.astray(ctx); err != nil {
		return err
	}
	s, _, err := t.unchanged(ctx, req.Revision, req.Keep)
	if err = cmp.Or(err, s.whole()); err != nil {
		return err
	}
	if copies, err := t.committedCopies(ctx, s); err != nil {
		return err
	} else if len(copies) > 0 {
		return fleet.Errorf(fleet.ErrConflict, "the branch's commits hold %s, which Fleet copied in and which may be secret; "+
			"have the agent take that out of every commit, or integrate by squash", some(copies))
	}
	work, err := t.commitWork(ctx, s, cmp.Or(ask.Message, t.Name))
	if err != nil {
		return err
	}
	if reply.Revision = s.Revision; work != s.Head {
		if err := t.moveTo(context.WithoutCancel(ctx), s, work, s.Tree, s.Tree); err != nil {
			return err
		}
		s.Head, s.HeadTree, s.Revision, s.Untracked, reply.Became = work, s.Tree, work, nil, work
		if _, err := t.pin(ctx, s, req.Keep); err != nil {
			return err
		}
	}
	reply.Push = t.push(ctx, to.branch, t.Branch, work, t.replaceOwn)
	reply.Push.Revision = work
	if reply.Push.Result == fleet.PushRejected {
		reply.Push.Error += fmt.Sprintf(" Have the agent pull %s from %s, and push again.", t.Branch, to.branch)
	}
	return nil
}

func (t *Tree) pushBase(ctx context.Context) (*fleet.BranchPush, error) {
	to, err := t.destinations(ctx)
	if to.base == "" {
		return nil, cmp.Or(err, errNoRemote)
	}
	base, _, err := t.fetch(ctx) // the remote may have it all already, with more on top
	if base.commit == "" || err != nil {
		return nil, cmp.Or(err, t.errNoBase())
	}
	if base.diverged {
		base.commit = base.local
	}
	push := t.push(ctx, to.base, t.Base, base.commit, func(ctx context.Context, p *fleet.BranchPush) error {
		_, err := t.send(ctx, p)
		return err
	})
	if push.Result == fleet.PushRejected {
		push.Error += fmt.Sprintf(" Pull %s in %s, and push the base again.", t.Base, t.SourceTop)
	}
	return push, nil
}

var errRejected = errors.New("rejected")

func (t *Tree) push(ctx context.Context, remote, branch, commit string, send func(context.Context, *fleet.BranchPush) error) *fleet.BranchPush {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	p := &fleet.BranchPush{Result: fleet.PushDone, Remote: remote, Branch: branch, Commit: commit}
	err := t.pushLargeFiles(ctx, p)
	if err == nil {
		err = send(ctx, p)
	}
	switch {
	case errors.Is(err, errRejected):
		p.Result, p.Error = fleet.PushRejected, fmt.Sprintf("%s/%s has commits that this push would drop.", remote, branch)
	case err != nil:
		p.Result, p.Error = fleet.PushFailed, err.Error()
	}
	return p
}

// pushLargeFiles does what the pre-push hook of Git LFS would, since no hook runs.
func (t *Tree) pushLargeFiles(ctx context.Context, p *fleet.BranchPush) error {
	storage := cmp.Or(t.setting(ctx, "lfs.storage"), "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(t.CommonDir, storage)
	}
	if !exists(filepath.Join(storage, "objects")) {
		return nil
	}
	return t.repo.Run(ctx, "lfs", "push", "--", p.Remote, p.Commit)
}

// replaceOwn pushes the worktree's branch. An agent may amend or rebase it, so the remote's commits are
// replaced for as long as Fleet alone has written to that branch, and never once anybody else has.
func (t *Tree) replaceOwn(ctx context.Context, p *fleet.BranchPush) error {
	ref := t.reviewRefs() + "pushed"
	own, err := t.resolve(ctx, ref)
	if err != nil {
		return err
	}
	moved, err := t.send(ctx, p, "--force-with-lease="+heads+p.Branch+":"+own[0])
	if errors.Is(err, errRejected) {
		_, err = t.send(ctx, p)
	} else if moved {
		_ = t.repo.Run(context.WithoutCancel(ctx), "update-ref", ref, p.Commit) // without it no later push replaces anything
	}
	return err
}

// send runs one git push, and reports whether that moved the remote's branch.
func (t *Tree) send(ctx context.Context, p *fleet.BranchPush, options ...string) (moved bool, err error) {
	out, err := t.repo.Output(ctx, slices.Concat([]string{"push", "--porcelain", "--no-follow-tags"}, options, []string{"--", p.Remote, p.Commit + ":" + heads + p.Branch})...)
	for line := range strings.SplitSeq(string(out), "\n") {
		switch fields := strings.Split(line, "\t"); {
		case len(fields) != 3:
		case strings.HasPrefix(fields[2], "[rejected]"):
			return false, errRejected
		case fields[0] == "!" && err != nil:
			return false, fmt.Errorf("%s; %w", git.Redact(fields[2]), err)
		case fields[0] != "=":
			moved = true
		}
	}
	return moved && err == nil, err
}
