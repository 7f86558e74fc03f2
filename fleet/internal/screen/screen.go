// Package screen keeps what a terminal shows, so that a viewer who comes late can be
// sent a drawing of it. It follows xterm.js wherever terminals differ.
//
// It also decides what viewers get of the output: whole sequences that it
// understands, and never a query, which it answers itself.
package screen

import (
	"slices"
	"unicode"

	"golang.org/x/text/width"
)

// Scrollback is how many lines are kept above the screen.
const Scrollback = 2000

// cursor is what a program can save and restore.
type cursor struct {
	x, y     int // x is the width while a wrap is pending
	pen      style
	graphics [2]bool // G0 and G1 draw lines
	shifted  int
}

// Screen is one terminal's screen and scrollback. It is not safe for concurrent use.
type Screen struct {
	// Title is the last that a program set.
	Title string
	// Foreground and Background, as #rrggbb, are what a program that asks is told.
	Foreground, Background string
	// Replies holds the answers to queries, until the caller takes them.
	Replies []byte
	// Notice is the last text sent with OSC [NoticeCode].
	Notice string
	// Entered holds the line that a line editor showed when it last finished, until the caller takes it.
	Entered string

	cols, rows int
	cursor
	lines       []line // those on show
	hidden      []line // the normal screen, while the alternate one is on show
	saved       [2]cursor
	history     history
	top, bottom int // the rows that scroll
	tabs        []bool
	modes       map[int]bool
	noWrap      bool // this and the next are looked at for each character
	insert      bool
	newline     bool
	shape       int  // of the cursor
	last        rune // for REP
	clusters    table
	links       table

	pending  []byte // an unfinished sequence
	skipping bool   // it was too long to keep
}

// New returns a blank screen.
func New(cols, rows int) *Screen {
	s := &Screen{cols: cols, rows: rows}
	s.Reset()
	return s
}

// Reset blanks the screen and its scrollback, and forgets every mode.
func (s *Screen) Reset() {
	*s = Screen{
		Title: s.Title, Foreground: s.Foreground, Background: s.Background, Replies: s.Replies, Notice: s.Notice,
		cols: s.cols, rows: s.rows, lines: make([]line, s.rows), bottom: s.rows - 1, modes: map[int]bool{modeWrap: true, modeCursor: true},
	}
	s.extendTabs()
}

// Size returns the number of columns and rows.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

func (s *Screen) extendTabs() {
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, x%8 == 0)
	}
}

func (s *Screen) blank() cell { return cell{style: style{bg: s.pen.bg}} }

func widthOf(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf), r >= 0x1160 && r <= 0x11ff:
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// lineDrawing stands for the characters from ` to ~.
const lineDrawing = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"

func (s *Screen) print(r rune) {
	if s.graphics[s.shifted] && r >= '`' && r <= '~' {
		r = []rune(lineDrawing)[r-'`']
	}
	w := widthOf(r)
	if w == 0 {
		s.combine(r)
		return
	}
	if s.last = r; s.x+w > s.cols {
		if s.noWrap {
			if s.x = s.cols - 1; w == 2 {
				return
			}
		} else {
			s.lines[s.y].fill(s.x, s.cols, s.blank(), s.cols)
			s.x = 0
			s.index()
			s.lines[s.y].continues = true
		}
	}
	l := &s.lines[s.y]
	if s.insert {
		l.insert(s.x, w, s.blank(), s.cols)
	}
	if s.x == len(l.cells) && w == 1 {
		l.cells = append(l.cells, cell{r, s.pen})
	} else {
		l.fill(s.x, s.x+w, cell{r, s.pen}, s.cols)
		if w == 2 {
			l.cells[s.x+1].r = wideTail
		}
	}
	s.x += w
}

// printASCII prints one character or more of those at the start of p, and returns how many. Most output only adds to the end of a line.
func (s *Screen) printASCII(p []byte) (n int) {
	l := &s.lines[s.y]
	if s.x != len(l.cells) || s.x == s.cols || s.graphics[s.shifted] {
		s.print(rune(p[0]))
		return 1
	}
	cells, c := l.cells, cell{style: s.pen}
	for _, b := range p[:min(len(p), s.cols-s.x)] {
		if b < ' ' || b >= 0x7f {
			break
		}
		c.r = rune(b)
		cells = append(cells, c)
	}
	n = len(cells) - s.x
	l.cells, s.x, s.last = cells, len(cells), c.r
	return n
}

