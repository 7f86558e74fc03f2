package store

import (
	"context"
	"errors"
	"fmt"
)

// Other writers wait for one step of a shrink at most: this many pages, 4 MiB.
const shrinkStep = 1024

// Size returns the bytes that the database takes, and how many of those [DB.Shrink] would give back.
func (db *DB) Size(ctx context.Context) (total, free int64, err error) {
	err = db.Read.QueryRowContext(ctx, "SELECT page_count * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").
		Scan(&total, &free)
	return total, free, err
}

// Shrink gives the room of deleted rows back to the file system. Unlike VACUUM it needs no room of its own, and writers go on meanwhile.
func (db *DB) Shrink(ctx context.Context) error {
	for last := int64(-1); ; {
		total, free, err := db.Size(ctx)
		if err != nil {
			return err
		}
		if free == 0 || total == last {
			return db.emptyLog(ctx)
		}
		if _, err := db.Write.ExecContext(ctx, fmt.Sprintf("PRAGMA incremental_vacuum(%d)", shrinkStep)); err != nil {
			return err
		}
		last = total
	}
}

// emptyLog has the file cut to its new size now, and the write-ahead log with it.
// It keeps writers waiting while it waits for readers, so it soon leaves the job to SQLite's next checkpoint.
func (db *DB) emptyLog(ctx context.Context) error {
	conn, err := db.Write.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	_, err = conn.ExecContext(ctx, "PRAGMA busy_timeout(250); PRAGMA wal_checkpoint(TRUNCATE)")
	_, restoring := conn.ExecContext(ctx, "PRAGMA "+busyTimeout)
	return errors.Join(err, restoring)
}
