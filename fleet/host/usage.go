package host

import (
	"context"
	"slices"
	"strconv"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Usage returns what a session's agent has reported about its context, tokens, cost and account, with a page of its turns.
func (h *Host) Usage(ctx context.Context, sessionID string, req fleet.PageRequest) (fleet.UsageReport, error) {
	before, err := req.Position()
	if err != nil {
		return fleet.UsageReport{}, err
	}
	s, err := h.look(ctx, sessionID)
	if err != nil {
		return fleet.UsageReport{}, err
	}
	defer s.close()
	if s.saved.rev < s.Rev && !h.commits.failing.Load() {
		_ = s.save() // without it, a turn that has just ended is in the sum and not yet in the list
	}
	report := fleet.UsageReport{SessionID: s.id, Usage: s.Usage, Account: s.Account, Turns: []fleet.TurnUsage{}}
	for _, c := range s.Controls.Commands {
		if reportsUsage(c.Name) {
			report.Commands = append(report.Commands, c.Name)
		}
	}
	turns, err := h.store.EndedTurns(ctx, s.id, before, req.Size()+1)
	if len(turns) > req.Size() {
		turns = turns[:req.Size()]
		report.Next = strconv.FormatInt(turns[len(turns)-1].Position, 10)
	}
	for _, t := range turns {
		report.Turns = append(report.Turns, fleet.TurnUsage{
			TurnID: t.ID, EntryID: t.EndID, Prompt: titleOf(squash(gist(t.Prompt, t.Attachments))),
			Outcome: fleet.Outcome(t.Status), EndedAt: t.EndedAt, Tokens: t.Tokens, Cost: t.Cost,
		})
	}
	return report, err
}

func reportsUsage(command string) bool {
	return slices.Contains([]string{"context", "usage", "cost", "stats", "status"}, command)
}

// noteUsage applies what a keeper's report says of the context, the cost and the account. What it leaves out is as it was.
func (s *session) noteUsage(report *wire.Report) {
	if u := report.Usage; u != nil {
		if u.ContextUsed > 0 || u.ContextSize > 0 {
			s.Usage.ContextUsed, s.Usage.ContextSize = u.ContextUsed, u.ContextSize
		}
		if u.Cost > 0 && wire.IsAmount(u.Cost) { // agents give zero for a model that has no price, and after a crash
			s.spend(u.Cost, u.Currency)
		}
	}
	if report.Account != nil {
		s.Account, s.Usage.AccountAt = wire.BoundMeters(*report.Account), s.host.now()
	}
}

// spend adds what is new in an agent's running total to the cost of the session, and to that of its turn.
// A new process counts on from the total that the last one saved, which after a kill may be an earlier
// one or none, and does not say which. So it is taken to count on from the highest that fits.
func (r *record) spend(total float64, currency string) {
	last := &r.Spending
	var from float64
	switch {
	case total >= last.Total:
		from = last.Total
	case last.Epoch != r.Epoch && total > last.Loaded:
		from = last.Loaded
	}
	if last.Epoch != r.Epoch || from == 0 {
		last.Epoch, last.Loaded = r.Epoch, from
	}
	last.Total = total
	r.Usage.Cost, r.Usage.Currency = r.Usage.Cost+(total-from), currency
	if running := r.turnsIn(fleet.TurnRunning); len(running) > 0 && total > from {
		running[0].Cost += total - from
		running[0].Rev = r.touch()
	}
}
