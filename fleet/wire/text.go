package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
)

// Prefix returns the longest start of text that has at most n bytes and ends between two characters.
func Prefix(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for back := 0; n > 0 && back < utf8.UTFMax-1 && !utf8.RuneStart(text[n]); back++ {
		n--
	}
	return text[:n]
}

// Suffix returns an end of text that has about n bytes and starts between two characters.
func Suffix(text string, n int) string { return text[len(Prefix(text, max(len(text)-n, 0))):] }

// Entries returns the prompt as its transcript has it: at least one entry, and as many as its text needs.
func (p Prompt) Entries() (entries []fleet.Entry) {
	for text := p.Text; text != "" || entries == nil; {
		piece := Prefix(text, fleet.MaxEntryText)
		entries = append(entries, fleet.Entry{Kind: fleet.KindPrompt, TurnID: p.TurnID, Text: piece, Continues: entries != nil})
		text = text[len(piece):]
	}
	entries[0].Attachments = Attachments(p.Files)
	return entries
}

// IsCommand reports whether a prompt opens with a slash command, and not with a path.
func IsCommand(prompt string) bool {
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }) {
		return len(word) > 1 && word[0] == '/' && !strings.ContainsAny(word[1:], "/.")
	}
	return false
}
