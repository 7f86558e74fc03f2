package cli_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/apps/cli"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func chunks(n, size int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(mockagent.Chunk(i, size))
	}
	return text.String()
}

func TestRunSeparatesTheReplyFromTheRest(t *testing.T) {
	u := parallelUser(t)
	c := u.start("run", "mock: think pondering; plan first second; say one; tool Search; say two", "; diff a.go x y").exits(0)
	equal(t, c.out.String(), "one\ntwo\n")
	contains(t, c.err.String(), "  pondering\n", "[>] first\n[ ] second\n", "• Search\n", "• Edit a.go\n")
	lacks(t, c.err.String(), "\x1b")
	u.expectState(fleet.StateStopped)

	u.ok("run", "--keep", "--name", "kept", "--yolo", "mock: write made yes")
	u.WaitState(u.latest().ID, fleet.StateIdle)
	equal(t, u.latest().Name, "kept")
	equal(t, u.has("made"), true)
}

func TestRunExitsWithTheOutcome(t *testing.T) {
	u := parallelUser(t)
	u.fails(1, words("run", "mock: fail 'out of ideas'"), "failed", "out of ideas")
	u.expectState(fleet.StateStopped)
	u.fails(4, words("run", "mock: exit 9"), "interrupted")
	for verb, code := range map[string]int{"cancel": 3, "stop": 4} {
		c := u.start("run", "--name", verb, "mock: say ready; wait")
		c.out.await(t, "ready")
		u.ok(verb, verb)
		c.exits(code)
		u.expectState(fleet.StateStopped)
	}
}

func TestPromptSources(t *testing.T) {
	u := parallelUser(t)
	for want, args := range map[string][]string{
		"mock: say piped":                 {},
		"mock: say piped\n\nsay after":    {"-", "say", "after"},
		"mock: say 'a\n\nmock: say piped": {"mock: say 'a", "-"},
		"mock: say a - b":                 {"mock:", "say", "a", "-", "b"},
		"mock: say --keep":                {"--", "mock:", "say", "--keep"},
	} {
		<-u.pipe(strings.NewReader("\ufeffmock: say piped\r\n"), append(words("run"), args...)...).exited
		equal(t, u.Entries(u.latest().ID)[0].Text, want)
	}
	before := len(u.sessions())
	for _, stdin := range []string{" \n", "caf\xe9", strings.Repeat("x", fleet.MaxPrompt+1)} {
		u.pipe(strings.NewReader(stdin), "run").exits(2)
	}
	equal(t, len(u.sessions()), before)
}

func TestAnswersFromAPipe(t *testing.T) {
	u := parallelUser(t)
	long := strings.Repeat(" ", 5000) + "y"
	c := u.pipe(strings.NewReader("y\n\nyes please\n"+long+"\n YES \r\nn\ny"), "run",
		"mock: write a 1; write b 1; write c 1; write d 1; write e 1; write f 1; write g 1").exits(0)
	for name, want := range map[string]bool{"a": true, "b": false, "c": false, "d": false, "e": true, "f": false, "g": true} {
		if u.has(name) != want {
			t.Errorf("%s exists: %t", name, !want)
		}
	}
	contains(t, c.err.String(), "│ +1\n", "in "+u.dir+", 30m left", "Allow? [y/N] yes\n", "Allow? [y/N] no\n")
}

func TestWithNobodyToAskRunWaits(t *testing.T) {
	u := parallelUser(t)
	for _, start := range []func() *command{
		func() *command { return u.start("run", "mock: ask 'make all'") },
		func() *command { return u.pipe(strings.NewReader("mock: ask 'make all'\n"), "run") },
	} {
		c := start()
		c.err.await(t, "nobody to ask")
		id := u.WaitApproval(u.latest().ID).ID
		c.err.await(t, "fleet approve "+id)
		u.ok("approve", id)
		equal(t, c.exits(0).out.String(), "allowed\n")
	}
}

func TestAnApprovalAnsweredElsewhereIsWithdrawn(t *testing.T) {
	u := parallelUser(t)
	stdin, answers := io.Pipe()
	defer answers.Close()
	c := u.pipe(stdin, "run", "mock: write first 1; write second 1")
	c.err.await(t, "Allow?")
	u.ok("deny")
	c.err.await(t, "no longer needed")
	c.err.await(t, "Allow?")
	must(io.WriteString(answers, "y\n"))
	c.exits(0)
	equal(t, u.has("first"), false)
	equal(t, u.has("second"), true)
}

func TestAnApprovalExpires(t *testing.T) {
	t.Parallel()
	u := newUser(t, fleettest.Options{Node: func(c *node.Config) { c.ApprovalTimeout = 200 * time.Millisecond }})
	stdin, answers := io.Pipe()
	defer answers.Close()
	c := u.pipe(stdin, "run", "mock: ask slow").exits(0)
	equal(t, c.out.String(), "denied\n")
	contains(t, c.err.String(), "✗ expired")
}

func TestSignals(t *testing.T) {
	u := parallelUser(t)
	running := func(args ...string) *command {
		c := u.start(append(words("run"), args...)...)
		c.out.await(t, "ready")
		return c
	}
	c := running("--keep", "mock: say ready; wait")
	c.signals <- os.Interrupt
	c.exits(3)
	u.WaitState(u.latest().ID, fleet.StateIdle)

	c = running("--keep", "mock: say ready; hang")
	c.signals <- os.Interrupt
	u.WaitState(u.latest().ID, fleet.StateCancelling)
	c.signals <- os.Interrupt
	c.exits(130)
	u.expectState(fleet.StateStopped)

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		c = running("mock: say ready; wait")
		c.signals <- signal
		c.exits(128 + int(signal))
		u.expectState(fleet.StateStopped)
	}

	c = running("--keep", "mock: say ready; wait")
	c.signals <- syscall.SIGTERM
	contains(t, c.exits(143).err.String(), "fleet logs -f")
	u.expectState(fleet.StateRunning)
}

