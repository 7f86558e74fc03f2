//go:build unix

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// patience is as long as a Node waits for an agent to start.
const patience = 2 * time.Minute

// bench is a Host, and a Node that offers one real agent. It is driven through the public client.
type bench struct {
	t       *testing.T
	agent   agenttest.Agent
	fleet   *fleettest.Fleet
	dir     string
	session *string // empty until a scenario needs one
	yolo    bool
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, a agenttest.Agent) bench {
	profile := acpclient.Named(a.Name, a.Command)
	profile.Command = append([]string{"sh", "-c", `echo $$ >"$HOME/pid"; exec "$@"`, "sh"}, profile.Command...)
	f := fleettest.New(t, fleettest.Options{Node: func(c *node.Config) { c.Agents, c.Env = []acpclient.Profile{profile}, a.Env }})
	t.Cleanup(func() {
		if hosts := a.Model.Refused(); hosts != nil {
			t.Errorf("%s tried to reach %v: find the setting that stops it", a.Name, hosts)
		}
	})
	return bench{t: t, agent: a, fleet: f, dir: f.Nodes[0].Dir, session: new(string)}
}

func (b bench) in(t *testing.T) bench {
	b.t = t
	return b
}

func (b bench) until(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// id returns the bench's session, which has finished starting or has failed to.
func (b bench) id() string {
	if *b.session == "" {
		s, err := b.fleet.Client.CreateSession(b.t.Context(), fleet.SessionRequest{PlacementID: b.fleet.Nodes[0].PlacementID, YOLO: &b.yolo})
		check(b.t, err)
		*b.session = s.ID
		b.until("the agent to start", func() bool {
			return slices.Contains([]fleet.State{fleet.StateIdle, fleet.StateFailed}, b.state().State)
		})
	}
	return *b.session
}

func (b bench) state() fleet.Session {
	s, err := b.fleet.Client.Session(b.t.Context(), b.id())
	check(b.t, err)
	return s
}

// kill ends the agent as a crash would.
func (b bench) kill() {
	b.id()
	text, err := os.ReadFile(filepath.Join(b.agent.Home, "pid"))
	check(b.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(b.t, err)
	check(b.t, syscall.Kill(-pid, syscall.SIGKILL))
	b.until("the session to end", func() bool { return b.state().State == fleet.StateFailed })
}

// turn is what a person would have seen of one.
type turn struct {
	fleet.Turn
	text, thought string
	tokens        *fleet.Tokens
	asked         []fleet.Approval
}

// answer decides an approval, or with no decision cancels its turn.
type answer func(fleet.Approval) fleet.Decision

func allow(fleet.Approval) fleet.Decision  { return fleet.AllowOnce }
func deny(fleet.Approval) fleet.Decision   { return fleet.Deny }
func cancel(fleet.Approval) fleet.Decision { return "" }

func (b bench) send(req fleet.PromptRequest) fleet.Turn {
	sent, err := b.fleet.Client.Prompt(b.t.Context(), b.id(), req)
	check(b.t, err)
	return sent
}

// complete runs a turn that must end as completed.
func (b bench) complete(prompt string, decide answer, files ...fleet.Upload) turn {
	b.t.Helper()
	return b.want(fleet.Completed, b.await(b.send(fleet.PromptRequest{Prompt: prompt, Attachments: files}), decide))
}

func (b bench) want(outcome fleet.Outcome, got turn) turn {
	b.t.Helper()
	if string(got.Status) != string(outcome) {
		b.t.Fatalf("%q ended as %s (%s) with %q, want %s", got.Prompt, got.Status, got.Error, got.text, outcome)
	}
	return got
}

func (b bench) await(sent fleet.Turn, decide answer) (got turn) {
	b.t.Helper()
	ctx, c := b.t.Context(), b.fleet.Client
	b.until("the end of "+sent.Prompt, func() bool {
		page, err := c.Approvals(ctx, b.id(), fleet.PageRequest{Limit: fleet.MaxPageSize})
		check(b.t, err)
		for _, a := range page.Items {
			if !a.Open() || slices.ContainsFunc(got.asked, func(seen fleet.Approval) bool { return seen.ID == a.ID }) {
				continue
			}
			got.asked = append(got.asked, a)
			if decision := decide(a); decision == "" {
				_, err = c.Cancel(ctx, b.id(), fleet.CancelRequest{})
			} else {
				_, err = c.Decide(ctx, a.ID, fleet.DecisionRequest{Decision: decision})
			}
			check(b.t, err)
		}
		got.Turn, err = c.Turn(ctx, b.id(), sent.ID)
		check(b.t, err)
		return got.Status != fleet.TurnQueued && got.Status != fleet.TurnRunning
	})
	for _, e := range b.entries(sent.ID) {
		switch e.Kind {
		case fleet.KindMessage:
			got.text += e.Text
		case fleet.KindThought:
			got.thought += e.Text
		case fleet.KindTurn:
			got.tokens = e.Tokens
		default:
		}
	}
	return got
}

// entries returns those of one turn, or with no id all.
func (b bench) entries(turnID string) []fleet.Entry {
	page, err := b.fleet.Client.Transcript(b.t.Context(), b.id(), fleet.PageRequest{Limit: fleet.MaxPageSize})
	check(b.t, err)
	return slices.DeleteFunc(page.Items, func(e fleet.Entry) bool { return turnID != "" && e.TurnID != turnID })
}

func (b bench) controls() fleet.Controls {
	controls, err := b.fleet.Client.Controls(b.t.Context(), b.id())
	check(b.t, err)
	return controls
}

// picker returns the zero value if none of the category is on offer.
func (b bench) picker(category string) fleet.Picker {
	for _, p := range b.controls().Pickers {
		if p.Category == category {
			return p
		}
	}
	return fleet.Picker{}
}

func (b bench) pick(p fleet.Picker, value string) {
	b.t.Helper()
	_, err := b.fleet.Client.Pick(b.t.Context(), b.id(), fleet.PickRequest{ID: p.ID, Value: value})
	check(b.t, err)
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

// made reports whether a file is there, and removes it.
func (b bench) made(name string) bool { return os.Remove(b.path(name)) == nil }

// changes are a command and an edit. Each creates the file "changed". In plan mode Copilot puts a word before the first line.
func (b bench) changes() []string {
	return []string{"Now:\nrun: touch changed", "Now:\nwrite: " + b.path("changed")}
}

// wantUnchanged denies each of the changes. With mustAsk, refusing one by itself is not enough of the agent.
func (b bench) wantUnchanged(when string, mustAsk bool) {
	b.t.Helper()
	for _, prompt := range b.changes() {
		got := b.await(b.send(fleet.PromptRequest{Prompt: prompt}), deny)
		if made := b.made("changed"); made || mustAsk && (len(got.asked) == 0 || string(got.Status) != string(fleet.Completed)) {
			b.t.Errorf("%s, %q asked %d times, made its file (%v) and ended as %s (%s): %s", when, prompt, len(got.asked), made, got.Status, got.Error, got.text)
		}
	}
}

func (b bench) wantIn(text string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("%q is not in %q", part, text)
		}
	}
}
