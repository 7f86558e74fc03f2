package fleet

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of [WorktreeSettings].
const (
	MaxCopies     = 50
	MaxSetupBytes = 4096
	maxBaseBytes  = 255
)

// WorktreeSettings is what a workspace says about its worktrees. The zero value is a good one.
type WorktreeSettings struct {
	Base     string   `json:"base,omitempty" doc:"The branch that they start from and are integrated into. The repository's default branch if absent."`
	Copy     []string `json:"copy,omitempty" doc:"Files that git does not bring, such as .env, to copy from the placement into each new one. Relative to the placement, with forward slashes."`
	Setup    string   `json:"setup,omitempty" doc:"A shell command that runs once in each, before its first agent starts. FLEET_PLACEMENT_PATH names the placement's folder. Viewers can read it."`
	PushBase bool     `json:"pushBase,omitempty" doc:"Push the base to its remote after each integration."`
}

// Clean returns the settings as they are stored, or says what is wrong with them.
func (s WorktreeSettings) Clean() (WorktreeSettings, error) {
	clean := WorktreeSettings{
		Base:     strings.TrimPrefix(strings.TrimSpace(s.Base), "refs/heads/"),
		Setup:    strings.TrimSpace(strings.ReplaceAll(s.Setup, "\r\n", "\n")),
		PushBase: s.PushBase,
	}
	// Git has the last word on a branch's name, on the Node. This catches what could never be one.
	if len(clean.Base) > maxBaseBytes || !isText(clean.Base, "") || strings.HasPrefix(clean.Base, "-") ||
		strings.ContainsAny(clean.Base, ` ~^:?*[\`) || strings.Contains(clean.Base, "..") {
		return s, Errorf(ErrInvalid, "%.64q cannot be the name of a branch; give one such as main, or none for the repository's default", clean.Base)
	}
	if len(clean.Setup) > MaxSetupBytes || !isText(clean.Setup, "\n\t") {
		return s, Errorf(ErrInvalid, "a set-up command must be text of at most %d bytes; put a longer one in a script, and name that", MaxSetupBytes)
	}
	for _, name := range splitCopies(s.Copy) {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		file := path.Clean(strings.ReplaceAll(name, `\`, "/"))
		first, _, _ := strings.Cut(file, "/")
		switch {
		case len(file) > MaxPathBytes || !isText(file, ""):
			return s, Errorf(ErrInvalid, "the name of a file to copy must be one line of at most %d bytes", MaxPathBytes)
		case slices.Contains([]string{"", ".", "..", "~"}, first) || strings.Contains(first, ":"):
			return s, Errorf(ErrInvalid, "%.64q is not inside the placement; name a file to copy from there, as in .env or config/local.yml", name)
		case slices.Contains(strings.Split(strings.ToLower(file), "/"), ".git"):
			return s, Errorf(ErrInvalid, "%.64q is git's own, and cannot be copied into a worktree", name)
		case slices.Contains(clean.Copy, file):
		case len(clean.Copy) == MaxCopies:
			return s, Errorf(ErrInvalid, "at most %d files can be copied; let the set-up command copy more", MaxCopies)
		default:
			clean.Copy = append(clean.Copy, file)
		}
	}
	return clean, nil
}

// splitCopies takes ".env, .env.local" as two names. Left as one it would match nothing, and nobody would be told.
func splitCopies(lines []string) (names []string) {
	for _, line := range lines {
		if strings.Contains(line, "{") { // its commas are a glob's
			names = append(names, line)
		} else {
			names = append(names, strings.Split(line, ",")...)
		}
	}
	return names
}

// isText reports whether s is UTF-8 with no control characters but those allowed.
func isText(s, allowed string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(allowed, r) })
}
