package worktree

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const maxHunkBytes = 512 << 10 // of text in one page

func (t *Tree) fileDiff(ctx context.Context, c *comparison, req wire.ReadHunks) (*fleet.FileDiff, error) {
	file, err := c.file(req.Path)
	if err != nil {
		return nil, err
	}
	before, after := sideOf(file, fleet.SideOld), sideOf(file, fleet.SideNew)
	sizes, err := t.sizes(ctx, before, after)
	if err != nil {
		return nil, err
	}
	diff := &fleet.FileDiff{File: file, Revision: c.totals.Revision, OldSize: sizes[0], Size: sizes[1]}
	if diff.TooLarge = max(diff.OldSize, diff.Size) > fleet.MaxDiffFileBytes; diff.TooLarge || file.Binary || before.blob == after.blob {
		return diff, nil
	}
	page := hunkPage{diff: diff, skip: max(req.Offset, 0)}
	if before.isBlob() && after.isBlob() {
		options := []string{fmt.Sprint("-U", max(req.Context, 0))}
		if req.IgnoreWhitespace {
			options = append(options, "--ignore-all-space")
		}
		patch, err := t.diffBlobs(ctx, before.blob, after.blob, options...)
		page.readPatch(patch)
		return diff, err
	}
	// One side has no blob, so the two have no line in common.
	page.begin(span{oldStart: 1, newStart: 1})
	for i, s := range []side{before, after} {
		text, err := t.text(ctx, s)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			if !page.add([]fleet.LineKind{fleet.LineDeleted, fleet.LineAdded}[i], line) {
				return diff, nil
			}
		}
	}
	return diff, nil
}

// diffBlobs returns a patch that no setting of the user's has reshaped.
func (t *Tree) diffBlobs(ctx context.Context, from, to string, options ...string) (string, error) {
	args := append([]string{
		"-c", "diff.suppressBlankEmpty=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--text",
		"--diff-algorithm=myers", "--inter-hunk-context=0",
	}, options...)
	out, err := t.repo.With("GIT_DIFF_OPTS=").Output(ctx, append(args, from, to, "--")...)
	return string(out), err
}

// span is a hunk's header. A side with no lines starts at the line that follows, unlike git's.
type span struct {
	oldStart, oldLines, newStart, newLines int
	heading                                string
}

// spanReader returns a function that reads a line as a hunk's header, if it is one.
func spanReader() func(line string) (span, bool) {
	header := regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)`)
	pair := func(first, second string) (start, lines int) {
		start, _ = strconv.Atoi(first)
		if lines, _ = strconv.Atoi(second); second == "" {
			return start, 1
		} else if lines == 0 {
			start++
		}
		return start, lines
	}
	return func(line string) (s span, ok bool) {
		if !strings.HasPrefix(line, "@@") {
			return s, false
		}
		m := header.FindStringSubmatch(line)
		if m == nil {
			return s, false
		}
		s.oldStart, s.oldLines = pair(m[1], m[2])
		s.newStart, s.newLines = pair(m[3], m[4])
		s.heading = strings.ToValidUTF8(strings.TrimSpace(m[5]), "\uFFFD")
		return s, true
	}
}

// hunkPage collects one page of a file's lines.
type hunkPage struct {
	diff *fleet.FileDiff
	skip int // the lines before the page

	seen, bytes int
	next        span // where the next line is
	open        bool // it goes into the last hunk
}

func (p *hunkPage) readPatch(patch string) {
	readSpan, inHunk := spanReader(), false
	kinds := map[byte]fleet.LineKind{' ': fleet.LineContext, '+': fleet.LineAdded, '-': fleet.LineDeleted}
	for line := range strings.Lines(patch) {
		patch = patch[len(line):]
		if s, ok := readSpan(line); ok {
			p.begin(s)
			inHunk = true
		} else if kind := kinds[line[0]]; inHunk && kind != "" {
			if strings.HasPrefix(patch, `\`) { // git says that the line feed is its own
				line = strings.TrimSuffix(line, "\n")
			}
			if !p.add(kind, line[1:]) {
				return
			}
		}
	}
}

func (p *hunkPage) begin(s span) { p.next, p.open = s, false }

// add takes a line with its ending, and reports whether there was room.
func (p *hunkPage) add(kind fleet.LineKind, text string) bool {
	if p.seen-p.skip >= fleet.MaxDiffLines || p.bytes >= maxHunkBytes {
		p.diff.NextOffset = p.seen
		return false
	}
	at, line := p.next, fleet.DiffLine{Kind: kind}
	if kind != fleet.LineAdded {
		line.Old = at.oldStart
		p.next.oldStart++
	}
	if kind != fleet.LineDeleted {
		line.New = at.newStart
		p.next.newStart++
	}
	if p.seen++; p.seen <= p.skip {
		return true
	}
	if !p.open {
		p.diff.Hunks, p.open = append(p.diff.Hunks, fleet.Hunk{OldStart: at.oldStart, NewStart: at.newStart, Heading: at.heading}), true
	}
	text, ended := strings.CutSuffix(text, "\n")
	if line.NoNewline = !ended; ended {
		text, line.CRLF = strings.CutSuffix(text, "\r")
	}
	line.Text, line.Cut = cutLine(text)
	hunk := &p.diff.Hunks[len(p.diff.Hunks)-1]
	hunk.Lines, p.bytes = append(hunk.Lines, line), p.bytes+len(line.Text)
	hunk.OldLines, hunk.NewLines = p.next.oldStart-hunk.OldStart, p.next.newStart-hunk.NewStart
	return true
}

// cutLine returns as much of a line as is shown, and how many bytes are not.
func cutLine(line string) (string, int) {
	shown := wire.Prefix(line, fleet.MaxDiffLineBytes)
	return strings.ToValidUTF8(shown, "\uFFFD"), len(line) - len(shown)
}
