package policy

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is how much a shell may still do to a piece of a word.
type quoting int

const (
	bare      quoting = iota
	doubled           // in double quotes
	exact             // in single quotes, or after a backslash
	expansion         // its text is only how it was written
)

type piece struct {
	text string
	how  quoting
}

// piecesOf takes the quotes off a word. Package expand would too, but it brings an
// interpreter's environment and file system, and forgets what was quoted.
func piecesOf(w *syntax.Word, source string) []piece { return appendParts(nil, w.Parts, bare, source) }

func appendParts(pieces []piece, parts []syntax.WordPart, how quoting, source string) []piece {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			pieces = appendLiteral(pieces, p.Value, how)
		case *syntax.SglQuoted:
			if !p.Dollar {
				pieces = append(pieces, piece{p.Value, exact})
			} else if text, err := strconv.Unquote(`"` + p.Value + `"`); err == nil { // Go's escapes are nearly those of $'…'
				pieces = append(pieces, piece{text, expansion})
			} else {
				pieces = append(pieces, piece{p.Value, expansion})
			}
		case *syntax.DblQuoted:
			if p.Dollar {
				pieces = append(pieces, piece{"", expansion})
			}
			pieces = appendParts(append(pieces, piece{"", exact}), p.Parts, doubled, source)
		default:
			pieces = append(pieces, piece{textOf(p, source), expansion})
		}
	}
	return pieces
}

func appendLiteral(pieces []piece, text string, how quoting) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if before != "" {
			pieces = append(pieces, piece{before, how})
		}
		switch {
		case !found:
			return pieces
		case after == "" || after[0] == '\n': // shells differ on a last backslash, and the parser on a run of them before a newline
			return append(pieces, piece{`\` + after, expansion})
		case how == doubled && !strings.ContainsRune("$`\"\\", rune(after[0])):
			pieces = append(pieces, piece{`\`, exact})
		}
		pieces, text = append(pieces, piece{after[:1], exact}), after[1:]
	}
}

func textOf(node syntax.Node, source string) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

func join(pieces []piece) string {
	if len(pieces) == 1 {
		return pieces[0].text
	}
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	return text.String()
}

// expansionIn returns the first thing in a word that bash, dash or zsh might replace, or "".
func expansionIn(pieces []piece) string {
	for i, p := range pieces {
		switch {
		case p.how == expansion:
			return "$"
		case p.how == exact, len(pieces) == 1 && (p.text == "[" || p.text == "=" || p.text == "=="):
			continue
		}
		for at := range len(p.text) {
			before, after := p.text[:at], p.text[at+1:]
			goesOn := after == "" && i < len(pieces)-1
			var active bool
			switch p.text[at] {
			case '$': // zsh has $=x and $~x, which the parser takes for text
				next := after + join(pieces[i+1:min(i+2, len(pieces))])
				active = p.how == bare || (after != "" || goesOn) && strings.IndexAny(next, ` |)\`) != 0 // but "a$|b$" is text to all
			case '!': // history, in a shell that is interactive
				active = after != "" && after[0] != ' ' && after[0] != '=' || goesOn
			case '*', '?', '[':
				active = p.how == bare
			case '~':
				active = p.how == bare && (at == 0 || strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":"))
			case '=', '^': // zsh's =program and ^glob
				active = p.how == bare && before == "" && !slices.ContainsFunc(pieces[:i], func(p piece) bool { return p.text != "" })
			case '{': // all but find's {} and git's HEAD@{1}
				inside, _, closed := strings.Cut(after, "}")
				active = p.how == bare && (!closed || p.text != "{}" && (!strings.HasSuffix(before, "@") || !madeOf(inside, "-")))
			case '}':
				active = p.how == bare && strings.Count(before, "{") <= strings.Count(before, "}")
			}
			if active {
				return p.text[at : at+1]
			}
		}
	}
	return ""
}
