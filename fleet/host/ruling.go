package host

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/policy"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// judge returns what some rules make of an approval of a session, with each rule named in full.
func (c *catalog) judge(rules policy.Set, a fleet.Approval, s fleet.Session, opinion fleet.Opinion) (*fleet.Ruling, []fleet.RuleRequest) {
	ruling, always := rules.Decide(policy.Request{Approval: a, WorkspaceID: s.WorkspaceID, NodeID: s.NodeID, Opinion: opinion})
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, ref := range ruling.Rules {
		r, _ := rules.Rule(ref.ID)
		ruling.Rules[i].Text = c.ruleText(r.RuleRequest)
	}
	return &ruling, always
}

// ruleOnArrival judges a new approval before anyone is shown it, and writes the result into it.
// It lets go of the lock while a decider thinks, so after an error the event must be sent again.
func (s *session) ruleOnArrival(a *fleet.Approval, seq int64) error {
	if !s.awaitsRuling(a) || !s.follower.stillWaits(a.EntryID, seq) {
		return nil
	}
	c := &s.host.catalog
	c.withNode(s.NodeID, func(n *node) {
		if a.Resolved == nil {
			a.Resolved = policy.Locate(*a, policy.Machine{OS: n.OS, Folder: s.LocalPath})
			a.Resolved.Doubt = "Its Node did not say where its paths lead."
		}
		a.Resolved.OS = n.OS
	})
	a.Ruling, a.Always = c.judge(c.ruleSet(), *a, s.Session.Session, fleet.Opinion{})
	if s.host.cfg.Decider != nil && a.Ruling.Effect != fleet.EffectDeny {
		f, view, asked := s.follower, s.view(), *a
		s.mu.Unlock()
		opinion := s.host.consult(f.ctx, asked, view)
		s.mu.Lock()
		if s.follower != f || f.ctx.Err() != nil {
			return errors.New("its link ended while the decider was being asked")
		}
		if a.Ruling, a.Always = nil, nil; !s.awaitsRuling(a) {
			return nil
		}
		a.Ruling, a.Always = c.judge(c.ruleSet(), *a, s.Session.Session, opinion) // the rules may have changed meanwhile
	}
	if decision, by := verdictOf(a.Ruling); decision != "" {
		a.Decision, a.DecidedBy, a.DecidedAt = decision, by.Name, s.host.now()
	}
	return nil
}

// awaitsRuling is false where the keeper is about to settle an approval itself.
func (s *session) awaitsRuling(a *fleet.Approval) bool {
	return a.Open() && !s.YOLO && !s.Stopping && s.State != fleet.StateCancelling
}

// stillWaits reports whether the approval that an event asks for can be answered. One that is replayed
// from a journal may have been settled since, and an answer to it would be on record for nothing.
func (f *follower) stillWaits(entryID, seq int64) bool {
	return f != nil && f.attached != nil && (seq > f.attached.Seq || slices.Contains(f.attached.Waiting, entryID))
}

// verdictOf returns the answer that a ruling gives, if it gives one, and who is on record for it.
func verdictOf(r *fleet.Ruling) (decision fleet.Decision, by fleet.Principal) {
	by = fleet.Principal{Name: "the decider", Via: fleet.ViaRule}
	if len(r.Rules) > 0 {
		by.ID, by.Name = r.Rules[0].ID, "a rule"
	}
	return map[fleet.Effect]fleet.Decision{fleet.EffectAllow: fleet.AllowOnce, fleet.EffectDeny: fleet.Deny}[r.Effect], by
}

// carryOut answers an approval if its ruling does. Like any allow, this one is sent only once it is stored.
func (r *record) carryOut(a *fleet.Approval, now act) {
	if decision, by := verdictOf(a.Ruling); decision != "" {
		r.answer(a, decision, act{by, now.at})
	}
}

