package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// wideTail is the second cell of a wide character. Runes below it stand for clusters.
const wideTail = -1

type cell struct {
	r rune // 0 if nothing was written
	style
}

// line holds no cells after the last that was written, so short lines cost little.
type line struct {
	cells     []cell
	continues bool // the line above wrapped into it
}

// split blanks a wide character that lies across the left edge of a cell.
func (l *line) split(x int) {
	if x > 0 && x < len(l.cells) && l.cells[x].r == wideTail {
		l.cells[x-1].r, l.cells[x].r = 0, 0
	}
}

func (l *line) cut(cols int) {
	l.split(cols)
	l.cells = l.cells[:min(cols, len(l.cells))]
}

func (l *line) extend(n int) {
	l.cells = append(l.cells, make([]cell, max(n-len(l.cells), 0))...)
}

func (l *line) fill(from, to int, c cell, cols int) {
	if to = min(to, cols); from >= to {
		return
	}
	if c == (cell{}) && to >= len(l.cells) {
		l.cut(from)
		return
	}
	l.split(from)
	l.split(to)
	l.extend(to)
	for x := from; x < to; x++ {
		l.cells[x] = c
	}
}

func (l *line) insert(x, n int, blank cell, cols int) {
	l.split(x)
	l.extend(x)
	l.cells = slices.Insert(l.cells, x, slices.Repeat([]cell{blank}, min(n, cols-x))...)
	l.cut(cols)
}

func (l *line) delete(x, n int, blank cell, cols int) {
	n = min(n, cols-x)
	l.split(x)
	l.split(x + n)
	l.cells = slices.Delete(l.cells, min(x, len(l.cells)), min(x+n, len(l.cells)))
	l.fill(cols-n, cols, blank, cols)
}

// written returns the cells up to the last that shows anything.
func (l *line) written() []cell {
	cells := l.cells
	for len(cells) > 0 && cells[len(cells)-1] == (cell{}) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// rewrap cuts what was written as one line into lines of another width.
func rewrap(group []line, cols int) (lines []line) {
	var cells []cell
	for _, l := range group {
		cells = append(cells, l.cells...)
	}
	for len(cells) > 0 && cells[len(cells)-1].r == 0 {
		cells = cells[:len(cells)-1]
	}
	for len(cells) > 0 || len(lines) == 0 {
		n := min(cols, len(cells))
		if n < len(cells) && cells[n].r == wideTail {
			n--
		}
		lines, cells = append(lines, line{cells: slices.Clone(cells[:n]), continues: len(lines) > 0}), cells[n:]
	}
	return lines
}

// history is a ring of the lines that have scrolled off.
type history struct {
	lines  []line
	oldest int
}

// push returns the line that it drops, if any, so that its memory can be used again.
func (h *history) push(l line) (dropped line) {
	if len(h.lines) < Scrollback {
		h.lines = append(h.lines, l)
		return line{}
	}
	dropped, h.lines[h.oldest] = h.lines[h.oldest], l
	h.oldest = (h.oldest + 1) % Scrollback
	return dropped
}

func (h *history) all() []line { return slices.Concat(h.lines[h.oldest:], h.lines[:h.oldest]) }

const maxTableBytes = 256 << 10

// table numbers texts from 1, so that a cell can name one. Once it is full, further texts get 0.
type table struct {
	texts []string
	ids   map[string]uint16
	bytes int
}

func (t *table) id(text string) uint16 {
	if t.ids[text] == 0 && t.bytes < maxTableBytes {
		if t.ids == nil {
			t.ids = map[string]uint16{}
		}
		text = strings.Clone(text) // it may be a small part of a long sequence
		t.texts, t.bytes = append(t.texts, text), t.bytes+len(text)+32
		t.ids[text] = uint16(len(t.texts))
	}
	return t.ids[text]
}

func (s *Screen) appendText(b []byte, r rune) []byte {
	switch {
	case r == 0:
		return append(b, ' ')
	case r == wideTail:
		return b
	case r < wideTail:
		return append(b, s.clusters.texts[wideTail-r-1]...)
	}
	return utf8.AppendRune(b, r)
}
