package host

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// searchWait is how long a search waits for what has just been said to be committed.
const searchWait = 5 * time.Second

// Search finds entries in all transcripts, newest first. Whatever the query holds is text: all
// its words must match, those in quotes as a phrase, and the last also as the start of a word.
func (h *Host) Search(ctx context.Context, filter fleet.SearchFilter, req fleet.PageRequest) (fleet.SearchPage, error) {
	if strings.TrimSpace(filter.Q) == "" {
		return fleet.SearchPage{Items: []fleet.SearchHit{}}, nil
	}
	x := &h.indexer
	if !x.enter() {
		return fleet.SearchPage{}, errClosed
	}
	defer x.leave()
	committed := h.commits.flushWithin(ctx, searchWait)
	page, err := x.index.Search(ctx, filter, req)
	if err != nil && ctx.Err() == nil && !errors.Is(err, fleet.ErrInvalid) {
		return page, fleet.Errorf(fleet.ErrUnavailable, "the Host cannot use its search index (%v); if its disk is full, free some space", err)
	}
	page.Partial = !committed
	return page, err
}
