package keeper

import (
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// While anything depends on the wall clock or the disk, the keeper looks at least this often.
const pollInterval = 2 * time.Second

// schedule sets the one timer for whatever is due first.
func (k *keeper) schedule() {
	if k.nodes > 0 || k.turn != nil || k.settingUp {
		k.idleSince = time.Time{}
	} else if k.idleSince.IsZero() {
		k.idleSince = time.Now()
	}
	var due []time.Time
	if !k.idleSince.IsZero() {
		due = append(due, k.idleSince.Add(k.cfg.NodeGrace))
	}
	if len(k.approvals) > 0 {
		due = append(due, k.approvals[0].deadline)
		if k.host == nil {
			due = append(due, k.hostSince.Add(k.cfg.HostGrace))
		}
	}
	if len(k.questions) > 0 {
		due = append(due, k.questions[0].deadline, time.Now().Add(questionPoll))
	}
	if k.turn != nil && k.turn.own && !k.awaitsPerson() {
		due = append(due, k.quietAt())
	}
	if k.awaitsUpload() {
		due = append(due, k.turn.uploadBy)
	}
	if len(k.approvals) > 0 || k.heldUp != "" || k.staleTools {
		due = append(due, time.Now().Add(pollInterval))
	}
	if k.stopping.Err() != nil {
		due = nil
	}
	// A timer that is set for too soon costs one idle tick, which is less than resetting it for each event.
	switch {
	case len(due) == 0 && k.timer != nil:
		k.timer.Stop()
		k.timer = nil
	case len(due) > 0:
		if next := slices.MinFunc(due, time.Time.Compare); k.timer == nil || next.Before(k.timerDue) {
			if k.timer != nil {
				k.timer.Stop()
			}
			k.timer, k.timerDue = time.AfterFunc(time.Until(next), func() { k.change(k.tick) }), next
		}
	}
}

// quietAt returns when the agent's own turn is over, if it stays silent. A call
// with no result gets longer, but not for ever: agents leave some without one.
func (k *keeper) quietAt() time.Time {
	for _, call := range k.tools {
		if call.entry.TurnID == k.turn.TurnID && !call.entry.Tool.Status.Finished() {
			return k.turn.activeAt.Add(5 * k.cfg.Quiet)
		}
	}
	return k.turn.activeAt.Add(k.cfg.Quiet)
}

func (k *keeper) tick() {
	if k.timer = nil; k.stopping.Err() != nil {
		return // what is open now is cut short, and must not be given an outcome here
	}
	now := time.Now()
	for _, a := range slices.Clone(k.approvals) {
		if overdue(a.deadline, now) {
			k.refuse(a, fleet.Expired, "No answer came in time.")
		} else if k.host == nil && now.Sub(k.hostSince) >= k.cfg.HostGrace {
			k.refuse(a, fleet.Expired, "The Host could not be reached for an answer.")
		}
	}
	k.expireQuestions(now)
	k.flushTools()
	switch {
	case !k.journal.HasRoom(): // the agent is silent because nobody is listening
		if k.turn != nil {
			k.active()
		}
	case k.heldUp != "":
		k.report(wire.Report{}) // a write finds out whether the disk has room again
	}
	if t := k.turn; t != nil && t.own && !k.awaitsPerson() && !now.Before(k.quietAt()) {
		k.endTurn(fleet.Entry{Outcome: fleet.Completed})
	}
	if k.awaitsUpload() && !now.Before(k.turn.uploadBy) {
		k.endTurn(fleet.Entry{Outcome: fleet.Failed, Error: "the prompt was not sent, because its attachments did not arrive from the Host in time; send it again"})
	}
	if !k.idleSince.IsZero() && now.Sub(k.idleSince) >= k.cfg.NodeGrace {
		k.end(wire.CauseNodeStopped, "its Node went away and did not come back in time")
	}
}
