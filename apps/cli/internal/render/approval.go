package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// Each line of an agent's request stands behind this, so that none can pass for the CLI's own.
const gutter = "  │ "

// approval prints how an approval was settled. Asking is left to the caller.
func (p *Printer) approval(at *progress, a *fleet.Approval) {
	if at.finished || a.Status == fleet.Pending {
		return
	}
	at.finished = true
	style, text := term.Red, "  ✗ "+string(a.Status)
	if a.Status == fleet.Allowed {
		style, text = term.Green, "  ✓ allowed"
	}
	if a.DecidedBy != "" && a.Status != fleet.Expired {
		text += " by " + a.DecidedBy
	}
	text = term.Line(text) + ": " + Brief(*a, rowWidth)
	if a.Ruled() {
		text += " (" + Why(*a.Ruling) + ")"
	}
	if a.Reason != "" {
		text += " (" + term.Line(a.Reason) + ")"
	}
	p.row(at, style, text)
}

// Brief returns an approval as one short, harmless line.
func Brief(a fleet.Approval, width int) string {
	text := Summary(a.Title, a.Input)
	if !strings.Contains(text, a.Command) {
		text = a.Title + ": " + a.Command
	}
	return term.Short(term.Reveal(cmp.Or(text, a.Kind)), width)
}

// Approval prints all that an approval would allow. Nothing is cut, and characters that a terminal would hide are spelled out.
func Approval(out *term.Stream, a fleet.Approval, folder string) {
	heading := "Approval needed: " + cmp.Or(a.Title, "(no title)")
	if a.Kind != "" {
		heading += " [" + a.Kind + "]"
	}
	out.Row(out.Paint(term.Yellow, term.RevealLine(heading)))
	printInput(out, a)
	for _, path := range a.Paths {
		if !inDiffs(a, path) {
			printField(out, term.Plain, "path: ", path)
		}
	}
	for _, d := range a.Diffs {
		printDiff(out, unified(d))
	}
	if a.Truncated {
		out.Row(out.Paint(term.Red, "  The request is too large to show whole: allowing it allows more than you see."))
	}
	if a.Ruling != nil && (len(a.Ruling.Rules) > 0 || a.Ruling.Reason != "") {
		out.Row(out.Paint(term.Dim, "  "+Why(*a.Ruling)))
	}
	out.Row(fmt.Sprintf("  in %s, %s left", term.RevealLine(folder), Span(time.Until(a.ExpiresAt))))
}

func printInput(out *term.Stream, a fleet.Approval) {
	var fields map[string]json.RawMessage
	if a.Command != "" {
		printField(out, term.Bold, "$ ", a.Command)
	}
	if json.Unmarshal(a.Input, &fields) != nil && len(a.Input) > 0 {
		printField(out, term.Plain, "input: ", valueText(a.Input))
		return
	}
	if len(fields)+len(a.Diffs)+len(a.Paths) == 0 {
		out.Row("  The agent gave no details.")
	}
	if command, ok := fields["command"]; ok && a.Command == "" {
		printField(out, term.Bold, "$ ", valueText(command))
	}
	if a.Cwd != "" {
		printField(out, term.Plain, "folder: ", a.Cwd)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch text := valueText(fields[name]); {
		case name == "command" && (a.Command == "" || text == a.Command), (name == "cwd" || name == "workdir") && text == a.Cwd:
		case name == "description" && text == a.Title, name == "path" && (inDiffs(a, text) || slices.Contains(a.Paths, text)):
		case name == "diff":
			printDiff(out, text)
		default:
			printField(out, term.Plain, term.RevealLine(name)+": ", text)
		}
	}
}

// valueText returns a JSON string's text, and any other value as JSON.
func valueText(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func inDiffs(a fleet.Approval, path string) bool {
	return slices.ContainsFunc(a.Diffs, func(d fleet.Diff) bool { return d.Path == path })
}

func printField(out *term.Stream, style term.Style, label, text string) {
	for line := range strings.SplitSeq(term.Reveal(text), "\n") {
		out.Row(gutter + out.Paint(style, label+line))
		label = "  "
	}
}

func unified(d fleet.Diff) string {
	path := term.RevealLine(d.Path)
	return cmp.Or(udiff.Unified(path, path, d.OldText, d.NewText), path+" (written with no change, or empty)")
}

func printDiff(out *term.Stream, diff string) {
	styles := map[byte]term.Style{'+': term.Green, '-': term.Red, '@': term.Cyan}
	for line := range strings.Lines(term.Reveal(diff)) {
		out.Row(gutter + out.Paint(styles[line[0]], strings.TrimSuffix(line, "\n")))
	}
}

// Span returns a length of time in its largest unit, such as 45s, 30m, 5h or 3d.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%ds", max(d, 0).Round(time.Second)/time.Second)
	case d < 90*time.Minute:
		return fmt.Sprintf("%dm", d.Round(time.Minute)/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d.Round(time.Hour)/time.Hour)
	}
	return fmt.Sprintf("%dd", d.Round(day)/day)
}
