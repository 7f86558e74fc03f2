package hoststore

import (
	"context"
	"encoding/json"
	"math"

	"github.com/agentfleet/agentfleet/fleet"
)

// Spending is what the Host needs in order to add up a cost that an agent gives as a running total.
type Spending struct {
	Total  float64 `json:"total,omitempty"`  // the agent's last figure
	Epoch  int64   `json:"epoch,omitempty"`  // in which it gave that
	Loaded float64 `json:"loaded,omitempty"` // the figure from which that epoch counted on
}

// EndedTurn is a turn that has run, with only the start of its prompt.
type EndedTurn struct {
	Turn
	Position int64
}

// EndedTurns lists the turns of a session that have an outcome, newest first, from before a position if it is not 0.
func (s *Store) EndedTurns(ctx context.Context, sessionID string, before int64, limit int) ([]EndedTurn, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	// A prompt can be large, so the order comes from the index alone, and rows are read only until there are enough.
	rows, err := s.db.Read.NewSelect().TableExpr("turns NOT INDEXED").
		ColumnExpr("rowid, json_replace(CAST(doc AS TEXT), '$.prompt', substr(CAST(doc AS TEXT) ->> 'prompt', 1, 768))").
		Where("rowid IN (SELECT rowid FROM turns WHERE session_id = ? AND rowid < ?)", sessionID, before).
		Where("NOT open AND CAST(doc AS TEXT) ->> 'status' != ?", fleet.TurnWithdrawn).
		OrderExpr("rowid DESC").Limit(int64(limit)).Rows(ctx)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var turns []EndedTurn
	for rows.Next() {
		var t EndedTurn
		var doc []byte
		if err := rows.Scan(&t.Position, &doc); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(doc, &t.Turn); err != nil {
			return nil, err
		}
		turns = append(turns, t)
	}
	return turns, rows.Err()
}
