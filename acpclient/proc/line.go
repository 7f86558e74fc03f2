package proc

import (
	"runtime"
	"strings"
)

// Line writes a command for a person to paste into this system's shell, which on Windows is PowerShell.
func Line(args ...string) string {
	// Even within single quotes, fish takes a backslash for an escape, and csh takes ! for its history.
	safe, quotes := "-_./:=+", strings.NewReplacer("'", `'\''`, `\`, `'\\'`, "!", `'\!'`)
	if runtime.GOOS == "windows" { // it also takes curly quotes for plain ones
		safe, quotes = `-_./:=+\`, strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")
	}
	special := func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune(safe, r)
	}
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; arg == "" || arg[0] == '=' || strings.ContainsFunc(arg, special) || i == 0 && strings.Contains(arg, "=") {
			words[i] = "'" + quotes.Replace(arg) + "'"
		}
	}
	line := strings.Join(words, " ")
	if runtime.GOOS == "windows" && strings.HasPrefix(line, "'") {
		return "& " + line
	}
	return line
}
