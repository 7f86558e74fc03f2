package host

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

const (
	// A search waits this long for what has just been said to be committed, and as long again for it to be indexed.
	searchWait = time.Second
	// It does not wait for an index that is more writes behind than this, as one is that is being made again.
	farBehind = 20_000
)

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
	whole := x.catchUp(ctx)
	page, err := x.index.Search(ctx, filter, req)
	switch {
	case err != nil && ctx.Err() == nil && !errors.Is(err, fleet.ErrInvalid):
		return page, fleet.Errorf(fleet.ErrUnavailable, "the Host cannot use its search index (%v); if its disk is full, free some space", err)
	case err == nil && (!whole || page.Indexing):
		page.Indexing = true
		poke(x.hurry)
	}
	return page, err
}

// catchUp has all that has been said committed and indexed, and reports whether it could in the time.
func (x *indexer) catchUp(ctx context.Context) bool {
	committed := x.host.commits.flushWithin(ctx, searchWait)
	for deadline, size := time.Now().Add(searchWait), smallSlice; ; size = largeSlice {
		behind, err := x.index.Follow(ctx, searchstore.Present, size)
		if err != nil || behind == 0 || behind > farBehind || time.Now().After(deadline) {
			return committed && err == nil && behind == 0 // the indexer logs a failure, when it meets it too
		}
	}
}
