package searchstore

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// mark says what a byte of folded text belongs to. White space has none of the first three.
type mark uint8

const (
	inWord   mark = 1 << iota // a run of letters and digits
	inSingle                  // a character of a script that has no spaces, which is a word by itself
	inSign                    // punctuation, a symbol or an emoji
	opens                     // the first byte of one of those, or a space
	edge                      // a match can start here, or end just before: what opens, and each part of an identifier
)

// shape is what tells the parts of an identifier apart.
type shape uint8

const (
	lower shape = iota + 1 // or without case
	upper
	digit
)

// folded is text with nothing left that a search ignores: case, accents, width, and runs of white space.
// Entries and queries are folded alike. It can be used again, and keeps its buffers.
type folded struct {
	text  []byte
	marks []mark  // for each byte, and one more for the end
	from  []int32 // likewise: where its character starts in the source

	word, last int   // where the open word starts, and its last letter
	shape      shape // of that letter; 0 if no word is open
}

func (f *folded) fold(source string) {
	f.text, f.marks, f.from, f.shape = f.text[:0], f.marks[:0], f.from[:0], 0
	for at := 0; at < len(source); {
		r, size := utf8.DecodeRuneInString(source[at:])
		switch {
		case 'a' <= r && r <= 'z' && f.shape == lower:
			f.last = len(f.text)
			f.text, f.marks, f.from = append(f.text, byte(r)), append(f.marks, inWord), append(f.from, int32(at))
		case r < utf8.RuneSelf:
			f.add(r, at)
		case 0x4E00 <= r && r <= 0x9FFF: // the common Chinese characters need no normalising
			f.put(r, inSingle, at)
		default:
			size = max(size, norm.NFKC.NextBoundaryInString(source[at:], true))
			for _, r := range norm.NFC.String(strings.Map(plain, norm.NFKD.String(source[at:at+size]))) {
				f.add(r, at)
			}
		}
		at += size
	}
	f.closeWord()
	f.marks, f.from = append(f.marks, opens|edge), append(f.from, int32(len(source)))
}

// plain drops accents and what is invisible, and undoes what a phone's keyboard does to quotes and dashes.
func plain(r rune) rune {
	switch {
	case r == 0x338: // the stroke of ≠ is no accent
		return r
	case 0x300 <= r && r <= 0x36F, 0x591 <= r && r <= 0x6FF && unicode.Is(unicode.Mn, r): // Hebrew and Arabic vowel points too
		return -1
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	case strings.ContainsRune("‘’‚ʼ", r):
		return '\''
	case strings.ContainsRune("“”„", r):
		return '"'
	case 0x2010 <= r && r <= 0x2015:
		return '-'
	}
	return r
}

// spelled gives the letters that Unicode does not take apart, as they are typed without their key.
func spelled(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ', 'ð':
		return "d"
	case 'þ':
		return "th"
	}
	return ""
}

func unspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func (f *folded) add(r rune, at int) {
	switch {
	case unspaced(r):
		f.put(r, inSingle, at)
	case unicode.IsLetter(r) || r >= utf8.RuneSelf && f.shape != 0 && unicode.In(r, unicode.Mn, unicode.Mc):
		is := lower
		if unicode.IsUpper(r) {
			is = upper
		}
		r = unicode.ToLower(unicode.ToUpper(r)) // by way of the capital, ς is σ and ı is i
		letters := spelled(r)
		if letters == "" {
			f.letter(r, is, at)
		}
		for _, r := range letters {
			f.letter(r, is, at)
		}
	case unicode.IsNumber(r):
		f.letter(r, digit, at)
	case !unicode.IsSpace(r) && !unicode.IsControl(r):
		f.put(r, inSign, at)
	case len(f.text) > 0 && f.text[len(f.text)-1] != ' ':
		f.put(' ', 0, at)
	}
}

func (f *folded) put(r rune, in mark, at int) {
	f.closeWord()
	f.write(r, in, opens|edge, at)
}

func (f *folded) letter(r rune, is shape, at int) {
	var first mark
	switch was := f.shape; {
	case was == 0:
		first, f.word = opens|edge, len(f.text)
	case was == upper && is == lower: // the R of HTTPRequest
		if f.last == 0 || f.from[f.last] != f.from[f.last-1] {
			f.marks[f.last] |= edge
		}
	case was != is:
		first = edge
	}
	f.last, f.shape = len(f.text), is
	f.write(r, inWord, first, at)
}

func (f *folded) write(r rune, in, first mark, at int) {
	f.text = utf8.AppendRune(f.text, r)
	for ; len(f.marks) < len(f.text); first = 0 {
		f.marks, f.from = append(f.marks, in|first), append(f.from, int32(at))
	}
}

// closeWord takes the parts away from a hash or from base64, which would have many and mean nothing.
func (f *folded) closeWord() {
	if f.shape == 0 {
		return
	}
	f.shape = 0
	rest, parts := f.marks[f.word+1:], 1
	for _, m := range rest {
		if m&edge != 0 {
			parts++
		}
	}
	if parts > 6 && len(rest) < 3*parts {
		for i := range rest {
			rest[i] = inWord
		}
	}
}

// next returns the first place after at that has a mark: opens or edge.
func (f *folded) next(at int, with mark) int {
	at++
	for f.marks[at]&with == 0 {
		at++
	}
	return at
}

// clean drops a terminal's colour and cursor codes, and bytes that are not text.
func clean(text string) string {
	text = strings.ToValidUTF8(text, "")
	before, rest, found := strings.Cut(text, "\x1b")
	if !found {
		return text
	}
	var out strings.Builder
	for found {
		out.WriteString(before)
		before, rest, found = strings.Cut(rest, "\x1b")
		before = before[codeLength(before):]
	}
	return out.String() + before
}

// codeLength measures the code at the start of text that follows an escape, and ends at the next one.
func codeLength(text string) int {
	last := func(from int, lowest rune) int {
		n := strings.IndexFunc(text[from:], func(r rune) bool { return r < ' ' || r >= lowest })
		if n < 0 || text[from+n] < ' ' || text[from+n] > '~' {
			return from
		}
		return from + n + 1
	}
	switch {
	case strings.HasPrefix(text, "["):
		return last(1, '@')
	case strings.HasPrefix(text, "]"): // a title or a link's address
		if n := strings.IndexAny(text, "\a\n"); n >= 0 {
			return n
		}
		return len(text)
	}
	return last(0, '0')
}
