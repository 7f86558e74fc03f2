// Package searchstore finds text in the transcripts of package hoststore.
//
// Its FTS5 index is derived data, in a file of its own, so it never holds up the Host's
// writer. One that is missing, damaged, or made from another database is started again.
//
// The index only offers entries. Each is then read from the Host's database and matched
// there, so nothing that has been deleted or changed is returned, however far behind the index is.
// What it has yet to take in is read there in full, so nothing is missed either.
//
// It is cut into shards by age. A search stops at the shard that fills its page, and
// deleting a session rewrites only the shards that it was in.
package searchstore

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// FileName is the name of the index in the Host's data folder.
const FileName = "search.db"

// version rises with any change to the tables or to an entry's terms. An index of another version is made again.
const version = 3

//go:embed 001_tables.sql
var tables string

// Index is the search index of one Host. It is safe for concurrent use, and does one thing at a time.
type Index struct {
	path       string
	source     *hoststore.Store
	log        *slog.Logger
	shardBytes int64
	patience   time.Duration // with a page that is still empty

	turn chan struct{} // holds a value while the rest is in use
	db   *sql.DB       // nil while the file is closed
	progress
	shards     []shard // oldest first
	logEmptied bool    // since anything was last tidied
}

// progress is the row of the table of that name.
type progress struct {
	seen           hoststore.Head
	indexed, swept int64
}

// New returns the index in a Host's data folder. Its file is opened when it is needed, and stays so until Close.
func New(dir string, source *hoststore.Store, log *slog.Logger) *Index {
	return &Index{path: filepath.Join(dir, FileName), source: source, log: log, shardBytes: shardBytes, patience: emptyLimit, turn: make(chan struct{}, 1)}
}

// Close closes the file and frees its memory. The index can still be used, which opens it again.
func (x *Index) Close() error {
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	return x.close()
}

// Discard deletes the file.
func (x *Index) Discard() error {
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	return x.discard()
}

func (x *Index) close() (err error) {
	if x.db != nil {
		err = x.db.Close()
	}
	x.db, x.progress, x.shards = nil, progress{}, nil
	return err
}

func (x *Index) discard() error {
	_ = x.close() // whatever it could not write is not wanted
	return store.RemoveDerived(x.path)
}

// use runs work on the open index. If that shows it to be damaged, work runs again on an empty one.
func (x *Index) use(ctx context.Context, work func() error) error {
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := x.try(ctx, work)
	if _, ok := errors.AsType[damage](err); ok {
		x.log.Warn("the search index will be made again", "why", err)
		if err = x.discard(); err == nil {
			err = x.try(ctx, work)
		}
	}
	return err
}

func (x *Index) try(ctx context.Context, work func() error) (err error) {
	defer func() {
		if caught := recover(); caught != nil { // as SQLite does here when it runs out of memory or off the end of a page
			x.db, err = nil, damage{fmt.Errorf("%v", caught)} // closing would wait for the statement that failed
		}
	}()
	if x.db == nil {
		if err := x.open(ctx); err != nil {
			return errors.Join(err, x.close())
		}
	}
	return work()
}

// damage is a failure that only a new index can cure.
type damage struct{ error }

// blame sorts a failure of the index's own file. All but the machine's troubles are damage.
func blame(err error) error {
	for _, trouble := range []error{nil, sqlite3.FULL, sqlite3.IOERR, sqlite3.CANTOPEN, sqlite3.READONLY, sqlite3.PERM, sqlite3.BUSY} {
		if errors.Is(err, trouble) {
			return err
		}
	}
	return damage{err}
}

func (x *Index) open(ctx context.Context) (err error) {
	// A commit is not synced. Only a checkpoint is, so that a power cut takes the index back but leaves it whole.
	x.db, err = store.OpenDerived(x.path, func(conn *sqlite3.Conn) error {
		return fts5.RegisterCustom(conn, func(api *fts5.API) error {
			return api.CreateTokenizer("terms", func([]string) (fts5.Tokenizer, error) { return splitter{}, nil })
		})
	}, "locking_mode(exclusive)", "synchronous(normal)", "secure_delete(on)")
	if err != nil {
		return err
	}
	var found int
	if err := x.db.QueryRow("PRAGMA user_version").Scan(&found); err != nil {
		return blame(err)
	}
	if found == 0 {
		// The file keeps these two. Setting them at each opening would be a write, which a full disk would refuse.
		const create = "PRAGMA auto_vacuum = incremental; PRAGMA journal_mode = wal; BEGIN; %s PRAGMA user_version = %d; COMMIT"
		if _, err := x.db.Exec(fmt.Sprintf(create, tables, version)); err != nil {
			return blame(err)
		}
	} else if found != version {
		return damage{errors.New("another version of Fleet made it")}
	}
	err = x.db.QueryRow("SELECT opening, seen, indexed, swept FROM progress").Scan(&x.seen.Opening, &x.seen.Last, &x.indexed, &x.swept)
	if err != nil {
		return blame(err)
	}
	if x.seen.Last > 0 {
		if passed, err := x.source.Passed(ctx, x.seen); err != nil {
			return err
		} else if !passed {
			return damage{errors.New("it was made from a later copy of the database, or from another")}
		}
	}
	return x.loadShards()
}

// write commits a change together with the progress, as the change leaves it. After a failure the file
// is closed, so that what is held in memory is read from it again.
func (x *Index) write(change func(*sql.Tx) error) error {
	tx, err := x.db.Begin()
	if err != nil {
		return blame(err)
	}
	if err = change(tx); err == nil {
		_, err = tx.Exec("UPDATE progress SET opening = ?, seen = ?, indexed = ?, swept = ?", x.seen.Opening, x.seen.Last, x.indexed, x.swept)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		_, _ = tx.Rollback(), x.close()
	}
	return blame(err)
}

// numbers reads a query of one column.
func (x *Index) numbers(query string, args ...any) (list []int64, err error) {
	rows, err := x.db.Query(query, args...)
	if err != nil {
		return nil, blame(err)
	}
	defer rows.Close()
	for rows.Next() {
		var n int64
		if err := rows.Scan(&n); err != nil {
			return nil, blame(err)
		}
		list = append(list, n)
	}
	return list, blame(rows.Err())
}
