package host

import (
	"context"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// How long the reply to a stop, cancel or deny waits for the disk. They hold without it.
const storeWait = 2 * time.Second

// progress is how far a session has come, in each of the ways that a commit covers.
type progress struct{ seq, rev, command, bytes int64 }

func (s *session) progress() progress { return progress{s.Seq, s.Rev, s.LastCommand, s.folded} }

// batch returns all that is not known to be committed, so that it makes up for any earlier batch that failed.
func (s *session) batch() hoststore.Batch {
	b := hoststore.Batch{
		Session: s.Session, Changed: s.Rev > s.saved.rev,
		Entries: s.recent.Since(s.saved.seq), FirstCommand: s.LastCommand + 1, Activity: slices.Clone(s.activity),
	}
	if s.Controls.Rev > s.saved.rev {
		b.Controls = new(s.Controls)
	}
	for _, t := range s.Turns {
		if t.Rev > s.saved.rev {
			b.Turns = append(b.Turns, t)
		}
	}
	for _, a := range s.Approvals {
		if a.Rev > s.saved.rev {
			b.Approvals = append(b.Approvals, a)
		}
	}
	for _, q := range s.Questions {
		if q.Rev > s.saved.rev {
			b.Questions = append(b.Questions, q)
		}
	}
	for _, a := range s.audits {
		b.Audits = append(b.Audits, a.Record)
	}
	for _, c := range s.Commands {
		b.FirstCommand = min(b.FirstCommand, c.Number)
		if c.Number > s.saved.command {
			b.Commands = append(b.Commands, c)
		}
	}
	return b
}

// save commits the session now, holding its lock throughout.
func (s *session) save() error {
	commits := &s.host.commits
	if err := commits.write(commits.add(s.batch())); err != nil {
		return err
	}
	s.markSaved(s.progress())
	return nil
}

func (s *session) markDirty(urgent bool) {
	if urgent || !s.dirty {
		s.dirty = true
		s.host.commits.schedule(s, urgent)
	}
}

// markSaved notes a commit. Its events can now be acknowledged, and its commands sent.
func (s *session) markSaved(p progress) {
	if p.rev < s.saved.rev || p.seq < s.saved.seq {
		return // a later commit got here first
	}
	s.host.commits.backlog.Add(s.saved.bytes - p.bytes)
	s.saved = p
	s.audits = slices.DeleteFunc(s.audits, func(a heldAudit) bool { return a.rev <= p.rev })
	s.recent.Forget(p.seq - 1) // the entry that changed last is the one that is likely to change next
	s.publishActivity()
	s.dropSpent()
	s.prune()
	s.notify()
}

// markFailed notes a commit that failed, and has it tried again.
func (s *session) markFailed() {
	if slices.ContainsFunc(s.Commands, func(c wire.Command) bool { return c.Prompt != nil && c.Number > s.saved.command }) {
		s.setStalled(true) // it reads as running, and its prompt cannot go yet
	}
	s.markDirty(false)
	s.notify()
}

func (s *session) setStalled(stalled bool) {
	if s.stalled != stalled {
		s.apply(func() { s.stalled = stalled })
	}
}

// prune lets go of the closed turns, approvals and questions that both the store and the watchers have.
func (s *session) prune() {
	done := min(s.saved.rev, s.published)
	s.Turns = slices.DeleteFunc(s.Turns, func(t hoststore.Turn) bool { return !t.Open() && t.Rev <= done })
	s.Approvals = slices.DeleteFunc(s.Approvals, func(a fleet.Approval) bool {
		settled := a.Status != fleet.Pending && a.Rev <= done
		if settled {
			s.host.unindexWaiting(a.ID)
		}
		return settled
	})
	s.Questions = slices.DeleteFunc(s.Questions, func(q fleet.Question) bool {
		settled := q.Status != fleet.QuestionPending && q.Rev <= done
		if settled {
			s.host.unindexWaiting(q.ID)
		}
		return settled
	})
}

// awaitStored gives the latest change a moment to reach the disk, so that a reply means that it will outlive a crash.
func (s *session) awaitStored(ctx context.Context) {
	rev := s.Rev
	s.await(ctx, storeWait, func() bool { return s.saved.rev >= rev || s.host.commits.failing.Load() })
}
