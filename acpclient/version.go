package acpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

const probeTimeout = 10 * time.Second

// findVersion returns the first word of text that is a version, in semver's form.
func findVersion(text string) string {
	for word := range strings.FieldsSeq(text) {
		version := "v" + strings.TrimPrefix(strings.TrimRight(word, ".,"), "v")
		if strings.Contains(version, ".") && semver.IsValid(version) {
			return version
		}
	}
	return ""
}

func (p Profile) checkVersion(reported string) error {
	version := findVersion(reported)
	if p.MinVersion == "" || semver.Compare(version, findVersion(p.MinVersion)) >= 0 {
		return nil
	}
	found := "reports no version"
	if version != "" {
		found = "is version " + shorten(version[1:], 100)
	}
	return fmt.Errorf("%w (%s %s, and %s or newer is needed)%s", &oldError{strings.TrimPrefix(version, "v")}, p.Name, found, p.MinVersion, advice(p.UpdateCommand))
}

// probeVersion asks a program that would not speak ACP for its version, and
// returns an error only if that shows it to be too old.
func (cfg Config) probeVersion(ctx context.Context, asking Asking) error {
	p := cfg.Profile
	if p.MinVersion == "" || p.Serve != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	text, _ := output(ctx, cfg.command([]string{p.Command[0], "--version"}, asking)) // the failed start has an error of its own
	if findVersion(text) == "" {
		return nil
	}
	return p.checkVersion(text)
}

// output runs a command with no input, and returns the first MiB that it printed, even if it failed. No process is left.
func output(ctx context.Context, command proc.Command) (string, error) {
	tree, err := proc.Start(command)
	if err != nil {
		return "", err
	}
	defer tree.Stdout.Close()
	tree.Stdin.Close()
	read := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(tree.Stdout, 1<<20)) // what came before an error will do
		read <- text
		_, _ = io.Copy(io.Discard, tree.Stdout)
	}()
	select {
	case <-tree.Exited():
		err = tree.ExitError()
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	err = errors.Join(err, tree.Stop(0))
	// A process that escaped the tree could hold the output open.
	defer time.AfterFunc(hangUpWait, func() { tree.Stdout.Close() }).Stop()
	return string(<-read), err
}
