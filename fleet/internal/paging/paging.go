// Package paging cuts pages out of lists that are held in memory.
package paging

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

var keyFormat = regexp.MustCompile(`^[0-9a-f]{16}-`)

// Key orders items by a number and then by id. It is also their cursor, so
// that a page does not shift when earlier items come and go.
func Key(order int64, id string) string {
	return fmt.Sprintf("%016x-%s", uint64(order)^(1<<63), id)
}

// Of returns a page of items, in the order of their [Key]. size may be nil if items are small.
func Of[T any](items []T, req fleet.PageRequest, key func(T) string, size func(T) int) (fleet.Page[T], error) {
	page := fleet.Page[T]{Items: []T{}}
	if req.Cursor != "" && !keyFormat.MatchString(req.Cursor) {
		return page, fleet.BadCursor()
	}
	type keyed struct {
		key  string
		item T
	}
	var rest []keyed
	for _, item := range items {
		if k := key(item); k > req.Cursor {
			rest = append(rest, keyed{k, item})
		}
	}
	slices.SortFunc(rest, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	bytes := 0
	for i, k := range rest {
		if i == req.Size() || bytes >= fleet.MaxPageBytes {
			page.Next = rest[i-1].key
			break
		}
		page.Items = append(page.Items, k.item)
		if size != nil {
			bytes += size(k.item)
		}
	}
	return page, nil
}
