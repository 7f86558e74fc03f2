package keeper

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An approval shows what it approves, so it keeps far more of it than a tool call does.
const (
	maxApprovalDetail = 1 << 20
	maxCommand        = 256 << 10
)

const noAllowOnce = "The agent offered no way to allow this just once."

// approval is a pending approval.
type approval struct {
	entry    fleet.Entry
	request  *acpclient.Permission
	call     fleet.Approval // what its paths are resolved from, with nothing cut
	deadline time.Time
}

// onPermission resolves a request's paths, which may take the disk a while, and only then takes the lock.
func (k *keeper) onPermission(request *acpclient.Permission) {
	k.change(func() {
		if known := k.announced(request); known != nil {
			earlier := acpclient.Tool{Kind: known.Kind, Input: known.Input, Paths: known.Paths}
			for _, d := range known.Diffs {
				earlier.Diffs = append(earlier.Diffs, acpclient.Diff(d))
			}
			request.Recall(earlier)
		}
	})
	a := &approval{request: request, call: callOf(request)}
	var resolved *fleet.Resolution
	if !k.cfg.Command.Start.YOLO {
		resolved = k.resolve(a.call)
		switch {
		case !request.CanAllow():
			resolved.Doubt = noAllowOnce
		case slices.ContainsFunc(a.call.Paths, func(path string) bool { return len(path) > maxTitle }):
			resolved.Doubt = "One of its paths is too long to show whole."
		case request.Escalates:
			resolved.Doubt = "It asks for more than to run the command, such as to set variables or to leave the agent's sandbox."
		}
	}
	k.change(func() { k.ask(a, resolved) })
}

// announced returns the call that a request is for, if this turn has it.
func (k *keeper) announced(request *acpclient.Permission) *fleet.Tool {
	if known := k.tools[request.Tool.ID]; known != nil && known.entry.TurnID == k.turnID {
		return known.entry.Tool
	}
	return nil
}

// callOf returns what rules see of a request. Where the agent's input is not understood, a deny can still match its locations and diffs.
func callOf(request *acpclient.Permission) fleet.Approval {
	call := fleet.Approval{Command: request.Command, Cwd: request.Dir, Paths: request.Paths, Input: request.Tool.Input}
	if call.Paths == nil {
		call.Paths = slices.Clone(request.Tool.Paths)
		for _, d := range request.Tool.Diffs {
			if !slices.Contains(call.Paths, d.Path) && len(call.Paths) <= fleet.MaxTargets {
				call.Paths = append(call.Paths, d.Path)
			}
		}
	}
	return call
}

func (k *keeper) ask(a *approval, resolved *fleet.Resolution) {
	k.active()
	request := a.request
	var call fleet.Tool
	if known := k.announced(request); known != nil {
		call = *known
	}
	asked := request.Tool
	asked.Paths = a.call.Paths // a person is shown all that a rule is
	mergeCall(&call, asked, maxApprovalDetail)
	command, omitted := elide(a.call.Command, maxCommand)
	a.deadline = time.Now().Add(k.cfg.ApprovalTimeout)
	a.entry = k.add(fleet.Entry{Kind: fleet.KindApproval, Approval: &fleet.Approval{
		Title: cmp.Or(call.Title, "The agent asks for a permission that it does not describe"), Kind: cmp.Or(call.Kind, "other"),
		Input: call.Input, Diffs: call.Diffs, Paths: call.Paths, Truncated: call.Truncated || omitted > 0,
		Command: command, Cwd: clip(a.call.Cwd, maxTitle), Resolved: resolved,
		Status: fleet.Pending, CreatedAt: stamp(time.Now()), ExpiresAt: stamp(a.deadline),
	}})
	k.approvals = append(k.approvals, a)
	switch {
	case k.turn != nil && k.turn.cancelled:
		k.denyForCancel(a)
	case !request.CanAllow():
		k.refuse(a, fleet.Denied, noAllowOnce)
	case k.cfg.Command.Start.YOLO:
		k.allow(a, "The session is YOLO.")
	}
}

func (k *keeper) decide(d wire.Decide) {
	i := slices.IndexFunc(k.approvals, func(a *approval) bool { return a.entry.ID == d.EntryID })
	if i < 0 {
		return
	}
	a := k.approvals[i]
	switch {
	case d.Decision != fleet.AllowOnce:
		k.refuse(a, fleet.Denied, "")
	case overdue(a.deadline, time.Now()):
		k.refuse(a, fleet.Expired, "The answer came after the deadline.")
	case d.ByRule:
		k.workers.Go(func() { k.allowByRule(a) })
	default:
		k.allow(a, "")
	}
}

// allowByRule resolves an approval's paths again, since another call may have put a link in the way meanwhile.
func (k *keeper) allowByRule(a *approval) {
	now := k.resolve(a.call)
	k.change(func() {
		if !slices.Contains(k.approvals, a) || k.stopping.Err() != nil {
			return
		}
		if change := drift(a.entry.Approval.Resolved, now); change != "" {
			k.refuse(a, fleet.Denied, "It was allowed automatically, but "+change+".")
		} else {
			k.decide(wire.Decide{EntryID: a.entry.ID, Decision: fleet.AllowOnce})
		}
	})
}

// attached tells a returning Host which of the approvals in the journal it can still answer.
func (k *keeper) attached() *wire.Attached {
	k.mu.Lock()
	defer k.mu.Unlock()
	attached := &wire.Attached{Seq: k.journal.Last()}
	for _, a := range k.approvals {
		attached.Waiting = append(attached.Waiting, a.entry.ID)
	}
	return attached
}

func (k *keeper) allow(a *approval, reason string) {
	if k.stopping.Err() != nil {
		return // the Host denies what an ending session leaves pending
	}
	// Whatever dies next, an action must never read as denied after it has run. So the journal comes first.
	k.flush()
	if !k.diskFails() {
		k.record(a, fleet.Allowed, reason)
		k.flush()
	}
	if k.diskFails() {
		k.refuse(a, fleet.Denied, "It could not be allowed, because the Node cannot write to its disk. If that is full, free some space.")
	} else if !a.request.Allow() {
		k.record(a, fleet.Denied, "The agent was no longer waiting for the answer.")
	}
}

func (k *keeper) denyForCancel(a *approval) {
	k.refuse(a, fleet.Denied, "The turn was cancelled.")
}

func (k *keeper) withdraw(request *acpclient.Permission) {
	if i := slices.IndexFunc(k.approvals, func(a *approval) bool { return a.request == request }); i >= 0 {
		k.refuse(k.approvals[i], fleet.Denied, "The agent withdrew its request.")
	}
}

// refuse tells the agent no, and records why.
func (k *keeper) refuse(a *approval, status fleet.ApprovalStatus, reason string) {
	a.request.Deny()
	k.record(a, status, reason)
}

// record records how an approval ended.
func (k *keeper) record(a *approval, status fleet.ApprovalStatus, reason string) {
	k.approvals = slices.DeleteFunc(k.approvals, func(other *approval) bool { return other == a })
	a.entry.Approval.Status, a.entry.Approval.Reason, a.entry.Approval.DecidedAt = status, reason, stamp(time.Now())
	k.put(a.entry)
	if k.turn != nil {
		k.active()
	}
}
