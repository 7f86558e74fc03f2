package searchstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	// A page ends early, with a cursor, once its search has taken this long.
	searchLimit = 2 * time.Second
	// Each hit excuses this much time spent on entries that were offered and did not match.
	missAllowance = 300 * time.Microsecond
	// The most that a shard is asked for at once.
	maxOffers = 256
	// Entries are read this many at a time.
	readAtOnce = 24

	looseCursor = "~"
)

// Search returns a page of the indexed entries that match, newest first.
// If none has the query's punctuation, it returns those that have its words.
func (x *Index) Search(ctx context.Context, filter fleet.SearchFilter, req fleet.PageRequest) (page fleet.SearchPage, err error) {
	from := int64(math.MaxInt64)
	cursor, loose := strings.CutPrefix(req.Cursor, looseCursor)
	if req.Cursor != "" {
		if from, err = strconv.ParseInt(cursor, 10, 64); err != nil || from <= 0 {
			return page, fleet.Errorf(fleet.ErrInvalid, "the cursor is not one that this search gave; start again without it")
		}
	}
	q, again := parse(filter.Q), false
	err = x.use(ctx, func() error {
		s := search{Index: x, filter: filter, size: req.Size(), deadline: time.Now().Add(searchLimit)}
		s.page, again = fleet.SearchPage{Items: []fleet.SearchHit{}, Indexing: again}, true // a second try is on a new index
		defer func() { page = s.page }()
		if possible, err := s.narrow(ctx); err != nil || !possible {
			return err
		}
		if !loose {
			if err := s.run(ctx, q, from); err != nil || req.Cursor != "" || len(s.page.Items) > 0 || s.page.Next != "" {
				return err
			}
		}
		err := s.run(ctx, q.loosened(), from)
		if s.page.Loose = len(s.page.Items) > 0; s.page.Next != "" {
			s.page.Next = looseCursor + s.page.Next
		}
		return err
	})
	return page, err
}

// search is the making of one page.
type search struct {
	*Index
	filter   fleet.SearchFilter
	size     int
	deadline time.Time

	within string // the filter, as the end of an expression
	text   folded
	page   fleet.SearchPage

	sparse              bool // the quick expression last had few offers
	inFull              bool // the last offers were for the full expression
	missed, askedInFull time.Duration
}

// narrow puts the filter in the index's terms, and reports whether anything can pass it.
func (s *search) narrow(ctx context.Context) (possible bool, err error) {
	if s.filter.Kind != "" {
		s.within += " AND " + quote(named(kindTerm, string(s.filter.Kind)))
	}
	var among []string
	switch {
	case s.filter.SessionID != "":
		numbers, err := s.numbers("SELECT number FROM sessions WHERE id = ?", s.filter.SessionID)
		if err != nil || len(numbers) == 0 {
			return false, err
		}
		among = append(among, quote(ofSession(numbers[0])))
	case s.filter.WorkspaceID != "": // a session can change its workspace, but not its placement
		placements, err := s.source.PlacementsOf(ctx, s.filter.WorkspaceID)
		if err != nil || len(placements) == 0 {
			return false, err
		}
		for _, id := range placements {
			among = append(among, quote(named(placementTerm, id)))
		}
	default:
		return true, nil
	}
	s.within += " AND (" + strings.Join(among, " OR ") + ")"
	return true, nil
}

// run fills the page with the matches below a position.
func (s *search) run(ctx context.Context, q query, before int64) error {
	quick, full := q.expressions()
	if quick == "" {
		return nil
	}
	for i, in := range slices.Backward(s.shards) {
		if i > 0 && int64(in) >= before {
			continue
		}
		for more := true; more; {
			offers, limit, err := s.offers(in, quick, full, before)
			if began, had := time.Now(), len(s.page.Items); err == nil && len(offers) > 0 {
				if err = s.take(ctx, q, offers); !s.inFull {
					s.missed += time.Since(began) / time.Duration(len(offers)) * time.Duration(len(offers)-len(s.page.Items)+had)
				}
			}
			if err = cmp.Or(err, ctx.Err()); err != nil || s.page.Next != "" {
				return err
			}
			if more = len(offers) == limit; more {
				before = offers[limit-1]
			} else {
				before = min(before, int64(in))
			}
			if (more || i > 0) && time.Now().After(s.deadline) {
				s.page.Next = strconv.FormatInt(before, 10)
				return nil
			}
		}
	}
	return nil
}

// offers returns a shard's newest positions, below one, that may match. It has no more if they are fewer than limit.
//
// Where a prefix is common, full is slow but most of what quick offers matches. Where it is rare, the reverse holds.
// Which it is shows only in use, so quick is used for as long as its misses have cost less than full has.
func (s *search) offers(in shard, quick, full string, before int64) (positions []int64, limit int, err error) {
	if s.inFull = full != "" && s.missed > s.askedInFull/4+time.Duration(1+len(s.page.Items))*missAllowance; s.inFull {
		defer func(began time.Time) { s.askedInFull += time.Since(began) }(time.Now())
		positions, err = s.matches(in, full+s.within, before, maxOffers, true)
		return positions, maxOffers, err
	}
	limit = readAtOnce
	if full == "" {
		limit = maxOffers / 2
	}
	positions, err = s.matches(in, quick+s.within, before, limit, s.sparse)
	s.sparse = len(positions) < limit/2
	return positions, limit, err
}

// take adds the entries at some positions that do match. It sets the cursor on finding one more than the page holds.
func (s *search) take(ctx context.Context, q query, positions []int64) error {
	for some := range slices.Chunk(positions, readAtOnce) {
		entries, err := s.source.EntriesAt(ctx, some)
		if err != nil {
			return err
		}
		for i := range entries {
			e := &entries[i]
			if s.filter.WorkspaceID != "" && e.WorkspaceID != s.filter.WorkspaceID {
				continue
			}
			text, lead := textOf(e)
			parts := q.snippet(&s.text, text, lead)
			if parts == nil {
				continue
			}
			if len(s.page.Items) == s.size {
				s.page.Next = strconv.FormatInt(e.Position+1, 10)
				return nil
			}
			hit := fleet.SearchHit{
				SessionID: e.SessionID, SessionName: e.SessionName, WorkspaceID: e.WorkspaceID,
				EntryID: e.ID, Kind: e.Kind, At: e.At, Parts: parts,
			}
			for _, part := range parts {
				hit.Snippet += part.Text
			}
			s.page.Items = append(s.page.Items, hit)
		}
	}
	return nil
}
