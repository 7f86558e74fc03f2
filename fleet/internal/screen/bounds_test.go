package screen

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWhatIsKeptIsBounded(t *testing.T) {
	s := shown(10, 2, "\x1b]52;c;")
	for range 100 {
		if passed := s.Write(nil, bytes.Repeat([]byte("A"), 8<<10)); len(passed) > 0 || len(s.pending) > maxString {
			t.Fatalf("of an endless string, %d bytes were passed on and %d kept", len(passed), len(s.pending))
		}
	}
	s.Write(nil, []byte("\x1b\\"))
	for i := range 3 * Scrollback {
		s.Write(nil, fmt.Appendf(nil, "\r\n\x1b]8;;https://example.com/%0100d\a%d", i, i))
	}
	if lines := strings.Split(s.Text(), "\n"); len(lines) != Scrollback+2 || lines[0] != "3998" || s.links.bytes > maxTableBytes+200 {
		t.Errorf("it kept %d lines from %q, and %d bytes of links", len(lines), lines[0], s.links.bytes)
	}
}

func TestAFewBytesCannotFillTheScreenOverAndOver(t *testing.T) {
	s := New(500, 200)
	if passed := s.Write(nil, []byte("a\x1b[65535b\x1b[499b")); string(passed) != "a\x1b[499b" || len(s.Text()) != 500 {
		t.Errorf("it passed on %q, and shows %d characters", passed, len(s.Text()))
	}
}

func TestADrawingIsBoundedAndKeepsTheNewest(t *testing.T) {
	link := "\x1b]8;;https://example.com/" + strings.Repeat("a", 4000) + "\a"
	for name, row := range map[string]string{
		"links":   link + "a\x1b[99b\x1b]8;;\a\r" + strings.Repeat("b\x1b[C", 49),
		"colours": strings.Repeat("\x1b[1;3;38;2;100;100;100;48;2;200;200;200ma\x1b[4mb\x1b[24m", 50),
	} {
		s := shown(100, 20, strings.Repeat(row+"\r\n", 1200)+"the end")
		drawing := s.Draw()
		if text := shown(100, 20, string(drawing)).Text(); len(drawing) > 2*maxDrawn || !strings.HasSuffix(s.Text(), text) || strings.Count(text, "\n") < 20 {
			t.Errorf("%s took %d bytes to draw, for %d lines", name, len(drawing), strings.Count(text, "\n"))
		}
	}
}

func TestAnEchoedAnswerIsNoQuery(t *testing.T) {
	s := shown(5, 3, "\x1b[c\x1b[>c\x1b[5n\x1b[6n\x1b[?6n\x1b[18t\x1b[?7$p")
	if again := shown(5, 3, string(s.Replies)).Replies; len(again) > 0 {
		t.Errorf("a program that echoes would be answered for ever, with %q", again)
	}
}

// hostileOutput has huge parameters, unfinished strings, heaps of marks and stray bytes among what programs write.
func hostileOutput(r *rand.Rand) (out []byte) {
	numbers := []string{"", "0", "1", "2", "3", "6", "7", "38", "47", "499", "1047", "1048", "1049", "2004", "65535", "99999999999999999999"}
	odd := []string{
		"\x1b[?6h", "\x1b[!p", "\x1b[?47h", "\x1b[?47l", "\x1b[3g\x1b(0", "\x1bc", "\x1bP", "\x1b]8;", "\x1b)0\x0e", "\xff",
		"漢" + strings.Repeat("\u0301", 40), "\x1b[" + strings.Repeat("1;", 140) + "m", strings.Repeat("漢a", 9),
	}
	for range 8 {
		out = append(append(out, randomOutput(r, 3)...), odd[r.IntN(len(odd))]...)
		out = fmt.Appendf(out, "\x1b[%s%s", []string{"", "", "?"}[r.IntN(3)], numbers[r.IntN(len(numbers))])
		for range r.IntN(3) {
			out = fmt.Appendf(out, "%c%s", ";:"[r.IntN(2)], numbers[r.IntN(len(numbers))])
		}
		out = append(out, byte('@'+r.IntN(63)))
		out[r.IntN(len(out))] = byte(r.Uint32())
	}
	return out
}

// abuse writes output in pieces, and resizes the screen at each 0xff.
func abuse(t *testing.T, seed uint64, output []byte) {
	r := rand.New(rand.NewPCG(seed, 2))
	s := New(2+r.IntN(12), 1+r.IntN(6))
	for part := range bytes.SplitSeq(output, []byte{0xff}) {
		for piece := range slices.Chunk(part, 1+r.IntN(40)) {
			s.Write(nil, piece)
			s.Prompt()
		}
		if late := shown(s.cols, s.rows, string(s.Draw())); len(late.Replies) > 0 {
			t.Fatalf("seed %d: the drawing holds a query", seed)
		}
		s.Resize(2+r.IntN(12), 1+r.IntN(6))
		tooWide := slices.ContainsFunc(slices.Concat(s.history.lines, s.hidden, s.lines), func(l line) bool { return len(l.cells) > s.cols })
		if s.x > s.cols || s.y >= s.rows || len(s.lines) != s.rows || len(s.history.lines) > Scrollback || tooWide {
			t.Fatalf("seed %d: the screen does not fit its size", seed)
		}
	}
}

func TestNoBytesOrSizeBreakIt(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 1))
		abuse(t, seed, bytes.Join([][]byte{hostileOutput(r), hostileOutput(r), hostileOutput(r)}, []byte{0xff}))
	}
}

func FuzzWrite(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed, hostileOutput(rand.New(rand.NewPCG(seed, 1))))
	}
	f.Fuzz(abuse)
}
