// Package notifystore holds the tables and queries of package notify: webhooks and
// devices, what they have been told of, and the one outbox, which is also their log.
package notifystore

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"time"

	"github.com/uptrace/bun"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/auditstore"
)

//go:embed 001_tables.sql
var tables string

// Store reads and writes the tables.
type Store struct{ db *store.DB }

// Open migrates the tables in db, which is a Host's.
func Open(ctx context.Context, db *store.DB) (*Store, error) {
	if err := db.Migrate(ctx, "notify", tables); err != nil {
		return nil, err
	}
	return &Store{db}, auditstore.Migrate(ctx, db)
}

// Load reads the state.
func (s *Store) Load(ctx context.Context) (state State, err error) {
	err = s.db.Read.DB.QueryRowContext(ctx, "SELECT cursor, push_private_key, push_public_key FROM notify_state").
		Scan(&state.Cursor, &state.PushKey.Private, &state.PushKey.Public)
	if err != nil {
		return state, err
	}
	if state.Targets, err = docs[Target](ctx, s, "SELECT doc FROM notify_targets ORDER BY position"); err != nil {
		return state, err
	}
	state.Conditions, err = docs[Condition](ctx, s, "SELECT doc FROM notify_conditions")
	return state, err
}

func docs[T any](ctx context.Context, s *Store, query string, args ...any) (list []T, _ error) {
	rows, err := s.db.Read.DB.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var doc []byte
		var item T
		if err := errors.Join(rows.Scan(&doc), json.Unmarshal(doc, &item)); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

// The time at which a delivery is due is the column's, which [Tx.Hurry] changes for many at once.
const selectDeliveries = `SELECT json_set(CAST(doc AS TEXT), '$.nextAttemptAt', strftime('%Y-%m-%dT%H:%M:%fZ', due_at / 1000.0, 'unixepoch'))
	FROM notify_deliveries WHERE target_id = ?1 `

func (s *Store) one(ctx context.Context, rest string, args ...any) (*Delivery, error) {
	list, err := docs[Delivery](ctx, s, selectDeliveries+rest, args...)
	if len(list) == 0 {
		return nil, err
	}
	return &list[0], nil
}

// Next returns the pending delivery of a target that is due first, or nil.
func (s *Store) Next(ctx context.Context, targetID string) (*Delivery, error) {
	return s.one(ctx, "AND due_at IS NOT NULL ORDER BY due_at, position LIMIT 1", targetID)
}

// Pending lists all that waits for a target, oldest first.
func (s *Store) Pending(ctx context.Context, targetID string) ([]Delivery, error) {
	return docs[Delivery](ctx, s, selectDeliveries+"AND due_at IS NOT NULL ORDER BY position", targetID)
}

// Delivery returns one delivery of a target, or nil.
func (s *Store) Delivery(ctx context.Context, targetID, id string) (*Delivery, error) {
	return s.one(ctx, "AND id = ?2", targetID, id)
}

// Deliveries lists a target's deliveries, newest first, from before the one with an id if that is not empty.
func (s *Store) Deliveries(ctx context.Context, targetID, beforeID string, limit int) ([]Delivery, error) {
	return docs[Delivery](ctx, s, selectDeliveries+
		"AND (?2 = '' OR position < (SELECT position FROM notify_deliveries WHERE id = ?2)) ORDER BY position DESC LIMIT ?3", targetID, beforeID, limit)
}

// Tx is one transaction. After its first failure its methods do nothing, and that failure is what Update returns.
type Tx struct {
	ctx   context.Context
	tx    *sql.Tx // binds its arguments, which bun would not
	grown map[string]bool
	err   error
}

// Update commits what write does, and keeps each outbox and log that it touched within its limit.
func (s *Store) Update(ctx context.Context, write func(*Tx)) error {
	return s.db.Write.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error {
		t := &Tx{ctx: ctx, tx: tx.Tx, grown: map[string]bool{}}
		write(t)
		for targetID := range t.grown {
			t.trim(targetID)
		}
		return t.err
	})
}

func (t *Tx) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.ExecContext(t.ctx, query, args...)
	}
}

