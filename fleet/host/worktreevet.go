package host

import (
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const maxNamedPath = 512 // characters

func vetWorktreeReply(r *wire.WorktreeReply) {
	if r.Status != nil {
		vetStatus(r.Status)
	}
	if s := r.Sync; s != nil {
		*s = fleet.WorktreeSync{
			Result: oneOf(s.Result, fleet.SyncConflicted, fleet.Synced), BaseCommit: vetCommit(s.BaseCommit),
			Commits: figure(s.Commits), Files: vetNames(s.Files), Notice: sentence(s.Notice),
		}
	}
	if p := r.Preview; p != nil {
		p.Unmerged, p.Blockers = figure(p.Unmerged), append([]string{}, p.Blockers[:min(len(p.Blockers), namedBlockers)]...)
		for i := range p.Blockers {
			p.Blockers[i] = sentence(p.Blockers[i])
		}
		for _, list := range []*fleet.PathList{&p.Uncommitted, &p.Nested, &p.Ignored} {
			list.Paths, list.Total = append([]string{}, vetNames(list.Paths)...), figure(list.Total)
		}
	}
	if b := r.Branches; b != nil {
		b.Default, b.Problem = oneLine(b.Default, maxWord), sentence(b.Problem)
		b.Items = append([]fleet.Branch{}, b.Items[:min(len(b.Items), fleet.MaxBranches)]...)
		for i, branch := range b.Items {
			b.Items[i] = fleet.Branch{Name: oneLine(branch.Name, maxWord), CommittedAt: time.Unix(min(count(branch.CommittedAt.Unix()), 1<<36), 0).UTC()}
		}
	}
	r.Held = slices.DeleteFunc(r.Held[:min(len(r.Held), fleet.MaxPageSize)], func(held wire.HeldWorktree) bool { return !wire.IsID(held.ID) })
}

func vetStatus(s *wire.WorktreeStatus) {
	f := &s.Figures
	for _, word := range []*string{&s.Name, &s.PlacementID, &s.Branch, &s.Base, &s.SavedRef, &f.Remote} {
		*word = oneLine(*word, maxWord)
	}
	for _, n := range []*int{&f.ChangedFiles, &f.Uncommitted, &f.Ahead, &f.Behind} {
		*n = figure(*n)
	}
	s.State = oneOf(s.State, fleet.WorktreeMissing, fleet.WorktreeActive, fleet.WorktreeArchived)
	s.Notice, f.Problem, f.Revision = sentence(s.Notice), sentence(f.Problem), vetCommit(f.Revision)
	if checkPath(s.Path) != nil || checkPath(s.Source) != nil {
		s.Path, s.Source, s.State, f.Problem = "", "", fleet.WorktreeMissing, "its Node gave a path for it that cannot be one"
	}
}

func figure(n int) int { return min(max(n, 0), 1<<30) }

// vetCommit returns the id of a git object, or "" for anything else.
func vetCommit(id string) string {
	if len(id) > 64 || strings.Trim(id, "0123456789abcdef") != "" {
		return ""
	}
	return id
}

// vetNames bounds a list of paths that is only to be shown.
func vetNames(paths []string) (vetted []string) {
	for _, path := range paths[:min(len(paths), fleet.MaxNamedFiles)] {
		vetted = append(vetted, strings.ToValidUTF8(strings.Clone(wire.Prefix(path, maxNamedPath)), "\uFFFD"))
	}
	return vetted
}
