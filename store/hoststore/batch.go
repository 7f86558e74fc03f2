package hoststore

import (
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/auditstore"
)

// Batch is what has changed in one session since its last commit. Writing it
// again changes nothing, and its cursor is stored with the entries that it covers.
type Batch struct {
	Session   Session
	Changed   bool // more of Session than its cursor has changed
	Turns     []Turn
	Approvals []fleet.Approval
	Questions []fleet.Question
	Entries   []fleet.Entry
	Controls  *fleet.Controls
	Activity  []fleet.Activity
	Audits    []auditstore.Record // each with its Once

	Commands     []wire.Command // new ones
	FirstCommand int64          // those below this number are done with

	Delete bool // remove the session and all that belongs to it instead
}

// Write adds a batch to the transaction.
func (t *Tx) Write(b Batch) {
	for _, r := range b.Audits {
		t.Audit(r)
	}
	s := b.Session
	switch {
	case b.Delete:
		t.exec("DELETE FROM sessions WHERE id = ?", s.ID)
		t.store.head.Deleted = t.stamp()
		return
	case b.Changed:
		// Setting an indexed column costs a page of the log for its index, even if the value is the same.
		name, live, attention := []byte(strings.ToLower(s.Name)), !s.State.Ended(), s.Alert != nil || s.AutoResume
		// Its placement may have been refiled while a new session's Node was being asked.
		t.exec(`INSERT INTO sessions (id, placement_id, workspace_id, rank, node_id, name, live, attention, seq, active_at, doc, worktree_id)
			VALUES (?1, ?2, coalesce((SELECT workspace_id FROM placements WHERE id = ?2), ?3), ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, nullif(?12, ''))
			ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, active_at = excluded.active_at, doc = excluded.doc`,
			s.ID, s.PlacementID, s.WorkspaceID, s.Order, s.NodeID, name, live, attention, s.Seq, s.ActiveAt.UnixMilli(), t.doc(s), s.WorktreeID)
		t.exec("UPDATE sessions SET name = ?2, live = ?3, attention = ?4 WHERE id = ?1 AND (name, live, attention) != (?2, ?3, ?4)",
			s.ID, name, live, attention)
		t.exec("DELETE FROM commands WHERE session_id = ? AND number < ?", s.ID, b.FirstCommand)
	default:
		t.exec("UPDATE sessions SET seq = ?, active_at = ? WHERE id = ?", s.Seq, s.ActiveAt.UnixMilli(), s.ID)
	}
	for _, c := range b.Commands {
		t.exec("INSERT OR IGNORE INTO commands (session_id, number, doc) VALUES (?, ?, ?)", s.ID, c.Number, t.doc(c))
	}
	for _, turn := range b.Turns {
		t.exec(`INSERT INTO turns (session_id, id, open, doc) VALUES (?, ?, ?, ?)
			ON CONFLICT (session_id, id) DO UPDATE SET open = excluded.open, doc = excluded.doc`, s.ID, turn.ID, turn.Open(), t.doc(turn))
	}
	for _, a := range b.Approvals {
		t.exec(`INSERT INTO approvals (id, session_id, pending, doc) VALUES (?, ?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET pending = excluded.pending, doc = excluded.doc`,
			a.ID, s.ID, a.Status == fleet.Pending, t.doc(a))
	}
	for _, q := range b.Questions {
		t.putQuestion(q)
	}
	if b.Controls != nil {
		t.exec("INSERT OR REPLACE INTO controls (session_id, doc) VALUES (?, ?)", s.ID, t.doc(b.Controls))
	}
	for _, a := range b.Activity {
		t.putActivity(a)
	}
	t.putEntries(s.ID, b.Entries)
}
