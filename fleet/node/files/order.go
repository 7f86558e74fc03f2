package files

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// speller drops case and accents. It remembers each letter, since to look all of them up would take most of a listing's time.
// What it returns is valid until its next use.
type speller struct {
	letters [2048]struct {
		r      rune
		folded string
	}
	text, key []byte
}

func (s *speller) fold(name string) []byte {
	text := s.text[:0]
	for _, r := range name {
		if r < utf8.RuneSelf {
			if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			text = append(text, byte(r))
			continue
		}
		known := &s.letters[uint32(r)%uint32(len(s.letters))]
		if known.r != r {
			known.r, known.folded = r, strings.Map(func(r rune) rune {
				if unicode.Is(unicode.Mn, r) {
					return -1
				}
				return unicode.ToLower(r)
			}, norm.NFD.String(string(r)))
		}
		text = append(text, known.folded...)
	}
	s.text = text
	return text
}

// place writes each number after its length, so that keys compare as plain text.
func (s *speller) place(rank byte, name string) placed {
	s.key = append(s.key[:0], rank)
	for rest := s.fold(name); ; {
		const digits = "0123456789"
		at := bytes.IndexAny(rest, digits)
		if at < 0 {
			s.key = append(s.key, rest...)
			return placed{s.key, name}
		}
		after := bytes.TrimLeft(rest[at:], digits)
		number := bytes.TrimLeft(rest[at:len(rest)-len(after)], "0")
		s.key, rest = append(append(append(s.key, rest[:at]...), '0', byte(len(number))), number...), after
	}
}

// placed is a name with its place in the natural order.
type placed struct {
	key  []byte
	name string
}

func (p placed) compare(q placed) int {
	return cmp.Or(bytes.Compare(p.key, q.key), strings.Compare(p.name, q.name))
}

// least keeps the first few of any number of items.
type least[T any] struct {
	size    int
	compare func(a, b T) int
	items   []T
	full    bool // the first size items are sorted, and nothing after the last of them can count
}

func (l *least[T]) wants(item T) bool { return !l.full || l.compare(item, l.items[l.size-1]) < 0 }

func (l *least[T]) add(item T) {
	if l.items = append(l.items, item); len(l.items) == 2*l.size {
		l.items, l.full = l.sorted(), true
	}
}

func (l *least[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items[:min(len(l.items), l.size)]
}
