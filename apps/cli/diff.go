package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) diffCommand() *cobra.Command {
	var f fleet.FileDiffFilter
	var stat, patch bool
	cmd := a.onWorktree("diff WORKTREE [FILE...]", "Show a worktree's committed, uncommitted and untracked work", func(ctx context.Context, w fleet.Worktree, paths []string) error {
		which := fleet.DiffFilter{Revision: f.Revision, Since: f.Since}
		if f.Context < 1 {
			return usagef("--context must be at least 1")
		}
		a.notice(w.Problem) // such as that the diff leaves something out
		if patch {
			if len(paths) > 0 || a.json {
				return usagef("--patch prints the whole diff as it is, so it takes no FILE and no --json")
			}
			return a.printPatch(ctx, w, which)
		}
		changes, err := a.changes(ctx, w, which, paths)
		if err == nil && which.Revision == "" {
			noteRead(w, changes.Revision)
		}
		switch {
		case err != nil:
			return err
		case stat && a.json:
			a.emit(changes)
			return nil
		case stat && len(changes.Items) > 0:
			a.printStat(changes.Items)
		case !stat:
			f.Revision, f.Since = changes.Revision, changes.Since
			for _, file := range changes.Items {
				if f.Path = file.Path; err == nil {
					err = a.printFileDiff(ctx, w, f)
				}
			}
		}
		if err == nil && changes.Omitted > 0 {
			a.note(term.Yellow, "%s more are not listed; --patch has them all.", count(changes.Omitted, "file"))
		}
		if err == nil {
			a.note(term.Dim, "%s, +%d -%d, at revision %s", count(changes.Files, "changed file"), changes.Additions, changes.Deletions, changes.Revision)
		}
		return err
	})
	cmd.Example = `  fleet review diff login --stat
  fleet review diff login src/ --since reviewed
  fleet review diff login --patch | git apply`
	flags := cmd.Flags()
	flags.StringVar(&f.Revision, "revision", "", "an earlier `REVISION` that a diff gave, not the present one")
	flags.StringVar(&f.Since, "since", "", "only what changed since this `REVISION`; \"reviewed\" is that of the latest verdict")
	flags.IntVarP(&f.Context, "context", "U", 3, "how many unchanged `LINES` to show around each change")
	flags.BoolVarP(&f.IgnoreWhitespace, "ignore-whitespace", "w", false, "leave out lines that differ only in white space")
	flags.BoolVar(&stat, "stat", false, "only list the files")
	flags.BoolVar(&patch, "patch", false, "print a patch for git apply, byte for byte unless to a terminal")
	cmd.MarkFlagsMutuallyExclusive("stat", "patch")
	return cmd
}

// changes reads every page of a diff's list, and keeps the files that are at or under one of paths, if there are any.
func (a *app) changes(ctx context.Context, w fleet.Worktree, which fleet.DiffFilter, paths []string) (all fleet.ChangePage, err error) {
	files, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (_ fleet.Page[fleet.ChangedFile], err error) {
		all, err = a.host.Diff(ctx, w.ID, which, page)
		return fleet.Page[fleet.ChangedFile]{Items: all.Items, Next: all.Next}, err
	})
	if all.Items = files; err != nil || len(paths) == 0 {
		return all, err
	}
	under := func(file fleet.ChangedFile, path string) bool {
		path = strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/") + "/"
		return path == "./" || strings.HasPrefix(file.Path+"/", path) || strings.HasPrefix(file.OldPath+"/", path)
	}
	for _, path := range paths {
		if !slices.ContainsFunc(files, func(file fleet.ChangedFile) bool { return under(file, path) }) {
			return all, fleet.Errorf(fleet.ErrNotFound, "nothing at %q has changed: see `%s`", path, a.hint("review", "diff", "--stat", short(w.ID)))
		}
	}
	all.Items = filter(files, func(file fleet.ChangedFile) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return under(file, path) })
	})
	return all, nil
}

func nameChange(file fleet.ChangedFile) string {
	if file.OldPath != "" {
		return term.RevealLine(file.OldPath + " -> " + file.Path)
	}
	return term.RevealLine(file.Path)
}

func (a *app) printStat(files []fleet.ChangedFile) {
	var rows [][]term.Cell
	for _, file := range files {
		added, deleted := term.Cell{Text: fmt.Sprint("+", file.Additions), Style: term.Green}, term.Cell{Text: fmt.Sprint("-", file.Deletions), Style: term.Red}
		if file.Binary {
			added, deleted = term.Cell{Text: "binary"}, term.Cell{}
		}
		rows = append(rows, []term.Cell{{Text: string(file.Status)}, {Text: string(file.Stage)}, added, deleted, {Text: nameChange(file)}})
	}
	a.Out.Table([]string{"STATUS", "STAGE", "ADDED", "DELETED", "FILE"}, rows)
}

