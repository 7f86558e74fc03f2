package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An integration is worked out in the object store, where a conflict touches nothing. Its commit is then noted
// under a ref, the base is moved to it, and the worktree follows. So it has happened if and only if the base
// has the noted commit, and that is all that a repeat, or a Node that was killed half way, needs to know.

func (t *Tree) integratedRef(revision string) string {
	return t.reviewRefs() + "integrated/" + revision
}

func (t *Tree) integrate(ctx context.Context, req wire.ReviewRequest, reply *wire.ReviewReply) error {
	ask := *req.Integrate
	in, err := t.recall(ctx, req.Revision, ask.Recall)
	if reply.Recalled = in != nil; in == nil && err == nil && !ask.Recall {
		in, err = t.attempt(ctx, req)
	}
	if in == nil || err != nil {
		return err
	}
	reply.Revision, reply.Integration = in.Revision, in
	if in.Result != fleet.Integrated {
		return nil
	}
	// From here on the work is integrated, whatever else fails.
	if err := t.follow(context.WithoutCancel(ctx), in); err != nil {
		in.Message += fmt.Sprintf(" The worktree could not be brought up to date, so it still shows this work (%v); sync it.", err)
	}
	if !ask.PushBase {
		return nil
	}
	if in.BasePush, err = t.pushBase(ctx); err != nil {
		in.BasePush = &fleet.BranchPush{Result: fleet.PushFailed, Remote: t.Remote, Branch: t.Base, Error: err.Error()}
	}
	return nil
}

// recall returns the integration of a revision, if there has been one.
// With finish, it first completes one that had updated the base's checkout but not yet its branch.
func (t *Tree) recall(ctx context.Context, revision string, finish bool) (*fleet.Integration, error) {
	if !isObjectID(revision) {
		return nil, nil
	}
	noted, err := t.repo.Line(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=-1) %(objectname) %(parent)", t.integratedRef(revision)+"*")
	fields := strings.Fields(noted)
	if err != nil || len(fields) < 3 {
		return nil, err
	}
	in := &fleet.Integration{Result: fleet.Integrated, Revision: fields[0], Commit: fields[1], Base: t.Base, Strategy: fleet.StrategySquash}
	if len(fields) > 3 {
		in.Strategy = fleet.StrategyMerge
	}
	in.Message = t.describeIntegrated(in)
	base, err := t.tips(ctx)
	if err != nil || base.local == "" {
		return nil, err
	}
	switch common, err := t.mergeBase(ctx, in.Commit, base.local); {
	case common == in.Commit:
		return in, nil
	case common == base.local && finish:
		if done, err := t.finishMovingBase(ctx, base.local, in.Commit); done || err != nil {
			return in, err
		}
		return nil, nil
	default:
		return nil, err
	}
}

func (t *Tree) describeIntegrated(in *fleet.Integration) string {
	did := "Merged"
	if in.Strategy == fleet.StrategySquash {
		did = "Squashed"
	}
	return fmt.Sprintf("%s %s into %s, as %.8s.", did, t.Branch, t.Base, in.Commit)
}

