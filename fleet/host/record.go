package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// record is the state of one session and the rules by which it changes. It does
// no I/O and reads no lock. Each change raises Rev, which is how the committer
// and the watchers find what is new. Closed turns and approvals stay until committed.
type record struct {
	hoststore.Record
	audits   []heldAudit
	activity []fleet.Activity
}

func (r *record) clone() record {
	c := *r
	c.Turns, c.Approvals, c.Commands = slices.Clone(r.Turns), slices.Clone(r.Approvals), slices.Clone(r.Commands)
	c.Questions = slices.Clone(r.Questions)
	c.audits, c.activity = slices.Clone(r.audits), slices.Clone(r.activity)
	return c
}

func (r *record) touch() int64 {
	r.Rev = nextRev(r.Rev)
	return r.Rev
}

func (r *record) fire(trigger fleet.Trigger) { r.State, _ = r.State.Next(trigger) }

func (r *record) command(c wire.Command) {
	r.LastCommand++
	c.Number = r.LastCommand
	r.Commands = append(r.Commands, c)
}

// begin starts a new epoch, for a new session or a resumed one.
func (r *record) begin(epoch int64) {
	r.Epoch, r.LastCommand = epoch, wire.EpochBase(epoch)
	r.Error, r.Exit, r.AutoResume, r.Awaits = "", nil, false, ""
	r.fire(fleet.OnResume)
	start := &wire.Start{Agent: r.Agent, Path: r.LocalPath, WorktreeID: r.WorktreeID, YOLO: r.YOLO, History: r.History, Follow: r.Following}
	if r.Prompted { // agents cannot load a session that was never prompted, and there is nothing in it
		start.AgentSessionID, start.LeftAt = r.Ready.AgentSessionID, r.LeftAt
	}
	r.command(wire.Command{Start: start})
}

func (r *record) turn(id string) *hoststore.Turn {
	if i := slices.IndexFunc(r.Turns, func(t hoststore.Turn) bool { return t.ID == id }); i >= 0 {
		return &r.Turns[i]
	}
	return nil
}

// turnsIn returns the turns that have one of the statuses, in the order of the queue.
func (r *record) turnsIn(statuses ...fleet.TurnStatus) []*hoststore.Turn {
	var turns []*hoststore.Turn
	for i := range r.Turns {
		if slices.Contains(statuses, r.Turns[i].Status) {
			turns = append(turns, &r.Turns[i])
		}
	}
	slices.SortFunc(turns, func(a, b *hoststore.Turn) int { return cmp.Compare(a.Order, b.Order) })
	return turns
}

func (r *record) setStatus(t *hoststore.Turn, status fleet.TurnStatus) {
	t.Status, t.Rev = status, r.touch()
}

func (r *record) withdraw(t *hoststore.Turn, a act) {
	r.setStatus(t, fleet.TurnWithdrawn)
	r.audit(a, "turn.withdrawn", "Withdrew the turn "+t.ID+" from")
}

// checkRoom fails if the queue cannot take a turn, in place of any that has its id.
func (r *record) checkRoom(turn hoststore.Turn) error {
	prompts, bytes, attached := 1, len(turn.Prompt), wire.Length(turn.Files)
	for _, t := range r.turnsIn(fleet.TurnQueued, fleet.TurnUndelivered) {
		if t.ID != turn.ID {
			prompts, bytes, attached = prompts+1, bytes+len(t.Prompt), attached+wire.Length(t.Files)
		}
	}
	if prompts > fleet.MaxQueue || bytes > fleet.MaxQueueBytes || attached > fleet.MaxQueueAttachments {
		return fleet.Errorf(fleet.ErrQueueFull, "the session's queue is full (%d prompts, %d MiB of text, or %d MiB of attachments); wait, or withdraw some",
			fleet.MaxQueue, fleet.MaxQueueBytes>>20, fleet.MaxQueueAttachments>>20)
	}
	return nil
}

// addPrompt queues a person's prompt. If a cancel holds the queue, this prompt is
// most likely the correction, so it goes first and the rest follow.
func (r *record) addPrompt(t hoststore.Turn, a act) {
	r.audit(a, "turn.sent", "Sent the turn "+t.ID+" to")
	t.SessionID, t.CreatedAt = r.ID, a.at
	r.Turns = append(r.Turns, t)
	r.enqueue(r.turn(t.ID), r.QueueHeld)
	r.titleAfter(t)
}

func (r *record) enqueue(t *hoststore.Turn, first bool) {
	r.setStatus(t, fleet.TurnQueued)
	t.Order = t.Rev
	if first {
		t.Order = -t.Rev
	}
	r.QueueHeld, r.Alert = false, nil
}

func (r *record) release(t *hoststore.Turn, a act) {
	r.enqueue(t, true)
	r.audit(a, "turn.released", "Released the turn "+t.ID+" of")
}

func (r *record) sendNow(t *hoststore.Turn, a act) {
	r.cancel("", a)
	r.release(t, a)
}

// dispatch hands the next queued prompt to the agent, if the agent is free for it.
func (r *record) dispatch() {
	queue := r.turnsIn(fleet.TurnQueued)
	if len(queue) == 0 || r.QueueHeld || r.Stopping || r.Exit != nil || r.History != nil || r.Setup != "" { // history and a set-up go first
		return
	}
	if next, free := r.State.Next(fleet.OnTurn); free {
		r.State = next
		r.setStatus(queue[0], fleet.TurnRunning)
		r.command(wire.Command{Prompt: new(r.seeded(queue[0]))})
	}
}

