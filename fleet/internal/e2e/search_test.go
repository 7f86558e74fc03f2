//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

// found counts the different entries that a search finds, once the Host has indexed them all.
func (w *world) found(query string) int {
	w.until("the index to catch up", func() bool {
		return !must(w.Client.Search(w.ctx, fleet.SearchFilter{Q: query}, fleet.PageRequest{Limit: 1})).Indexing
	})
	entries := map[int64]bool{}
	for req := (fleet.PageRequest{Limit: fleet.MaxPageSize}); ; {
		page := must(w.Client.Search(w.ctx, fleet.SearchFilter{Q: query, Kind: fleet.KindTool}, req))
		for _, hit := range page.Items {
			entries[hit.EntryID] = true
		}
		if req.Cursor = page.Next; page.Next == "" {
			return len(entries)
		}
	}
}

func TestSearchMissesNothingAfterKills(t *testing.T) {
	const rounds, calls = 3, 400
	w, n := newFleet(t)
	s := w.start(n.PlacementID, "")
	for round := range rounds {
		script := "mock:"
		for call := range calls {
			script += fmt.Sprintf(" tool quokka 'round%d call%d';", round, call)
		}
		w.prompt(s.ID, script)
		// Each search indexes what has come so far, so the kill finds the index open, and as a rule part of the way through.
		w.until("the round to begin", func() bool {
			filter := fleet.SearchFilter{Q: fmt.Sprint("round", round), Kind: fleet.KindTool}
			return len(must(w.Client.Search(w.ctx, filter, fleet.PageRequest{Limit: 1})).Items) > 0
		})
		w.Host.End(syscall.SIGKILL)
		w.check(w.StartHost())
		w.state(s.ID, fleet.StateIdle)
	}
	equal(t, "the calls that are found by their output", w.found("quokka call"), rounds*calls)

	w.Host.End(syscall.SIGKILL)
	w.check(os.Remove(filepath.Join(w.HostDir, searchstore.FileName))) // and its log is left behind
	w.check(w.StartHost())
	equal(t, "the calls that are found by a new index", w.found("quokka call"), rounds*calls)
}

func TestSearchOnAFullDiskAnswersWithWhatItHas(t *testing.T) {
	w := newWorld(t)
	fill, empty := w.smallDisk(w.Mkdir("host"))
	w.check(w.StartHost("--no-local-node"))
	n := w.enroll("node", w.URL, "--mock-agent")
	s := w.start(n.PlacementID, "mock: tool quokka; say ready; await go; stream 2000; tool quokka")
	w.awaitText(s.ID, "ready")
	equal(t, "the calls that are found", w.found("quokka"), 1)
	fill()
	w.write(n.Dir+"/go", "")
	w.signalled(fleet.SignalStorage, true)
	page := must(w.Client.Search(w.ctx, fleet.SearchFilter{Q: "quokka", Kind: fleet.KindTool}, fleet.PageRequest{}))
	if len(page.Items) != 1 || !page.Indexing {
		t.Errorf("on a full disk it answers %+v", page)
	}
	empty()
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the calls that are found afterwards", w.found("quokka"), 2)
}
