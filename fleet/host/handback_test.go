package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// touch dates a file by the fine clock, since a file system's own can lag behind what has just happened.
func (d desk) touch(path ...string) {
	equal(d.t, "dating a file", os.Chtimes(filepath.Join(path...), time.Time{}, time.Now()), nil)
}

func TestTurnsMadeInATerminalAreTakenInOnce(t *testing.T) {
	d := newDesk(t)
	id := d.end(d.idle("mock: say 1"))
	agentID := d.session(id).AgentSessionID
	terminal := agenttest.OpenTerminal(t, d.home, agentID, d.Nodes[0].Dir)
	terminal.Kill()
	turn := func(at time.Time, reply string) {
		for _, event := range [][2]string{{"user.message", "Count"}, {"assistant.message", reply}} {
			terminal.Now = at.Add(-time.Second)
			terminal.Event(event[0], fmt.Sprintf(`{"content":%q}`, event[1]))
		}
		d.touch(d.home, "session-state", agentID, "events.jsonl")
	}
	turn(d.session(id).CreatedAt, "1") // Fleet's own, as the agent records it
	turn(time.Now(), "2")
	d.RestartHost()
	d.Nodes[0].Mend()
	d.WaitTurn(id, d.Prompt(id, "mock: say 3").ID)
	equal(t, "the transcript", d.outline(id), "prompt message turn:completed prompt message notice prompt message turn:completed")

	d.end(id)
	d.touch(d.home, "session-state", agentID, "events.jsonl") // a terminal only looked
	d.WaitTurn(id, d.Prompt(id, "mock: say 4").ID)
	equal(t, "the text", d.Text(id), "1234")
	equal(t, "notices", len(d.entriesOf(id, fleet.KindNotice)), 1)
}

func TestTheTranscriptSaysWhereTurnsMayBeMissing(t *testing.T) {
	d := newDesk(t, func(c *node.Config) { c.Agents[0].Terminal = acpclient.Terminal{} })
	id := d.end(d.idle("mock: say 1"))
	noticesAfterResuming := func() int {
		d.WaitTurn(id, d.Prompt(id, "mock: say again").ID)
		return strings.Count(asJSON(d.entriesOf(d.end(id), fleet.KindNotice)), "missing here")
	}
	equal(t, "with no use elsewhere", noticesAfterResuming(), 0)
	d.touch(d.mock.StateDir, d.session(id).AgentSessionID+".jsonl")
	equal(t, "after a use", noticesAfterResuming(), 1)
	equal(t, "once more", noticesAfterResuming(), 1)
}
