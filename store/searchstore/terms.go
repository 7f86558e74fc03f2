package searchstore

import (
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// The index holds an entry's words in order, so that it can find a phrase, and terms of these sorts,
// which narrow a search. They start with a control character, which no word can.
const (
	signTerm      = "\x01" // a sign: alone, or joined to the sign or the letters beside it
	startTerm     = "\x02" // the first letter or two of a word, since FTS5 would merge every word that has them
	sessionTerm   = "\x03"
	placementTerm = "\x04"
	kindTerm      = "\x05"
)

const (
	maxTermBytes = 64 // a longer word is indexed by its start
	maxRunParts  = 4  // parts of an identifier that are found when typed as one word, short of the whole
	startLetters = 2
	jointLetters = 4

	// What comes before each term in the text that FTS5 is given.
	nextPlace = ' '
	samePlace = '\t'
)

// splitter is the tokenizer that FTS5 is given. The work has been done, and it only reads the result.
type splitter struct{}

func (splitter) Tokenize(_ fts5.TokenizeFlag, text, _ string, emit fts5.TokenCallback) error {
	for end := 0; end < len(text); {
		start := end + 1
		end = start
		for end < len(text) && text[end] != nextPlace && text[end] != samePlace {
			end++
		}
		var flag fts5.TokenFlag
		if text[start-1] == samePlace {
			flag = fts5.TOKEN_COLOCATED
		}
		if err := emit(flag, "", start, end); err != nil {
			return err
		}
	}
	return nil
}

// document builds what FTS5 is given for an entry. It can be used again, and keeps its buffers.
type document struct {
	folded
	words, narrowing []byte
	seen             map[string]struct{}
}

// terms returns the terms of some text, after the given ones.
func (d *document) terms(text string, given ...string) string {
	d.fold(text)
	d.words, d.narrowing = d.words[:0], d.narrowing[:0]
	if clear(d.seen); d.seen == nil {
		d.seen = map[string]struct{}{}
	}
	for _, term := range given {
		d.narrow(term, nil)
	}
	for at, end := 0, 0; at < len(d.text); at = end {
		switch end = d.next(at, opens); {
		case d.marks[at]&inSign != 0:
			d.narrow(signTerm, d.text[at:end])
			d.joints(at, end, func(from, to int, _ bool) { d.narrow(signTerm, d.text[from:to]) })
		case d.marks[at]&inSingle != 0:
			d.add(nextPlace, d.text[at:end])
		case d.marks[at]&inWord != 0:
			d.addWord(at, end)
		}
	}
	return string(append(d.narrowing, d.words...))
}

// addWord adds a word, and in the same place the start of each of its parts and each short run of them.
func (d *document) addWord(start, end int) {
	d.add(nextPlace, d.text[start:end])
	for from := start; from < end; from = d.next(from, edge) {
		for letters := range startLetters {
			d.words = append(append(append(d.words, samePlace), startTerm...), firstLetters(d.text[from:end], letters+1)...)
		}
		for to, parts := from, 0; to < end && parts < maxRunParts; parts++ {
			if to = d.next(to, edge); to-from < end-start {
				d.add(samePlace, d.text[from:to])
			}
		}
	}
}

func (d *document) add(place byte, word []byte) {
	d.words = append(append(d.words, place), termOf(word)...)
}

func (d *document) narrow(sort string, text []byte) {
	at := len(d.narrowing)
	d.narrowing = append(append(append(d.narrowing, samePlace), sort...), text...)
	if _, seen := d.seen[string(d.narrowing[at:])]; seen {
		d.narrowing = d.narrowing[:at]
	} else {
		d.seen[string(d.narrowing[at:])] = struct{}{}
	}
}

// joints gives the sign between start and end together with each neighbour that touches it: the next sign, the
// nearest jointLetters of a word, and any fewer that are whole parts of it. short says that they are fewer.
func (f *folded) joints(start, end int, use func(from, to int, short bool)) {
	for from, letters := start, 1; letters <= jointLetters && from > 0 && f.marks[from-1]&inWord != 0; letters++ {
		_, size := utf8.DecodeLastRune(f.text[:from])
		if from -= size; letters == jointLetters || f.marks[from]&edge != 0 {
			use(from, end, letters < jointLetters)
		}
	}
	if f.marks[end]&inSign != 0 {
		use(start, f.next(end, opens), false)
	}
	for to, letters := end, 1; letters <= jointLetters && f.marks[to]&inWord != 0; letters++ {
		if to += len(firstLetters(f.text[to:], 1)); letters == jointLetters || f.marks[to]&edge != 0 {
			use(start, to, letters < jointLetters)
		}
	}
}

func firstLetters(word []byte, count int) []byte {
	end := 0
	for range count {
		_, size := utf8.DecodeRune(word[end:])
		end += size
	}
	return word[:end]
}

func termOf(word []byte) []byte {
	end := min(len(word), maxTermBytes)
	for end < len(word) && !utf8.RuneStart(word[end]) {
		end--
	}
	return word[:end]
}
