package screen

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b
	// The longest sequences that are kept. A string may be a copy to the clipboard.
	maxControl = 256
	maxString  = 128 << 10
)

// Write takes in a program's output, and appends to out what its viewers are to get.
func (s *Screen) Write(out, p []byte) []byte {
	if len(s.pending) > 0 {
		p, s.pending = append(s.pending, p...), nil
	}
	if s.skipping {
		end := bytes.IndexAny(p, stringEnds)
		if end < 0 {
			return out
		}
		if p, s.skipping = p[end:], false; p[0] != esc {
			p = p[1:]
		}
	}
	passed := 0 // all before this has been appended or left out
	for i := 0; i < len(p); {
		n, pass := 1, true
		switch c := p[i]; {
		case c >= ' ' && c < 0x7f:
			n = s.printASCII(p[i:])
		case c == esc:
			n, pass = s.sequence(p[i:])
		case c < utf8.RuneSelf:
			pass = s.control(c)
		case !utf8.FullRune(p[i:]):
			n = 0
		default:
			var r rune
			if r, n = utf8.DecodeRune(p[i:]); n == 1 {
				out, passed = utf8.AppendRune(append(out, p[passed:i]...), r), i+1
			}
			if pass = r >= 0xa0; pass { // below are controls, which could begin a query
				s.print(r)
			}
		}
		if n == 0 {
			if s.skipping = len(p)-i > maxString; !s.skipping {
				s.pending = bytes.Clone(p[i:])
			}
			return append(out, p[passed:i]...)
		}
		if !pass {
			out, passed = append(out, p[passed:i]...), i+n
		}
		i += n
	}
	return append(out, p[passed:]...)
}

func (s *Screen) control(c byte) (pass bool) {
	switch c {
	case '\a':
	case '\b':
		s.moveTo(min(s.x, s.cols-1)-1, s.y)
	case '\t':
		s.tab(1, 1)
	case '\n', '\v', '\f':
		if s.y != s.bottom && s.y < s.rows-1 {
			s.lines[s.y+1].continues = false
		}
		s.index()
		if s.x = min(s.x, s.cols-1); s.newline {
			s.x = 0
		}
	case '\r':
		s.x = 0
	case 0x0e:
		s.shifted = 1
	case 0x0f:
		s.shifted = 0
	default:
		return false
	}
	return true
}

func (s *Screen) tab(n, step int) {
	for ; n > 0 && s.x < s.cols && s.x+step >= 0 && s.x+step < s.cols; s.x += step {
		if s.tabs[s.x+step] {
			n--
		}
	}
}

// stringEnds holds BEL, CAN, SUB and ESC.
const stringEnds = "\a\x18\x1a\x1b"

// sequence carries out the one at the start of p, and returns its length: 0 if it is unfinished.
func (s *Screen) sequence(p []byte) (n int, pass bool) {
	if len(p) < 2 {
		return 0, false
	}
	switch p[1] {
	case '[':
		for n = 2; n < len(p) && n < maxControl && p[n] >= ' ' && p[n] < '@'; {
			n++
		}
		if n == len(p) {
			return 0, false
		} else if p[n] < '@' || p[n] > '~' {
			return n, false
		}
		return n + 1, s.csi(p[2:n], p[n])
	case ']', 'P', 'X', '^', '_', 'k':
		end := bytes.IndexAny(p[2:], stringEnds) + 2
		switch {
		case end < 2, p[end] == esc && end+1 == len(p):
			return 0, false
		case p[end] == '\a':
			n = end + 1
		case p[end] == esc && p[end+1] == '\\':
			n = end + 2
		default:
			return end, false
		}
		return n, p[1] == ']' && s.osc(p[2:end], p[end:n])
	}
	for n = 1; n < len(p) && n < maxControl && p[n] >= ' ' && p[n] < '0'; {
		n++
	}
	if n == len(p) {
		return 0, false
	} else if p[n] < '0' || p[n] > '~' {
		return n, false
	}
	return n + 1, s.escape(string(p[1 : n+1]))
}

func (s *Screen) escape(name string) (pass bool) {
	switch name {
	case "7":
		*s.slot() = s.cursor
	case "8":
		s.restore()
	case "D":
		s.moveTo(s.x, s.y)
		s.index()
	case "E":
		s.x = 0
		s.index()
	case "H":
		s.tabs[min(s.x, s.cols-1)] = true
	case "M":
		if s.moveTo(s.x, s.y); s.y == s.top {
			s.scrollDown(s.top, 1)
		} else {
			s.moveTo(s.x, s.y-1)
		}
	case "c":
		s.Reset()
	case "=", ">":
		s.modes[modeKeypad] = name == "="
	case "(0", "(B", ")0", ")B":
		s.graphics[name[0]-'('] = name[1] == '0'
	default:
		return false
	}
	return true
}

// params are a control sequence's numbers. One that follows a colon is sub.
type params struct {
	values [32]int
	sub    [32]bool
	n      int
}

// parseParams also returns the characters around the numbers, which with the final one name the sequence.
func parseParams(body []byte) (p params, prefix, suffix byte, ok bool) {
	if len(body) > 0 && body[0] >= '<' {
		prefix, body = body[0], body[1:]
	}
	if last := len(body) - 1; last >= 0 && body[last] < '0' {
		suffix, body = body[last], body[:last]
	}
	for _, c := range body {
		switch p.n = max(p.n, 1); {
		case c >= '0' && c <= '9':
			p.values[p.n-1] = min(p.values[p.n-1]*10+int(c-'0'), 65535)
		case (c == ';' || c == ':') && p.n < len(p.values):
			p.sub[p.n] = c == ':'
			p.n++
		default:
			return p, 0, 0, false
		}
	}
	return p, prefix, suffix, true
}
