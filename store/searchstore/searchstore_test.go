package searchstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/hoststore"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

func (w *world) path() string { return filepath.Join(w.dir, searchstore.FileName) }

// bytes returns the index and its log as they are on the disk.
func (w *world) bytes() []byte {
	log, _ := os.ReadFile(w.path() + "-wal")
	return append(must(os.ReadFile(w.path())), log...)
}

// fill says many different words in a session, each entry with one that they share.
func (w *world) fill(session, shared string, entries int) {
	random := rand.New(rand.NewPCG(1, uint64(w.lastID)))
	var texts []string
	for range entries {
		texts = append(texts, fmt.Sprint(shared, " ", random.Uint64(), " ", random.Uint64()))
	}
	w.say(session, texts...)
}

// The index is compared with a list, through writes, rewrites, deletions, reopening, and following that stops anywhere.
func TestSearchAgreesWithAModel(t *testing.T) {
	type said struct {
		id            int64
		session, word string
	}
	w := newWorld(t)
	w.index.SetShardBytes(200)
	sessions, words := rapid.SampledFrom([]string{"a1", "a2", "b1"}), rapid.SampledFrom([]string{"red", "green"})
	var model []said
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			switch session := sessions.Draw(t, "session"); rapid.IntRange(0, 8).Draw(t, "step") {
			case 0:
				w.write(session, hoststore.Batch{Delete: true})
				model = slices.DeleteFunc(model, func(s said) bool { return s.session == session })
			case 1:
				if len(model) > 0 {
					s := &model[rapid.IntRange(0, len(model)-1).Draw(t, "which")]
					s.word = rapid.SampledFrom([]string{"red", "green", ""}).Draw(t, "now")
					w.put(s.session, fleet.Entry{ID: s.id, Kind: fleet.KindMessage, Text: s.word})
				}
			case 2:
				must(w.index.Follow(w.ctx, must(w.source.Head(w.ctx)).Last, 1))
				check(w.index.Close())
			case 3:
				for range rapid.IntRange(1, 20).Draw(t, "slices") {
					must(w.index.Tidy(w.ctx))
				}
			case 4: // which leaves out what has been written again since
				must(w.index.Follow(w.ctx, must(w.source.Head(w.ctx)).Last-rapid.Int64Range(0, 3).Draw(t, "short"), 1<<20))
			default:
				word := words.Draw(t, "word")
				model = append(model, said{w.say(session, word), session, word})
			}
		}
		filter := fleet.SearchFilter{
			Q: words.Draw(t, "query"), SessionID: rapid.OneOf(rapid.Just(""), sessions).Draw(t, "in"),
			WorkspaceID: rapid.SampledFrom([]string{"", "a"}).Draw(t, "workspace"),
		}
		var got, want []int64
		for _, hit := range w.all(filter, rapid.IntRange(1, 5).Draw(t, "limit")).Items {
			got = append(got, hit.EntryID)
		}
		for _, s := range slices.Backward(model) {
			if s.word == filter.Q && strings.HasPrefix(s.session, filter.SessionID) && strings.HasPrefix(s.session, filter.WorkspaceID) {
				want = append(want, s.id)
			}
		}
		if !slices.Equal(got, want) || w.log.Len() > 0 {
			t.Fatalf("found %v, want %v; the log has %q", got, want, &w.log)
		}
	})
}

func TestPagesCoverEveryMatchOnce(t *testing.T) {
	w := newWorld(t)
	w.index.SetShardBytes(40 << 10) // more than a shard is asked for at once
	w.fill("a", "common", 600)
	w.follow()
	w.fill("a", "common", 300)
	for _, query := range []string{"common", "co", "(common)"} {
		hits := w.all(fleet.SearchFilter{Q: query}, 333).Items
		for i, hit := range hits {
			if hit.EntryID != int64(900-i) {
				t.Fatalf("hit %d of %q is entry %d", i, query, hit.EntryID)
			}
		}
		if len(hits) != 900 {
			t.Errorf("%q finds %d", query, len(hits))
		}
	}
	if _, err := w.index.Search(w.ctx, fleet.SearchFilter{Q: "a"}, fleet.PageRequest{Cursor: "x"}); !errors.Is(err, fleet.ErrInvalid) {
		t.Errorf("a made-up cursor gives %v", err)
	}
}

