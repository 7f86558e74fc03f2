package acpclient

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	masked       = "[hidden]"
	secretName   = `(?i:key|token|secret|passw|credential|authoriz|cookie|header|_pat\b|_auth\b)`
	minSecret    = 6 // shorter values are such as "1" and "true"
	maxShownText = 2 << 10
)

// mask makes what an agent printed fit to show: plain text, without the secrets that it was given or that look like one.
type mask struct {
	known           *strings.Replacer
	escapes, shapes *regexp.Regexp
}

func newMask(env, command []string) mask {
	secret := regexp.MustCompile(secretName)
	var values []string
	for i, pair := range slices.Concat(command, env) {
		name, value, joined := strings.Cut(pair, "=")
		if !joined && strings.HasPrefix(name, "-") && i+1 < len(command) && !strings.HasPrefix(command[i+1], "-") {
			value = command[i+1]
		}
		if secret.MatchString(name) {
			values = append(append(values, value), strings.Split(value, "\n")...)
		}
	}
	// The longest goes first, since one secret may begin with another.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minSecret {
			pairs = append(pairs, value, masked)
		}
	}
	return mask{
		known:   strings.NewReplacer(pairs...),
		escapes: regexp.MustCompile("\x1b(\\[[0-?]*[ -/]*[@-~]|\\][^\a\x1b\n]*(\a|\x1b\\\\)?)"),
		// Each has one group, for what comes before the secret.
		shapes: regexp.MustCompile(strings.Join([]string{
			`((?i:bearer|basic) )[\w.~+/=-]{16,}`,
			`(` + secretName + `\w*\\?["']? ?[:=] ?\\?["']?)[\w.~+/=-]{12,}`,
			`(://)[^/\s@]+(@)`,
			`\b(?:sk-|gh[opsur]_|github_pat_|AIza|ya29\.|eyJ)[\w.-]{12,}`,
		}, "|")),
	}
}

func (m mask) text(text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			return -1
		}
		return r
	}, m.escapes.ReplaceAllString(text, ""))
	return m.shapes.ReplaceAllString(m.known.Replace(text), "${1}${2}${3}"+masked+"${4}")
}

// masked is for an agent's words in an error, which ends up in logs, the Inbox and notifications.
func (p Profile) masked(text string) string {
	return newMask(slices.Concat(os.Environ(), p.given, p.Env), p.Command).text(text)
}

func (m mask) apply(check *fleet.AgentCheck) {
	line := func(text string) string { return shorten(strings.ReplaceAll(m.text(text), "\n", " "), maxShownText/2) }
	check.Path, check.Version = line(check.Path), line(check.Version)
	for i, f := range check.Findings {
		if check.Findings[i].Message = line(f.Message); line(f.Fix) != f.Fix {
			check.Findings[i].Fix = "" // it would not work as shown
		}
	}
	if check.Features != nil {
		for i, name := range check.Features.Pickers {
			check.Features.Pickers[i] = line(name)
		}
	}
	if check.Output = m.text(check.Output); len(check.Output) > maxShownText {
		check.Output = "…" + strings.ToValidUTF8(check.Output[len(check.Output)-maxShownText:], "")
	}
}
