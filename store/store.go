// Package store opens a Host's SQLite database and migrates it.
//
// It owns no tables of the product. Each layer keeps its tables and queries in
// a sub-package, and brings them up to date with [DB.Migrate].
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/sqlitedialect"

	"github.com/agentfleet/agentfleet/enroll/private"
)

// FileName is the name of the database in its data folder.
const FileName = "fleet.db"

const (
	maxReaders  = 4
	busyTimeout = "busy_timeout(10000)"
)

// ErrLocked is returned when another Host has the data folder.
var ErrLocked = errors.New("another Host is using this data folder")

// DB is an open database. bun writes arguments into the SQL text, where a NUL
// or invalid UTF-8 does not survive: store text from people and agents as []byte.
type DB struct {
	// Write is the one connection that writes. Each commit is synced to disk.
	Write *bun.DB
	// Read is a pool of connections that cannot write.
	Read *bun.DB

	lock *flock.Flock
}

// Open opens the database in dir for a Host, creating both if need be. The
// folder is made private to this user, and is locked until Close.
func Open(ctx context.Context, dir string) (*DB, error) {
	if err := private.Dir(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "host.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%w: %s; stop it, or give this one a folder of its own", ErrLocked, dir)
	}
	db, err := OpenShared(ctx, dir)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db.lock = lock
	return db, nil
}

// OpenShared is [Open] without the lock, for a console command that works beside a running Host.
func OpenShared(ctx context.Context, dir string) (*DB, error) {
	if err := private.Dir(dir); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(createPrivate(path), createPrivate(path+"-shm")); err != nil {
		return nil, err
	}
	// auto_vacuum takes only before the first page is written, which journal_mode does.
	write, err := connect(path, 1, "auto_vacuum(incremental)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "journal_size_limit(16777216)")
	if err != nil {
		return nil, err
	}
	read, err := connect(path, maxReaders, "query_only(on)")
	if err != nil {
		return nil, errors.Join(err, write.Close())
	}
	read.SetConnMaxIdleTime(time.Minute)
	db := &DB{Write: write, Read: read}
	if err := db.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// createPrivate makes the file first, because SQLite would let others read it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func connect(path string, conns int, pragmas ...string) (*bun.DB, error) {
	db, err := pool(path, conns, nil, pragmas)
	if err != nil {
		return nil, err
	}
	return bun.NewDB(db, sqlitedialect.New()), nil
}

func pool(path string, conns int, prepare func(*sqlite3.Conn) error, pragmas []string) (*sql.DB, error) {
	query := url.Values{"_pragma": append([]string{busyTimeout}, pragmas...), "modeof": {path}}
	file := url.URL{Path: filepath.ToSlash(path)}
	db, err := driver.Open("file:"+file.EscapedPath()+"?"+strings.ReplaceAll(query.Encode(), "+", "%20"), prepare) // SQLite does not read + as a space
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	return db, nil
}

// Text is a string from outside as a query's argument: bun cannot inline a NUL, but it can a blob.
func Text(s string) any { return bun.SafeQuery("CAST(? AS TEXT)", []byte(s)) }

// Close closes the database and gives up the data folder.
func (db *DB) Close() error {
	err := errors.Join(db.Read.Close(), db.Write.Close())
	if db.lock != nil {
		err = errors.Join(err, db.lock.Close())
	}
	return err
}