func TestPagesThatEndEarlyLoseNothing(t *testing.T) {
	w := newWorld(t)
	w.index.EndPagesEarly()
	w.say("a", "why not")
	w.fill("a", "common", 100)
	w.follow()
	w.fill("a", "common", 300)
	if page := must(w.index.Search(w.ctx, fleet.SearchFilter{Q: "why"}, fleet.PageRequest{})); len(page.Items) > 0 || page.Next == "" {
		t.Fatalf("the first page did not end early: %+v", page)
	}
	if got := w.find("why?"); got != "~«why» not" {
		t.Errorf("it found %q", got)
	}
}

func TestAnEntryThatIsStillChangingWaits(t *testing.T) {
	w := newWorld(t)
	id := w.say("a", "settled", "growing")
	head := must(w.source.Head(w.ctx))
	w.put("a", fleet.Entry{ID: id, Kind: fleet.KindMessage, Text: "growing more"})
	must(w.index.Follow(w.ctx, head.Last, 1<<20))
	if file := w.bytes(); !bytes.Contains(file, []byte("ettled")) || bytes.Contains(file, []byte("rowing")) {
		t.Error("only the entry that had settled should be in the index")
	}
	w.want(t, "growing", "«growing» more")
}

func TestADeletedSessionLeavesTheFile(t *testing.T) {
	w := newWorld(t)
	w.index.SetShardBytes(40 << 10)
	w.say("kept", "staying")
	w.fill("gone", "xylophonist", 2000)
	w.say("kept", "staying")
	w.follow()
	w.tidy()
	before := w.bytes()
	if !bytes.Contains(before, []byte("ylophonist")) {
		t.Fatal("this test cannot see words in the file")
	}
	w.write("gone", hoststore.Batch{Delete: true})
	if page := must(w.index.Search(w.ctx, fleet.SearchFilter{Q: "xylophonist"}, fleet.PageRequest{})); len(page.Items) > 0 {
		t.Error("it is found before the index has heard of its deletion")
	}
	check(w.index.Close())
	w.tidy()
	if after := w.bytes(); bytes.Contains(after, []byte("ylophonist")) || len(after) > len(before)/3 {
		t.Errorf("the file went from %d bytes to %d, and has its words: %t", len(before), len(after), bytes.Contains(after, []byte("ylophonist")))
	}
	w.want(t, "staying", "«staying» | «staying»")
}

func TestTheFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there the folder's access list is inherited")
	}
	w := newWorld(t)
	w.say("a", "secret")
	w.follow()
	for _, path := range []string{w.path(), w.path() + "-wal"} {
		if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}
}

func TestAnIndexThatIsNoUseIsMadeAgain(t *testing.T) {
	for name, spoil := range map[string]func(file []byte) []byte{
		"empty":          func([]byte) []byte { return nil },
		"not a database": func(file []byte) []byte { return bytes.Repeat([]byte("x"), len(file)) },
		"cut short":      func(file []byte) []byte { return file[:len(file)/2] },
		"overwritten": func(file []byte) []byte {
			return append(file[:len(file)/2], bytes.Repeat([]byte{0xA5}, len(file)/2)...)
		},
		"another format": func(file []byte) []byte { file[63] = 99; return file }, // the low byte of user_version
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.fill("a", "common", 200)
			w.follow()
			check(w.index.Close())
			check(os.WriteFile(w.path(), spoil(w.bytes()), 0o600))
			for range 2 {
				if hits := w.all(fleet.SearchFilter{Q: "common"}, 0).Items; len(hits) != 200 {
					t.Errorf("it found %d", len(hits))
				}
				w.follow()
			}
		})
	}
}

func TestAnOlderDatabaseGetsANewIndex(t *testing.T) {
	for name, later := range map[string]func(*world){
		"more was said": func(w *world) { w.say("a", "lost") },
		"it was deleted": func(w *world) {
			w.write("a", hoststore.Batch{Delete: true})
			w.tidy()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, backup := newWorld(t), filepath.Join(t.TempDir(), "backup")
			w.say("a", "early")
			must(w.db.Write.Exec("VACUUM INTO ?", backup))
			w.follow()
			later(w)
			w.follow()
			w.close()
			check(os.Rename(backup, filepath.Join(w.dir, store.FileName)))
			w.open()
			w.say("a", "again", "further") // which take the stamps that the index has seen, and more
			w.want(t, "early", "«early»")
			w.want(t, "again", "«again»")
			w.want(t, "lost", "")
		})
	}
}
