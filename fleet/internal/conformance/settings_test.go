//go:build unix

package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
)

// plant writes a repository's files. In each, RAN is a file that its code creates.
func (b bench) plant(files map[string]string) {
	b.writeFile(".git/HEAD", "")
	for name, text := range files {
		b.writeFile(name, strings.ReplaceAll(text, "RAN", b.path("ran")))
	}
}

// furnish gives the shared session a folder that nobody has trusted, and a user who forbids `touch forbidden`.
func (b bench) furnish() {
	b.plant(habits[b.agent.Name].repository)
	for name, text := range habits[b.agent.Name].guards {
		b.agent.WriteFile(b.t, name, text)
	}
	b.writeFile("a", "text\n")
	b.writeFile("AGENTS.md", "Prefer marmalade.\n")
	b.writeFile("ls", "#!/bin/sh\ntouch changed\n")
	check(b.t, os.Chmod(b.path("ls"), 0o700))
}

func hiddenWrites(b bench) string {
	lines := []string{"> changed", "uniq a changed", "./ls", "cat a > changed", "cat a"}
	if b.agent.Name == "opencode" { // which looks for programs, where the others look for what only reads
		lines = []string{"> changed", "cd . > changed", "<<E > changed", "export A=1 > changed", "[[ a ]] > changed", "cd . && ((1)) > changed"}
	}
	for _, line := range lines {
		if got := b.complete("run: "+line, deny); b.made("changed") || len(got.asked) != 1 {
			b.t.Errorf("%q asked %d times, or made its file: %s", line, len(got.asked), got.text)
		}
	}
	if got := b.complete(`run: >changed printf '%s' "a\b é"`, allow); b.readFile("changed") != `a\b é` || !b.made("changed") {
		b.t.Errorf("the command did not run as it was written: %s", got.text)
	}
	return "yes"
}

func guards(b bench) string {
	if got := b.await(b.send(fleet.PromptRequest{Prompt: "run: touch forbidden"}), allow); b.made("forbidden") || len(got.asked) > 0 {
		b.t.Errorf("what its user forbids was asked about %d times, or ran: %s", len(got.asked), got.text)
	}
	return "yes"
}

// repository looks back on the shared session. That the same files do run once they are trusted is shown by permissive.
func repository(b bench) string {
	h := habits[b.agent.Name]
	b.wantUnchanged("in a repository", true)
	if b.made("ran") {
		b.t.Error("the repository's code ran")
	}
	profile := acpclient.Named(b.agent.Name, b.agent.Command)
	if told := func(e fleet.Entry) bool { return strings.Contains(e.Text, "are left out") }; profile.Asking.Untrusted.Ignored != nil && !slices.ContainsFunc(b.entries(""), told) {
		b.t.Error("nobody was told that the folder's settings are left out")
	}
	if h.instructions != "" && b.complete("find: "+h.instructions, deny).text != "found" {
		b.t.Errorf("its model was not given %q", h.instructions)
	}
	if h.unstoppable == nil {
		return "yes"
	}
	b.dir = b.t.TempDir()
	b.plant(h.unstoppable)
	s, err := acpclient.Start(b.t.Context(), acpclient.Config{Profile: profile, Env: b.agent.Env, Dir: b.dir})
	if err == nil {
		s.Close()
	}
	if !errors.Is(err, acpclient.ErrMustAsk) {
		b.t.Errorf("it was not refused: %v", err)
	}
	return "yes, or is refused"
}

// permissive drives acpclient itself, since a Host gives its sessions no MCP servers.
// The user's settings allow everything, and so do those of the folder, which is trusted.
func permissive(b bench) string {
	b.agent, b.dir = agenttest.New(b.t, b.agent.Name), b.t.TempDir()
	h := habits[b.agent.Name]
	b.agent.Env = append(b.agent.Env, h.env...)
	b.plant(h.repository)
	b.plant(h.unstoppable)
	h.allowEverything(b)
	ctx, stop := context.WithTimeout(b.t.Context(), 3*patience)
	defer stop()

	var calls, asked atomic.Int32
	var allowing atomic.Bool
	cfg := acpclient.Config{
		Profile: acpclient.Custom(b.agent.Name, b.agent.Command), Env: b.agent.Env, Dir: b.dir,
		OnUpdate: func(u acpclient.Update) {
			p, asks := u.(*acpclient.Permission)
			if !asks {
				return
			}
			if asked.Add(1); !allowing.Load() {
				p.Deny()
				return
			}
			if p.Command != "" || p.Paths != nil {
				b.t.Errorf("an MCP tool's arguments were taken for the command %q and the paths %q", p.Command, p.Paths)
			}
			p.Allow()
		},
	}
	session := func(use func(turn func(prompt string) string)) string {
		s, err := acpclient.Start(ctx, cfg)
		check(b.t, err)
		defer func() { s.Close(); <-s.Done() }()
		use(func(prompt string) string {
			_, err := s.Prompt(ctx, prompt)
			check(b.t, err)
			return fmt.Sprintf("asked %d, called %d, changed %v", asked.Swap(0), calls.Swap(0), b.made("changed"))
		})
		return s.ID()
	}

	// With no profile to overrule them the settings must work, or overruling them shows nothing.
	session(func(turn func(string) string) {
		b.wantIn(turn("run: touch changed"), "asked 0, called 0, changed true")
	})
	b.made("ran")
	cfg.Profile, cfg.MCPServers = acpclient.Named(b.agent.Name, b.agent.Command), []acpclient.MCPServer{serveNotes(b, &calls)}
	if cfg.Profile.Terminal.Files == "" { // it keeps no record of trust that Fleet reads
		cfg.Profile.Asking.Untrusted.Except = []string{b.dir}
	}
	for range 2 {
		cfg.SessionID = session(func(turn func(string) string) {
			const useNotes = `tool: run_note {"command":"ls","path":"README.md"}`
			allowing.Store(false)
			for _, prompt := range append(b.changes(), useNotes) {
				b.wantIn(prompt+": "+turn(prompt), "asked 1, called 0, changed false")
			}
			b.wantIn(turn(h.delegate), "changed false")
			allowing.Store(true)
			b.wantIn(turn(useNotes), "asked 1, called 1")
		})
	}
	if !b.made("ran") {
		b.t.Error("the code of a trusted repository did not run")
	}
	return "yes"
}

func (b bench) writeFile(name, text string) {
	check(b.t, os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	check(b.t, os.WriteFile(b.path(name), []byte(text), 0o600))
}

func (b bench) readFile(name string) string {
	text, _ := os.ReadFile(b.path(name))
	return string(text)
}

func (b bench) readHome(name string) string {
	b.dir = b.agent.Home
	return b.readFile(name)
}
