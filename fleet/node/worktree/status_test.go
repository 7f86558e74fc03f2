package worktree

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// BenchmarkFigures takes the figures of a worktree of 2,000 files, all of them modified.
func BenchmarkFigures(b *testing.B) {
	dir := b.TempDir()
	repo := gittest.New(b, filepath.Join(dir, "repo"))
	fill := func(r gittest.Repo, word string) {
		for i := range 2000 {
			r.Write(fmt.Sprintf("%d/%d.txt", i%50, i), fmt.Sprintln(word, i))
		}
	}
	fill(repo, "old")
	repo.Git("add", "--all")
	repo.Git("commit", "--quiet", "--message=Fill")
	m, err := Open(Config{Dir: filepath.Join(dir, "trees"), StateDir: filepath.Join(dir, "state"), Env: repo.Env})
	if err != nil {
		b.Fatal(err)
	}
	tree, err := m.Create(b.Context(), "bench", wire.NewWorktree{Source: repo.Dir})
	if err != nil {
		b.Fatal(err)
	}
	fill(repo.At(tree.Top), "new")
	for b.Loop() {
		if figures := tree.Status(b.Context()).Figures; figures.ChangedFiles != 2000 {
			b.Fatalf("got %+v", figures)
		}
	}
}
