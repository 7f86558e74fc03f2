package searchstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Present is a stamp that no write passes. Following to any other leaves out an entry that has changed again since.
const Present = math.MaxInt64

// Follow indexes about maxBytes more of the entries that were last written no later than a stamp.
// It returns how many stamps it is still behind.
func (x *Index) Follow(ctx context.Context, through int64, maxBytes int) (behind int64, err error) {
	err = x.use(ctx, func() (err error) {
		behind, err = x.follow(ctx, through, maxBytes)
		return err
	})
	return behind, err
}

func (x *Index) follow(ctx context.Context, through int64, maxBytes int) (behind int64, err error) {
	before, err := x.source.Head(ctx)
	reached := min(through, before.Last)
	if err != nil || reached <= x.indexed {
		return 0, err
	}
	// A deleted session's id can be used again, so no entry goes in before the deletions that came earlier are noticed.
	if err := x.sweep(ctx); err != nil {
		return 0, err
	}
	entries, more, err := x.source.Written(ctx, x.indexed, through, maxBytes)
	if err != nil {
		return 0, err
	}
	after, err := x.source.Head(ctx) // which covers all that was read, and any deletion that kept entries from being read
	if err != nil {
		return 0, err
	}
	if len(entries) > 0 {
		last := entries[len(entries)-1].Stamp
		if last > before.Last && after.Deleted > x.swept {
			return after.Last - x.indexed, nil
		}
		if reached = max(reached, last); more {
			reached, behind = last, min(through, after.Last)-last
		}
	}
	return behind, x.write(func(tx *sql.Tx) error {
		err := x.insert(tx, entries)
		x.seen, x.indexed = after, reached
		return err
	})
}

func (x *Index) insert(tx *sql.Tx, entries []hoststore.Filed) error {
	if len(entries) == 0 {
		return nil
	}
	if err := x.makeRoom(tx); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b hoststore.Filed) int { return cmp.Compare(a.Position, b.Position) }) // or FTS5 starts a new segment
	// Any other statement between two inserts could make FTS5 write out what it holds.
	sessions := map[string]int64{}
	for _, e := range entries {
		if sessions[e.SessionID] == 0 {
			number, err := enter(tx, e.SessionID, e.Position)
			if err != nil {
				return err
			}
			sessions[e.SessionID] = number
		}
	}
	for len(entries) > 0 {
		s, count := x.shardOf(entries[0].Position), 1
		for count < len(entries) && x.shardOf(entries[count].Position) == s {
			count++
		}
		if err := s.insert(tx, entries[:count], sessions); err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// enter returns a session's number, giving it one if need be.
func enter(tx *sql.Tx, id string, witness int64) (number int64, err error) {
	if err = tx.QueryRow("SELECT number FROM sessions WHERE id = ?", id).Scan(&number); errors.Is(err, sql.ErrNoRows) {
		err = tx.QueryRow("INSERT INTO sessions (id, witness) VALUES (?, ?) RETURNING number", id, witness).Scan(&number)
	}
	return number, err
}

func (s shard) insert(tx *sql.Tx, entries []hoststore.Filed, sessions map[string]int64) error {
	insert, err := tx.Prepare(s.sql("INSERT OR REPLACE INTO %[1]s (rowid, terms) VALUES (?, ?)"))
	if err != nil {
		return err
	}
	defer insert.Close()
	var d document
	size := 0
	for i := range entries {
		e := &entries[i]
		text, _ := textOf(e)
		if text == "" && e.Stamp == e.Position {
			continue
		}
		terms := d.terms(text, ofSession(sessions[e.SessionID]), named(placementTerm, e.PlacementID), named(kindTerm, string(e.Kind)))
		if _, err := insert.Exec(e.Position, terms); err != nil {
			return err
		}
		size += len(terms)
	}
	_, err = tx.Exec("UPDATE shards SET bytes = bytes + ? WHERE first = ?", size, s)
	return err
}

func ofSession(number int64) string { return sessionTerm + strconv.FormatInt(number, 36) }

// named makes a term of a name, whatever characters that has.
func named(sort, name string) string { return sort + hex.EncodeToString(termOf([]byte(name))) }
