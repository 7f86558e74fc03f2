package worktree

import (
	"context"
	"fmt"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
)

// Sync fetches a worktree's base and merges it in. What was staged, modified or untracked stays so.
// The merge is computed apart from the files, so a conflict touches nothing.
func (m *Manager) Sync(ctx context.Context, id string) (*fleet.WorktreeSync, error) {
	t, release, err := m.Hold(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := t.astray(ctx); err != nil {
		return nil, err
	}
	_, notice, err := t.fetch(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.Snapshot(ctx)
	if err != nil {
		return nil, err
	} else if s.base.commit == "" {
		return nil, t.errNoBase()
	} else if err := s.whole(); err != nil {
		return nil, err
	}
	result := &fleet.WorktreeSync{Result: fleet.Synced, BaseCommit: s.base.commit, Notice: notice}
	if result.Commits, err = t.count(ctx, s.base.commit, s.Head); err != nil {
		return nil, err
	}
	if t.Fetched != notice { // what was said of an earlier fetch is no longer so
		t.Fetched = notice
		if err := t.save(); err != nil {
			return nil, err
		}
	}
	if result.Commits == 0 {
		return result, nil
	}
	before := t.Notice
	conflicts, err := t.takeIn(ctx, s)
	if conflicts != nil {
		result.Result, result.Files = fleet.SyncConflicted, fleet.ListPaths(conflicts).Paths
	} else if t.Notice != before {
		result.Notice = sentences(notice, t.Notice)
	}
	return result, err
}

// takeIn merges the base three times over: with the files, with the last commit, and with the index.
func (t *Tree) takeIn(ctx context.Context, s Snapshot) (conflicts []string, err error) {
	base := s.base.commit
	staged, err := t.stagedTree(ctx)
	if err != nil {
		return nil, err
	} else if staged == "" {
		return nil, fleet.Errorf(fleet.ErrConflict, "the worktree has conflicts that are not resolved; have the agent resolve them and `git add` the files")
	}
	files, conflicts, err := t.mergeTree(ctx, s.Revision, base)
	if err != nil || conflicts != nil {
		return conflicts, err
	}
	committed := files
	if s.Revision != s.Head {
		if committed, conflicts, err = t.mergeTree(ctx, s.Head, base); err != nil || conflicts != nil {
			return conflicts, err
		}
	}
	index := committed
	if staged != s.HeadTree {
		if staged, err = t.commitTree(ctx, staged, "Staged work", s.Head); err != nil {
			return nil, err
		}
		if index, conflicts, err = t.mergeTree(ctx, staged, base); err != nil || conflicts != nil {
			return conflicts, err
		}
	}
	head := base
	if own, err := t.count(ctx, s.Head, base); err != nil {
		return nil, err
	} else if own > 0 {
		if head, err = t.commitForGood(ctx, committed, fmt.Sprintf("Merge %s into %s\n", t.Base, t.Branch), s.Head, base); err != nil {
			return nil, err
		}
	}
	return nil, t.moveTo(ctx, s, head, files, index)
}

// withoutCopies drops the copied files from a list of paths.
func (t *Tree) withoutCopies(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return slices.Contains(t.Copied, name) })
}