func (t *Tree) attempt(ctx context.Context, req wire.ReviewRequest) (*fleet.Integration, error) {
	ask := *req.Integrate
	if err := t.astray(ctx); err != nil {
		return nil, err
	}
	if ask.PushBase { // so that the push can go through; if the fetch fails, the push says why
		if _, _, err := t.fetch(ctx); err != nil {
			return nil, err
		}
	}
	s, read, err := t.unchanged(ctx, req.Revision, req.Keep)
	if err = cmp.Or(err, s.whole()); err != nil {
		return nil, err
	}
	if s.base.commit == "" {
		return nil, t.errNoBase()
	}
	in := &fleet.Integration{Revision: s.Revision, Base: t.Base}
	var remark string
	if in.Strategy, remark, err = t.chooseStrategy(ctx, s, ask.Strategy); err != nil {
		return nil, err
	}
	commit, conflicts, err := t.build(ctx, s, in.Strategy, ask)
	switch {
	case err != nil:
		return nil, err
	case len(conflicts) > 0:
		in.Result, in.Message = fleet.IntegrationConflicted, fmt.Sprintf(
			"%s conflicts with %s, and nothing was changed. Have the agent merge %[2]s and resolve the conflicts, then review it again.", t.Branch, t.Base)
		nameFiles(in, conflicts)
		return in, nil
	case commit == "":
		in.Result, in.Message = fleet.Integrated, fmt.Sprintf("%s has nothing that %s lacks.", t.Branch, t.Base)
		return in, nil
	}
	target, obstacle, err := t.clearWay(ctx, s.base.local, commit)
	if in.Checkout = target.Dir; err != nil {
		return nil, err
	}
	if obstacle == nil {
		// The request's revision may be the name that the work had before a push committed it.
		for _, revision := range slices.Compact([]string{s.Revision, cmp.Or(read.revision, s.Revision)}) {
			if err := t.repo.Run(ctx, "update-ref", t.integratedRef(revision), commit); err != nil {
				return nil, err
			}
		}
		if obstacle, err = t.moveBase(context.WithoutCancel(ctx), target, s.base.local, commit); err != nil {
			return nil, err
		}
	}
	if obstacle != nil {
		in.Result, in.Message = fleet.IntegrationBlocked, obstacle.why
		nameFiles(in, obstacle.files)
		return in, nil
	}
	in.Result, in.Commit = fleet.Integrated, commit
	if len(s.Nested) > 0 {
		remark = sentences(remark, fmt.Sprintf("It leaves out %s, which is a repository of its own.", some(s.Nested)))
	}
	in.Message = sentences(t.describeIntegrated(in), remark, t.remarkOnSubmodules(ctx, s))
	t.dropRefs(ctx, t.integratedRef(""), keptPins, nil)
	return in, nil
}

func nameFiles(in *fleet.Integration, files []string) {
	for _, name := range files[:min(len(files), fleet.MaxNamedFiles)] {
		in.Files = append(in.Files, spell(name))
	}
	in.Omitted = len(files) - len(in.Files)
}

// chooseStrategy keeps out of the base any commit that holds a copied file.
func (t *Tree) chooseStrategy(ctx context.Context, s Snapshot, asked fleet.Strategy) (_ fleet.Strategy, remark string, err error) {
	if asked == fleet.StrategySquash {
		return asked, "", nil
	}
	switch copies, err := t.committedCopies(ctx, s); {
	case err != nil || len(copies) == 0:
		return fleet.StrategyMerge, "", err
	case asked == "":
		return fleet.StrategySquash, fmt.Sprintf("It was not merged, because its commits hold %s, which Fleet copied in.", some(copies)), nil
	default:
		return "", "", fleet.Errorf(fleet.ErrConflict, "the branch's commits hold %s, which Fleet copied in and which may be secret; squash it, which leaves that out", some(copies))
	}
}

// build makes the base's next commit, which no ref has yet. There is none if there are conflicts, or if it would change nothing.
func (t *Tree) build(ctx context.Context, s Snapshot, strategy fleet.Strategy, ask wire.Integrate) (commit string, conflicts []string, err error) {
	onto := s.base.commit
	if s.base.diverged {
		if onto = s.base.local; strategy == fleet.StrategySquash {
			if onto, conflicts, err = t.withUpstream(ctx, s); onto == "" {
				return "", conflicts, err
			}
		}
	}
	tree, conflicts, err := t.mergeTree(ctx, onto, s.Revision)
	if tree == "" {
		return "", conflicts, err
	}
	if before, err := t.treeOf(ctx, onto); err != nil || before == tree {
		return "", nil, err
	}
	if strategy == fleet.StrategySquash {
		message := ask.Message
		if message == "" {
			subject, body := t.summarize(ctx, s)
			message = subject + "\n\n" + body
		}
		commit, err = t.commitForGood(ctx, tree, tidy(message), onto)
		return commit, nil, err
	}
	work, err := t.commitWork(ctx, s, t.Name)
	if err != nil {
		return "", nil, err
	}
	commit, err = t.commitForGood(ctx, tree, tidy(cmp.Or(ask.Message, fmt.Sprintf("Merge branch '%s' into %s\n\n%s", t.Branch, t.Base, t.Name))), onto, work)
	return commit, nil, err
}

