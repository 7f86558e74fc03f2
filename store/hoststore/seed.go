package hoststore

import (
	"context"
	"math"

	"github.com/agentfleet/agentfleet/fleet"
)

// Seed is what is left to do for a session that was made by compacting another.
type Seed struct {
	Summary string `json:"summary,omitempty"` // until its agent has it
	Link    bool   `json:"link,omitempty"`    // the other session has yet to name this one
	Stop    bool   `json:"stop,omitempty"`    // and is then to be stopped
}

// EndPrompts reads the entries that open a session's first prompt and its last few, newest first. It looks at no other.
func (s *Store) EndPrompts(ctx context.Context, sessionID string, last int) (first, latest []fleet.Entry, err error) {
	read := func(order string, limit int) ([]fleet.Entry, error) {
		query := s.db.Read.NewSelect().TableExpr("entries INDEXED BY entries_opening").ColumnExpr("id, seq, doc, text")
		entries, _, err := readEntries(ctx, query.Where("session_id = ? AND opens", sessionID).Order(order), limit, math.MaxInt)
		return entries, err
	}
	if first, err = read("id", 1); err == nil {
		latest, err = read("id DESC", last)
	}
	return first, latest, err
}
