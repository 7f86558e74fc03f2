package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wildcard is one word of a pattern: the text before, between and after its stars.
type wildcard []string

func (w wildcard) matches(word string) bool {
	last := len(w) - 1
	if last == 0 {
		return word == w[0]
	}
	word, ok := strings.CutPrefix(word, w[0])
	for i := 1; ok && i < last; i++ {
		_, word, ok = strings.Cut(word, w[i])
	}
	return ok && strings.HasSuffix(word, w[last])
}

func (w wildcard) isStar() bool { return len(w) == 2 && w[0] == "" && w[1] == "" }

func newWildcard(pieces []piece) wildcard {
	w := wildcard{""}
	for _, p := range pieces {
		texts := []string{p.text}
		if p.how == bare {
			texts = strings.Split(p.text, "*")
		}
		w[len(w)-1] += texts[0]
		w = append(w, texts[1:]...)
	}
	return w
}

// pattern is a rule's command. Its zero value matches nothing.
type pattern struct {
	words   []wildcard
	more    bool // any further words may follow
	windows bool

	// These are for catching.
	program           string // empty if it has a star
	options, operands []wildcard
	open              bool // it ends in a star, even one within a word, as git push* does
}

func newPattern(words []wildcard, windows bool) pattern {
	p := pattern{words: words, windows: windows}
	if len(words) == 0 {
		return p
	}
	last := len(words) - 1
	p.open = len(words[last]) > 1 && words[last][len(words[last])-1] == ""
	if words[last].isStar() {
		p.more, p.words = true, words[:max(last, 1)]
	}
	if len(words[0]) == 1 {
		p.program = programOf(words[0][0], windows)
	}
	for _, w := range p.words[1:] {
		if isOption(w[0]) {
			p.options = append(p.options, w)
		} else {
			p.operands = append(p.operands, w)
		}
	}
	return p
}

func posixPattern(text string) pattern {
	var words []wildcard
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return pattern{}
		}
		words = append(words, newWildcard(piecesOf(w, text)))
	}
	return newPattern(words, false)
}

func windowsPattern(text string) pattern {
	var words []wildcard
	for _, p := range splitPowerShell(strings.ToLower(text)) {
		words = append(words, newWildcard([]piece{p}))
	}
	return newPattern(words, true)
}

// foldWords returns words as a pattern is compared with them.
func foldWords(words []string, windows bool) []string {
	if !windows {
		return words
	}
	folded := make([]string, len(words))
	for i, word := range words {
		folded[i] = strings.ToLower(word)
	}
	return folded
}

// allows compares word for word. A star within a word leads to no other folder: not by .., nor in a program's name.
func (p *pattern) allows(words []string) bool {
	if len(p.words) == 0 || len(words) < len(p.words) || len(words) > len(p.words) && !p.more {
		return false
	}
	slashes := func(text string) int { return strings.Count(text, "/") + strings.Count(text, `\`) }
	for i, w := range p.words {
		if !w.matches(words[i]) {
			return false
		}
		if len(w) > 1 && !w.isStar() && (climbs(words[i]) || i == 0 && slashes(words[0]) != slashes(strings.Join(w, ""))) {
			return false
		}
	}
	return true
}

// catches reports whether a command, which [script.running] chose by its program, is the pattern's in any
// disguise: with its options in another order or grouping, or with more of them.
func (p *pattern) catches(words []string) bool {
	if len(p.words) == 0 || p.program == "" && !p.words[0].matches(words[0]) && !p.words[0].matches(programOf(words[0], p.windows)) {
		return false
	}
	args := words[1:]
	for _, option := range p.options {
		if !hasOption(args, option) {
			return false
		}
	}
	// reached[n] says that the arguments so far can be read as the first n operands.
	reached := make([]bool, len(p.operands)+1)
	reached[0] = true
	for i, arg := range args {
		if p.open && reached[len(p.operands)] {
			break
		}
		skippable := isOption(arg) || i > 0 && isOption(args[i-1]) // the latter may be that option's value
		for n := len(p.operands); n >= 0; n-- {
			afterStar := n > 0 && p.operands[n-1].isStar() // which takes any number of words here
			reached[n] = reached[n] && (skippable || afterStar) || n > 0 && reached[n-1] && p.operands[n-1].matches(arg)
		}
	}
	return reached[len(p.operands)]
}

// hasOption finds an option anywhere: --force as --force=yes too, and -rf as -fr or -r -f.
func hasOption(args []string, option wildcard) bool {
	if slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return option.matches(arg) || option.matches(name)
	}) {
		return true
	}
	cluster := func(word string) bool { return isOption(word) && len(word) <= len("-abcde") && madeOf(word[1:], "") }
	if len(option) > 1 || !cluster(option[0]) || len(option[0]) > len("-abc") { // a longer one is more likely a word, as in -race
		return false
	}
	return !strings.ContainsFunc(option[0][1:], func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return cluster(arg) && strings.ContainsRune(arg, letter) })
	})
}

// cleanPattern returns a pattern with one space between its words, or says why it could never match.
func cleanPattern(text string, allow bool) (string, error) {
	const several = "a pattern is the words of one command, with no | ; & ( ) < > # or new line; write a rule for each command, and quote what is only text"
	var written, words []string
	end := 0
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if syntax.IsIncomplete(err) {
			return "", invalid("the command has a quote or a bracket that is not closed; close it, or put a backslash before it")
		}
		if err != nil || strings.Trim(text[end:w.Pos().Offset()], " \t") != "" {
			return "", invalid(several)
		}
		pieces := piecesOf(w, text)
		if err := checkWord(pieces, allow); err != nil {
			return "", err
		}
		written, words, end = append(written, textOf(w, text)), append(words, join(pieces)), min(int(w.End().Offset()), len(text))
	}
	switch {
	case end < len(text) || len(words) == 0:
		return "", invalid(several)
	case isAssignment(words[0]):
		return "", invalid("a pattern starts with a program, not with %s; leave that out (a command that sets a variable always asks)", excerpt(words[0]))
	case syntax.IsKeyword(written[0]):
		return "", invalid("%s is part of the shell's grammar, and not a command; write a rule for the command inside it", excerpt(words[0]))
	}
	// The word 1 stands for whatever a star may match.
	if program := programOf(words[0], false); allow && program != "set" && unallowable(program, []string{"1"}) != "" {
		return "", invalid("no rule can allow %s, since it changes what the shell makes of other commands; answer it each time", excerpt(program))
	}
	return strings.Join(written, " "), nil
}

func checkWord(pieces []piece, allow bool) error {
	starless := slices.Clone(pieces)
	for i, p := range starless {
		if p.how == bare {
			starless[i].text = strings.ReplaceAll(p.text, "*", "x")
		}
	}
	switch found := expansionIn(starless); {
	case found == "":
		return nil
	case strings.ContainsAny(found, "?[{}"):
		return invalid("* is the only wildcard in a command; write a rule for each choice, or quote %s if it is only text", excerpt(join(pieces)))
	case allow:
		return invalid("a shell would expand %s, and an expansion always asks; write it out in full, or put it in single quotes", excerpt(join(pieces)))
	}
	return nil
}

// exactPattern returns the pattern that matches only some words.
func exactPattern(words []string, windows bool) string {
	plain := "_./:=+-,@%"
	if windows {
		plain = bareInPowerShell
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || !madeOf(word, plain) || word[0] == '=' || i == 0 && syntax.IsKeyword(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
