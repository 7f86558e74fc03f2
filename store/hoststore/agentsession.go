package hoststore

import (
	"context"

	"github.com/agentfleet/agentfleet/store"
)

// Keeping is a session that has one of a Node's agent sessions.
type Keeping struct {
	ID, AgentSessionID string
	Running            bool // Fleet's own agent has it open
}

// Keepings returns the sessions of a Node by the ids of their agent sessions.
func (s *Store) Keepings(ctx context.Context, nodeID string) (map[string]Keeping, error) {
	var rows []Keeping
	err := s.from("sessions").Column("id").
		ColumnExpr("CAST(doc AS TEXT) ->> '$.ready.agentSessionId' AS agent_session_id").
		ColumnExpr("live AND CAST(doc AS TEXT) ->> 'following' IS NULL AS running").
		Where("node_id = ? AND agent_session_id != ''", store.Text(nodeID)).Scan(ctx, &rows)
	byAgentSession := make(map[string]Keeping, len(rows))
	for _, row := range rows {
		byAgentSession[row.AgentSessionID] = row
	}
	return byAgentSession, err
}
