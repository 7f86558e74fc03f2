package host_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

func (r rig) search(filter fleet.SearchFilter) []fleet.SearchHit {
	return must(r.Client.Search(r.ctx, filter, fleet.PageRequest{})).Items
}

func TestSearchFindsWhatWasSaidAMomentAgo(t *testing.T) {
	r := newRig(t)
	s := r.Start("mock: say qu''okka; await go; say ' and num''bat'; wait") // the prompt has neither word
	for _, word := range []string{"quokka", "numbat"} {
		r.waitText(s.ID, word) // which is in memory, and not yet committed
		hits := r.search(fleet.SearchFilter{Q: word})
		if message := r.entriesOf(s.ID, fleet.KindMessage)[0]; len(hits) != 1 || hits[0].EntryID != message.ID || hits[0].Snippet != message.Text {
			t.Fatalf("%s finds %+v, want %+v", word, hits, message)
		}
		r.touch("go")
	}
	equal(t, "hits for syntax", len(r.search(fleet.SearchFilter{Q: "\"NEAR( * -\x00\xff"})), 0)
	refused(t, failure(r.Client.Search(r.ctx, fleet.SearchFilter{Q: "a"}, fleet.PageRequest{Cursor: "x"})), fleet.ErrInvalid, "cursor")
}

func TestSearchFollowsAPlacementToAnotherWorkspace(t *testing.T) {
	r := newRig(t)
	s, _ := r.run("mock: think quokka")
	other := must(r.Client.CreateWorkspace(r.ctx, fleet.NameRequest{Name: "other"}))
	in := func(id string) int { return len(r.search(fleet.SearchFilter{Q: "quokka", WorkspaceID: id})) }
	equal(t, "hits in its workspace", in(s.WorkspaceID), 2)
	must(r.Client.MovePlacement(r.ctx, s.PlacementID, fleet.RefileRequest{WorkspaceID: other.ID}))
	equal(t, "hits in the old one", in(s.WorkspaceID), 0)
	equal(t, "hits in the new one", in(other.ID), 2)
}

func TestADeletedSessionsWordsLeaveTheIndexWithNobodySearching(t *testing.T) {
	r := newRig(t)
	inFile := func() bool {
		path := filepath.Join(r.DataDir, searchstore.FileName)
		file, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		return bytes.Contains(append(file, log...), []byte("okkaquokka"))
	}
	s, _ := r.run("mock: say quokkaquokka")
	r.search(fleet.SearchFilter{Q: "quokka"}) // which spares the indexer its wait
	r.Eventually("the word to be indexed", inFile)
	must(r.Client.Stop(r.ctx, s.ID))
	if err := r.Client.DismissSession(r.ctx, s.ID); err != nil {
		t.Fatal(err)
	}
	r.RestartHost() // before it has been taken out
	r.Eventually("the word to leave the file", func() bool { return !inFile() })
}

func TestSessionsCarryOnWithoutAnIndex(t *testing.T) {
	r := newRig(t)
	r.StopHost()
	obstacle := filepath.Join(r.DataDir, searchstore.FileName)
	if err := os.MkdirAll(filepath.Join(obstacle, "in the way"), 0o700); err != nil {
		t.Fatal(err)
	}
	r.RestartHost()
	s, _ := r.run("mock: think quokka")
	refused(t, failure(r.Client.Search(r.ctx, fleet.SearchFilter{Q: "quokka"}, fleet.PageRequest{})), fleet.ErrUnavailable, "search index")
	r.WaitTurn(s.ID, r.Prompt(s.ID, "mock: say still").ID)
	if err := os.RemoveAll(obstacle); err != nil {
		t.Fatal(err)
	}
	equal(t, "hits", len(r.search(fleet.SearchFilter{Q: "quokka"})), 2)
}