func (t *Tx) doc(row any) []byte {
	doc, err := json.Marshal(row)
	t.err = errors.Join(t.err, err)
	return doc
}

func (t *Tx) trim(targetID string) {
	t.exec(`UPDATE notify_deliveries SET due_at = NULL, doc = CAST(json_set(CAST(doc AS TEXT), '$.status', ?, '$.reason', ?) AS BLOB)
		WHERE position IN (SELECT position FROM notify_deliveries WHERE target_id = ? AND due_at IS NOT NULL ORDER BY position DESC LIMIT -1 OFFSET ?)`,
		string(fleet.DeliveryFailed), "The outbox was full, and this had waited longest.", targetID, fleet.MaxOutbox)
	t.exec(`DELETE FROM notify_deliveries WHERE target_id = ? AND due_at IS NULL
		AND session_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id)`, targetID)
	t.exec(`DELETE FROM notify_deliveries
		WHERE position IN (SELECT position FROM notify_deliveries WHERE target_id = ? AND due_at IS NULL ORDER BY position DESC LIMIT -1 OFFSET ?)`,
		targetID, fleet.KeptDeliveries)
}

// Audit appends a record to the audit.
func (t *Tx) Audit(r auditstore.Record) { t.exec(auditstore.Insert, r.Args()...) }

// PutTarget inserts a target, or replaces the one with its id.
func (t *Tx) PutTarget(target Target) {
	t.exec("INSERT INTO notify_targets (id, doc) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc", target.ID, t.doc(target))
}

// DeleteTarget deletes a target and its deliveries.
func (t *Tx) DeleteTarget(id string) { t.exec("DELETE FROM notify_targets WHERE id = ?", id) }

// PutCondition inserts a condition, or replaces the one with its key.
func (t *Tx) PutCondition(c Condition) {
	t.exec("INSERT OR REPLACE INTO notify_conditions (key, doc) VALUES (?, ?)", c.Key, t.doc(c))
}

// DeleteCondition deletes a condition.
func (t *Tx) DeleteCondition(key string) { t.exec("DELETE FROM notify_conditions WHERE key = ?", key) }

// DeleteConditions deletes them all.
func (t *Tx) DeleteConditions() { t.exec("DELETE FROM notify_conditions") }

// SetCursor notes how far the Host's timeline has been told of.
func (t *Tx) SetCursor(position int64) { t.exec("UPDATE notify_state SET cursor = ?", position) }

// SetPushKey stores the VAPID key.
func (t *Tx) SetPushKey(key PushKey) {
	t.exec("UPDATE notify_state SET push_private_key = ?, push_public_key = ?", key.Private, key.Public)
}

// AddDelivery inserts a delivery, unless there is one with its id.
func (t *Tx) AddDelivery(d Delivery) { t.insert(d, "NOTHING") }

// PutDelivery inserts a delivery, or replaces the one with its id.
func (t *Tx) PutDelivery(d Delivery) {
	t.insert(d, "UPDATE SET due_at = excluded.due_at, doc = excluded.doc")
}

func (t *Tx) insert(d Delivery, onConflict string) {
	due := sql.NullInt64{Int64: d.NextAttemptAt.UnixMilli(), Valid: d.Status == fleet.DeliveryPending}
	t.exec("INSERT INTO notify_deliveries (id, target_id, session_id, due_at, doc) VALUES (?, ?, nullif(?, ''), ?, ?) ON CONFLICT (id) DO "+onConflict,
		d.ID, d.TargetID, d.Notification.Data.SessionID, due, t.doc(d))
	t.grown[d.TargetID] = true
}

// DeleteDelivery deletes a delivery.
func (t *Tx) DeleteDelivery(id string) { t.exec("DELETE FROM notify_deliveries WHERE id = ?", id) }

// Hurry makes all that waits for a target due by a time.
func (t *Tx) Hurry(targetID string, by time.Time) {
	t.exec("UPDATE notify_deliveries SET due_at = ?1 WHERE target_id = ?2 AND due_at > ?1", by.UnixMilli(), targetID)
}