func TestAStalledReaderDoesNotKeepTheSessionAlive(t *testing.T) {
	u := parallelUser(t)
	reader, stdout := io.Pipe()
	defer reader.Close()
	c := u.launch(func(p *cli.Process) { p.Stdout = stdout }, "run", "mock: stream 100; wait")
	must(reader.Read(make([]byte, 1)))
	c.signals <- syscall.SIGTERM
	c.exits(143)
	u.expectState(fleet.StateStopped)
}

func TestRunSurvivesOutages(t *testing.T) {
	u := parallelUser(t)
	stdin, answers := io.Pipe()
	defer answers.Close()
	c := u.pipe(stdin, "run", "mock: stream 10; await down; stream 990 from=10; record sent x; await cut; stream 10 from=1000; ask deploy")
	c.out.await(t, mockagent.Chunk(9, 64))

	u.StopHost()
	c.err.await(t, "Lost the Host")
	u.touch("down")
	u.Eventually("the agent to finish streaming", func() bool { return u.has("sent") })
	u.RestartHost()
	c.err.await(t, "The Host is back")
	c.out.await(t, mockagent.Chunk(999, 64))

	u.WaitState(u.latest().ID, fleet.StateRunning)
	u.Nodes[0].Cut()
	c.err.await(t, "The Node is offline")
	u.touch("cut")
	u.Nodes[0].Mend()
	c.err.await(t, "Allow?")

	// An answer that is given during an outage counts once it is over.
	u.StopHost()
	must(io.WriteString(answers, "y\n"))
	c.err.await(t, "Lost the Host")
	u.RestartHost()
	equal(t, c.exits(0).out.String(), chunks(1010, 64)+"allowed\n")
	u.WaitState(u.latest().ID, fleet.StateStopped)
}

func TestALostReplyStartsNoSecondAgent(t *testing.T) {
	u := parallelUser(t)
	var lost atomic.Bool
	out := u.through(func(resp *http.Response) error {
		if resp.Request.Method == http.MethodPost && resp.Request.URL.Path == "/api/sessions" && !lost.Swap(true) {
			return errors.New("lost")
		}
		return nil
	}).ok("run", "mock: say once")
	equal(t, out, "once\n")
	equal(t, lost.Load(), true)
	equal(t, len(u.sessions()), 1)
}

func TestALargeTurnArrivesWhole(t *testing.T) {
	u := parallelUser(t)
	want := chunks(600, 10_000)
	equal(t, u.ok("run", "mock: stream 600 size=10000"), want)
	equal(t, u.ok("logs", u.latest().ID), "> mock: stream 600 size=10000\n"+want+"── completed\n")
}

func TestHostileTextIsHarmless(t *testing.T) {
	u := parallelUser(t)
	const bad = "\x1b[2J\x1b]0;title\a\r\u009b\u202e"
	u = u.in(folder(t, "dos\u202esier", ""))
	c := u.start("run", "--name", "na\u202eme", "mock: say 'a\x1b'; say '[31mb\x1b]8;;x'; say '\ac"+bad+"'; think 't"+bad+"'; plan 'p"+bad+
		"'; title 't"+bad+"'; tool 'x"+bad+"' 'o"+bad+"'; ask 'ls"+bad+"\nAllow? rm'; fail 'e"+bad+"'", "-v")
	c.err.await(t, "nobody to ask")
	var all strings.Builder
	for _, args := range [][]string{{"approvals"}, {"approvals", "na\u202eme"}, {"signals"}, {"ls"}, {"workspaces"}, {"logs", "na\u202eme"}} {
		all.WriteString(u.ok(args...) + u.ok(append(args, "--json")...))
	}
	all.WriteString(u.ok("deny") + u.start("logs", bad).exits(5).err.String())
	equal(t, c.exits(1).out.String(), "abc\ndenied\n")
	contains(t, c.err.String(), "│ $ ls<U+001B>[2J<U+001B>]0;title<U+0007><U+000D><U+009B><U+202E>\n  │   Allow? rm\n", "dos<U+202E>sier")
	lacks(t, all.String()+c.err.String(), "\x1b", "\a", "\r", "\u009b", "\u202e")
	equal(t, decode[fleet.Page[fleet.Session]](u.ok("ls", "--json")).Items[0].Name, "na\u202eme")
}

func TestRunAsJSON(t *testing.T) {
	u := parallelUser(t)
	c := u.pipe(strings.NewReader("y\n"), "--json", "run", "mock: stream 50; ask deploy; fail no").exits(1)
	type line struct {
		Type string
		fleet.Event
		Outcome fleet.Outcome
		Session fleet.Session
	}
	var lines []line
	var transcript fleet.Transcript
	for text := range strings.Lines(c.out.String()) {
		l := decode[line](text)
		if lines = append(lines, l); l.Entry != nil {
			transcript.Load(*l.Entry)
		} else if l.Type == "event" {
			transcript.Apply(l.Event)
		}
	}
	text := ""
	for _, e := range transcript.Entries() {
		if e.Kind == fleet.KindMessage {
			text += e.Text
		}
	}
	equal(t, text, chunks(50, 64)+"allowed")
	first, last := lines[0], lines[len(lines)-1]
	equal(t, first.Type+" "+first.Session.ID, "session "+u.latest().ID)
	equal(t, last.Type+" "+string(last.Outcome)+" "+string(last.Session.State), "result failed stopped")
	equal(t, decode[map[string]fleet.Error](c.err.String())["error"].Code, "failed")
}
