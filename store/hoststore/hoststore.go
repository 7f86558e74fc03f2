// Package hoststore holds the tables and queries of package host: Nodes,
// workspaces, placements, and sessions with all that belongs to them.
package hoststore

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/uptrace/bun"

	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/auditstore"
)

//go:embed 001_tables.sql
var tables string

// ErrNoRow is returned when the row that was asked for does not exist.
var ErrNoRow = sql.ErrNoRows

// Store reads and writes the Host's tables.
type Store struct {
	db       *store.DB
	prepared sync.Map // query → *sql.Stmt; closed with the database
	head     Head     // guarded by the one connection that writes
}

// Open migrates the Host's tables in db.
func Open(ctx context.Context, db *store.DB) (*Store, error) {
	if err := db.Migrate(ctx, "host", tables); err != nil {
		return nil, err
	}
	s := &Store{db: db}
	return s, errors.Join(s.beginOpening(ctx), auditstore.Migrate(ctx, db))
}

// Tx is one transaction. Its methods do nothing after the first failure, which Update returns.
type Tx struct {
	ctx   context.Context
	tx    *sql.Tx
	store *Store
	bound map[string]*sql.Stmt
	err   error

	stamped bool
}

// Update runs write in a transaction and commits it. It is not abandoned when
// ctx ends, since a caller that mirrors rows in memory must know how it went.
func (s *Store) Update(ctx context.Context, write func(*Tx)) error {
	t := &Tx{ctx: context.WithoutCancel(ctx), store: s, bound: map[string]*sql.Stmt{}}
	err := s.db.Write.RunInTx(t.ctx, nil, func(_ context.Context, tx bun.Tx) error {
		t.tx = tx.Tx
		write(t)
		t.putHead()
		return t.err
	})
	// A query is prepared for good after its first use, once the one connection is free again.
	for query := range t.bound {
		if _, ok := s.prepared.Load(query); !ok {
			if statement, err := s.db.Write.PrepareContext(t.ctx, query); err == nil {
				s.prepared.Store(query, statement.Stmt)
			}
		}
	}
	return err
}

// exec binds its arguments, which bun would not.
func (t *Tx) exec(query string, args ...any) {
	if t.err != nil {
		return
	}
	statement := t.bound[query]
	if statement == nil {
		if prepared, ok := t.store.prepared.Load(query); ok {
			statement = t.tx.StmtContext(t.ctx, prepared.(*sql.Stmt))
		} else if statement, t.err = t.tx.PrepareContext(t.ctx, query); t.err != nil {
			return
		}
		t.bound[query] = statement
	}
	_, t.err = statement.ExecContext(t.ctx, args...)
}

// Audit appends a record to the audit.
func (t *Tx) Audit(r auditstore.Record) { t.exec(auditstore.Insert, r.Args()...) }

func (t *Tx) doc(row any) []byte {
	doc, err := json.Marshal(row)
	t.err = errors.Join(t.err, err)
	return doc
}

func (s *Store) from(table string) *bun.SelectQuery { return s.db.Read.NewSelect().Table(table) }

// docs decodes the doc column of a query's rows.
func docs[T any](ctx context.Context, query *bun.SelectQuery) ([]T, error) {
	var rows []struct{ Doc []byte }
	if err := query.Column("doc").Scan(ctx, &rows); err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Doc, &values[i]); err != nil {
			return nil, fmt.Errorf("read a stored %T: %w", values[i], err)
		}
	}
	return values, nil
}

func first[T any](values []T, err error) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if len(values) == 0 {
		return none, ErrNoRow
	}
	return values[0], nil
}