// combine adds a mark to the character before the cursor.
func (s *Screen) combine(mark rune) {
	cells, x := s.lines[s.y].cells, s.x-1
	if x > 0 && x < len(cells) && cells[x].r == wideTail {
		x--
	}
	if x < 0 || x >= len(cells) || cells[x].r == 0 {
		return
	}
	if text := s.appendText(nil, cells[x].r); len(text) < 64 {
		if id := s.clusters.id(string(text) + string(mark)); id != 0 {
			cells[x].r = wideTail - rune(id)
		}
	}
}

func (s *Screen) index() {
	if s.y == s.bottom {
		s.scrollUp(s.top, 1, s.top == 0 && s.hidden == nil)
	} else if s.y < s.rows-1 {
		s.y++
	}
}

// scrollUp moves the rows from top to the bottom margin up, and if asked keeps those that leave.
func (s *Screen) scrollUp(top, n int, keep bool) {
	for range min(n, s.bottom-top+1) {
		gone := s.lines[top]
		copy(s.lines[top:s.bottom], s.lines[top+1:])
		if keep {
			gone = s.history.push(gone)
		}
		s.lines[s.bottom] = s.blanked(gone)
	}
}

func (s *Screen) scrollDown(top, n int) {
	for range min(n, s.bottom-top+1) {
		gone := s.lines[s.bottom]
		copy(s.lines[top+1:s.bottom+1], s.lines[top:])
		s.lines[top] = s.blanked(gone)
	}
}

// blanked returns an erased line in the memory of an old one.
func (s *Screen) blanked(old line) line {
	l := line{cells: old.cells[:0]}
	if s.pen.bg != 0 {
		l.fill(0, s.cols, s.blank(), s.cols)
	}
	return l
}

// moveTo keeps the cursor on the screen, and in origin mode between the margins.
func (s *Screen) moveTo(x, y int) {
	top, bottom := 0, s.rows-1
	if s.modes[modeOrigin] {
		top, bottom = s.top, s.bottom
	}
	s.x, s.y = min(max(x, 0), s.cols-1), min(max(y, top), bottom)
}

func (s *Screen) origin() int {
	if s.modes[modeOrigin] {
		return s.top
	}
	return 0
}

func (s *Screen) slot() *cursor {
	if s.hidden != nil {
		return &s.saved[1]
	}
	return &s.saved[0]
}

func (s *Screen) restore() {
	s.cursor = *s.slot()
	s.moveTo(s.x, s.y)
}

// Resize changes the size. Lines of the normal screen are wrapped afresh, but for the cursor's, which its program redraws.
func (s *Screen) Resize(cols, rows int) {
	if cols == s.cols && rows == s.rows {
		return
	}
	if s.hidden == nil {
		s.lines, s.y = s.reflow(s.lines, s.y, cols, rows)
	} else {
		s.hidden, s.saved[0].y = s.reflow(s.hidden, min(s.saved[0].y, s.rows-1), cols, rows)
		above := max(s.y+1-rows, 0)
		s.lines, s.y = append(s.lines[above:], make([]line, rows)...)[:rows], s.y-above
		for y := range s.lines {
			s.lines[y].cut(cols)
		}
	}
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
	s.extendTabs()
	s.moveTo(s.x, s.y)
}

func (s *Screen) reflow(shown []line, y, cols, rows int) ([]line, int) {
	all := append(s.history.all(), shown...)
	at, end := len(all)-len(shown)+y, len(all)
	for end > at+1 && len(all[end-1].cells) == 0 {
		end--
	}
	var lines []line
	for from := 0; from < end; {
		to := from + 1
		for to < end && all[to].continues {
			to++
		}
		switch group := all[from:to]; {
		case at >= from && at < to:
			y = len(lines) + at - from
			fallthrough
		case cols == s.cols:
			for _, l := range group {
				l.cut(cols)
				lines = append(lines, l)
			}
		default:
			lines = append(lines, rewrap(group, cols)...)
		}
		from = to
	}
	// Blank rows below stay if they fit, so that a cleared screen does not fill from its scrollback.
	first := max(len(lines)-rows, 0)
	if end < len(all) {
		first = max(first, y-(at-len(all)+len(shown)))
	}
	first = min(first, y)
	s.history = history{lines: slices.Clone(lines[max(first-Scrollback, 0):first])}
	shown = make([]line, rows)
	copy(shown, lines[first:])
	return shown, y - first
}
