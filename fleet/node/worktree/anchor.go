package worktree

import (
	"context"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// quote checks and completes the place of a new comment, and returns its lines.
func (t *Tree) quote(ctx context.Context, c *comparison, a *wire.Anchor) (string, error) {
	file, err := c.file(a.Path)
	if err != nil {
		return "", err
	}
	if a.Path = file.Path; a.Side == "" {
		if a.Side = fleet.SideNew; file.Status == fleet.FileDeleted {
			a.Side = fleet.SideOld
		}
	}
	if a.Blob = sideOf(file, a.Side).blob; a.Line == 0 {
		return "", nil
	}
	s, size, err := t.existingSide(ctx, file, a.Side)
	if err != nil {
		return "", err
	}
	if file.Binary || size > fleet.MaxDiffFileBytes {
		return "", fleet.Errorf(fleet.ErrInvalid, "%q is binary or very large, so it shows no lines; comment on the whole file", file.Path)
	}
	text, err := t.text(ctx, s)
	if err != nil {
		return "", err
	}
	var quoted []string
	count := 0
	for line := range strings.Lines(text) {
		if count++; count >= a.Line && count <= a.EndLine && len(quoted) < fleet.MaxQuotedLines {
			const most = 400 // bytes: a quote is for finding the place, and hundreds go into one prompt
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			if len(line) > most {
				line = wire.Prefix(line, most) + "…"
			}
			quoted = append(quoted, strings.ToValidUTF8(line, "\uFFFD"))
		}
	}
	if a.EndLine > count {
		return "", fleet.Errorf(fleet.ErrInvalid, "%q has no line %d on its %s side: its last is %d", file.Path, a.EndLine, a.Side, count)
	}
	return strings.Join(quoted, "\n"), nil
}

// trace returns where each anchor's lines are in a comparison, if they are still there as they were.
func (t *Tree) trace(ctx context.Context, c *comparison, anchors []wire.Anchor) ([]wire.Anchor, error) {
	traced, edits := make([]wire.Anchor, len(anchors)), map[[2]string][]span{}
	for i, a := range anchors {
		file, err := c.file(a.Path)
		if err != nil { // a new file that has moved has no old name in the diff
			moved := slices.IndexFunc(c.files, func(f fleet.ChangedFile) bool { return a.Blob != "" && f.Status == fleet.FileAdded && f.Blob == a.Blob })
			if moved < 0 {
				continue
			}
			file = c.files[moved]
		}
		now := sideOf(file, a.Side)
		if a.Path = file.Path; a.Line == 0 || now.blob == a.Blob {
			traced[i] = a
			continue
		}
		if !now.isBlob() || file.Binary || !isObjectID(a.Blob) {
			continue
		}
		pair := [2]string{a.Blob, now.blob}
		if edits[pair] == nil {
			if edits[pair] = t.edits(ctx, a.Blob, now.blob); ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		if shift, ok := shifted(edits[pair], a.Line, a.EndLine); ok {
			a.Line, a.EndLine = a.Line+shift, a.EndLine+shift
			traced[i] = a
		}
	}
	return traced, nil
}

// edits returns the runs of lines that differ between two blobs: none if they cannot be compared.
func (t *Tree) edits(ctx context.Context, from, to string) (spans []span) {
	patch, err := t.diffBlobs(ctx, from, to, "-U0")
	if err != nil {
		return nil
	}
	readSpan := spanReader()
	for line := range strings.Lines(patch) {
		if s, ok := readSpan(line); ok {
			spans = append(spans, s)
		}
	}
	return spans
}

// shifted returns how far edits have moved a range of lines, unless they have touched it.
func shifted(edits []span, first, last int) (shift int, ok bool) {
	for _, s := range edits {
		switch {
		case s.oldStart+s.oldLines <= first:
			shift += s.newLines - s.oldLines
		case s.oldStart <= last:
			return 0, false
		}
	}
	return shift, len(edits) > 0
}
