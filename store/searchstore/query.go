package searchstore

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	// The index is asked about this many terms at most. Each entry that it offers is held to all of them.
	maxIndexTerms = 24
	// The words of a phrase can have this many bytes of spaces and signs between them.
	maxGap = 80
)

// query is the phrases that an entry must all have.
type query []phrase

// phrase is a word as it was typed, signs and all, or several that were quoted.
type phrase struct {
	pieces [][]byte // folded
	prefix bool     // its last word may go on
}

func parse(typed string) (q query) {
	var f folded
	f.fold(clean(wire.Prefix(typed, fleet.MaxSearchBytes)))
	quoted, closed := false, false
	for piece := range bytes.FieldsSeq(f.text) {
		if closed = false; !quoted {
			q = append(q, phrase{})
			if quoted = piece[0] == '"' && len(bytes.Trim(piece, `"`)) > 0; quoted {
				piece = piece[1:]
			}
		}
		if quoted { // anywhere else, a quote is a sign like any other
			piece, closed = bytes.CutSuffix(piece, []byte(`"`))
			quoted = !closed
		}
		if last := &q[len(q)-1]; len(piece) > 0 {
			last.pieces = append(last.pieces, piece)
		}
	}
	if len(q) > 0 {
		q[len(q)-1].prefix = !closed
	}
	return q
}

// loosened returns the query without its signs, or nil if it has none or nothing else.
func (q query) loosened() (loose query) {
	var f folded
	signs := false
	for _, p := range q {
		var words [][]byte
		for _, piece := range p.pieces {
			f.fold(string(piece))
			for at := range f.text {
				if f.marks[at]&inSign != 0 {
					f.text[at], signs = ' ', true
				}
			}
			words = append(words, bytes.Fields(bytes.Clone(f.text))...)
		}
		if len(words) > 0 {
			last := p.pieces[len(p.pieces)-1]
			loose = append(loose, phrase{words, p.prefix && bytes.HasSuffix(bytes.TrimRight(last, "*"), words[len(words)-1])})
		}
	}
	if !signs {
		return nil
	}
	return loose
}

// expressions returns what FTS5 is asked. Both find every entry that matches, and some that do not. quick knows only
// how some word starts; full, if there is one, knows the last word as it was typed, but must read every word that starts so.
func (q query) expressions() (quick, full string) {
	var f folded
	var terms []string
	for _, p := range q {
		f.fold(string(bytes.Join(p.pieces, []byte(" "))))
		open := p.prefix && len(f.text) > 0 && f.marks[len(f.text)-1]&inWord != 0
		words, signs := f.asked(open)
		if len(words) > maxIndexTerms {
			words, open = words[:maxIndexTerms], false
		}
		if terms = append(terms, signs...); len(words) == 0 {
			continue
		}
		if terms = terms[:min(len(terms), maxIndexTerms)]; open {
			last := &words[len(words)-1]
			start := firstLetters(*last, startLetters)
			if len(start) < len(*last) {
				full = strings.Join(append(terms, quoteWords(words)+"*"), " AND ")
			}
			*last = append([]byte(startTerm), start...)
		}
		terms = append(terms, quoteWords(words))
	}
	return strings.Join(terms[:min(len(terms), maxIndexTerms+1)], " AND "), full
}

// asked returns the words of a folded phrase, and the terms of its signs. open says that its last word may go on.
func (f *folded) asked(open bool) (words [][]byte, signs []string) {
	for at, end := 0, 0; at < len(f.text); at = end {
		if end = f.next(at, opens); f.marks[at]&(inWord|inSingle) != 0 {
			words = append(words, termOf(f.text[at:end]))
		} else if f.marks[at]&inSign != 0 {
			signs = append(signs, f.signTerms(at, end, open)...)
		}
	}
	slices.Sort(signs)
	return words, slices.Compact(signs)
}

func quoteWords(words [][]byte) string { return quote(string(bytes.Join(words, []byte{nextPlace}))) }

// signTerms returns the terms that an entry has if it has a query's sign, with what touches it.
func (f *folded) signTerms(start, end int, open bool) (terms []string) {
	f.joints(start, end, func(from, to int, short bool) {
		// Fewer letters count only where they are a whole word: the entry may cut an identifier into other parts.
		if !short || f.marks[from]&f.marks[to]&opens != 0 && (!open || to < len(f.text)) {
			terms = append(terms, quote(signTerm+string(f.text[from:to])))
		}
	})
	if terms == nil {
		return []string{quote(signTerm + string(f.text[start:end]))}
	}
	return terms
}

// quote makes terms an FTS5 string, inside which nothing is syntax.
func quote(terms string) string {
	return `"` + string(nextPlace) + strings.ReplaceAll(terms, `"`, `""`) + `"`
}

// span is a stretch of folded text.
type span struct{ start, end int }

// find returns the phrase's first match that starts at from or later.
func (p phrase) find(f *folded, from int) (span, bool) {
	for {
		n := bytes.Index(f.text[from:], p.pieces[0])
		if n < 0 {
			return span{}, false
		}
		start := from + n
		if end, ok := p.matchAt(f, start); ok {
			return span{start, end}, true
		}
		from = start + 1
	}
}

func (p phrase) matchAt(f *folded, at int) (end int, ok bool) {
	for i, piece := range p.pieces {
		for gap := 0; !bytes.HasPrefix(f.text[at:], piece); gap++ {
			if gap == maxGap || at == len(f.text) || f.marks[at]&(inWord|inSingle) != 0 {
				return 0, false
			}
			at++
		}
		end = at + len(piece)
		if f.marks[at]&edge == 0 || i > 0 && f.marks[at]&opens == 0 || f.marks[end]&edge == 0 && (!p.prefix || i < len(p.pieces)-1) {
			return 0, false
		}
		at = end
	}
	return end, true
}
