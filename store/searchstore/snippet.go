package searchstore

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// A snippet's length in bytes of folded text, and how much of it comes before the match: little, so that a phone shows the match.
const (
	snippetBytes  = 240
	snippetBefore = 48
	maxPartBytes  = 1 << 10
)

// snippet returns the part of an entry's text around its match, or nil if it does not match.
// The first lead bytes belong to the entry before, so a match must reach beyond them.
func (q query) snippet(f *folded, text string, lead int) (parts []fleet.SnippetPart) {
	f.fold(text)
	var longest, latest span // of each phrase's first match
	for _, p := range q {
		match, ok := p.find(f, 0)
		if !ok {
			return nil
		}
		for ok && int(f.from[match.end-1]) < lead {
			match, ok = p.find(f, match.start+1)
		}
		if match.end-match.start > longest.end-longest.start {
			longest = match
		}
		if match.end > latest.end {
			latest = match
		}
	}
	if longest == (span{}) {
		return nil
	}

	// The longest is likely to say the most. But if the words are together anywhere, as in a line that was pasted, the latest is likely to be there.
	shown, other := f.around(longest), f.around(latest)
	matches, phrases := q.within(*f, shown)
	if there, more := q.within(*f, other); more > phrases {
		shown, matches = other, there
	}

	add := func(text string, match bool) {
		if last := len(parts) - 1; last >= 0 && parts[last].Match == match {
			parts[last].Text += text
		} else if text != "" {
			parts = append(parts, fleet.SnippetPart{Text: text, Match: match})
		}
	}
	at := int(f.from[shown.start])
	reach := func(end int, match bool) {
		for match && end < len(f.text) && f.from[end] == f.from[end-1] { // it ends inside a character, such as ß
			end++
		}
		if to := int(f.from[end]); to > at {
			add(oneLine(text[at:to]), match)
			at = to
		}
	}
	if shown.start > 0 {
		add("…", false)
	}
	for _, match := range matches {
		reach(match.start, false)
		reach(match.end, true)
	}
	if reach(shown.end, false); len(bytes.TrimSpace(f.text[shown.end:])) > 0 {
		add("…", false)
	}
	return parts
}

// within returns the matches in a stretch of text, in order, and how many of the phrases have one.
func (q query) within(f folded, stretch span) (matches []span, phrases int) {
	f.text = f.text[:stretch.end]
	for _, p := range q {
		had := len(matches)
		for match, ok := p.find(&f, stretch.start); ok; match, ok = p.find(&f, match.end) {
			matches = append(matches, match)
		}
		if len(matches) > had {
			phrases++
		}
	}
	slices.SortFunc(matches, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return matches, phrases
}

// around returns what a snippet shows of the text about a match. It cuts between words where it can.
func (f *folded) around(match span) span {
	start := max(0, match.start-snippetBefore)
	if start > 0 {
		if space := slices.Index(f.text[start-1:match.start], ' '); space >= 0 {
			start += space
		}
		for f.marks[start]&edge == 0 {
			start++
		}
	}
	end := min(len(f.text), max(start+snippetBytes, match.end))
	for end > match.end && (f.marks[end]&edge == 0 || f.text[end-1] == ' ') {
		end--
	}
	return span{start, end}
}

// oneLine turns each run of white space and control characters into a space, and drops what would reorder the line.
func oneLine(text string) string {
	blank := false
	return wire.Prefix(strings.Map(func(r rune) rune {
		was := blank
		switch blank = unicode.IsSpace(r) || unicode.IsControl(r); {
		case blank && was, unicode.Is(unicode.Bidi_Control, r):
			return -1
		case blank:
			return ' '
		}
		return r
	}, text), maxPartBytes)
}
