package worktree

import (
	"fmt"
	"os"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func TestBulkIsNeitherReadNorLost(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Write("côté/new", "work", "côté/output", "")
	s.ok(os.Truncate(work.Path("côté/output"), 2<<30))
	objects := s.repo.Git("count-objects")
	f := s.status(tree).Figures
	s.says(f.Problem, `leaves out "côté/output";`)
	s.same("changed files, and the repository", []any{f.ChangedFiles, s.repo.Git("count-objects")}, []any{2, objects})
	reply, _, err := s.Review(t.Context(), wire.ReviewRequest{ID: tree.ID, Revision: f.Revision, List: &wire.ListChanges{Limit: 10}})
	s.ok(err)
	s.same("files in the diff", reply.Changes.Files, 1)
	_, _, err = s.Review(t.Context(), wire.ReviewRequest{ID: tree.ID, Integrate: &wire.Integrate{}})
	s.refused(err, fleet.ErrConflict, "leaves out")
	s.ok(os.Remove(work.Path("côté/new")))
	s.refused(s.archive(tree, false), fleet.ErrConflict, `"côté/output"`)

	names := []string{"app/new/main.go", "notes"}
	for i := range maxUntrackedFiles {
		names = append(names, fmt.Sprint("app/node_modules/", i, "/index.js"))
	}
	taken, bulk := tree.withoutBulk(names, map[string]bool{"app": true})
	s.same("what is taken, and what is not", [][]string{taken, bulk}, "[[app/new/main.go notes] [app/node_modules/]]")
}
