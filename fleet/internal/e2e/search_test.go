//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

// found counts the different entries that a search finds.
func (w *world) found(query string) int {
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

// awaitIndexed searches for a word, which sets the indexer going, until it is in the index or its log.
func (w *world) awaitIndexed(word string) {
	path := filepath.Join(w.HostDir, searchstore.FileName)
	w.until(word+" to reach the index", func() bool {
		must(w.Client.Search(w.ctx, fleet.SearchFilter{Q: word}, fleet.PageRequest{Limit: 1}))
		file, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		return bytes.Contains(append(file, log...), []byte(word[2:])) // it keeps only what a word adds to the one before
	})
}

func TestSearchMissesNothingAfterKills(t *testing.T) {
	const calls = 200
	rounds := []string{"alpaca", "baboon"}
	w, n := newFleet(t)
	s := w.start(n.PlacementID, "")
	for _, word := range rounds {
		script := "mock:"
		for call := range calls {
			script += fmt.Sprintf(" tool quokka '%s call%d';", word, call)
		}
		w.prompt(s.ID, script)
		w.awaitIndexed(word) // so the kill finds it open, and as a rule part of the way through
		w.Host.End(syscall.SIGKILL)
		w.check(w.StartHost())
		w.state(s.ID, fleet.StateIdle)
	}
	equal(t, "the calls that are found by their output", w.found("quokka call"), len(rounds)*calls)

	w.Host.End(syscall.SIGKILL)
	w.check(os.Remove(filepath.Join(w.HostDir, searchstore.FileName))) // and its log is left behind
	w.check(w.StartHost())
	equal(t, "the calls that are found by a new index", w.found("quokka call"), len(rounds)*calls)
}

func TestSearchOnAFullDiskAnswersWithWhatItHas(t *testing.T) {
	w := newWorld(t)
	fill, empty := w.smallDisk(w.Mkdir("host"))
	w.check(w.StartHost("--no-local-node"))
	n := w.enroll("node", w.URL, "--mock-agent")
	s := w.start(n.PlacementID, "mock: tool quokka; say ready; await go; stream 2000; tool quokka")
	w.awaitText(s.ID, "ready")
	equal(t, "the calls that are found", w.found("quokka"), 1)
	w.awaitIndexed("ready")
	w.Host.End(syscall.SIGTERM) // which empties the index's log, so that it frees no space later
	w.check(w.StartHost())
	fill()
	w.write(n.Dir+"/go", "")
	w.signalled(fleet.SignalStorage, true)
	page := must(w.Client.Search(w.ctx, fleet.SearchFilter{Q: "quokka", Kind: fleet.KindTool}, fleet.PageRequest{}))
	if len(page.Items) != 1 || !page.Partial {
		t.Errorf("on a full disk it answers %+v", page)
	}
	empty()
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the calls that are found afterwards", w.found("quokka"), 2)
}
