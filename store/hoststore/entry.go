package hoststore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"

	"github.com/uptrace/bun"

	"github.com/agentfleet/agentfleet/fleet"
)

// Unfinished reports whether an entry waits for something that the end of its session cuts short.
func Unfinished(e fleet.Entry) bool {
	return e.Tool != nil && !e.Tool.Status.Finished() || e.Approval != nil && e.Approval.Status == fleet.Pending ||
		e.Question != nil && e.Question.Status == fleet.QuestionPending
}

// OpensPrompt reports whether an entry is the first of a prompt.
func OpensPrompt(e fleet.Entry) bool { return e.Kind == fleet.KindPrompt && !e.Continues }

// putEntries writes in the order of the transcript, which their positions then follow.
func (t *Tx) putEntries(sessionID string, entries []fleet.Entry) {
	slices.SortFunc(entries, func(a, b fleet.Entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range entries {
		rest := e
		rest.ID, rest.Seq, rest.Text = 0, 0, ""
		t.exec(`INSERT INTO entries (position, stamp, session_id, id, seq, unfinished, opens, doc, text)
			VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, CAST(?8 AS BLOB))
			ON CONFLICT (session_id, id) DO UPDATE SET stamp = excluded.stamp, seq = excluded.seq, unfinished = excluded.unfinished,
				doc = excluded.doc, text = excluded.text`,
			t.stamp(), sessionID, e.ID, e.Seq, Unfinished(e), OpensPrompt(e), t.doc(&rest), e.Text)
	}
}

// Entry reads one entry.
func (s *Store) Entry(ctx context.Context, sessionID string, id int64) (fleet.Entry, error) {
	entries, _, err := readEntries(ctx, s.entriesOf(sessionID).Where("id = ?", id), 1, math.MaxInt)
	return first(entries, err)
}

// EntriesBefore reads one page of the entries below an id, newest first. more says whether older ones remain.
func (s *Store) EntriesBefore(ctx context.Context, sessionID string, id int64, limit int) (entries []fleet.Entry, more bool, err error) {
	return readEntries(ctx, s.entriesOf(sessionID).Where("id < ?", id).Order("id DESC"), limit, fleet.MaxPageBytes)
}

// EntriesFrom reads one page of the entries from an id on, oldest first. more says whether newer ones remain.
func (s *Store) EntriesFrom(ctx context.Context, sessionID string, id int64, limit int) (entries []fleet.Entry, more bool, err error) {
	return readEntries(ctx, s.entriesOf(sessionID).Where("id >= ?", id).Order("id"), limit, fleet.MaxPageBytes)
}

// PromptsFrom is [Store.EntriesFrom] for the entries that open a prompt, with only the start of their text. It looks at no other.
func (s *Store) PromptsFrom(ctx context.Context, sessionID string, id int64, limit int) (entries []fleet.Entry, more bool, err error) {
	query := s.db.Read.NewSelect().TableExpr("entries INDEXED BY entries_opening").ColumnExpr("id, seq, doc, substr(text, 1, 768)")
	return readEntries(ctx, query.Where("session_id = ? AND opens AND id >= ?", sessionID, id).Order("id"), limit, fleet.MaxPageBytes)
}

// EntriesSince reads one page of the entries whose last change is after one seq
// and no later than another, in that order. more says whether later ones remain.
func (s *Store) EntriesSince(ctx context.Context, sessionID string, after, through int64) (entries []fleet.Entry, more bool, err error) {
	query := s.entriesOf(sessionID).Where("seq > ? AND seq <= ?", after, through).Order("seq")
	return readEntries(ctx, query, fleet.MaxPageSize, fleet.MaxPageBytes)
}

// UnfinishedEntries reads the entries that were [Unfinished] when last stored.
func (s *Store) UnfinishedEntries(ctx context.Context, sessionID string) ([]fleet.Entry, error) {
	entries, _, err := readEntries(ctx, s.entriesOf(sessionID).Where("unfinished"), math.MaxInt, math.MaxInt)
	return entries, err
}

func (s *Store) entriesOf(sessionID string) *bun.SelectQuery {
	return s.from("entries").Column("id", "seq", "doc", "text").Where("session_id = ?", sessionID)
}

func readEntries(ctx context.Context, query *bun.SelectQuery, limit, maxBytes int) (entries []fleet.Entry, more bool, err error) {
	more, err = eachEntry(ctx, query, limit, maxBytes, func() (*fleet.Entry, []any) {
		entries = append(entries, fleet.Entry{})
		return &entries[len(entries)-1], nil
	})
	if err != nil {
		return nil, false, err
	}
	return entries, more, nil
}

// eachEntry reads each row into what next returns: an entry, and places for any further columns.
// It stops stepping at its limits, so a page costs the same however long the transcript is.
func eachEntry(ctx context.Context, query *bun.SelectQuery, limit, maxBytes int, next func() (*fleet.Entry, []any)) (more bool, err error) {
	rows, err := query.Rows(ctx)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	for count, size := 0, 0; rows.Next(); count++ {
		if count >= limit || size >= maxBytes {
			return true, nil
		}
		var id, seq int64
		var doc, text sql.RawBytes
		e, further := next()
		if err := rows.Scan(append([]any{&id, &seq, &doc, &text}, further...)...); err != nil {
			return false, err
		}
		if err := json.Unmarshal(doc, e); err != nil {
			return false, err
		}
		e.ID, e.Seq, e.Text = id, seq, string(text)
		size += len(doc) + len(text)
	}
	return false, rows.Err()
}
