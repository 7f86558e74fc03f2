package policy

import (
	"slices"
	"strings"
	"unicode"
)

// What a word may hold besides letters and digits. Even quotes do not keep a cmdlet from expanding
// wildcards, nor a .cmd file, such as npm's, from acting on & | < > ^ % and !.
const (
	bareInPowerShell   = `_./\:=+-~`
	quotedInPowerShell = bareInPowerShell + " ,;#@()"

	notPlain = "On Windows only a plain list of words can be allowed."
)

// splitPowerShell cuts text at spaces that are outside quotes. A word with quotes around all of it is one exact piece.
func splitPowerShell(text string) (words []piece) {
	for text = strings.TrimLeft(text, " \t"); text != ""; text = strings.TrimLeft(text, " \t") {
		if quote := text[:1]; quote == `'` || quote == `"` {
			inside, rest, closed := strings.Cut(text[1:], quote)
			if closed && (rest == "" || rest[0] == ' ' || rest[0] == '\t') {
				words, text = append(words, piece{inside, exact}), rest
				continue
			}
		}
		end := strings.IndexAny(text, " \t")
		if end < 0 {
			end = len(text)
		}
		words, text = append(words, piece{text[:end], bare}), text[end:]
	}
	return words
}

func (s *script) readPowerShell(text string) {
	var pieces []piece
	if len(text) <= maxParsed {
		pieces = splitPowerShell(strings.Trim(text, " \t\r\n"))
	}
	words := make([]string, len(pieces))
	for i, p := range pieces {
		words[i] = p.text
	}
	if s.found(words); !plainInPowerShell(pieces) {
		s.block(notPlain)
		s.skim(strings.ReplaceAll(text, ",", " "), '`')
	} else if s.depth == 0 {
		s.commands = append(s.commands, words)
	}
	if s.depth == 0 && strings.Contains(text, `\`) {
		// Some agents run Git's bash there, to which g\it is git.
		bash := script{windows: true, budget: s.budget}
		bash.skim(text, '\\')
		s.sighted = append(s.sighted, bash.sighted...)
	}
}

func plainInPowerShell(words []piece) bool {
	if len(words) == 0 || words[0].how != bare { // a quoted first word is an expression
		return false
	}
	first := strings.ToLower(words[0].text)
	keywords := "begin break catch class clean configuration continue data define do dynamicparam else elseif end enum exit filter finally " +
		"for foreach from function if in param process return switch throw trap try until using var while workflow"
	// A lone dot runs a script in the shell itself, and D: and cd\ change its folder.
	if start := []rune(first)[0]; !unicode.IsLetter(start) && !unicode.IsDigit(start) && !strings.HasPrefix(first, `.\`) && !strings.HasPrefix(first, "./") ||
		slices.Contains(strings.Fields(keywords), first) || strings.HasSuffix(first, ":") || strings.HasSuffix(first, `\`) {
		return false
	}
	return !slices.ContainsFunc(words, func(w piece) bool {
		lower := strings.ToLower(w.text)
		for _, drive := range []string{"env:", "alias:", "function:", "variable:"} { // to write there is to assign
			if strings.Contains(lower, drive) {
				return true
			}
		}
		if w.how == bare {
			// It splits -a.b in two, and joins -a: to the next word.
			parameter := w.text[0] == '-' && !strings.HasPrefix(w.text, "--") && strings.ContainsAny(w.text, ".:")
			return !madeOf(w.text, bareInPowerShell) || w.text[0] == '~' || parameter
		}
		// Windows PowerShell drops an empty argument, and lets a last backslash escape the quote that it adds.
		return !madeOf(w.text, quotedInPowerShell) || w.text == "" || w.text[0] == '~' || strings.HasSuffix(w.text, `\`)
	})
}

// unalias returns the cmdlet that one of PowerShell's built-in aliases stands for.
func unalias(name string) string {
	switch name {
	case "rm", "ri", "del", "erase", "rd", "rmdir":
		return "remove-item"
	case "mv", "mi", "move":
		return "move-item"
	case "cp", "cpi", "copy":
		return "copy-item"
	case "cat", "gc", "type":
		return "get-content"
	case "ls", "gci", "dir":
		return "get-childitem"
	case "kill", "spps":
		return "stop-process"
	case "start", "saps":
		return "start-process"
	case "cd", "chdir", "sl":
		return "set-location"
	case "set", "sv":
		return "set-variable"
	case "nv":
		return "new-variable"
	case "sal":
		return "set-alias"
	case "nal":
		return "new-alias"
	case "iex":
		return "invoke-expression"
	case "iwr":
		return "invoke-webrequest"
	case "irm":
		return "invoke-restmethod"
	}
	return name
}
