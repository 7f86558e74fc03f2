package searchstore

import (
	"database/sql"
	"fmt"
	"slices"
	"sort"
)

// shardBytes is how many bytes of terms a shard takes before the next is begun. It bounds the
// cost of a common prefix, for which FTS5 reads all of a shard's entries that have it.
const shardBytes = 24 << 20

// shard is the position of a shard's first entry.
type shard int64

// sql returns a statement with the shard's table in place of each %[1]s.
func (s shard) sql(statement string) string {
	return fmt.Sprintf(statement, fmt.Sprint("words_", int64(s)))
}

func (x *Index) loadShards() error {
	firsts, err := x.numbers("SELECT first FROM shards ORDER BY first")
	x.shards = nil
	for _, first := range firsts {
		x.shards = append(x.shards, shard(first))
	}
	return err
}

// shardOf returns the shard that a position belongs in. The oldest also takes those before its first.
func (x *Index) shardOf(position int64) shard {
	return x.shards[max(0, sort.Search(len(x.shards), func(i int) bool { return int64(x.shards[i]) > position })-1)]
}

// makeRoom begins a new shard if the newest is full. No entry that is indexed has a position in it.
func (x *Index) makeRoom(tx *sql.Tx) error {
	if len(x.shards) > 0 {
		full, err := tx.Exec("UPDATE shards SET untidy = 1 WHERE first = ? AND bytes >= ?", x.shards[len(x.shards)-1], x.shardBytes)
		if err != nil {
			return err
		}
		if changed, err := full.RowsAffected(); err != nil || changed == 0 {
			return err
		}
	}
	next := shard(x.indexed + 1)
	x.shards = append(x.shards, next)
	// Tidy is what drops deleted entries, so FTS5 need not do that in the middle of a slice.
	if _, err := tx.Exec(next.sql(`CREATE VIRTUAL TABLE %[1]s USING fts5 (terms, content = '', contentless_delete = 1, tokenize = terms);
		INSERT INTO %[1]s (%[1]s, rank) VALUES ('deletemerge', 0)`)); err != nil {
		return err
	}
	_, err := tx.Exec("INSERT INTO shards VALUES (?, 0, 0)", next)
	return err
}

// matches returns the newest positions in a shard, below one, that an expression matches.
// If few are expected it first tries for all of them, since FTS5 reads forwards about a third faster.
func (x *Index) matches(s shard, expression string, before int64, limit int, few bool) ([]int64, error) {
	const query = "SELECT rowid FROM %[1]s WHERE %[1]s MATCH ? AND rowid < ? ORDER BY rowid "
	if few {
		if all, err := x.numbers(s.sql(query+"LIMIT ?"), expression, before, limit); len(all) < limit {
			slices.Reverse(all)
			return all, err
		}
	}
	return x.numbers(s.sql(query+"DESC LIMIT ?"), expression, before, limit)
}