// beginOwnTurn notes a turn that the agent started by itself. A prompt that was
// already on its way waits behind it in the keeper, so for a moment two turns run.
func (r *record) beginOwnTurn(id string, now time.Time) {
	if r.turn(id) == nil {
		r.Turns = append(r.Turns, hoststore.Turn{Turn: fleet.Turn{ID: id, SessionID: r.ID, CreatedAt: now}, Shown: true, Own: true})
		r.setStatus(r.turn(id), fleet.TurnRunning)
		r.fire(fleet.OnTurn)
	}
}

// endTurn applies the entry that ends a turn.
func (r *record) endTurn(end *fleet.Entry) {
	t := r.turn(end.TurnID)
	if t == nil || t.Status != fleet.TurnRunning {
		return
	}
	t.Error, t.EndedAt, t.EndID, t.Tokens = end.Error, end.At, end.ID, end.Tokens
	r.setStatus(t, fleet.TurnStatus(end.Outcome))
	r.happened(fleet.Activity{Kind: fleet.TurnEnded, At: end.At, Result: string(end.Outcome), Text: end.Error, EntryID: end.ID})
	if !t.Own {
		r.LastOutcome = end.Outcome
	}
	if used, sum := end.Tokens, &r.Usage.Tokens; used != nil {
		sum.Input, sum.Output, sum.Cached = count(sum.Input+used.Input), count(sum.Output+used.Output), count(sum.Cached+used.Cached)
	} else {
		r.Usage.Uncounted++
	}
	r.fire(fleet.OnTurnEnded)
	for _, other := range r.turnsIn(fleet.TurnRunning) {
		r.fire(fleet.OnTurn)
		if other.Cancelling {
			r.fire(fleet.OnCancel)
		}
	}
}

// cancel cancels the running turn, or only the one with the given id.
func (r *record) cancel(turnID string, a act) {
	running := slices.DeleteFunc(r.turnsIn(fleet.TurnRunning), func(t *hoststore.Turn) bool { return turnID != "" && t.ID != turnID })
	if r.Stopping || turnID != "" && len(running) == 0 {
		return
	}
	r.QueueHeld = len(r.turnsIn(fleet.TurnQueued)) > 0
	for _, t := range running {
		if !t.Cancelling {
			t.Cancelling, t.Rev = true, r.touch()
			r.command(wire.Command{Cancel: &wire.Cancel{TurnID: t.ID}})
			r.audit(a, "turn.cancelled", "Cancelled the turn "+t.ID+" of")
		}
		r.fire(fleet.OnCancel)
	}
	r.denyOpen(a)
	r.cancelQuestions(a)
}

// stop voids every command that is still on its way, and sends Stop in their place.
func (r *record) stop(a act) {
	if r.AutoResume || r.Alert != nil || !r.State.Ended() && !r.Stopping {
		r.audit(a, "session.stopped", "Stopped")
	}
	r.AutoResume, r.Alert = false, nil
	if r.State.Ended() || r.Stopping {
		return
	}
	r.denyOpen(a)
	r.cancelQuestions(a)
	r.Stopping, r.Commands = true, nil
	r.command(wire.Command{Stop: &wire.Exit{Cause: wire.CauseStopped}})
}

func (r *record) approval(id string) *fleet.Approval {
	if i := slices.IndexFunc(r.Approvals, func(a fleet.Approval) bool { return a.ID == id }); i >= 0 {
		return &r.Approvals[i]
	}
	return nil
}

func (r *record) answer(a *fleet.Approval, decision fleet.Decision, answered act) {
	a.Decision, a.DecidedBy, a.DecidedAt, a.Rev = decision, answered.by.Name, answered.at, r.touch()
	a.Always = nil
	r.command(wire.Command{Decide: &wire.Decide{EntryID: a.EntryID, Decision: decision, ByRule: a.Ruled()}})
	r.auditDecision(answered, statusAfter(decision), a)
}

func statusAfter(decision fleet.Decision) fleet.ApprovalStatus {
	if decision == fleet.AllowOnce {
		return fleet.Allowed
	}
	return fleet.Denied
}

func (r *record) denyOpen(by act) {
	for i := range r.Approvals {
		if a := &r.Approvals[i]; a.Open() {
			r.answer(a, fleet.Deny, by)
		}
	}
}

// putApproval takes an approval as its entry now has it, and keeps an answer that came too late to count.
func (r *record) putApproval(a fleet.Approval, node act) {
	have := r.approval(a.ID)
	audited := have != nil && (have.Status == a.Status || have.Decision != "" && statusAfter(have.Decision) == a.Status)
	if a.Status != fleet.Pending && !audited { // its deadline, YOLO or the end of its turn settled it
		r.auditDecision(node, a.Status, &a)
	}
	r.noteApproval(a, have)
	a.Rev = r.touch()
	if have == nil {
		if r.Approvals = append(r.Approvals, a); a.Status == fleet.Pending && a.Ruled() {
			r.carryOut(r.approval(a.ID), node)
		}
		return
	}
	if have.Decision != "" {
		a.Decision, a.DecidedBy = have.Decision, have.DecidedBy
	}
	*have = a
}

// summarize brings the session's counts up to date, and marks it changed.
func (r *record) summarize() {
	r.TurnID, r.PendingApprovals = "", 0
	for _, t := range r.turnsIn(fleet.TurnRunning) {
		r.TurnID = t.ID
	}
	for _, a := range r.Approvals {
		if a.Open() {
			r.PendingApprovals++
		}
	}
	r.PendingQuestions = len(r.openQuestions())
	r.Queued, r.Undelivered = len(r.turnsIn(fleet.TurnQueued)), len(r.turnsIn(fleet.TurnUndelivered))
	r.QueueHeld = r.QueueHeld && r.Queued > 0
	r.touch()
}
