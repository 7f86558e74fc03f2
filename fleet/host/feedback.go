package host

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
)

// feedback words a request for changes as one prompt. A fresh agent did not write the work, so it is told where to find it.
func feedback(w fleet.Worktree, note string, comments []fleet.Comment, fresh bool) string {
	var b strings.Builder
	if fresh {
		fmt.Fprintf(&b, "This folder holds work on the branch %s that is meant for %s: its commits, and any uncommitted and untracked files. "+
			"A reviewer has read it and asks for changes. Look at the work first, then make them.\n", w.Branch, w.Base)
	} else {
		fmt.Fprintf(&b, "A reviewer has read your work on the branch %s and asks for changes.\n", w.Branch)
	}
	comments = slices.Clone(comments)
	slices.SortStableFunc(comments, func(a, b fleet.Comment) int {
		return cmp.Or(strings.Compare(a.Place().Path, b.Place().Path), cmp.Compare(a.Place().Line, b.Place().Line))
	})
	for len(comments) > 0 && comments[0].Path == "" {
		note, comments = note+"\n\n"+comments[0].Body, comments[1:]
	}
	if note = strings.TrimSpace(note); note != "" {
		fmt.Fprintf(&b, "\n%s\n", note)
	}
	if len(comments) > 0 {
		b.WriteString("\n## Comments\n\nPaths are from the repository's root. Each comment follows the lines that it is about.\n")
	}
	for i, c := range comments {
		fmt.Fprintf(&b, "\n### %d. %s%s\n\n", i+1, oneLinePlace(c.Place()), caveat(c))
		if c.Line > 0 {
			fence := "```"
			for strings.Contains(c.Quote, fence) {
				fence += "`"
			}
			fmt.Fprintf(&b, "%s\n%s\n%s\n", fence, c.Quote, fence)
			if more := c.EndLine - c.Line + 1 - fleet.MaxQuotedLines; more > 0 {
				fmt.Fprintf(&b, "(and %d more)\n", more)
			}
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s\n", c.Body)
	}
	b.WriteString("\n---\n\nDeal with every point, in this folder and on this branch. Where you disagree or are asked a question, answer instead of changing the code. " +
		"Do not push, or merge into the base: that follows the next review. End with a short account of what you did about each point.")
	return b.String()
}

func oneLinePlace(p fleet.CommentPlace) string {
	if strings.ContainsFunc(p.Path, unicode.IsControl) {
		p.Path = strconv.Quote(p.Path)
	}
	return p.String()
}

func caveat(c fleet.Comment) string {
	switch {
	case c.Line > 0 && c.Side == fleet.SideOld:
		return " (as it was before the change)"
	case c.Line > 0 && c.Outdated:
		return " (these lines have changed since)"
	case c.Outdated:
		return " (this file has since left the diff)"
	}
	return ""
}
