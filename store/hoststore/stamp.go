package hoststore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"

	"github.com/uptrace/bun"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
)

// leadBytes is how much of the text before a seam comes with the entry after it.
const leadBytes = 256

// Head is how far transcripts have come. Each write of an entry, and each deletion of a
// session, takes the next stamp, so that data derived from them can follow by one number.
type Head struct {
	// Opening names the run of the Host that took the last stamp. A database that is
	// restored takes the same stamps again, but under another name.
	Opening string
	Last    int64
	Deleted int64 // the stamp of the last deletion
}

// Head returns what is committed.
func (s *Store) Head(ctx context.Context) (head Head, err error) {
	err = s.db.Read.QueryRowContext(ctx, "SELECT id, last, deleted FROM openings ORDER BY number DESC LIMIT 1").
		Scan(&head.Opening, &head.Last, &head.Deleted)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return head, err
}

// Passed reports whether this database has been at a head, and so is not an older copy or another Host's.
func (s *Store) Passed(ctx context.Context, head Head) (bool, error) {
	return s.from("openings").Where("id = ? AND last >= ?", store.Text(head.Opening), head.Last).Exists(ctx)
}

func (s *Store) beginOpening(ctx context.Context) (err error) {
	s.head, err = s.Head(ctx)
	s.head.Opening = fleet.NewID()
	return err
}

// stamp takes the next stamp. Those of a transaction that fails are skipped.
func (t *Tx) stamp() int64 {
	t.stamped = true
	t.store.head.Last++
	return t.store.head.Last
}

func (t *Tx) putHead() {
	if head := t.store.head; t.stamped {
		t.exec(`INSERT INTO openings (id, last, deleted) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET last = excluded.last, deleted = excluded.deleted`, head.Opening, head.Last, head.Deleted)
	}
}

// Filed is an entry, with its place among those of all sessions.
type Filed struct {
	fleet.Entry
	Position int64  // the stamp of its first write
	Stamp    int64  // that of its last
	Lead     string // the end of the text that it continues

	SessionID, SessionName, WorkspaceID, PlacementID string
}

// Written reads the entries whose last write is after one stamp and no later than another,
// in that order, until it has about maxBytes. more says whether later ones remain.
func (s *Store) Written(ctx context.Context, after, through int64, maxBytes int) (entries []Filed, more bool, err error) {
	return s.readFiled(ctx, s.filed().ColumnExpr("''").Where("e.stamp > ? AND e.stamp <= ?", after, through).OrderExpr("e.stamp"), maxBytes)
}

// EntriesAt reads the entries at some positions, newest first. Those that have been deleted are left out.
func (s *Store) EntriesAt(ctx context.Context, positions []int64) ([]Filed, error) {
	query := s.filed().ColumnExpr("coalesce(CAST(s.doc AS TEXT) ->> 'name', CAST(s.doc AS TEXT) ->> 'title', '')")
	entries, _, err := s.readFiled(ctx, query.Where("e.position IN (?)", bun.List(positions)).OrderExpr("e.position DESC"), math.MaxInt)
	return entries, err
}

// Positions lists the newest positions between two, of the entries in a filter's session or workspace.
func (s *Store) Positions(ctx context.Context, filter fleet.SearchFilter, after, before int64, limit int) (positions []int64, err error) {
	// The plus keeps SQLite from reading and sorting all of a session's entries at each call.
	query := s.from("entries").Column("position").Where("position > ? AND position < ?", after, before).OrderExpr("position DESC").Limit(int64(limit))
	if filter.SessionID != "" {
		query.Where("+session_id = ?", store.Text(filter.SessionID))
	}
	if filter.WorkspaceID != "" {
		query.Where("+session_id IN (SELECT id FROM sessions WHERE workspace_id = ?)", store.Text(filter.WorkspaceID))
	}
	err = query.Scan(ctx, &positions)
	return positions, err
}

// Rewritten lists the positions below one, newest first, of the entries that have been written after a stamp.
func (s *Store) Rewritten(ctx context.Context, after, before int64) (positions []int64, err error) {
	err = s.db.Read.NewRaw("SELECT position FROM entries WHERE stamp > ? AND +position < ? ORDER BY +position DESC", after, before).Scan(ctx, &positions)
	return positions, err
}

// Vacant returns those of some positions whose entries have been deleted. No position is ever used again.
func (s *Store) Vacant(ctx context.Context, positions []int64) (vacant []int64, err error) {
	list, _ := json.Marshal(positions) // numbers cannot fail
	err = s.db.Read.NewRaw("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT position FROM entries)", string(list)).Scan(ctx, &vacant)
	return vacant, err
}

// PlacementsOf lists the placements, deleted ones too, that a workspace's sessions were started from.
func (s *Store) PlacementsOf(ctx context.Context, workspaceID string) (ids []string, err error) {
	err = s.from("sessions").Distinct().Column("placement_id").Where("workspace_id = ?", store.Text(workspaceID)).Scan(ctx, &ids)
	return ids, err
}

func (s *Store) filed() *bun.SelectQuery {
	return s.db.Read.NewSelect().TableExpr("entries AS e CROSS JOIN sessions AS s ON s.id = e.session_id").
		ColumnExpr("e.id, e.seq, e.doc, e.text, e.position, e.stamp, s.id, s.workspace_id, s.placement_id")
}

func (s *Store) readFiled(ctx context.Context, query *bun.SelectQuery, maxBytes int) (entries []Filed, more bool, err error) {
	more, err = eachEntry(ctx, query, math.MaxInt, maxBytes, func() (*fleet.Entry, []any) {
		entries = append(entries, Filed{})
		f := &entries[len(entries)-1]
		return &f.Entry, []any{&f.Position, &f.Stamp, &f.SessionID, &f.WorkspaceID, &f.PlacementID, &f.SessionName}
	})
	for i := 0; i < len(entries) && err == nil; i++ {
		if f := &entries[i]; f.Continues {
			// What the agent printed outside the protocol can come between the two, but seldom much of it.
			err = s.db.Read.QueryRowContext(ctx, `SELECT coalesce((SELECT substr(text, ?) FROM entries WHERE position = (
				SELECT position FROM (SELECT position, id, doc FROM entries WHERE session_id = ? AND id < ? ORDER BY id DESC LIMIT 8)
				WHERE CAST(doc AS TEXT) ->> 'kind' = ? ORDER BY id DESC LIMIT 1)), '')`,
				-leadBytes, f.SessionID, f.ID, store.Text(string(f.Kind))).Scan(&f.Lead)
		}
	}
	return entries, more, err
}
