package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/openapi"
)

func TestAPingFrameIsAnswered(t *testing.T) {
	s := start(t, fleettest.Options{Nodes: -1}).watch()
	s.say(`{"type":"ping"}`)
	s.next(fleet.FramePong)
}

func TestAGatheringWatcherOfAWholeWallGetsFewMessagesAndAllTheText(t *testing.T) {
	const sessions, chunks, period = 100, 100, 50 * time.Millisecond
	c := start(t, fleettest.Options{Node: func(cfg *node.Config) { cfg.MaxSessions = sessions }})
	transcripts := map[string]*fleet.Transcript{}
	for range sessions {
		transcripts[c.Start("mock: think ready; await go; stream 100 rate=50; wait").ID] = new(fleet.Transcript)
	}
	for id := range transcripts {
		// An agent's first word changes its session, and each change frame ends a frame of events.
		c.Eventually("the agent's first word", func() bool { return len(must(c.Host.Transcript(t.Context(), id, fleet.PageRequest{})).Items) > 1 })
	}
	ws, resp, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(c.url, "http")+openapi.StreamPath+"?gatherMs=50", http.Header{"Authorization": {"Bearer " + c.token}})
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer ws.Close()
	s := socket{c, ws}
	s.subscribe(fleet.AllSessions)
	var want strings.Builder
	for i := range chunks {
		want.WriteString(mockagent.Chunk(i, 64))
	}

	begin, messages, merged := time.Now(), 0, 0
	if err := os.WriteFile(filepath.Join(c.Nodes[0].Dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for whole := 0; whole < sessions; messages++ {
		for _, e := range s.next(fleet.FrameEvents).Events {
			if e.FirstSeq != 0 {
				merged++
			}
			transcript := transcripts[e.SessionID]
			if !transcript.Apply(e) {
				t.Fatalf("event %d does not fit", e.Seq)
			}
			if entries := transcript.Entries(); entries[len(entries)-1].Text == want.String() {
				whole++
			}
		}
	}
	// A frame has at most 256 KiB, so on a busy machine a late batch can be several.
	took := time.Since(begin)
	t.Logf("%d messages in %v, with %d merged events", messages, took, merged)
	if most := int(took/period) + 8; messages > most || merged == 0 {
		t.Errorf("got %d messages with %d merged events, want at most %d", messages, merged, most)
	}
}