func (a *app) printFileDiff(ctx context.Context, w fleet.Worktree, f fleet.FileDiffFilter) error {
	for {
		diff, err := a.host.FileDiff(ctx, w.ID, f)
		if err != nil {
			return err
		}
		if a.json {
			a.emit(diff)
		} else {
			if f.Offset == 0 {
				a.Out.Row(a.Out.Paint(term.Bold, nameChange(diff.File)) + "  " + a.Out.Paint(term.Dim, term.Line(describeChange(diff))))
			}
			for _, hunk := range diff.Hunks {
				a.printHunk(hunk)
			}
			if diff.NextOffset == 0 {
				a.Out.Row("")
			}
		}
		if err := a.flush(); err != nil || diff.NextOffset <= f.Offset {
			return err
		}
		f.Offset = diff.NextOffset
	}
}

func describeChange(diff fleet.FileDiff) string {
	file := diff.File
	parts := []string{string(file.Status), string(file.Stage)}
	kinds := map[string]string{fleet.ModeFile: "file", fleet.ModeExecutable: "executable", fleet.ModeSymlink: "symlink", fleet.ModeSubmodule: "submodule"}
	if mode := cmp.Or(file.Mode, file.OldMode); file.OldMode != "" && file.OldMode != mode {
		parts = append(parts, kinds[file.OldMode]+" -> "+kinds[mode])
	} else if mode != fleet.ModeFile {
		parts = append(parts, kinds[mode])
	}
	switch {
	case diff.TooLarge:
		parts = append(parts, fmt.Sprintf("too large to compare: %d -> %d bytes", diff.OldSize, diff.Size))
	case file.Binary:
		parts = append(parts, fmt.Sprintf("binary: %d -> %d bytes", diff.OldSize, diff.Size))
	}
	return strings.Join(parts, ", ")
}

// printHunk numbers the lines, since a comment names them. It spells out whatever a terminal would obey or hide.
func (a *app) printHunk(hunk fleet.Hunk) {
	heading := fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", hunk.OldStart, hunk.OldLines, hunk.NewStart, hunk.NewLines, term.RevealLine(hunk.Heading))
	a.Out.Row(a.Out.Paint(term.Cyan, strings.TrimSpace(heading)))
	width := len(fmt.Sprint(max(hunk.OldStart+hunk.OldLines, hunk.NewStart+hunk.NewLines, 999)))
	number := func(n int) string { return fmt.Sprintf("%*s ", width, strings.TrimPrefix(fmt.Sprint(n), "0")) }
	mixed := slices.ContainsFunc(hunk.Lines, func(l fleet.DiffLine) bool { return !l.CRLF && !l.NoNewline })
	for _, line := range hunk.Lines {
		sign, style, remark := " ", term.Plain, ""
		switch line.Kind {
		case fleet.LineAdded:
			sign, style = "+", term.Green
		case fleet.LineDeleted:
			sign, style = "-", term.Red
		}
		if line.Cut > 0 {
			remark += fmt.Sprintf(" [%d more bytes]", line.Cut)
		}
		if line.CRLF && mixed {
			remark += " [CRLF]"
		}
		if line.NoNewline {
			remark += " [no newline at the end]"
		}
		a.Out.Row(a.Out.Paint(term.Dim, number(line.Old)+number(line.New)) + a.Out.Paint(style, sign+term.RevealLine(line.Text)) + a.Out.Paint(term.Dim, remark))
	}
}

// printPatch passes a patch on unchanged, except to a terminal.
func (a *app) printPatch(ctx context.Context, w fleet.Worktree, which fleet.DiffFilter) error {
	if which.Revision == "" {
		present, err := a.host.Diff(ctx, w.ID, which, fleet.PageRequest{Limit: 1})
		if err != nil {
			return err
		}
		which.Revision = present.Revision
		noteRead(w, which.Revision)
	}
	patch, err := a.host.DiffPatch(ctx, w.ID, which)
	if err != nil {
		return err
	}
	defer patch.Body.Close()
	reveal := term.IsTerminal(a.Stdout)
	for in := bufio.NewReader(patch.Body); ; {
		line, err := in.ReadString('\n')
		if reveal {
			line = term.Reveal(line)
		}
		if a.Out.Print(line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
