package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentfleet/agentfleet/fleet"
)

var errCopyLimit = fmt.Errorf("the limit is %d files and %d MiB", fleet.MaxCopiedFiles, fleet.MaxCopiedBytes>>20)

// copier copies files from a placement to a worktree. It cannot leave either, by any link.
type copier struct {
	from, to *os.Root
	names    []string
	bytes    int64
	failed   []string
}

// copyIn copies the placement's files that match globs, and everything in a folder that does.
// A file that the worktree already has stays as it is. The notice says what could not be copied.
func (t *Tree) copyIn(ctx context.Context, globs []string) (notice string) {
	if len(globs) == 0 {
		return ""
	}
	var c copier
	err := c.run(ctx, t.Source, t.Path(), globs)
	sums := map[string]string{}
	maps.Copy(sums, t.Sums) // others may be reading those
	for _, name := range c.names {
		name = path.Join(t.Prefix, name)
		sums[name] = sumOf(t.onDisk(name))
	}
	t.Sums, t.Copied = sums, slices.Sorted(maps.Keys(sums)) // after a restore the earlier ones stay, since its commits may hold them
	if err != nil {
		notice = fmt.Sprintf("Not all of the workspace's files were copied in: %v.", err)
	}
	if len(c.failed) > 0 {
		notice = sentences(notice, fmt.Sprintf("Not copied in, being unreadable or a link to a folder or to outside the placement: %s.", some(c.failed)))
	}
	return notice
}

// adoptCopies ends the secrecy of those copied files that are gone, and in whose place a move to a tree brings the base's own.
func (t *Tree) adoptCopies(ctx context.Context, s Snapshot, tree string) error {
	coming, err := t.changed(ctx, s.Tree, tree)
	if coming = slices.DeleteFunc(coming, func(name string) bool { return !slices.Contains(t.Copied, name) }); len(coming) == 0 {
		return err
	}
	committed, err := t.committedCopies(ctx, s)
	t.Sums = maps.Clone(t.Sums)
	maps.DeleteFunc(t.Sums, func(name, _ string) bool {
		return slices.Contains(coming, name) && !slices.Contains(committed, name) && !exists(t.onDisk(name))
	})
	t.Copied = slices.Sorted(maps.Keys(t.Sums))
	return err
}

func (c *copier) run(ctx context.Context, from, to string, globs []string) (err error) {
	if c.from, err = os.OpenRoot(from); err != nil {
		return err
	}
	defer c.from.Close()
	if c.to, err = os.OpenRoot(to); err != nil {
		return err
	}
	defer c.to.Close()
	for _, glob := range globs {
		start, _ := doublestar.SplitPattern(glob)
		err := fs.WalkDir(c.from.FS(), start, func(name string, entry fs.DirEntry, err error) error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return c.visit(glob, name, entry, err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) visit(glob, name string, entry fs.DirEntry, err error) error {
	matches := name == glob || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	switch {
	case err != nil:
		if !errors.Is(err, fs.ErrNotExist) && (entry == nil || matches) {
			c.failed = append(c.failed, name)
		}
	case strings.Contains("/"+strings.ToLower(name)+"/", "/.git/"):
		if entry.IsDir() {
			return fs.SkipDir
		}
	case entry.IsDir():
		if !matches && name != "." && !strings.Contains(glob, "**") && strings.Count(name, "/") >= strings.Count(glob, "/") {
			return fs.SkipDir
		}
	case matches:
		if err := c.copy(name); errors.Is(err, errCopyLimit) {
			return err
		} else if err != nil {
			c.failed = append(c.failed, name)
		}
	}
	return nil
}

func (c *copier) copy(name string) error {
	if _, err := c.to.Lstat(name); err == nil {
		return nil
	}
	info, err := c.from.Stat(name)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fs.ErrInvalid
	case len(c.names) == fleet.MaxCopiedFiles || c.bytes+info.Size() > fleet.MaxCopiedBytes:
		return errCopyLimit
	}
	in, err := c.from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := writeFile(c.to, name, info.Mode().Perm(), io.LimitReader(in, info.Size())); err != nil {
		return err
	}
	c.names, c.bytes = append(c.names, name), c.bytes+info.Size()
	return nil
}

// writeFile makes a new file with exactly those permissions, or none at all.
func writeFile(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	if err = errors.Join(err, out.Chmod(mode), out.Close()); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}
