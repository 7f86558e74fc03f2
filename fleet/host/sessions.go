package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Session returns one session.
func (h *Host) Session(ctx context.Context, id string) (fleet.Session, error) {
	s, err := h.look(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	return s.view(), nil
}

// Sessions lists sessions, newest first.
func (h *Host) Sessions(ctx context.Context, filter fleet.SessionFilter, req fleet.PageRequest) (fleet.Page[fleet.Session], error) {
	page := fleet.Page[fleet.Session]{Items: []fleet.Session{}}
	before, err := req.Position()
	if err != nil {
		return page, err
	}
	rows, err := h.store.Sessions(ctx, filter, before, req.Size()+1)
	if err != nil {
		return page, err
	}
	if len(rows) > req.Size() {
		rows = rows[:req.Size()]
		page.Next = strconv.FormatInt(rows[len(rows)-1].Position, 10)
	}
	for _, row := range rows {
		view, err := h.current(ctx, row)
		switch {
		case errors.Is(err, fleet.ErrNotFound): // dismissed just now
		case err != nil:
			return page, err
		case !filter.Live || !view.State.Ended():
			page.Items = append(page.Items, view)
		}
	}
	return page, nil
}

// current returns a stored session as it is now, since memory may be ahead of its row.
func (h *Host) current(ctx context.Context, row hoststore.Session) (fleet.Session, error) {
	h.mu.Lock()
	inMemory := h.sessions[row.ID] != nil
	h.mu.Unlock()
	if inMemory || !row.State.Ended() {
		return h.Session(ctx, row.ID)
	}
	return h.viewOf(row), nil
}

// UpdateSession sets a session's name, its tags, or both.
func (h *Host) UpdateSession(ctx context.Context, id string, req fleet.SessionUpdate) (fleet.Session, error) {
	name, err := optionalName("session", *cmp.Or(req.Name, new("")))
	if err != nil {
		return fleet.Session{}, err
	}
	tags, err := cleanTags(req.Tags)
	if err != nil {
		return fleet.Session{}, err
	}
	s, err := h.open(ctx, id)
	if err != nil {
		return fleet.Session{}, err
	}
	defer s.close()
	err = s.commit(func() {
		if req.Name != nil {
			s.Name = name
			s.audit(h.act(ctx), "session.renamed", "Named")
		}
		if req.Tags != nil {
			s.Tags = tags
			s.audit(h.act(ctx), "session.tagged", fmt.Sprintf("Set the tags %q on", tags))
		}
	})
	return s.view(), err
}

// DismissSession deletes an ended session and its transcript, even a resumable one.
func (h *Host) DismissSession(ctx context.Context, id string) error {
	s, err := h.open(ctx, id)
	if err != nil {
		return err
	}
	defer s.close()
	if !s.State.Ended() {
		return fleet.Errorf(fleet.ErrInUse, "the session is live; stop it first")
	}
	return s.remove(ctx)
}

// ClearEnded deletes the ended sessions that can never be resumed, with their transcripts.
// It spares those that wait only for their workspace to be unarchived or their worktree restored.
func (h *Host) ClearEnded(ctx context.Context) (cleared fleet.Cleared, err error) {
	for req := (fleet.PageRequest{Limit: fleet.MaxPageSize}); ; {
		page, err := h.Sessions(ctx, fleet.SessionFilter{}, req)
		if err != nil {
			return cleared, err
		}
		var over []string
		for _, view := range page.Items {
			if view.State.Ended() && !view.Resumable {
				over = append(over, view.ID)
			}
		}
		h.eachSession(over, func(s *session) {
			if err == nil && s.State.Ended() && h.neverResumes(s.Session) != "" {
				if err = s.remove(ctx); err == nil {
					cleared.Removed++
				}
			}
		})
		if req.Cursor = page.Next; err != nil || req.Cursor == "" {
			return cleared, err
		}
	}
}

func (s *session) remove(ctx context.Context) error {
	h, before := s.host, s.clone()
	s.audit(h.act(ctx), "session.deleted", "Deleted")
	b := s.batch()
	b.Delete = true
	if err := h.commits.write(h.commits.add(b)); err != nil {
		s.record = before
		return err
	}
	for _, t := range s.Turns {
		h.stash.drop(t.Stash)
	}
	s.activity = nil
	s.markSaved(s.progress())
	poke(h.deleted)
	h.signals.replace(s.id, nil)
	h.hub.change(fleet.ResourceSession, s.id, nextRev(s.Rev), nil)
	s.unlink()
	h.forgetInWorktree(s.WorktreeID, s.id)
	s.exists, s.loaded, s.recent = false, false, fleet.Transcript{}
	return nil
}
