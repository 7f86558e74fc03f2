package searchstore_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// world is a Host's database and its index, with no Host.
type world struct {
	ctx    context.Context
	dir    string
	db     *store.DB
	source *hoststore.Store
	index  *searchstore.Index
	log    bytes.Buffer
	lastID int64
}

func newWorld(t *testing.T) *world {
	w := &world{ctx: t.Context(), dir: t.TempDir()}
	w.open()
	t.Cleanup(w.close)
	return w
}

func (w *world) open() {
	w.db = must(store.Open(w.ctx, w.dir))
	must(w.db.Write.Exec("PRAGMA synchronous = off"))
	w.source = must(hoststore.Open(w.ctx, w.db))
	w.index = searchstore.New(w.dir, w.source, slog.New(slog.NewTextHandler(&w.log, nil)))
	w.index.SetShardBytes(4 << 10)
}

func (w *world) close() {
	check(w.index.Close())
	check(w.db.Close())
}

// write stores a session's batch. Its workspace and placement are named by the first letter of its id.
func (w *world) write(session string, b hoststore.Batch) {
	b.Session.ID, b.Session.Name, b.Changed = session, "Session "+session, true
	b.Session.WorkspaceID, b.Session.PlacementID = session[:1], "in "+session[:1]
	check(w.source.Update(w.ctx, func(tx *hoststore.Tx) { tx.Write(b) }))
}

// put stores entries, and returns the id of the last.
func (w *world) put(session string, entries ...fleet.Entry) int64 {
	for i := range entries {
		if entries[i].ID == 0 {
			w.lastID++
			entries[i].ID = w.lastID
		}
	}
	w.write(session, hoststore.Batch{Entries: entries})
	return w.lastID
}

func (w *world) say(session string, texts ...string) int64 {
	var entries []fleet.Entry
	for _, text := range texts {
		entries = append(entries, fleet.Entry{Kind: fleet.KindMessage, Text: text})
	}
	return w.put(session, entries...)
}

func (w *world) follow() {
	for behind := int64(1); behind > 0; {
		behind = must(w.index.Follow(w.ctx, searchstore.Present, 2<<10))
	}
}

func (w *world) tidy() {
	for done := false; !done; {
		done = must(w.index.Tidy(w.ctx))
	}
}

// all returns every page of a search as one.
func (w *world) all(filter fleet.SearchFilter, limit int) (all fleet.SearchPage) {
	for req := (fleet.PageRequest{Limit: limit}); ; {
		page := must(w.index.Search(w.ctx, filter, req))
		all.Items, all.Loose = append(all.Items, page.Items...), all.Loose || page.Loose
		if req.Cursor = page.Next; page.Next == "" {
			return all
		}
	}
}

// find returns each snippet, with its matches between « and », and "~" first if they are loose.
func (w *world) find(query string) string {
	page := w.all(fleet.SearchFilter{Q: query}, 0)
	var lines []string
	for _, hit := range page.Items {
		line := ""
		for _, part := range hit.Parts {
			if part.Match {
				part.Text = "«" + part.Text + "»"
			}
			line += part.Text
		}
		lines = append(lines, line)
	}
	if page.Loose {
		return "~" + strings.Join(lines, " | ")
	}
	return strings.Join(lines, " | ")
}

func (w *world) want(t *testing.T, query, want string) {
	t.Helper()
	if w.follow(); w.find(query) != want {
		t.Errorf("%q finds %q, want %q", query, w.find(query), want)
	}
}
