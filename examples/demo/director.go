package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// enter starts a part's session, plays its past, and sets it going.
func (s *stage) enter(ctx context.Context, p *part) error {
	placementID, err := s.placement(ctx, p)
	if err != nil {
		return err
	}
	req := fleet.SessionRequest{PlacementID: placementID, Name: p.name, YOLO: &p.yolo}
	if p.role == offers {
		req.Worktree = new(fleet.WorktreeOptions)
	}
	session, err := s.host.CreateSession(ctx, req)
	if err != nil {
		return err
	}
	p.sessionID, p.rounds = session.ID, 0
	if _, err := s.host.UpdateSession(ctx, session.ID, fleet.SessionUpdate{Tags: p.tags}); err != nil {
		return err
	}
	for _, prompt := range p.prompts[:p.past] {
		if err := s.playPast(ctx, p, prompt); err != nil {
			return err
		}
	}
	switch p.role {
	case rests:
		return nil
	case offers:
		return s.leaveWork(ctx, p, session)
	case stopped:
		_, err := s.host.Stop(ctx, session.ID)
		return err
	}
	if err := s.cue(ctx, p); err != nil || p.role != asks {
		return err
	}
	return s.await(ctx, func() (bool, error) {
		session, err := s.host.Session(ctx, p.sessionID)
		return session.PendingApprovals+session.PendingQuestions > 0, err
	})
}

// playPast runs a turn to its end, and allows whatever it asks. Every later approval is the visitor's to answer.
func (s *stage) playPast(ctx context.Context, p *part, prompt string) error {
	turn, err := s.host.Prompt(ctx, p.sessionID, fleet.PromptRequest{Prompt: prompt})
	if err != nil {
		return err
	}
	return s.await(ctx, func() (bool, error) {
		waiting, err := s.host.Approvals(ctx, p.sessionID, fleet.PageRequest{})
		for _, approval := range waiting.Items {
			if err == nil && approval.Open() {
				_, err = s.host.Decide(ctx, approval.ID, fleet.DecisionRequest{Decision: fleet.AllowOnce})
			}
		}
		if err == nil {
			turn, err = s.host.Turn(ctx, p.sessionID, turn.ID)
		}
		return !turn.EndedAt.IsZero(), err
	})
}

// cue begins a part's next round.
func (s *stage) cue(ctx context.Context, p *part) error {
	prompts := p.prompts[p.past:]
	if p.role != asks {
		prompts = prompts[p.rounds%len(prompts):][:1]
	}
	p.rounds++
	for _, prompt := range prompts {
		turn, err := s.host.Prompt(ctx, p.sessionID, fleet.PromptRequest{Prompt: prompt})
		if err != nil {
			return err
		}
		p.lastTurn = turn.ID
	}
	return nil
}

// direct keeps the fleet moving until ctx ends.
func (s *stage) direct(ctx context.Context) {
	tick := time.NewTicker(s.tempo.breath / 2)
	defer tick.Stop()
	retryAt := map[*part]time.Time{}
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			for _, p := range s.parts {
				// A failure is the visitor's doing, such as a session or workspace that they deleted.
				if (p.role == works || p.role == asks) && now.After(retryAt[p]) && s.advance(ctx, p) != nil {
					retryAt[p] = now.Add(s.tempo.patience)
				}
			}
		}
	}
}

// advance gives a part more to do, unless it is busy or the visitor has just dealt with it.
func (s *stage) advance(ctx context.Context, p *part) error {
	if p.sessionID == "" {
		return s.enter(ctx, p)
	}
	session, err := s.host.Session(ctx, p.sessionID)
	if errors.Is(err, fleet.ErrNotFound) {
		return errors.Join(err, s.forget(p))
	}
	if err != nil || session.State != fleet.StateIdle && !session.State.Ended() {
		return err
	}
	rest := s.tempo.patience
	turn, err := s.host.Turn(ctx, p.sessionID, p.lastTurn)
	untouched := err == nil && turn.Status == fleet.TurnStatus(fleet.Completed) && session.ActiveAt.Sub(turn.EndedAt) < time.Second
	if p.role == works && session.State == fleet.StateIdle && untouched {
		rest = s.tempo.breath
	}
	switch {
	case time.Since(session.ActiveAt) < rest:
		return nil
	case p.rounds < s.tempo.rounds:
		return s.cue(ctx, p)
	}
	if _, err := s.host.Stop(ctx, p.sessionID); err != nil {
		return err
	}
	if err := s.host.DismissSession(ctx, p.sessionID); err != nil {
		return err
	}
	return errors.Join(s.forget(p), s.enter(ctx, p))
}

// forget removes the agent's memory of a part whose session is gone. Only the agent knows the file's name.
func (s *stage) forget(p *part) error {
	p.sessionID = ""
	files, err := os.ReadDir(s.memories())
	for _, file := range files {
		path := filepath.Join(s.memories(), file.Name())
		if memory, _ := os.ReadFile(path); bytes.Contains(memory, []byte(p.prompts[0])) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
