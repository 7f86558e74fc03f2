package hoststore

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store"
)

// Session is a stored session.
type Session struct {
	fleet.Session
	Position int64 `json:"-"` // its place in lists
	Seq      int64 `json:"-"` // the last event folded in

	Holder      []byte        `json:"holder"` // the key of the machine that last started it, which may since have enrolled as another Node
	Epoch       int64         `json:"epoch"`
	LastCommand int64         `json:"lastCommand"`
	Ready       wire.Ready    `json:"ready"`              // zero until it has reached its agent
	Prompted    bool          `json:"prompted,omitempty"` // its agent has a conversation to load
	History     *wire.History `json:"history,omitempty"`  // set until its transcript has all that was said outside Fleet
	LeftAt      time.Time     `json:"leftAt,omitzero"`    // see [wire.Start]
	Exit        *wire.Exit    `json:"exit,omitempty"`     // its keeper's last word in this epoch
	Awaits      string        `json:"awaits,omitempty"`   // the turn whose attachments its keeper has asked for
	AutoResume  bool          `json:"autoResume,omitempty"`
	Alert       *Alert        `json:"alert,omitempty"`

	Seed     Seed          `json:"seed,omitzero"`
	Openings []string      `json:"openings,omitempty"` // the starts of its first prompts and its latest
	Spending Spending      `json:"spending,omitzero"`
	Account  []fleet.Meter `json:"account,omitempty"`
}

// Alert is something about a session that a person has yet to see.
type Alert struct {
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}

// Turn is a stored turn.
type Turn struct {
	fleet.Turn
	Shown      bool `json:"shown,omitempty"`      // its prompt is in the transcript
	Cancelling bool `json:"cancelling,omitempty"` // a cancel was accepted
	Own        bool `json:"own,omitempty"`        // the agent began it

	EndID  int64         `json:"endId,omitempty"` // the entry that ends it
	Tokens *fleet.Tokens `json:"tokens,omitempty"`
	Cost   float64       `json:"cost,omitempty"`

	Files    []wire.File `json:"files,omitempty"`
	Stash    string      `json:"stash,omitempty"`    // the name of the file, beside the database, that holds their bytes
	Uploaded bool        `json:"uploaded,omitempty"` // its keeper has them
}

// Spent reports whether the turn has no more need of its Stash.
func (t Turn) Spent() bool { return t.Uploaded || !t.Open() }

// Open reports whether the turn can still change.
func (t Turn) Open() bool {
	return t.Status == fleet.TurnQueued || t.Status == fleet.TurnRunning || t.Status == fleet.TurnUndelivered
}

// Record is a session with everything of it that is still open.
type Record struct {
	Session
	Turns     []Turn
	Approvals []fleet.Approval
	Questions []fleet.Question
	Commands  []wire.Command // not yet known to be applied, in order
	Controls  fleet.Controls
}

// Record reads one session's record.
func (s *Store) Record(ctx context.Context, id string) (Record, error) {
	session, err := first(sessions(ctx, s.from("sessions").Where("id = ?", store.Text(id))))
	if err != nil {
		return Record{}, err
	}
	turns, turnsErr := docs[Turn](ctx, s.from("turns").Where("session_id = ? AND open", id))
	approvals, approvalsErr := docs[fleet.Approval](ctx, s.from("approvals").Where("session_id = ? AND pending = 1", id))
	questions, questionsErr := docs[fleet.Question](ctx, s.from("questions").Where("session_id = ? AND pending = 1", id))
	commands, commandsErr := docs[wire.Command](ctx, s.from("commands").Where("session_id = ?", id).Order("number"))
	controls, controlsErr := first(docs[fleet.Controls](ctx, s.from("controls").Where("session_id = ?", id)))
	if errors.Is(controlsErr, ErrNoRow) {
		controlsErr = nil
	}
	return Record{session, turns, approvals, questions, commands, controls}, errors.Join(turnsErr, approvalsErr, questionsErr, commandsErr, controlsErr)
}

// Sessions lists sessions, newest first, from before a position if it is not 0.
func (s *Store) Sessions(ctx context.Context, filter fleet.SessionFilter, before int64, limit int) ([]Session, error) {
	query := s.from("sessions").Order("position DESC").Limit(int64(limit))
	if before != 0 {
		query.Where("position < ?", before)
	}
	if filter.WorkspaceID != "" {
		query.Where("workspace_id = ?", store.Text(filter.WorkspaceID))
	}
	if filter.NodeID != "" {
		query.Where("node_id = ?", store.Text(filter.NodeID))
	}
	if filter.WorktreeID != "" {
		query.Where("worktree_id = ?", store.Text(filter.WorktreeID))
	}
	if filter.Live {
		query.Where("live")
	}
	if match := strings.ToLower(filter.Match); match != "" {
		query.Where("name = ? OR (id >= ? AND id < ?)", []byte(match), store.Text(match), store.Text(match+"~"))
	}
	return sessions(ctx, query)
}

// Live lists every session that has not ended.
func (s *Store) Live(ctx context.Context) ([]Session, error) {
	return sessions(ctx, s.from("sessions").Where("live"))
}

// Flagged lists the sessions that have an alert or are due to resume by themselves, newest first.
func (s *Store) Flagged(ctx context.Context) ([]Session, error) {
	return sessions(ctx, s.from("sessions").Where("attention").Order("position DESC"))
}

func sessions(ctx context.Context, query *bun.SelectQuery) ([]Session, error) {
	var rows []struct {
		Position, Rank, Seq, ActiveAt int64
		WorkspaceID                   string
		Doc                           []byte
	}
	if err := query.Column("position", "rank", "workspace_id", "seq", "active_at", "doc").Scan(ctx, &rows); err != nil {
		return nil, err
	}
	list := make([]Session, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Doc, &list[i]); err != nil {
			return nil, err
		}
		list[i].Position, list[i].Seq, list[i].ActiveAt = row.Position, row.Seq, time.UnixMilli(row.ActiveAt).UTC()
		list[i].Order, list[i].WorkspaceID = row.Rank, row.WorkspaceID
	}
	return list, nil
}

// Turn reads one turn.
func (s *Store) Turn(ctx context.Context, sessionID, id string) (Turn, error) {
	return first(docs[Turn](ctx, s.from("turns").Where("session_id = ? AND id = ?", sessionID, store.Text(id))))
}

// Stashes returns the name of each [Turn.Stash] that is not spent.
func (s *Store) Stashes(ctx context.Context) (names []string, err error) {
	err = s.from("turns").ColumnExpr("CAST(doc AS TEXT) ->> 'stash' AS name").
		Where("open AND name IS NOT NULL AND CAST(doc AS TEXT) ->> 'uploaded' IS NULL").Scan(ctx, &names)
	return names, err
}

// Approval reads one approval.
func (s *Store) Approval(ctx context.Context, id string) (fleet.Approval, error) {
	return first(docs[fleet.Approval](ctx, s.from("approvals").Where("id = ?", store.Text(id))))
}
