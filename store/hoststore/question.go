package hoststore

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
)

// Question reads one question.
func (s *Store) Question(ctx context.Context, id string) (fleet.Question, error) {
	return first(docs[fleet.Question](ctx, s.from("questions").Where("id = ?", store.Text(id))))
}

func (t *Tx) putQuestion(q fleet.Question) {
	t.exec(`INSERT INTO questions (id, session_id, pending, doc) VALUES (?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET pending = excluded.pending, doc = excluded.doc`,
		q.ID, q.SessionID, q.Status == fleet.QuestionPending, t.doc(q))
}
