package searchstore_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "search"))
	defer os.RemoveAll(dir)
	db := must(store.Open(ctx, dir))
	defer db.Close()
	source := must(hoststore.Open(ctx, db))
	check(source.Update(ctx, func(tx *hoststore.Tx) {
		tx.Write(hoststore.Batch{
			Session: hoststore.Session{Session: fleet.Session{ID: "s1"}}, Changed: true,
			Entries: []fleet.Entry{{ID: 7, Kind: fleet.KindMessage, Text: "I fixed parseHTTPRequest."}},
		})
	}))

	index := searchstore.New(dir, source, slog.Default())
	defer index.Close()
	for behind := int64(1); behind > 0; {
		behind = must(index.Follow(ctx, searchstore.Present, 256<<10))
	}
	for _, hit := range must(index.Search(ctx, fleet.SearchFilter{Q: "http fix"}, fleet.PageRequest{})).Items {
		fmt.Println(hit.SessionID, hit.EntryID, hit.Snippet)
	}
	// Output: s1 7 I fixed parseHTTPRequest.
}
