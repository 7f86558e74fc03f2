package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const defaultDeciderTimeout = 10 * time.Second

// Decider gives an embedder's opinion of an approval: allow, ask or deny, or the zero value for none.
// The approval's Ruling is what the rules make of it by themselves. The approval must not be changed.
//
// The opinion counts as one more rule. So its deny always holds, and its allow does not beat
// a rule that asks, nor allow what no rule could, such as a command with a substitution. An
// error, a panic or no answer by the end of ctx means ask.
//
// It is called once for each approval that no rule denies, and again if the Host dies before it
// has stored the result. Until it returns, nobody is shown the approval or anything that the session
// does after it. It holds no lock, so it may call the Host. Calls for different sessions overlap.
type Decider func(ctx context.Context, approval fleet.Approval, session fleet.Session) (fleet.Opinion, error)

func (h *Host) consult(ctx context.Context, a fleet.Approval, s fleet.Session) fleet.Opinion {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.cfg.DeciderTimeout, defaultDeciderTimeout))
	defer cancel()
	type result struct {
		fleet.Opinion
		err error
	}
	results := make(chan result, 1)
	go func() { // not one of the Host's workers, so that a decider that ignores ctx cannot keep it from closing
		r := result{err: errors.New("it did not return")}
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("it panicked: %v", cause)
			}
			results <- r
		}()
		r.Opinion, r.err = h.cfg.Decider(ctx, a, s)
	}()
	var r result
	select {
	case r = <-results:
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return fleet.Opinion{Effect: fleet.EffectAsk, Reason: "it did not answer in time."}
	case r.err == nil && r.Effect == "":
		return fleet.Opinion{}
	case r.err == nil && r.Effect == oneOf(r.Effect, fleet.EffectAsk, fleet.EffectAllow, fleet.EffectDeny):
		return fleet.Opinion{Effect: r.Effect, Reason: oneLine(r.Reason, maxWord)}
	}
	// Everyone who can read sees a reason, and an error may say anything.
	h.log.Error("the decider failed", "approval", a.ID, "effect", r.Effect, "err", r.err)
	return fleet.Opinion{Effect: fleet.EffectAsk, Reason: "it failed, and the Host's log says how."}
}
