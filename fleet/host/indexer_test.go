package host

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheIndexerGivesWayToABusyHostUnlessASearchWaits(t *testing.T) {
	const slices, each = 10, 10 * time.Millisecond
	for name, c := range map[string]struct {
		backlog     int64
		hurry       bool
		start, took time.Duration // the least; neither may be a second more
		size        int
	}{
		"quiet":   {backlog: busyBacklog - 1, took: slices * each, size: largeSlice},
		"busy":    {backlog: busyBacklog, start: indexPatience, took: slices * each * busyRest, size: smallSlice},
		"hurried": {backlog: busyBacklog, hurry: true, took: slices * each, size: largeSlice},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := &Host{ctx: t.Context()}
			h.indexer.init(h)
			if h.commits.backlog.Store(c.backlog); c.hurry {
				poke(h.indexer.hurry)
			}
			var first time.Time
			asked, left := time.Now(), slices
			err := h.indexer.slices(t.Context(), func(size int) (bool, error) {
				if left == slices {
					first = time.Now()
				}
				if size != c.size {
					t.Errorf("%s: a slice of %d bytes", name, size)
				}
				time.Sleep(each)
				left--
				return left == 0, nil
			})
			if next := len(h.indexer.hurry) > 0; next != c.hurry {
				t.Errorf("%s: the next round would hurry: %t", name, next)
			}
			start, took := first.Sub(asked), time.Since(first)
			if err != nil || start < c.start || start > c.start+time.Second || took < c.took || took > c.took+time.Second {
				t.Errorf("%s: it started after %s and took %s: %v", name, start, took, err)
			}
		})
	}
}
