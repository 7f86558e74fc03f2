package searchstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The work of one slice of Tidy.
const (
	purgeSessions = 64
	purgeEntries  = 512
	mergePages    = 64
	vacuumPages   = 512
)

// Tidy does one slice of what keeps the file small and free of deleted text, and reports whether no more is due.
func (x *Index) Tidy(ctx context.Context) (done bool, err error) {
	err = x.use(ctx, func() error {
		if err := x.sweep(ctx); err != nil {
			return err
		}
		for _, step := range []func() (worked bool, err error){x.purge, x.merge, x.shrink} {
			if worked, err := step(); worked || err != nil {
				x.logEmptied = false
				return err
			}
		}
		if !x.logEmptied { // it has the old pages too
			if _, err := x.db.Exec("PRAGMA wal_checkpoint(truncate)"); err != nil {
				return blame(err)
			}
		}
		x.logEmptied, done = true, true
		return nil
	})
	return done, err
}

// sweep notes which sessions have been deleted.
func (x *Index) sweep(ctx context.Context) error {
	head, err := x.source.Head(ctx)
	if err != nil || head.Deleted <= x.swept {
		return err
	}
	witnesses, err := x.numbers("SELECT witness FROM sessions WHERE id IS NOT NULL")
	if err != nil {
		return err
	}
	vacant, err := x.source.Vacant(ctx, witnesses)
	if err != nil {
		return err
	}
	seen, err := x.source.Head(ctx) // which covers any deletion that has just come between
	if err != nil {
		return err
	}
	return x.write(func(tx *sql.Tx) error {
		x.seen, x.swept = seen, head.Deleted
		_, err := tx.Exec("UPDATE sessions SET id = NULL WHERE witness IN (SELECT value FROM json_each(?))", jsonOf(vacant))
		return err
	})
}

func jsonOf(numbers []int64) string {
	list, _ := json.Marshal(numbers) // numbers cannot fail
	return string(list)
}

// purge takes some entries of deleted sessions out. FTS5 only notes that they are gone, until merge.
func (x *Index) purge() (worked bool, err error) {
	sessions, err := x.numbers("SELECT number FROM sessions WHERE id IS NULL ORDER BY number LIMIT ?", purgeSessions)
	if err != nil || len(sessions) == 0 {
		return false, err
	}
	var terms []string
	for _, number := range sessions {
		terms = append(terms, quote(ofSession(number)))
	}
	for _, s := range x.shards {
		positions, err := x.matches(s, strings.Join(terms, " OR "), math.MaxInt64, purgeEntries, false)
		if err != nil {
			return false, err
		}
		if len(positions) > 0 {
			slices.Reverse(positions)
			return true, x.write(func(tx *sql.Tx) error { return s.remove(tx, positions) })
		}
	}
	return true, x.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM sessions WHERE number IN (SELECT value FROM json_each(?))", jsonOf(sessions))
		return err
	})
}

func (s shard) remove(tx *sql.Tx, positions []int64) error {
	if _, err := tx.Exec(s.sql("DELETE FROM %[1]s WHERE rowid IN (SELECT value FROM json_each(?))"), jsonOf(positions)); err != nil {
		return err
	}
	_, err := tx.Exec("UPDATE shards SET untidy = 1 WHERE first = ?", s)
	return err
}

// merge rewrites some more of an untidy shard, or drops one that is empty.
func (x *Index) merge() (worked bool, err error) {
	untidy, err := x.numbers("SELECT first FROM shards WHERE untidy ORDER BY first LIMIT 1")
	if err != nil || len(untidy) == 0 {
		return false, err
	}
	s := shard(untidy[0])
	left, err := x.numbers(s.sql("SELECT rowid FROM %[1]s LIMIT 1"))
	if err != nil {
		return false, err
	}
	return true, x.write(func(tx *sql.Tx) error {
		if len(left) == 0 {
			x.shards = slices.DeleteFunc(x.shards, func(other shard) bool { return other == s })
			_, err := tx.Exec(s.sql("DROP TABLE %[1]s; DELETE FROM shards WHERE 'words_' || first = '%[1]s'"))
			return err
		}
		var before int64
		if err := tx.QueryRow("SELECT total_changes()").Scan(&before); err != nil {
			return err
		}
		// A negative count merges all segments into one. FTS5's manual says that under two changes mean that it found nothing to do.
		if _, err := tx.Exec(s.sql("INSERT INTO %[1]s (%[1]s, rank) VALUES ('merge', ?)"), -mergePages); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE shards SET untidy = 0 WHERE first = ? AND total_changes() - ? < 2", s, before)
		return err
	})
}

// shrink gives some free pages back to the file system.
func (x *Index) shrink() (worked bool, err error) {
	free, err := x.numbers("PRAGMA freelist_count")
	if err != nil || free[0] == 0 {
		return false, err
	}
	_, err = x.db.Exec("PRAGMA incremental_vacuum(" + strconv.Itoa(vacuumPages) + ")")
	return true, blame(err)
}
