package fleet

import (
	"context"
	"errors"
	"strconv"
)

// PageRequest asks for one page of a list. The zero value asks for the first.
type PageRequest struct {
	Cursor string // the Next of the page before
	Limit  int    // [DefaultPageSize] if zero
}

// Size returns how many items the page may hold.
func (p PageRequest) Size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// Position reads the cursor of a list whose items are numbered from 1. It is 0 for the first page.
func (p PageRequest) Position() (int64, error) {
	if p.Cursor == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil || n <= 0 {
		return 0, BadCursor()
	}
	return n, nil
}

// BadCursor returns the error of a list that cannot read a request's cursor.
func BadCursor() error {
	return Errorf(ErrInvalid, "the cursor is not one that this list gave; start again without it")
}

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
}

// All reads every page of a list, be it the Host's or a client's.
func All[T any](ctx context.Context, list func(context.Context, PageRequest) (Page[T], error)) ([]T, error) {
	items := []T{}
	for req := (PageRequest{Limit: MaxPageSize}); ; {
		page, err := list(ctx, req)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		if page.Next == req.Cursor {
			return nil, errors.New("the list gave the same page twice; check that no proxy drops the query from requests")
		}
		req.Cursor = page.Next
	}
}
