package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Event is one numbered change to a transcript: it puts an entry, or appends to the text of one.
type Event struct {
	SessionID string `json:"sessionId"`
	Seq       int64  `json:"seq" doc:"Only rises within a session, and may skip."`
	Entry     *Entry `json:"entry,omitempty" doc:"Put this entry, replacing any with its id."`
	EntryID   int64  `json:"entryId,omitempty"`
	Append    string `json:"append,omitempty" doc:"Add this to the text of the entry entryId."`
	FirstSeq  int64  `json:"firstSeq,omitempty" doc:"On appends that were merged: the seq of the first. They do not fit an entry that has some of them already."`
}

// Size estimates the event's length in bytes.
func (e *Event) Size() int {
	if e.Entry != nil {
		return e.Entry.Size()
	}
	return 80 + len(e.Append)
}

// TranscriptPage is a run of entries, oldest first.
type TranscriptPage struct {
	Items []Entry `json:"items"`
	Next  string  `json:"next,omitempty" doc:"The cursor of the next page in the direction of reading. Absent if there is none."`
	Seq   int64   `json:"seq" doc:"The last event that the page reflects: subscribe after it."`
}

// PromptMark is a prompt's place in its transcript.
type PromptMark struct {
	EntryID int64     `json:"entryId"`
	Text    string    `json:"text" doc:"Its start as one line, or the name of its first attachment."`
	At      time.Time `json:"at"`
}

// Tail is the end of a transcript, cut down to what a card shows.
type Tail struct {
	SessionID string    `json:"sessionId"`
	Entries   []Entry   `json:"entries" doc:"Oldest first. A prompt keeps the start of its text and any other entry the end; tools and approvals lack their input, diffs and paths, and questions their fields and values."`
	Seq       int64     `json:"seq" doc:"The last event that it reflects: subscribe after it."`
	ActiveAt  time.Time `json:"activeAt" doc:"When that event came. The stream sends no change for a session's activeAt alone."`
}

// TailFilter says which tails to read.
type TailFilter struct {
	SessionIDs []string
	Entries    int // in each; 5 if zero
}

// Transcript folds the events of one session into entries. It may hold only
// some of them. The zero value is empty and ready; it is not safe for concurrent use.
type Transcript struct {
	// Seq is the last event applied: the cursor from which to resume.
	Seq int64

	entries map[int64]*foldedEntry
}

type foldedEntry struct {
	Entry
	text strings.Builder // makes a long run of appends linear
}

// Load adds entries that were read from a page. It leaves Seq alone, and keeps
// any entry of which it already has a later version.
func (t *Transcript) Load(entries ...Entry) {
	if t.entries == nil {
		t.entries = map[int64]*foldedEntry{}
	}
	for _, e := range entries {
		if have := t.entries[e.ID]; have == nil || have.Seq < e.Seq {
			t.entries[e.ID] = &foldedEntry{Entry: e}
		}
	}
}

// Apply folds one event in; one that it has already seen changes nothing. It
// reports false, and changes nothing, for an append to an entry that it does not hold,
// and for merged appends of which the entry has only some.
func (t *Transcript) Apply(event Event) bool {
	if event.Seq <= t.Seq {
		return true
	}
	if event.Entry != nil {
		t.Load(*event.Entry)
	} else if e := t.entries[event.EntryID]; e == nil || event.FirstSeq != 0 && event.FirstSeq <= e.Seq && e.Seq < event.Seq {
		return false
	} else if e.Seq < event.Seq {
		if e.text.Len() == 0 {
			e.text.WriteString(e.Text)
		}
		e.text.WriteString(event.Append)
		e.Text, e.Seq = e.text.String(), event.Seq
	}
	t.Seq = event.Seq
	return true
}

// Holds reports whether the transcript has the entry with the given id.
func (t *Transcript) Holds(id int64) bool { return t.entries[id] != nil }

// Entry returns the entry with the given id.
func (t *Transcript) Entry(id int64) (Entry, bool) {
	if e := t.entries[id]; e != nil {
		return e.Entry, true
	}
	return Entry{}, false
}

// Entries returns every entry held, oldest first.
func (t *Transcript) Entries() []Entry {
	entries := t.Since(0)
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	return entries
}

// Since returns the entries that changed after seq, in the order of their last change.
func (t *Transcript) Since(seq int64) []Entry {
	var entries []Entry
	for _, e := range t.entries {
		if e.Seq > seq {
			entries = append(entries, e.Entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return entries
}

// Forget drops the entries that have not changed since seq.
func (t *Transcript) Forget(seq int64) {
	maps.DeleteFunc(t.entries, func(_ int64, e *foldedEntry) bool { return e.Seq <= seq })
}
