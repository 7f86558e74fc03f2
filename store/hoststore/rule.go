package hoststore

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"

	"github.com/agentfleet/agentfleet/fleet"
)

// Rules reads every rule.
func (s *Store) Rules(ctx context.Context) ([]fleet.Rule, error) {
	return docs[fleet.Rule](ctx, s.from("rules").Order("id"))
}

// PutRule creates or replaces a rule.
func (t *Tx) PutRule(r fleet.Rule) {
	t.exec("INSERT OR REPLACE INTO rules (id, doc) VALUES (?, ?)", r.ID, t.doc(r))
}

// DeleteRule deletes a rule.
func (t *Tx) DeleteRule(id string) { t.exec("DELETE FROM rules WHERE id = ?", id) }

// PastApproval is a stored approval, with its session as that is filed now.
type PastApproval struct {
	fleet.Approval
	Session  fleet.Session
	Position int64
	Size     int // the bytes that were read for it
}

// PastApprovals yields every approval, newest first, from before a position if it is not 0. It reads no further than it is asked to.
func (s *Store) PastApprovals(ctx context.Context, before int64) iter.Seq2[PastApproval, error] {
	return func(yield func(PastApproval, error) bool) {
		query := s.db.Read.NewSelect().TableExpr("approvals AS a CROSS JOIN sessions AS s ON s.id = a.session_id").
			ColumnExpr("a.rowid, a.doc, s.doc, s.workspace_id").OrderExpr("a.rowid DESC")
		if before != 0 {
			query.Where("a.rowid < ?", before)
		}
		rows, err := query.Rows(ctx)
		if err != nil {
			yield(PastApproval{}, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			if past, err := scanPast(rows); !yield(past, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(PastApproval{}, err)
		}
	}
}

func scanPast(rows *sql.Rows) (past PastApproval, err error) {
	var approval, session sql.RawBytes
	var workspaceID string
	if err := rows.Scan(&past.Position, &approval, &session, &workspaceID); err != nil {
		return past, err
	}
	if err := json.Unmarshal(session, &past.Session); err != nil {
		return past, err
	}
	past.Session.WorkspaceID, past.Size = workspaceID, len(approval)+len(session)
	return past, json.Unmarshal(approval, &past.Approval)
}
