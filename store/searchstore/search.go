package searchstore

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	// A page that has a hit ends early, with a cursor, once it has taken this long. An empty one would be taken for the answer, so it has longer.
	searchLimit = 2 * time.Second
	emptyLimit  = 30 * time.Second
	// Each hit excuses this much time spent on entries that were offered and did not match.
	missAllowance = 300 * time.Microsecond
	// The most positions that are asked for at once.
	maxOffers = 256
	// Entries are read this many at a time.
	readAtOnce = 24

	// A cursor is a position, after one of these if need be.
	looseCursor = "~" // the punctuation has been given up
	emptyCursor = "_" // nothing has been found yet, so it still may be
)

// Search returns a page of the entries that match, newest first, whether or not they have been indexed.
// If none has the query's punctuation, it returns those that have its words.
func (x *Index) Search(ctx context.Context, filter fleet.SearchFilter, req fleet.PageRequest) (fleet.SearchPage, error) {
	cursor, loose := strings.CutPrefix(cmp.Or(req.Cursor, emptyCursor+strconv.FormatInt(Present, 10)), looseCursor)
	cursor, empty := strings.CutPrefix(cursor, emptyCursor)
	before, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || before <= 0 {
		return fleet.SearchPage{}, fleet.Errorf(fleet.ErrInvalid, "the cursor is not one that this search gave; start again without it")
	}
	s := search{Index: x, filter: filter, size: req.Size(), began: time.Now(), page: fleet.SearchPage{Items: []fleet.SearchHit{}}}
	q := parse(filter.Q)
	if !loose {
		err = s.run(ctx, q, before)
		empty = empty && len(s.page.Items) == 0
		if err != nil || !empty || s.page.Next != "" {
			if empty && s.page.Next != "" {
				s.page.Next = emptyCursor + s.page.Next
			}
			return s.page, err
		}
		before = Present
	}
	err = s.run(ctx, q.loosened(), before)
	if s.page.Loose = len(s.page.Items) > 0; s.page.Next != "" {
		s.page.Next = looseCursor + s.page.Next
	}
	return s.page, err
}

// search is the making of one page.
type search struct {
	*Index
	filter fleet.SearchFilter
	size   int
	began  time.Time

	query       query
	quick, full string // its expressions
	within      string // the filter, as the end of an expression
	before      int64  // entries at this position and later have been seen
	text        folded
	page        fleet.SearchPage

	sparse              bool // the quick expression last had few offers
	inFull              bool // the last offers were for the full expression
	missed, askedInFull time.Duration
}

// run fills the page with the matches below a position.
func (s *search) run(ctx context.Context, q query, before int64) error {
	s.query, s.before = q, before
	if s.quick, s.full = q.expressions(); s.quick == "" {
		return nil
	}
	for {
		var indexed int64
		err := s.use(ctx, func() error {
			if indexed = s.indexed; s.before-1 > indexed {
				return nil
			}
			return s.lookUp(ctx)
		})
		if err == nil {
			err = s.scan(ctx, indexed)
		}
		if err != nil || s.page.Next != "" || s.before == 1 {
			return err
		}
		if s.late() {
			s.page.Next = strconv.FormatInt(s.before, 10)
			return nil
		}
	}
}

func (s *search) late() bool {
	took := time.Since(s.began)
	return took > s.patience || took > searchLimit && len(s.page.Items) > 0
}

// scan reads every entry that is newer than the index, which is many times faster than indexing it. The index is free meanwhile.
func (s *search) scan(ctx context.Context, indexed int64) error {
	for s.before-1 > indexed && s.page.Next == "" {
		positions, err := s.source.Positions(ctx, s.filter, indexed, s.before, maxOffers)
		if err != nil {
			return err
		}
		if s.before = indexed + 1; len(positions) == maxOffers {
			s.before = positions[maxOffers-1]
		}
		if err := s.take(ctx, positions); err != nil || s.late() {
			return err
		}
	}
	return nil
}

