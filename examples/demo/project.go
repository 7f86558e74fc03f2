package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/tools/txtar"

	"github.com/agentfleet/agentfleet/fleet"
)

// Each file is an archive: a workspace's first commit, or what a part leaves in its worktree.
//
//go:embed projects
var projectFiles embed.FS

// unpack writes the files of an archive, if there is one of that name, into a folder.
func unpack(name, dir string) error {
	archive, err := projectFiles.ReadFile("projects/" + name + ".txt")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range txtar.Parse(archive).Files {
		path := filepath.Join(dir, file.Name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Data, 0o600))
	}
	return err
}

// checkOut makes a workspace's repository in a new folder.
func checkOut(ctx context.Context, workspace, dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "README.md"), []byte("# "+workspace+"\n"), 0o600), unpack(workspace, dir)); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "."},
		{"-c", "user.name=operator", "-c", "user.email=operator@example.com", "commit", "--message=Start " + workspace},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull) // none of the visitor's hooks or signing
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	return nil
}

// leaveWork puts a part's changes in its worktree, since a story touches no file.
func (s *stage) leaveWork(ctx context.Context, p *part, session fleet.Session) error {
	if err := unpack(p.file, session.LocalPath); err != nil {
		return err
	}
	_, err := s.host.RefreshWorktree(ctx, session.WorktreeID)
	return err
}
