package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestCompact(t *testing.T) {
	u := parallelUser(t)
	other := u.AddNode(nil)
	u.ok("run", "--keep", "--yolo", "--name", "api", "mock: say 'The router is \x1b[2Jdone.'")
	old := u.latest()
	printed := u.ok("compact", "api", "--print")
	contains(t, printed, "## First request", "> The router is done.")
	lacks(t, printed, "\x1b")

	c := u.start("compact", "api").exits(0)
	contains(t, c.out.String(), "(api) continues "+old.ID[:8]+": mock on node-1.")
	contains(t, c.err.String(), "it asks before it acts", "with the first prompt", "fleet stop "+old.ID[:8])
	contains(t, u.ok("logs", "api"), "| ## First request")
	contains(t, u.ok("send", "--wait", "api", "mock: background"), "not a request", "The router is")

	second := u.latest()
	c = u.start("compact", "api", "--write", "--node", other.Name, "--stop", "--wait", "mock: background").exits(0)
	equal(t, strings.Count(c.out.String(), "## Goal"), 2) // as it was written, and as it was given
	contains(t, c.err.String(), "No files were moved")
	u.WaitState(second.ID, fleet.StateStopped)

	check(os.WriteFile(filepath.Join(u.dir, "my notes.md"), []byte("\ufeffNotes from Windows\r\n"), 0o600))
	fresh := decode[fleet.Session](u.ok("compact", old.ID, "--summary", "my notes.md", "--name", "", "--json"))
	equal(t, fresh.Name+u.Entries(fresh.ID)[0].Text, "Notes from Windows")
	u.pipe(strings.NewReader("Piped"), "compact", old.ID, "--summary", "-").exits(0)
	equal(t, u.Entries(u.latest().ID)[0].Text, "Piped")

	before := len(u.sessions())
	u.pipe(strings.NewReader(" \n"), "compact", old.ID, "--summary", "-").exits(2)
	u.fails(2, words("compact", old.ID, "--summary", "absent.md"), "cannot read the summary")
	u.fails(2, words("compact", old.ID, "--wait"), "needs a prompt")
	u.fails(5, words("compact", old.ID, "--write", "--node", "absent"), "no Node matches")
	equal(t, len(u.sessions()), before)
	equal(t, u.WaitState(old.ID, fleet.StateIdle).CompactedTo, u.latest().ID)
}

func TestUsageOfASession(t *testing.T) {
	u := parallelUser(t)
	u.WaitState(u.named("api", "").ID, fleet.StateIdle)
	equal(t, strings.Count(u.ok("usage", "api"), "unknown"), 4)
	u.ok("send", "--wait", "api", "mock: say hi")
	u.ok("send", "--wait", "api", `mock: raw {"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"usage_update","used":900,"size":1000,"cost":{"amount":1.5,"currency":"EUR"}}}}
raw {"jsonrpc":"2.0","method":"quota/status_update","params":{"pools":[{"label":"Plan","meters":[{"label":"Week\u001b[2J","usedPercent":12.5,"resetsAt":"2999-01-01T00:00:00Z"}]}]}}`)
	c := u.start("usage", "api", "-n", "1").exits(0)
	contains(t, c.out.String(), "900 of 1000 tokens (90%)", "0 cached, 2 output", "1.50 EUR", "Plan, Week: 12.5% used, resets in", "completed")
	lacks(t, c.out.String(), "say hi", "\x1b")
	contains(t, c.err.String(), "nearly full", "fleet compact", "/context", "--turns")
	equal(t, len(decode[fleet.UsageReport](u.ok("usage", "api", "--json")).Turns), 2)
}
