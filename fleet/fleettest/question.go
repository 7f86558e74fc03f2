package fleettest

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

// WaitQuestion waits until a session has a question that needs an answer, and returns the oldest.
func (f *Fleet) WaitQuestion(sessionID string) fleet.Question {
	f.t.Helper()
	return poll(f, "session "+sessionID+" to ask a question", func(ctx context.Context) (fleet.Question, bool, error) {
		page, err := f.Client.Questions(ctx, sessionID, fleet.PageRequest{})
		if err != nil || len(page.Items) == 0 {
			return fleet.Question{}, false, err
		}
		return page.Items[0], true, nil
	})
}
