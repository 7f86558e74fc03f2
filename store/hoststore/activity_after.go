package hoststore

import (
	"context"
	"encoding/json"

	"github.com/agentfleet/agentfleet/fleet"
)

// ActivityAfter lists the timeline, oldest first, from after a position, and returns the position that it reached.
func (s *Store) ActivityAfter(ctx context.Context, after int64, limit int) ([]fleet.Activity, int64, error) {
	var rows []struct {
		Position int64
		Doc      []byte
	}
	err := s.db.Read.NewRaw("SELECT position, doc FROM activity WHERE position > ? ORDER BY position LIMIT ?", after, limit).Scan(ctx, &rows)
	if err != nil || len(rows) == 0 {
		return nil, after, err
	}
	list := make([]fleet.Activity, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Doc, &list[i]); err != nil {
			return nil, after, err
		}
	}
	return list, rows[len(rows)-1].Position, nil
}

// ActivityEnd returns the position of the timeline's newest line, or 0.
func (s *Store) ActivityEnd(ctx context.Context) (position int64, err error) {
	err = s.db.Read.NewRaw("SELECT coalesce(max(position), 0) FROM activity").Scan(ctx, &position)
	return position, err
}
