//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

func TestAPowerCutHalfwayThroughAnAdoptionLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StartHost("--no-local-node"))
	link := must(w.NewRelay())
	link.Aim(w.URL)
	n := w.enroll("node", link.URL, "--mock-agent")

	mock := acpclient.MockInMemory(mockagent.Options{StateDir: filepath.Join(n.DataDir, "mock")})
	outside := must(acpclient.Start(w.ctx, acpclient.Config{Profile: mock, Dir: n.Dir}))
	var want strings.Builder
	for i := range 4 {
		text := strings.Repeat(fmt.Sprint(i), 12*fleet.MaxEntryText) // so that the cut falls inside a message
		must(outside.Prompt(w.ctx, "mock: say "+text))
		want.WriteString(text)
	}
	w.check(outside.Close())

	link.Aim("")                    // or the Node would get round the choke with a new connection
	link.Choke(want.Len() * 11 / 8) // each prompt is as long as its reply, so this is half of the third reply
	s := must(w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: n.PlacementID, AgentSessionID: outside.ID()}))
	w.awaitText(s.ID, "2")
	n.End(syscall.SIGKILL)
	keeper, _ := n.Tree(s.ID)
	w.check(syscall.Kill(keeper, syscall.SIGKILL))
	w.until("the keeper to die", func() bool { return exited(keeper) })
	for _, segment := range must(filepath.Glob(filepath.Join(n.DataDir, "sessions", s.ID, "journal", "*"))) {
		w.check(os.Truncate(segment, 0))
	}
	equal(t, "the Host had only a part", strings.Contains(w.text(s.ID), "3"), false)
	w.Host.End(syscall.SIGTERM)
	w.check(w.StartHost("--no-local-node"))
	link.Aim(w.URL)
	w.check(n.Start())

	equal(t, "the outcome", w.state(s.ID, fleet.StateIdle).LastOutcome, "")
	entries := must(w.Entries(w.ctx, s.ID))
	equal(t, "the messages are whole", rig.Messages(entries) == want.String(), true)
	prompts, takeOvers := 0, 0
	for _, e := range entries {
		if e.Kind == fleet.KindPrompt && !e.Continues {
			prompts++
		}
		takeOvers += strings.Count(e.Text, "Fleet took over")
	}
	equal(t, "prompts and notices of the take-over", [2]int{prompts, takeOvers}, [2]int{4, 1})
	equal(t, "the last entry", entries[len(entries)-1].Kind, fleet.KindNotice)

	// A killed keeper cannot say when it left the conversation, and a later use of it must still be noticed.
	for notices, usedAt := range []time.Time{s.CreatedAt, time.Now().Add(time.Hour)} {
		keeper, _ := n.Tree(s.ID)
		w.check(syscall.Kill(keeper, syscall.SIGKILL))
		w.state(s.ID, fleet.StateFailed)
		w.check(os.Chtimes(filepath.Join(n.DataDir, "mock", outside.ID()+".jsonl"), usedAt, usedAt))
		must(w.Client.Resume(w.ctx, s.ID))
		w.state(s.ID, fleet.StateIdle)
		missing := slices.DeleteFunc(must(w.Entries(w.ctx, s.ID)), func(e fleet.Entry) bool { return !strings.Contains(e.Text, "missing here") })
		equal(t, "notices of a use elsewhere", len(missing), notices)
	}
}
