package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The private modes that matter here.
const (
	modeOrigin = 6
	modeWrap   = 7
	modeCursor = 25
	modeKeypad = 66
	// ModeFocus has a terminal report when it gains and loses the focus.
	ModeFocus = 1004
	// ModePaste brackets what is pasted. Line editors turn it on for as long as they read a line.
	ModePaste = 2004
)

// maxRepeat is the widest row. No program repeats a character further, and a few bytes would keep a core busy for seconds.
const maxRepeat = 500

// keptModes are those that a redraw restores, in that order: see xterm's "Control Sequences".
func keptModes() []int {
	return []int{1, modeWrap, 12, modeCursor, modeKeypad, 9, 1000, 1002, 1003, ModeFocus, 1006, 1016, ModePaste, 2026}
}

// NoticeCode is that of an OSC by which a program tells the screen's owner something. See [Screen.Notice].
const NoticeCode = "7717"

// Mode reports whether a private mode is on.
func (s *Screen) Mode(mode int) bool { return s.modes[mode] }

func (s *Screen) reply(format string, args ...any) {
	s.Replies = fmt.Appendf(s.Replies, format, args...)
}

func (s *Screen) csi(body []byte, final byte) (pass bool) {
	p, prefix, suffix, ok := parseParams(body)
	if !ok {
		return false
	}
	first := p.values[0]
	switch [3]byte{prefix, suffix, final} {
	case [3]byte{0, 0, 'm'}:
		s.pen.apply(p)
	case [3]byte{'?', 0, 'h'}, [3]byte{'?', 0, 'l'}:
		for _, mode := range p.values[:p.n] {
			pass = s.setMode(mode, final == 'h') || pass
		}
		return pass
	case [3]byte{0, 0, 'h'}, [3]byte{0, 0, 'l'}:
		if slices.Contains(p.values[:p.n], 4) {
			s.insert = final == 'h'
		}
		if slices.Contains(p.values[:p.n], 20) {
			s.newline = final == 'h'
		}
	case [3]byte{0, ' ', 'q'}:
		s.shape = first
	case [3]byte{0, '!', 'p'}:
		for _, mode := range []int{1, modeOrigin, modeKeypad, ModeFocus, ModePaste, 2026} {
			delete(s.modes, mode)
		}
		s.modes[modeCursor], s.modes[modeWrap], s.noWrap, s.insert = true, true, false, false
		s.top, s.bottom, s.cursor, *s.slot() = 0, s.rows-1, cursor{x: s.x, y: s.y}, cursor{}
	case [3]byte{0, 0, 'c'}, [3]byte{'>', 0, 'c'}, [3]byte{0, 0, 'n'}, [3]byte{'?', 0, 'n'}, [3]byte{0, 0, 't'}, [3]byte{'?', '$', 'p'}:
		if p.n <= 1 { // one answer begins as its query does, and may be echoed
			s.answer(prefix, first, final)
		}
		return false
	default:
		return prefix == 0 && suffix == 0 && (s.move(p, final) || s.edit(first, final))
	}
	return true
}

func (s *Screen) answer(prefix byte, what int, final byte) {
	switch {
	case final == 'c' && what == 0 && prefix == 0:
		s.reply("\x1b[?1;2c")
	case final == 'c' && what == 0:
		s.reply("\x1b[>0;276;0c")
	case final == 'n' && what == 5:
		s.reply("\x1b[0n")
	case final == 'n' && what == 6 && prefix == 0:
		s.reply("\x1b[%d;%dR", s.y-s.origin()+1, min(s.x+1, s.cols))
	case final == 'n' && what == 6:
		s.reply("\x1b[?%d;%dR", s.y-s.origin()+1, min(s.x+1, s.cols))
	case final == 't' && what == 18:
		s.reply("\x1b[8;%d;%dt", s.rows, s.cols)
	case final == 'p' && s.modes[what]:
		s.reply("\x1b[?%d;1$y", what)
	case final == 'p' && slices.Contains(keptModes(), what):
		s.reply("\x1b[?%d;2$y", what)
	case final == 'p':
		s.reply("\x1b[?%d;0$y", what)
	}
}

func (s *Screen) move(p params, final byte) bool {
	n, x := max(p.values[0], 1), min(s.x, s.cols-1)
	if final == 'E' || final == 'F' {
		x = 0
	}
	switch final {
	case 'A', 'F':
		if s.y >= s.top {
			n = min(n, s.y-s.top)
		}
		s.moveTo(x, s.y-n)
	case 'B', 'E':
		if s.y <= s.bottom {
			n = min(n, s.bottom-s.y)
		}
		s.moveTo(x, s.y+n)
	case 'e':
		s.moveTo(x, s.y+n)
	case 'C', 'a':
		s.moveTo(x+n, s.y)
	case 'D':
		s.moveTo(x-n, s.y)
	case 'G', '`':
		s.moveTo(n-1, s.y)
	case 'd':
		s.moveTo(x, s.origin()+n-1)
	case 'H', 'f':
		s.moveTo(p.values[1]-1, s.origin()+n-1)
	case 'I':
		s.tab(n, 1)
	case 'Z':
		s.tab(n, -1)
	case 'r':
		if bottom := min(cmp.Or(p.values[1], s.rows), s.rows); n < bottom {
			s.top, s.bottom = n-1, bottom-1
			s.moveTo(0, 0)
		}
	case 's':
		*s.slot() = s.cursor
	case 'u':
		s.restore()
	default:
		return false
	}
	return true
}

