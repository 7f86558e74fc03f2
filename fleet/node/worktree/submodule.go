package worktree

import (
	"context"
	"fmt"
)

// initSubmodules checks out the submodules of a checkout that no agent has touched. The notice says if it could not.
func (t *Tree) initSubmodules(ctx context.Context) (notice string) {
	if !exists(t.onDisk(".gitmodules")) {
		return ""
	}
	if err := t.git.Run(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--checkout"); err != nil {
		return fmt.Sprintf("Its submodules could not all be checked out (%v). Run `git submodule update --init --recursive` there.", err)
	}
	return ""
}
