package screen

import (
	"fmt"
	"slices"
	"strings"
)

// maxDrawn is how many bytes of a drawing may go on scrollback, and how many on the addresses of links.
const maxDrawn = 2 << 20

// painter writes cells, and changes style only where they do.
type painter struct {
	*Screen
	out   []byte
	style style
	spent int // on links
}

func (p *painter) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *painter) use(st style) {
	if p.spent > maxDrawn { // each cell could repeat a long address
		st.link = 0
	}
	if st.link != p.style.link {
		target := ""
		if st.link != 0 {
			target = p.links.texts[st.link-1]
		}
		p.spent += len(target)
		p.printf("\x1b]8;;%s\x1b\\", target)
	}
	if p.style.link = st.link; st != p.style {
		p.out, p.style = st.appendSGR(p.out), st
	}
}

func (p *painter) cells(cells []cell) {
	for _, c := range cells {
		p.use(c.style)
		p.out = p.appendText(p.out, c.r)
	}
}

// flow writes lines as their program did, so that those that wrapped can be copied, and wrapped afresh, as one.
func (p *painter) flow(lines []line) {
	wrapped := false
	for i, l := range lines {
		cells := l.written()
		p.cells(cells)
		p.use(style{})
		if wrapped && len(cells) < p.cols { // a wrap that scrolls fills the new line with the background then in use
			p.printf("\x1b[K")
		}
		if i+1 == len(lines) {
			break
		}
		next := lines[i+1].written()
		if wrapped = lines[i+1].continues && len(next) > 0; !wrapped {
			p.printf("\r\n")
		} else if len(cells) < p.cols-1 || len(next) < 2 || next[1].r != wideTail || next[0].style != (style{}) {
			p.printf("%*s", p.cols-len(cells), "")
		}
	}
}

// place puts the cursor, with its pen, on rows that begin at origin.
func (p *painter) place(c cursor, origin int) {
	p.printf("\x1b[%d;%dH", c.y-origin+1, c.x+1)
	p.use(c.pen)
}

// drawnHistory returns the newest of the scrollback that fits in a drawing.
func (s *Screen) drawnHistory() []line {
	lines, trial := s.history.all(), &painter{Screen: s}
	for i, l := range slices.Backward(lines) {
		if trial.cells(l.written()); len(trial.out) > maxDrawn {
			return lines[i+1:]
		}
	}
	return lines
}

// Draw returns what makes a terminal of this size, which has just been reset, the same as this one.
func (s *Screen) Draw() []byte {
	p := &painter{Screen: s}
	if s.hidden == nil {
		p.flow(append(s.drawnHistory(), s.lines...))
	} else {
		p.flow(append(s.drawnHistory(), s.hidden...))
		p.place(s.saved[0], 0)
		p.printf("\x1b[?1049h")
		p.use(style{})
		p.printf("\x1b[H\x1b[2J")
		p.flow(s.lines)
	}
	p.place(*s.slot(), 0)
	p.printf("\x1b7")
	p.tabStops()
	if s.top > 0 || s.bottom < s.rows-1 {
		p.printf("\x1b[%d;%dr", s.top+1, s.bottom+1)
	}
	if s.modes[modeOrigin] {
		p.printf("\x1b[?6h")
	}
	if s.x == s.cols { // only writing the last cell leaves a wrap pending
		row := line{cells: append([]cell(nil), s.lines[s.y].cells...)}
		row.extend(s.cols)
		x := s.cols - 1
		if row.cells[x].r == wideTail {
			x--
		}
		p.place(cursor{x: x, y: s.y}, s.origin())
		p.cells(row.cells[x:])
		p.use(s.pen)
	} else {
		p.place(s.cursor, s.origin())
	}
	p.settings()
	return p.out
}

func (p *painter) tabStops() {
	usual, stops := true, "\x1b[3g"
	for x, stop := range p.tabs[:p.cols] {
		if usual = usual && stop == (x%8 == 0); stop {
			stops += fmt.Sprintf("\x1b[%dG\x1bH", x+1)
		}
	}
	if !usual {
		p.printf("%s", stops)
	}
}

func (p *painter) settings() {
	add := func(needed bool, format string, args ...any) {
		if needed {
			p.printf(format, args...)
		}
	}
	for _, mode := range keptModes() {
		switch on := p.modes[mode]; mode {
		case modeWrap, modeCursor:
			add(!on, "\x1b[?%dl", mode)
		case modeKeypad:
			add(on, "\x1b=")
		default:
			add(on, "\x1b[?%dh", mode)
		}
	}
	add(p.insert, "\x1b[4h")
	add(p.newline, "\x1b[20h")
	add(p.graphics[0], "\x1b(0")
	add(p.graphics[1], "\x1b)0")
	add(p.shifted == 1, "\x0e")
	add(p.shape != 0, "\x1b[%d q", p.shape)
	add(p.Title != "", "\x1b]2;%s\a", p.Title)
}

// textTo returns the text of a row up to a column, after that of the rows on show that wrapped into it.
func (s *Screen) textTo(x, y int) string {
	var text []byte
	first := y
	for first > 0 && s.lines[first].continues {
		first--
	}
	for row := first; row <= y; row++ {
		cells := s.lines[row].cells
		if row == y {
			cells = cells[:min(x, len(cells))]
		}
		for _, c := range cells {
			text = s.appendText(text, c.r)
		}
	}
	return strings.TrimRight(string(text), " ")
}

// Prompt returns the text before the cursor.
func (s *Screen) Prompt() string { return s.textTo(s.x, s.y) }

// enteredLine looks above an empty row, since some line editors go to the next before they finish.
func (s *Screen) enteredLine() string {
	y := s.y
	if y > 0 && s.textTo(s.cols, y) == "" {
		y--
	}
	for y < s.rows-1 && s.lines[y+1].continues {
		y++
	}
	return s.textTo(s.cols, y)
}

// Text returns the scrollback and the screen as plain lines, with those that wrapped joined. Under the alternate screen it has only that.
func (s *Screen) Text() string {
	lines := s.lines
	if s.hidden == nil {
		lines = append(s.history.all(), lines...)
	}
	var text []byte
	for i, l := range lines {
		if i > 0 && !l.continues {
			text = append(text, '\n')
		}
		for _, c := range l.written() {
			text = s.appendText(text, c.r)
		}
	}
	return strings.TrimRight(string(text), "\n")
}