func (s *Screen) edit(which int, final byte) bool {
	n, l, inside := max(which, 1), &s.lines[s.y], s.y >= s.top && s.y <= s.bottom
	if strings.IndexByte("@PXLM", final) >= 0 {
		s.x = min(s.x, s.cols-1)
	}
	switch final {
	case '@':
		l.insert(s.x, n, s.blank(), s.cols)
	case 'P':
		l.delete(s.x, n, s.blank(), s.cols)
	case 'X':
		l.fill(s.x, s.x+n, s.blank(), s.cols)
	case 'L', 'M':
		if inside && final == 'L' {
			s.scrollDown(s.y, n)
			s.x = 0
		} else if inside {
			s.scrollUp(s.y, n, false)
			s.x = 0
		}
	case 'S':
		s.scrollUp(s.top, n, false)
	case 'T':
		bg := s.pen.bg
		s.pen.bg = 0
		s.scrollDown(s.top, n)
		s.pen.bg = bg
	case 'K', 'J':
		s.erase(which, final == 'J')
	case 'b':
		if n > maxRepeat {
			return false
		}
		for i := 0; i < n && s.last != 0; i++ {
			s.print(s.last)
		}
	case 'g':
		if which == 3 {
			clear(s.tabs)
		} else if which == 0 && s.x < s.cols {
			s.tabs[s.x] = false
		}
	default:
		return false
	}
	return true
}

func (s *Screen) erase(which int, display bool) {
	from, to, rows := 0, s.cols, s.lines
	switch {
	case which == 0:
		from, rows = s.x, rows[s.y+1:]
	case which == 1:
		to, rows = s.x+1, rows[:s.y]
	case which == 3 && display && s.hidden == nil:
		s.history = history{}
		return
	case which > 2:
		return
	}
	l := &s.lines[s.y]
	l.fill(from, to, s.blank(), s.cols)
	l.continues = l.continues && (from > 0 || which == 1 && !display)
	if display {
		for y := range rows {
			rows[y] = s.blanked(rows[y])
		}
	}
}

func (s *Screen) setMode(mode int, on bool) (known bool) {
	switch mode {
	case 47, 1047, 1048, 1049:
		if on && mode >= 1048 {
			*s.slot() = s.cursor
		}
		if mode != 1048 && on && s.hidden == nil {
			s.hidden, s.lines = s.lines, make([]line, s.rows)
			s.erase(2, true)
		} else if mode != 1048 && !on && s.hidden != nil {
			s.hidden, s.lines, s.saved[1] = nil, s.hidden, cursor{}
		}
		if !on && mode >= 1048 {
			s.restore()
		}
		return true
	case modeOrigin:
		s.modes[mode] = on
		s.moveTo(0, 0)
		return true
	case modeWrap:
		s.noWrap = !on
	case 9, 1000, 1002, 1003: // the ways of tracking the mouse
		s.modes[9], s.modes[1000], s.modes[1002], s.modes[1003] = false, false, false, false
	case 1006, 1016: // and of reporting it
		s.modes[1006], s.modes[1016] = false, false
	case ModePaste:
		if !on && s.modes[mode] && s.hidden == nil {
			s.Entered = s.enteredLine()
		}
	}
	if known = slices.Contains(keptModes(), mode); known {
		s.modes[mode] = on
	}
	return known
}

func (s *Screen) osc(body, end []byte) (pass bool) {
	if !utf8.Valid(body) || strings.ContainsFunc(string(body), unicode.IsControl) {
		return false
	}
	switch code, text, _ := strings.Cut(string(body), ";"); code {
	case "0", "2":
		s.Title = strings.Clone(strings.ToValidUTF8(text[:min(len(text), 256)], ""))
		return true
	case "8":
		if _, target, _ := strings.Cut(text, ";"); target == "" || len(text) > 4096 {
			s.pen.link = 0
		} else {
			s.pen.link = s.links.id(target)
		}
		return true
	case "10", "11":
		colour := s.Foreground
		if code == "11" {
			colour = s.Background
		}
		if text == "?" && len(colour) == len("#rrggbb") {
			s.reply("\x1b]%s;rgb:%[2]s%[2]s/%[3]s%[3]s/%[4]s%[4]s%s", code, colour[1:3], colour[3:5], colour[5:], end)
		}
	case "52": // a program may write to the clipboard, and never read it
		return !strings.Contains(text, "?")
	case NoticeCode:
		s.Notice = text
	}
	return false
}
