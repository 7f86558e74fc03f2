package worktree_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/agentfleet/agentfleet/fleet/node/worktree"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "worktrees")
	defer os.RemoveAll(dir)
	env := []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	for _, args := range [][]string{{"init", "-b", "trunk", "app"}, {"-C", "app", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit", "--allow-empty", "-m", "Begin"}} {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, env
		_ = cmd.Run()
	}

	m, _ := worktree.Open(worktree.Config{Dir: filepath.Join(dir, "trees"), StateDir: filepath.Join(dir, "state"), Env: env})
	tree, err := m.Create(ctx, "k3x9", wire.NewWorktree{Source: filepath.Join(dir, "app"), Name: "Fix the log-in"})
	if err != nil {
		panic(err)
	}
	_ = os.WriteFile(filepath.Join(tree.Path(), "notes.txt"), []byte("untracked"), 0o600)
	fmt.Println(tree.Branch, tree.Base, tree.Status(ctx).Figures.ChangedFiles)

	_, _ = m.Archive(ctx, tree.ID, true)
	status, _ := m.Status(ctx, tree.ID)
	fmt.Println(status.State, status.SavedRef)
	// Output:
	// fleet/fix-the-log-in-k3x9 trunk 1
	// archived refs/fleet/archive/fix-the-log-in-k3x9
}