// keepAnswer gives a later version of an approval, which may be a Node's, what only the Host may say of it.
func keepAnswer(a, have *fleet.Approval) {
	if have.Ruling != nil && have.Ruling.Effect != fleet.EffectAsk { // its rules are on record for this call, and for no other
		status, reason, at := a.Status, a.Reason, a.DecidedAt
		*a = *have
		a.Status, a.Reason, a.DecidedAt, a.Rev = status, reason, cmp.Or(at, have.DecidedAt), 0
	}
	a.Decision, a.DecidedBy, a.Ruling, a.Always = have.Decision, have.DecidedBy, have.Ruling, nil
	if a.Open() {
		a.Always = have.Always
	}
}

// reconsider judges the waiting approvals again, after a change to the rules. It takes every session
// in memory, since one that is judging an approval by the old rules is not yet listed as waiting.
func (h *Host) reconsider() {
	h.mu.Lock()
	sessions := slices.Collect(maps.Values(h.sessions))
	h.mu.Unlock()
	for _, s := range sessions {
		s.mu.Lock()
		s.reconsider()
		s.mu.Unlock()
	}
}

func (s *session) reconsider() {
	c := &s.host.catalog
	for _, waiting := range slices.Clone(s.Approvals) {
		if waiting.Ruling == nil || !s.awaitsRuling(&waiting) || !s.host.now().Before(waiting.ExpiresAt) {
			continue
		}
		ruling, always := c.judge(c.ruleSet(), waiting, s.Session.Session, waiting.Ruling.Opinion)
		if reflect.DeepEqual(ruling, waiting.Ruling) && slices.Equal(always, waiting.Always) {
			continue
		}
		s.apply(func() {
			a := s.approval(waiting.ID)
			a.Ruling, a.Always, a.Rev = ruling, always, s.touch()
			s.carryOut(a, act{at: s.host.now()})
		})
	}
}

// saveAlways saves the rules that come with a person's allow, if they would have spared the question.
func (s *session) saveAlways(by act, a fleet.Approval, reqs []fleet.RuleRequest) error {
	if len(reqs) > fleet.MaxAlways {
		return fleet.Errorf(fleet.ErrTooLarge, "one answer can save at most %d rules", fleet.MaxAlways)
	}
	c := &s.host.catalog
	rules := c.ruleSet()
	for _, req := range reqs {
		req, err := policy.Clean(req)
		if err != nil {
			return err
		}
		if req.Effect != fleet.EffectAllow {
			return fleet.Errorf(fleet.ErrInvalid, "only a rule that allows can be saved with an answer; create this one by itself")
		}
		rules = rules.With(fleet.Rule{ID: fleet.NewID(), RuleRequest: req})
	}
	if ruling, _ := c.judge(rules, a, s.Session.Session, fleet.Opinion{}); ruling.Effect != fleet.EffectAllow {
		return fleet.Errorf(fleet.ErrInvalid, "this would still ask next time, so nothing was saved or answered. %s", ruling.Why())
	}
	_, err := s.host.addRules(by, reqs...)
	return err
}

// vetCall bounds what rules read of an approval, and takes out what is not a Node's to say.
func vetCall(a *fleet.Approval) {
	a.Ruling, a.Always = nil, nil
	if len(a.Cwd) > fleet.MaxPathBytes {
		a.Cwd, a.Truncated = wire.Prefix(a.Cwd, fleet.MaxPathBytes), true
	}
	r := a.Resolved
	if r == nil {
		return
	}
	r.OS, r.Doubt = oneLine(r.OS, maxWord), oneLine(r.Doubt, maxWord)
	long := func(path string) bool { return len(path) > fleet.MaxPathBytes }
	for _, list := range [][]fleet.Target{{r.Folder, r.Home}, r.Dirs, r.Paths, r.Named} {
		if len(list) > fleet.MaxTargets || slices.ContainsFunc(list, func(t fleet.Target) bool {
			return long(t.Path) || long(t.Real) || len(t.Via) > fleet.MaxLinks || slices.ContainsFunc(t.Via, long)
		}) {
			a.Resolved = nil
		}
	}
}
