//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentfleet/agentfleet/fleet"
)

// diff reads the whole file list of a large change over REST, in a repository of five times as many files.
// Each kind of change is in a new worktree, and has content that git has not seen.
func (b *bench) diff(count int) {
	b.enroll()
	git := func(dir string, args ...string) {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=owner", "-c", "user.email=owner@example.com", "-c", "gc.auto=0"}, args...)...)
		cmd.Env = b.Env
		check(cmd.Run())
	}
	name := func(i int) string { return fmt.Sprintf("service%d/module%d/handler_%d.go", i/1000, i/50%20, i) }
	write := func(dir string, i int, edit string) {
		var text strings.Builder
		for line := range 100 {
			if fmt.Fprintf(&text, "\tresult%d := handle(request%d, %d)\n", line, i, line*i); line%25 == 0 {
				text.WriteString(edit)
			}
		}
		path := filepath.Join(dir, name(i))
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text.String()), 0o600))
	}
	for i := range 5 * count {
		write(b.node.Dir, i, "")
	}
	git(b.node.Dir, "init", "--quiet")
	git(b.node.Dir, "add", "--all")
	git(b.node.Dir, "commit", "--quiet", "--message=Begin")
	git(b.node.Dir, "gc", "--quiet")

	for _, kind := range []string{"committed", "uncommitted", "untracked", "renamed", "replaced"} {
		w := must(b.Client.CreateWorktree(b.ctx, fleet.WorktreeRequest{PlacementID: b.node.PlacementID, Name: kind}))
		for i := range count {
			switch kind {
			case "untracked":
				write(w.Path, 5*count+i, "// "+kind+"\n")
			case "renamed": // and edited, so that git has to pair them by their content
				write(w.Path, i, "// "+kind+"\n")
				moved := filepath.Join(w.Path, "moved", name(i))
				check(os.MkdirAll(filepath.Dir(moved), 0o700))
				check(os.Rename(filepath.Join(w.Path, name(i)), moved))
			case "replaced": // half deleted and half added, so that git compares each of these with each of those
				if i%2 == 0 {
					check(os.Remove(filepath.Join(w.Path, name(i))))
				} else {
					write(w.Path, 6*count+i, "// "+kind+"\n")
				}
			default:
				write(w.Path, 5*i, "// "+kind+"\n")
			}
		}
		if kind == "committed" {
			git(w.Path, "commit", "--quiet", "--all", "--message=Change")
		}
		unix.Sync()
		var revision, first string
		list := func() {
			files := must(fleet.All(b.ctx, func(ctx context.Context, req fleet.PageRequest) (fleet.Page[fleet.ChangedFile], error) {
				page, err := b.Client.Diff(ctx, w.ID, fleet.DiffFilter{}, req)
				revision = page.Revision
				return fleet.Page[fleet.ChangedFile]{Items: page.Items, Next: page.Next}, err
			}))
			if len(files) != count {
				check(fmt.Errorf("the diff has %d of %d files", len(files), count))
			}
			first = files[0].Path
		}
		cold := timed(list)
		must(b.Client.RefreshWorktree(b.ctx, w.ID)) // so that the next is not timed beside the one that the first set off
		again := timed(list)
		hunks := timed(func() { must(b.Client.FileDiff(b.ctx, w.ID, fleet.FileDiffFilter{Revision: revision, Path: first})) })
		b.report("%d %s files: the first list %s, again %s; one file's hunks %s", count, kind, ms(cold), ms(again), ms(hunks))
	}
}