// lookUp reads the entries that the index offers, and those that have changed since it saw them. It keeps the index for searchLimit at most.
func (s *search) lookUp(ctx context.Context) error {
	if err := s.narrow(ctx); err != nil {
		return err
	}
	changed, err := s.source.Rewritten(ctx, s.indexed, s.before)
	for until := time.Now().Add(searchLimit); err == nil && s.before > 1 && s.page.Next == ""; {
		var offers []int64
		var floor int64
		if offers, floor, err = s.offers(); err != nil {
			break
		}
		for ; len(changed) > 0 && changed[0] >= floor; changed = changed[1:] {
			offers = append(offers, changed[0])
		}
		slices.Sort(offers)
		offers = slices.Compact(offers)
		slices.Reverse(offers)
		began, had := time.Now(), len(s.page.Items)
		if err = cmp.Or(s.take(ctx, offers), ctx.Err()); !s.inFull && len(offers) > 0 {
			s.missed += time.Since(began) / time.Duration(len(offers)) * time.Duration(len(offers)-len(s.page.Items)+had)
		}
		if s.before = floor; s.late() || time.Now().After(until) {
			break
		}
	}
	return err
}

// narrow puts the filter in the index's terms.
func (s *search) narrow(ctx context.Context) error {
	if s.within = ""; s.filter.Kind != "" {
		s.within = " AND " + quote(named(kindTerm, string(s.filter.Kind)))
	}
	among := []string{quote(ofSession(0))} // which no entry has
	switch {
	case s.filter.SessionID != "":
		numbers, err := s.numbers("SELECT number FROM sessions WHERE id = ?", s.filter.SessionID)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			among = append(among, quote(ofSession(number)))
		}
	case s.filter.WorkspaceID != "": // a session can change its workspace, but not its placement
		placements, err := s.source.PlacementsOf(ctx, s.filter.WorkspaceID)
		if err != nil {
			return err
		}
		for _, id := range placements {
			among = append(among, quote(named(placementTerm, id)))
		}
	default:
		return nil
	}
	s.within += " AND (" + strings.Join(among, " OR ") + ")"
	return nil
}

// offers returns the next positions that may match, newest first. It leaves out none from floor upwards.
//
// Where a prefix is common, full is slow but most of what quick offers matches. Where it is rare, the reverse holds.
// Which it is shows only in use, so quick is used for as long as its misses have cost less than full has.
func (s *search) offers() (positions []int64, floor int64, err error) {
	if len(s.shards) == 0 {
		return nil, 1, nil
	}
	in, limit := s.shardOf(s.before-1), maxOffers
	if s.inFull = s.full != "" && s.missed > s.askedInFull/4+time.Duration(1+len(s.page.Items))*missAllowance; s.inFull {
		began := time.Now()
		positions, err = s.matches(in, s.full+s.within, s.before, limit, true)
		s.askedInFull += time.Since(began)
	} else {
		if limit = readAtOnce; s.full == "" {
			limit = maxOffers / 2
		}
		positions, err = s.matches(in, s.quick+s.within, s.before, limit, s.sparse)
		s.sparse = len(positions) < limit/2
	}
	switch {
	case len(positions) == limit:
		return positions, positions[limit-1], err
	case in == s.shards[0]:
		return positions, 1, err
	}
	return positions, int64(in), err
}

// take adds the entries at some positions that do match. It sets the cursor on finding one more than the page holds.
func (s *search) take(ctx context.Context, positions []int64) error {
	for some := range slices.Chunk(positions, readAtOnce) {
		entries, err := s.source.EntriesAt(ctx, some)
		if err != nil {
			return err
		}
		for i := range entries {
			e := &entries[i]
			if f := s.filter; cmp.Or(f.WorkspaceID, e.WorkspaceID) != e.WorkspaceID || cmp.Or(f.SessionID, e.SessionID) != e.SessionID || cmp.Or(f.Kind, e.Kind) != e.Kind {
				continue
			}
			text, lead := textOf(e)
			parts := s.query.snippet(&s.text, text, lead)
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