// withUpstream returns the local base, merged with those of the remote's commits that the work is built on.
// A squash would otherwise pass them off as the agent's.
func (t *Tree) withUpstream(ctx context.Context, s Snapshot) (commit string, conflicts []string, err error) {
	local := s.base.local
	upstream, err := t.mergeBase(ctx, s.Head, s.base.fetched)
	if err != nil {
		return "", nil, err
	}
	if upstream == "" {
		return local, nil, nil
	}
	switch common, err := t.mergeBase(ctx, upstream, local); {
	case err != nil:
		return "", nil, err
	case common == upstream:
		return local, nil, nil
	}
	tree, conflicts, err := t.mergeTree(ctx, local, upstream)
	if tree == "" {
		return "", conflicts, err
	}
	commit, err = t.commitForGood(ctx, tree, fmt.Sprintf("Merge remote-tracking branch '%s/%s' into %[2]s\n", t.Remote, t.Base), local, upstream)
	return commit, nil, err
}

func (t *Tree) treeOf(ctx context.Context, commit string) (string, error) {
	return t.repo.Line(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// commitWork returns a commit that has all of the work: a new one, unless nothing is uncommitted.
func (t *Tree) commitWork(ctx context.Context, s Snapshot, message string) (string, error) {
	if s.Tree == s.HeadTree {
		return s.Head, nil
	}
	return t.commitForGood(ctx, s.Tree, tidy(message), s.Head)
}

func tidy(message string) string {
	return strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n")) + "\n"
}

// summarize words the work: as its commit does if that is all there is, and otherwise by the worktree's name and a list of its commits.
func (t *Tree) summarize(ctx context.Context, s Snapshot) (subject, body string) {
	const most = 100
	args := slices.Concat([]string{"log", "-z", "--no-merges", "--reverse", fmt.Sprint("--max-count=", most), "--format=%s%n%b", s.Head, "--not"}, s.merged())
	messages, _ := t.repo.Items(ctx, append(args, "--")...) // the name will do
	if len(messages) == 1 && s.Tree == s.HeadTree {
		subject, body, _ = strings.Cut(messages[0], "\n")
		return cmp.Or(subject, t.Name), body
	}
	for _, message := range messages {
		subject, _, _ = strings.Cut(message, "\n")
		body += "* " + subject + "\n"
	}
	return t.Name, body
}

func (t *Tree) remarkOnSubmodules(ctx context.Context, s Snapshot) string {
	items, _ := t.repo.Items(ctx, "diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", s.Fork, s.Tree) // only the remark is lost
	changes, _ := readRaw(items)
	var moved []string
	for _, change := range changes {
		if change.mode == fleet.ModeSubmodule {
			moved = append(moved, change.path)
		}
	}
	if len(moved) == 0 {
		return ""
	}
	return fmt.Sprintf("It moves the submodule %s, whose own commits Fleet neither pushes nor checks out.", some(moved))
}

// follow makes the worktree read as merged, unless its work has gone on since.
func (t *Tree) follow(ctx context.Context, in *fleet.Integration) error {
	if in.Commit == "" {
		return nil
	}
	s, err := t.Snapshot(ctx)
	if err != nil || s.Revision != in.Revision || t.astray(ctx) != nil {
		return err
	}
	if in.Strategy == fleet.StrategyMerge {
		work, err := t.repo.Line(ctx, "rev-parse", "--verify", in.Commit+"^2")
		if err != nil || work == s.Head {
			return err
		}
		return t.moveTo(ctx, s, work, s.Tree, s.Tree)
	}
	tree, err := t.treeOf(ctx, in.Commit)
	if err != nil {
		return err
	}
	// The branch starts again from the base, unless others may have its commits.
	head := in.Commit
	if published, err := t.repo.Line(ctx, "for-each-ref", "--count=1", "refs/remotes/*/"+t.Branch); err != nil {
		return err
	} else if published != "" {
		if head, err = t.commitForGood(ctx, tree, fmt.Sprintf("Merge branch '%s' into %s\n", t.Base, t.Branch), s.Head, in.Commit); err != nil {
			return err
		}
	}
	return t.moveTo(ctx, s, head, tree, tree)
}
