package hoststore

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
)

// Comment is a stored comment.
type Comment struct {
	fleet.Comment
	Blob   string `json:"blob,omitempty"`   // the content that its lines are counted in
	Traced string `json:"traced,omitempty"` // the revision in which they were last looked for
}

// Comments reads a worktree's comments, oldest first.
func (s *Store) Comments(ctx context.Context, worktreeID string) ([]Comment, error) {
	return docs[Comment](ctx, s.from("comments").Where("worktree_id = ?", store.Text(worktreeID)).Order("position"))
}

// PutComment creates or replaces a comment.
func (t *Tx) PutComment(c Comment) {
	t.exec("INSERT INTO comments (id, worktree_id, revision, doc) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc",
		c.ID, c.WorktreeID, c.Revision, t.doc(c))
}

// DeleteComment deletes a comment.
func (t *Tx) DeleteComment(id string) { t.exec("DELETE FROM comments WHERE id = ?", id) }

// Verdicts reads a worktree's verdicts, newest first.
func (s *Store) Verdicts(ctx context.Context, worktreeID string) ([]fleet.Verdict, error) {
	return docs[fleet.Verdict](ctx, s.from("verdicts").Where("worktree_id = ?", store.Text(worktreeID)).Order("position DESC"))
}

// Verdict reads one verdict.
func (s *Store) Verdict(ctx context.Context, id string) (fleet.Verdict, error) {
	return first(docs[fleet.Verdict](ctx, s.from("verdicts").Where("id = ?", store.Text(id))))
}

// AddVerdict adds a verdict, and drops those of its worktree that are past [fleet.KeptVerdicts].
func (t *Tx) AddVerdict(v fleet.Verdict) {
	t.exec("INSERT OR REPLACE INTO verdicts (id, worktree_id, revision, doc) VALUES (?, ?, ?, ?)", v.ID, v.WorktreeID, v.Revision, t.doc(v))
	t.exec("DELETE FROM verdicts WHERE position IN (SELECT position FROM verdicts WHERE worktree_id = ? ORDER BY position DESC LIMIT -1 OFFSET ?)",
		v.WorktreeID, fleet.KeptVerdicts)
}

// ReviewedRevisions reads the revisions of a worktree that have a comment or a verdict.
func (s *Store) ReviewedRevisions(ctx context.Context, worktreeID string) (revisions []string, err error) {
	err = s.db.Read.NewRaw("SELECT revision FROM comments WHERE worktree_id = ?0 UNION SELECT revision FROM verdicts WHERE worktree_id = ?0",
		store.Text(worktreeID)).Scan(ctx, &revisions)
	return revisions, err
}

// Intent is a verdict that is being carried out. It is stored first, so that after a crash the Host can find out whether it was.
// A worktree has at most one of each kind.
type Intent struct {
	Verdict  fleet.Verdict   `json:"verdict"`
	By       fleet.Principal `json:"by"`
	Comments []string        `json:"comments,omitempty"` // the ids of those in the prompt
	PushBase bool            `json:"pushBase,omitempty"`
}

// Intent reads a worktree's intent of one kind.
func (s *Store) Intent(ctx context.Context, worktreeID string, kind fleet.VerdictKind) (Intent, error) {
	return first(docs[Intent](ctx, s.from("intents").Where("worktree_id = ? AND kind = ?", store.Text(worktreeID), kind)))
}

// Intents reads every intent.
func (s *Store) Intents(ctx context.Context) ([]Intent, error) {
	return docs[Intent](ctx, s.from("intents"))
}

// PutIntent creates or replaces an intent.
func (t *Tx) PutIntent(i Intent) {
	t.exec("INSERT OR REPLACE INTO intents (worktree_id, kind, doc) VALUES (?, ?, ?)", i.Verdict.WorktreeID, i.Verdict.Kind, t.doc(i))
}

// DeleteIntent deletes an intent.
func (t *Tx) DeleteIntent(i Intent) {
	t.exec("DELETE FROM intents WHERE worktree_id = ? AND kind = ?", i.Verdict.WorktreeID, i.Verdict.Kind)
}
