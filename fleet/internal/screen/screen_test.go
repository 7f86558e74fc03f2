package screen

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func Example() {
	s := New(20, 2)
	passed := s.Write(nil, []byte("one\r\ntwo\r\nthree\x1b[6n"))
	fmt.Printf("%q\n%q\n%q\n", passed, s.Replies, s.Text())
	// Output:
	// "one\r\ntwo\r\nthree"
	// "\x1b[2;6R"
	// "one\ntwo\nthree"
}

func shown(cols, rows int, output string) *Screen {
	s := New(cols, rows)
	s.Write(nil, []byte(output))
	return s
}

func TestWhatIsShown(t *testing.T) {
	for output, want := range map[string]string{
		"abcdefg":                            "abcdefg",
		"abcde\r\nf":                         "abcde\nf",
		"abcd漢字":                             "abcd漢字",
		"漢字\r\x1b[Cx":                        " x字",
		"e\u0301\x1b[2b":                     "e\u0301ee",
		"\x1b[?7labcdefg":                    "abcdg",
		"abc\r\x1b[2@\x1b[4hx":               "x  ab",
		"abcde\x1b[2G\x1b[2P":                "ade",
		"a\r\nb\r\nc\x1b[2;3r\x1b[3H\nd":     "a\nc\nd",
		"a\r\nb\x1b[H\x1bMc":                 "c\na\nb",
		"a\x1b[?1049hb\x1b[?1049lc":          "ac",
		"1\r\n2\r\n3\r\n4\x1b[3J":            "2\n3\n4",
		"\x1b(0qx\x1b(Bq":                    "─│q",
		"a\xffb\u009b6n":                     "a\ufffdb6n",
		"a\x1b]2;unfinished\x1b[Cb\x1b[1\nc": "a b\n   c",
	} {
		if got := shown(5, 3, output).Text(); got != want {
			t.Errorf("%q shows %q, want %q", output, got, want)
		}
	}
}

func TestQueriesAreAnsweredAndNotPassedOn(t *testing.T) {
	for query, want := range map[string]string{
		"\x1b[c":                   "\x1b[?1;2c",
		"\x1b[>0c":                 "\x1b[>0;276;0c",
		"\x1b[5n":                  "\x1b[0n",
		"\x1b[?6n":                 "\x1b[?1;1R",
		"\x1b[18t":                 "\x1b[8;3;5t",
		"\x1b[?2026$p":             "\x1b[?2026;2$y",
		"\x1b[?7$p":                "\x1b[?7;1$y",
		"\x1b]11;?\x1b\\":          "\x1b]11;rgb:0a0a/1b1b/2c2c\x1b\\",
		"\x1b]10;?\a":              "",
		"\x1b]52;c;?\a":            "",
		"\x1b]4;1;?\a":             "",
		"\x1bP$qm\x1b\\":           "",
		"\x1b[21t\x1b[>q\x1bZ\x05": "",
		"\x1b]2;\u009c\u009b6n\a":  "",
	} {
		s := New(5, 3)
		s.Background = "#0a1b2c"
		if passed := s.Write(nil, []byte(query)); len(passed) > 0 || string(s.Replies) != want {
			t.Errorf("%q passed on %q and was answered %q, want %q", query, passed, s.Replies, want)
		}
	}
}

func TestANarrowViewerLosesNoText(t *testing.T) {
	text := "a line of some length\n漢字漢字漢字漢字\n\nanother line, longer than the screen is wide\n$"
	s := shown(30, 4, strings.ReplaceAll(text, "\n", "\r\n"))
	for _, size := range [][2]int{{7, 3}, {2, 1}, {80, 24}, {30, 4}} {
		if s.Resize(size[0], size[1]); s.Text() != text || s.Prompt() != "$" {
			t.Errorf("at %v it has %q, with the cursor after %q", size, s.Text(), s.Prompt())
		}
	}
}

// randomOutput is made of what programs write.
func randomOutput(r *rand.Rand, pieces int) []byte {
	words := strings.Split("a|word|several words in a row|漢|é|e\u0301|😀| |\r\n|\r\n|\r\n|\r|\n|\b|\t|\x1bM|\x1bD|\x1bE|\x1b7|\x1b8|\x1bH|\x1b=|\x1b(B|\x1b[6n|"+
		"\x1b[m|\x1b[m|\x1b[1;31m|\x1b[4:3;38;5;200m|\x1b[48:2::1:2:3m|\x1b[97;104m|\x1b[22;24;39;49m|\x1b[7;9m|\x1b]8;;https://example.com\a|\x1b]8;;\x1b\\|\x1b]2;title\a|"+
		"\x1b[?1049h|\x1b[?1049l|\x1b[?25l|\x1b[?1002;1006h|\x1b[?2004h|\x1b[?7l|\x1b[?7h|\x1b[4h|\x1b[4l|\x1b[r", "|")
	var out []byte
	for range pieces {
		switch r.IntN(8) {
		case 0:
			out = fmt.Appendf(out, "\x1b[%d%c", r.IntN(4), "@ABCDEFGIJKLMPSTXZd"[r.IntN(19)])
		case 1:
			out = fmt.Appendf(out, "\x1b[%d;%d%c", r.IntN(8), r.IntN(14), "HHHr"[r.IntN(4)])
		default:
			out = append(out, words[r.IntN(len(words))]...)
		}
	}
	return out
}

// look describes what a person could tell apart.
func look(s *Screen) string {
	var rows []string
	for _, l := range slices.Concat(s.history.all(), s.hidden, s.lines) {
		p := &painter{Screen: s}
		cells := l.written()
		for len(cells) > 0 && (cells[len(cells)-1] == cell{r: ' '} || cells[len(cells)-1] == cell{}) {
			cells = cells[:len(cells)-1]
		}
		p.cells(cells)
		rows = append(rows, strings.TrimRight(string(p.out), " "))
	}
	p := &painter{Screen: s}
	p.use(s.pen)
	p.settings()
	return fmt.Sprintf("%q at %d,%d in %d-%d, %q %v", rows, s.x, s.y, s.top, s.bottom, p.out, s.tabs)
}

func TestEveryViewerEndsUpWithTheSameScreen(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		output := randomOutput(r, 60)
		whole, pieces, early := shown(12, 6, string(output)), New(12, 6), New(12, 6)
		var late *Screen
		for i, joins := 0, r.IntN(len(output)); i < len(output); {
			if late == nil && i >= joins { // often inside a sequence
				late = shown(12, 6, string(pieces.Draw()))
			}
			n := min(1+r.IntN(9), len(output)-i)
			passed := pieces.Write(nil, output[i:i+n])
			if early.Write(nil, passed); late != nil {
				late.Write(nil, passed)
			}
			i += n
		}
		for who, s := range map[string]*Screen{"in pieces": pieces, "from the start": early, "joining late": late, "joining last": shown(12, 6, string(whole.Draw()))} {
			if s != nil && (look(s) != look(whole) || s != pieces && len(s.Replies) > 0) {
				t.Fatalf("seed %d, %q\n%s:\n%s %q\nwant\n%s", seed, output, who, look(s), s.Replies, look(whole))
			}
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for name, line := range map[string]string{"yes": "y\r\n", "coloured": "\x1b[32m" + strings.Repeat("word ", 20) + "\x1b[m\r\n"} {
		b.Run(name, func(b *testing.B) {
			s, output := New(120, 40), bytes.Repeat([]byte(line), 4096/len(line))
			b.SetBytes(int64(len(output)))
			var out []byte
			for b.Loop() {
				out = s.Write(out[:0], output)
			}
		})
	}
}
