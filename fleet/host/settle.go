package host

import (
	"cmp"
	"context"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// settle ends a session whose processes are gone. However it ended, this is what
// closes the turns, approvals, questions and tool calls that it left open, in an epoch of the Host's own.
func (s *session) settle(ended wire.Ended) {
	if s.State.Ended() {
		return
	}
	exit := vetExit(*cmp.Or(s.Exit, &ended.Exit))
	if s.Stopping {
		exit = wire.Exit{Cause: wire.CauseStopped}
	}
	if ended.Survivors != "" { // stopped would be untrue
		exit = wire.Exit{Cause: wire.CauseFault, Message: "its Node cannot end all of its processes: " + sentence(ended.Survivors)}
	}
	s.follow(nil)
	s.online = false
	s.Epoch = max(s.Epoch, min(ended.Epoch, wire.MaxEpoch/2)) + 1
	s.host.catalog.withNode(s.NodeID, func(n *node) {
		delete(n.seats, s.id)
		s.host.publishNode(n)
		s.noteLeaving(n.link)
	})
	s.amend(func() {
		if ended.Damaged && s.Exit == nil { // the keeper's last word is its last event
			s.noteHole(s.nextSeq(), "its last events may be missing")
		}
		s.closeTools()
		s.closeWaiting()
		cutShort := s.closeTurns(exit)
		s.Stopping, s.HeldUp, s.Commands, s.ActiveAt = false, "", nil, s.host.now()
		if s.Setup != "" {
			s.Setup = fleet.SetupUnfinished
		}
		s.AutoResume = ended.Restart && (exit.Cause == wire.CauseNodeStopped || exit.Cause == wire.CauseNodeLost)
		if exit.Cause == wire.CauseStopped || exit.Cause == wire.CauseNodeStopped {
			s.fire(fleet.OnStopped)
		} else {
			s.fire(fleet.OnFailed)
			s.Error = exit.Message
		}
		s.happened(fleet.Activity{Kind: fleet.SessionEnded, At: s.host.now(), Result: string(s.State), Text: exit.Message})
		if exit.Cause != wire.CauseStopped && (cutShort || !s.AutoResume) && s.Alert == nil {
			s.Alert = &hoststore.Alert{Text: string(s.State) + ": " + exit.Message, At: s.host.now()}
		}
	})
	s.host.hub.resetAhead(s.id, s.Seq)
}

// closeTools ends the tool calls that had no result. It brings the entries of what is pending into memory too.
func (s *session) closeTools() {
	stored, err := s.host.store.UnfinishedEntries(context.WithoutCancel(s.host.ctx), s.id)
	if err != nil {
		s.host.log.Error("cannot read a session's unfinished entries", "session", s.id, "err", err)
	}
	s.recent.Load(stored...)
	for _, e := range s.recent.Entries() {
		if e.Tool != nil && !e.Tool.Status.Finished() {
			e.Tool = new(*e.Tool)
			e.Tool.Status = fleet.ToolCancelled
			s.put(s.nextSeq(), e)
		}
	}
}

// closeWaiting denies the approvals and cancels the questions that were pending.
// It goes by the record, since a Node can put something else in the place of an entry.
func (s *session) closeWaiting() {
	const reason = "The session ended."
	unconfirmed := s.Exit == nil // the keeper left no last word, so it may have passed on an answer unrecorded
	put := func(e fleet.Entry) {
		was, _ := s.recent.Entry(e.ID)
		e.At, e.TurnID = cmp.Or(was.At, e.At), was.TurnID
		s.put(s.nextSeq(), e)
	}
	for _, a := range s.Approvals {
		if a.Status == fleet.Pending {
			a.Status, a.Reason, a.DecidedAt, a.Always, a.Rev = fleet.Denied, reason, s.host.now(), nil, 0
			if unconfirmed && a.Decision == fleet.AllowOnce {
				a.Reason = "The session ended before its Node confirmed the allow. After a power cut there, the action may have run."
			}
			put(fleet.Entry{ID: a.EntryID, Kind: fleet.KindApproval, At: a.CreatedAt, Approval: &a})
		}
	}
	for _, q := range s.Questions {
		if q.Status == fleet.QuestionPending {
			q.Status, q.Reason, q.SettledAt, q.Rev = fleet.QuestionCancelled, reason, s.host.now(), 0
			if unconfirmed && q.Answer != nil && q.Answer.Action != fleet.ActionCancel {
				q.Reason = "The session ended before its Node confirmed that the agent had the answer."
			}
			put(fleet.Entry{ID: q.EntryID, Kind: fleet.KindQuestion, At: q.CreatedAt, Question: &q})
		}
	}
}

// closeTurns ends the running turns and sets the queued ones aside. It reports whether there were any.
func (s *session) closeTurns(exit wire.Exit) (cutShort bool) {
	running, queued := s.turnsIn(fleet.TurnRunning), s.turnsIn(fleet.TurnQueued)
	for _, t := range running {
		if !t.Shown {
			for _, e := range promptOf(t).Entries() {
				s.put(s.nextSeq(), e)
			}
		}
	}
	outcome := fleet.Interrupted
	if exit.Cause == wire.CauseStartFailed {
		outcome = fleet.Failed
	}
	for _, t := range running {
		s.put(s.nextSeq(), fleet.Entry{
			Kind: fleet.KindTurn, TurnID: t.ID, Outcome: outcome, Error: cmp.Or(exit.Message, "the session was stopped"),
		})
	}
	if len(running) == 0 && exit.Cause != wire.CauseStopped {
		level := fleet.LevelError
		if exit.Cause == wire.CauseNodeStopped {
			level = fleet.LevelInfo
		}
		s.put(s.nextSeq(), fleet.Entry{Kind: fleet.KindNotice, Level: level, Text: "The session ended: " + exit.Message})
	}
	for _, t := range queued {
		s.setStatus(t, fleet.TurnUndelivered)
	}
	return len(running)+len(queued) > 0
}
