package worktree

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// A snapshot reads and stores each untracked file, so it takes only this much: a log or a node_modules that git does not ignore has no bound.
const (
	maxUntrackedFiles = 10_000
	maxUntrackedBytes = 256 << 20
)

// withoutBulk divides untracked files into those that fit in a snapshot, and the largest
// files and wholly untracked folders, which do not. tracked has the folders of the index.
func (t *Tree) withoutBulk(untracked []string, tracked map[string]bool) (taken, bulk []string) {
	type load struct{ files, bytes int64 }
	loads, groups := map[string]load{}, make([]string, len(untracked))
	for i, name := range untracked {
		groups[i] = name
		for dir := path.Dir(name); dir != "." && !tracked[dir]; dir = path.Dir(dir) {
			groups[i] = dir + "/"
		}
		l := loads[groups[i]]
		if info, err := os.Lstat(t.onDisk(name)); err == nil {
			l.bytes += info.Size()
		}
		loads[groups[i]] = load{l.files + 1, l.bytes}
	}
	share := func(l load) float64 {
		return max(float64(l.files)/maxUntrackedFiles, float64(l.bytes)/maxUntrackedBytes)
	}
	var sum load
	for _, group := range slices.SortedFunc(maps.Keys(loads), func(a, b string) int {
		return cmp.Or(cmp.Compare(share(loads[a]), share(loads[b])), strings.Compare(a, b))
	}) {
		if sum = (load{sum.files + loads[group].files, sum.bytes + loads[group].bytes}); share(sum) > 1 {
			bulk = append(bulk, group)
			delete(loads, group)
		}
	}
	for i, name := range untracked {
		if _, fits := loads[groups[i]]; fits {
			taken = append(taken, name)
		}
	}
	slices.Reverse(bulk)
	return taken, bulk
}

// whole fails if the snapshot lacks some of the work, which must then not be passed on as if that were all.
func (s Snapshot) whole() error {
	if len(s.Bulk) == 0 {
		return nil
	}
	return fleet.Errorf(fleet.ErrConflict, "the worktree's untracked files are past %d files or %d MiB, so its diff leaves out %s; have git ignore that, or `git add` it if it is work",
		maxUntrackedFiles, maxUntrackedBytes>>20, some(s.Bulk))
}
