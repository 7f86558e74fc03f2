package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// readPrompt joins words into a prompt. Standard input stands in for a "-" among them, or for none at all.
func (a *app) readPrompt(ctx context.Context, words []string) (string, error) {
	if len(words) == 0 && !term.IsTerminal(a.Stdin) {
		words = []string{"-"}
	}
	prompt := strings.Join(words, " ")
	// Only at either end: elsewhere it is a dash in a sentence.
	if first, last := optional(words, 0) == "-", len(words) > 0 && words[len(words)-1] == "-"; first || last {
		if term.IsTerminal(a.Stdin) {
			a.note(term.Dim, "Type the prompt, then Ctrl-D on a line of its own.")
			_ = a.Flush()
		}
		piped, err := a.readStdin(ctx, fleet.MaxPrompt)
		if err != nil {
			return "", err
		}
		piped = strings.TrimRight(strings.TrimPrefix(piped, "\ufeff"), "\r\n")
		parts := []string{strings.Join(words[:len(words)-1], " "), piped}
		if first {
			parts = []string{piped, strings.Join(words[1:], " ")}
		}
		prompt = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	}
	switch {
	case strings.TrimSpace(prompt) == "":
		return "", usagef("there is no prompt: give it as arguments, or pipe it in")
	case !utf8.ValidString(prompt): // JSON would quietly replace the bytes
		return "", usagef("the prompt is not UTF-8 text: convert it, or put it in a file and name that")
	}
	return prompt, nil
}

// readStdin reads standard input to its end.
func (a *app) readStdin(ctx context.Context, limit int) (string, error) {
	a.stdinSpent = true
	return readAll(ctx, a.Stdin, "standard input", limit)
}

func readAll(ctx context.Context, in io.Reader, name string, limit int) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(in, int64(limit)+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", usagef("cannot read %s: %v", name, err)
		}
	}
	if len(data) > limit {
		return "", usagef("%s has more than the limit of %d KiB", name, limit>>10)
	}
	return string(data), nil
}
