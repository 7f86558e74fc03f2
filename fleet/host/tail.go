package host

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	defaultTailEntries = 5
	maxTailPlan        = 20
)

// Tails returns the last few entries of many sessions at once, cut short. Ids of no session are left out.
func (h *Host) Tails(ctx context.Context, filter fleet.TailFilter) (fleet.Page[fleet.Tail], error) {
	page := fleet.Page[fleet.Tail]{Items: []fleet.Tail{}}
	if len(filter.SessionIDs) > fleet.MaxTails {
		return page, fleet.Errorf(fleet.ErrTooLarge, "one request can have the tails of at most %d sessions; make several", fleet.MaxTails)
	}
	if filter.Entries < 0 || filter.Entries > fleet.MaxTailEntries {
		return page, fleet.Errorf(fleet.ErrInvalid, "a tail can have from 1 to %d entries; read the transcript for more", fleet.MaxTailEntries)
	}
	for _, id := range filter.SessionIDs {
		tail, err := h.tail(ctx, id, cmp.Or(filter.Entries, defaultTailEntries))
		if errors.Is(err, fleet.ErrNotFound) {
			continue
		} else if err != nil {
			return page, err
		}
		page.Items = append(page.Items, tail)
	}
	return page, nil
}

func (h *Host) tail(ctx context.Context, id string, entries int) (fleet.Tail, error) {
	end, err := h.readBack(ctx, id, math.MaxInt64, entries)
	if err != nil {
		return fleet.Tail{}, err
	}
	for i := range end.Items {
		shorten(&end.Items[i])
	}
	session, err := h.Session(ctx, id)
	return fleet.Tail{SessionID: id, Entries: end.Items, Seq: end.Seq, ActiveAt: session.ActiveAt}, err
}

// shorten copies what it changes, since the session and its watchers share an entry's parts.
func shorten(e *fleet.Entry) {
	head := func(text string) string { return wire.Prefix(text, fleet.MaxTailText) }
	if e.Error = head(e.Error); e.Kind == fleet.KindPrompt {
		e.Text = head(e.Text)
	} else if len(e.Text) > fleet.MaxTailText {
		e.Text = wire.Suffix(e.Text, fleet.MaxTailText-3) // it may take in the rest of a character
	}
	e.Plan = slices.Clone(e.Plan[:min(len(e.Plan), maxTailPlan)])
	for i := range e.Plan {
		e.Plan[i].Text = titleOf(e.Plan[i].Text)
	}
	if t := e.Tool; t != nil {
		e.Tool = &fleet.Tool{Title: head(t.Title), Kind: t.Kind, Status: t.Status, Truncated: true}
	}
	if e.Question != nil {
		q := *e.Question
		q.Message, q.Fields = head(q.Gist()), []fleet.Field{}
		if q.Answer != nil {
			q.Answer = &fleet.Answer{Action: q.Answer.Action}
		}
		e.Question = &q
	}
	if e.Approval != nil {
		a := *e.Approval
		a.Title, a.Input, a.Diffs, a.Paths, a.Truncated = head(a.Title), nil, nil, nil, true
		a.Command, a.Cwd, a.Resolved, a.Always = head(a.Command), "", nil, nil
		e.Approval = &a
	}
}
