package keeper

import (
	"fmt"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// apply carries out a command, once. A prompt is marked on disk first, so that after
// any crash it has been applied once or not at all. The others cannot act twice.
func (k *keeper) apply(c wire.Command) {
	if c.Stop != nil {
		k.end(c.Stop.Cause, c.Stop.Message)
		return
	}
	k.commandMu.Lock()
	defer k.commandMu.Unlock()
	rushed := c.Number == 0 && c.Harmless()
	if k.stopping.Err() != nil || c.Number <= k.applied && !rushed {
		return
	}
	var unmarked error
	if c.Prompt != nil {
		unmarked = k.cfg.Dir.SetMark(c.Number)
	}
	k.applied = max(k.applied, c.Number)
	k.change(func() {
		switch {
		case c.Prompt != nil && slices.Contains(k.cancelled, c.Prompt.TurnID):
			k.refusePrompt(*c.Prompt, fleet.Cancelled, "")
		case c.Prompt != nil && unmarked != nil:
			k.refusePrompt(*c.Prompt, fleet.Failed, fmt.Sprintf("the prompt was not sent, because the Node cannot write to its disk (%v); if it is full, free some space", unmarked))
		case c.Prompt != nil:
			k.waiting = append(k.waiting, *c.Prompt)
			k.nextTurn()
		case c.Pick != nil:
			k.pick(pick{values: map[string]string{c.Pick.ID: c.Pick.Value}, done: func() { k.report(wire.Report{Picked: c.Number}) }})
		case c.Cancel != nil:
			k.cancel(*c.Cancel)
		case c.Decide != nil:
			k.decide(*c.Decide)
		case c.Answer != nil:
			k.answer(*c.Answer)
		default:
			k.notice(fleet.LevelError, "The Host sent a command that this session's keeper is too old to know. Stop and resume the session to update it.")
		}
		if !rushed {
			k.report(wire.Report{Applied: c.Number})
		}
	})
}
