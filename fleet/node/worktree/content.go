package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const maxPatchBytes = 1 << 30

// side is a changed file before or after. It is empty where there is no file.
type side struct{ mode, blob string }

func sideOf(file fleet.ChangedFile, which fleet.Side) side {
	if which == fleet.SideOld {
		return side{file.OldMode, file.OldBlob}
	}
	return side{file.Mode, file.Blob}
}

func (s side) isBlob() bool { return s.blob != "" && s.mode != fleet.ModeSubmodule }

// text returns a side's content, which must be known to be small. A submodule reads as it does in a patch.
func (t *Tree) text(ctx context.Context, s side) (string, error) {
	switch {
	case s.blob == "":
		return "", nil
	case !s.isBlob():
		return "Subproject commit " + s.blob + "\n", nil
	}
	out, err := t.repo.Output(ctx, "cat-file", "blob", s.blob)
	return string(out), err
}

func (t *Tree) sizes(ctx context.Context, sides ...side) ([]int64, error) {
	var names strings.Builder
	for _, s := range sides {
		if s.isBlob() {
			names.WriteString(s.blob + "\n")
		}
	}
	out, err := t.repo.Reading(strings.NewReader(names.String())).Line(ctx, "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes, lines := make([]int64, len(sides)), strings.Split(out, "\n")
	for i, s := range sides {
		if !s.isBlob() {
			continue
		}
		if _, err := fmt.Sscanln(lines[0], &sizes[i]); err != nil || strings.HasSuffix(lines[0], "missing") {
			return nil, fleet.Errorf(fleet.ErrNotFound, "the repository no longer has that content; read the diff again")
		}
		lines = lines[1:]
	}
	return sizes, nil
}

// existingSide returns a side of a changed file and its size, and fails if the file is not on that side.
func (t *Tree) existingSide(ctx context.Context, file fleet.ChangedFile, which fleet.Side) (side, int64, error) {
	s := sideOf(file, which)
	if s.blob == "" {
		return s, 0, fleet.Errorf(fleet.ErrNotFound, "%q was %s, so it has no %s side", file.Path, file.Status, cmp.Or(which, fleet.SideNew))
	}
	sizes, err := t.sizes(ctx, s)
	if err != nil {
		return s, 0, err
	}
	return s, sizes[0], nil
}

func (t *Tree) content(ctx context.Context, c *comparison, req wire.ReadContent) (io.ReadCloser, int64, error) {
	file, err := c.file(req.Path)
	if err != nil {
		return nil, 0, err
	}
	s, size, err := t.existingSide(ctx, file, req.Side)
	switch {
	case err != nil:
		return nil, 0, err
	case size > fleet.MaxContentBytes:
		return nil, 0, fleet.Errorf(fleet.ErrTooLarge, "%q has %d MiB and the limit is %d; download it from the worktree's files", file.Path, size>>20, fleet.MaxContentBytes>>20)
	case !s.isBlob():
		text, err := t.text(ctx, s)
		return io.NopCloser(strings.NewReader(text)), int64(len(text)), err
	}
	return t.spool(ctx, "cat-file", "blob", s.blob)
}

func (t *Tree) patch(ctx context.Context, c *comparison) (io.ReadCloser, int64, error) {
	return t.spool(ctx, "-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--patch", "-U3", "--binary", "--full-index", "-M", renameLimit,
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none", c.from, c.to)
}

// spool runs git into a temporary file, so that its failure is known before a byte is sent, and half an output never passes for all of it.
func (t *Tree) spool(ctx context.Context, args ...string) (io.ReadCloser, int64, error) {
	dir, remove, err := t.m.scratch()
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		remove()
		return nil, 0, err
	}
	s := &spooled{file: file, remove: remove}
	if err = t.repo.Stream(ctx, s, args...); s.size > maxPatchBytes {
		err = fleet.Errorf(fleet.ErrTooLarge, "the patch has more than %d MiB; push the branch, and fetch that instead", maxPatchBytes>>20)
	} else if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, s.Close())
	}
	return s, s.size, nil
}

type spooled struct {
	file   *os.File
	size   int64
	remove func()
}

func (s *spooled) Write(p []byte) (int, error) {
	if s.size += int64(len(p)); s.size > maxPatchBytes {
		return 0, io.ErrShortWrite
	}
	return s.file.Write(p)
}

func (s *spooled) Read(p []byte) (int, error) { return s.file.Read(p) }

func (s *spooled) Close() error {
	defer s.remove()
	return s.file.Close()
}
