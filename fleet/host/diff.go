package host

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Diff lists the files of a worktree's work: committed, uncommitted and untracked. The revision
// that it gives stays readable, by this and the other methods, while the agent goes on.
func (h *Host) Diff(ctx context.Context, id string, filter fleet.DiffFilter, req fleet.PageRequest) (fleet.ChangePage, error) {
	list := wire.ListChanges{Limit: req.Size()}
	if req.Cursor != "" {
		parts := append(strings.Split(req.Cursor, "-"), "", "")
		var err error
		if list.Offset, err = strconv.Atoi(parts[0]); err != nil || list.Offset <= 0 || parts[1] == "" {
			return fleet.ChangePage{}, fleet.BadCursor()
		}
		filter = fleet.DiffFilter{Revision: parts[1], Since: parts[2]}
	}
	reply, l, err := h.readReview(ctx, id, filter, wire.ReviewRequest{List: &list})
	if err != nil {
		return fleet.ChangePage{}, err
	} else if reply.Changes == nil {
		return fleet.ChangePage{}, l.errUnreadable()
	}
	page := *reply.Changes
	if next := list.Offset + len(page.Items); len(page.Items) > 0 && next < min(page.Files-page.Omitted, fleet.MaxChangedFiles) {
		page.Next = fmt.Sprintf("%d-%s-%s", next, page.Revision, page.Since)
	}
	if filter.Revision == "" {
		h.catalog.mu.Lock()
		if row := h.catalog.worktrees[id]; row != nil && row.Revision != page.Revision {
			h.refreshSoon(row)
		}
		h.catalog.mu.Unlock()
		h.traceComments(ctx, id, page.Revision)
	}
	return page, nil
}

// FileDiff returns the hunks of one changed file.
func (h *Host) FileDiff(ctx context.Context, id string, f fleet.FileDiffFilter) (fleet.FileDiff, error) {
	if f.Context < 0 || f.Context > fleet.MaxDiffContext || f.Offset < 0 {
		return fleet.FileDiff{}, fleet.Errorf(fleet.ErrInvalid, "the context must be between 1 and %d lines, and the offset one that the page before gave", fleet.MaxDiffContext)
	}
	if err := checkChangedPath(f.Path); err != nil {
		return fleet.FileDiff{}, err
	}
	read := wire.ReadHunks{Path: f.Path, Context: cmp.Or(f.Context, 3), IgnoreWhitespace: f.IgnoreWhitespace, Offset: f.Offset}
	reply, l, err := h.readReview(ctx, id, fleet.DiffFilter{Revision: f.Revision, Since: f.Since}, wire.ReviewRequest{File: &read})
	if err != nil {
		return fleet.FileDiff{}, err
	} else if reply.File == nil {
		return fleet.FileDiff{}, l.errUnreadable()
	}
	return *reply.File, nil
}

// DiffContent returns one side of a changed file. No other file can be read this way.
func (h *Host) DiffContent(ctx context.Context, id string, f fleet.ContentFilter) (fleet.DiffBytes, error) {
	if err := cmp.Or(checkChangedPath(f.Path), checkSide(f.Side)); err != nil {
		return fleet.DiffBytes{}, err
	}
	return h.fetchReview(ctx, id, fleet.DiffFilter{Revision: f.Revision, Since: f.Since}, wire.ReviewRequest{Content: &wire.ReadContent{Path: f.Path, Side: f.Side}})
}

// DiffPatch returns the whole of a diff, binary files included, as a patch for git apply.
func (h *Host) DiffPatch(ctx context.Context, id string, filter fleet.DiffFilter) (fleet.DiffBytes, error) {
	return h.fetchReview(ctx, id, filter, wire.ReviewRequest{Patch: true})
}

func checkChangedPath(path string) error {
	if path == "" || len(path) > maxChangedPath {
		return fleet.Errorf(fleet.ErrInvalid, "the path must name a changed file, as the diff lists it")
	}
	return nil
}

func checkSide(side fleet.Side) error {
	if side != "" && side != fleet.SideOld && side != fleet.SideNew {
		return fleet.Errorf(fleet.ErrInvalid, "the side must be old or new")
	}
	return nil
}

// prepareReview completes a request to a worktree's Node.
func (h *Host) prepareReview(ctx context.Context, w fleet.Worktree, which fleet.DiffFilter, req *wire.ReviewRequest) (err error) {
	clean := func(revision string) string {
		return strings.ToLower(strings.TrimSpace(wire.Prefix(revision, maxWord)))
	}
	if req.ID, req.Revision, req.Since = w.ID, clean(which.Revision), clean(which.Since); req.Since == fleet.SinceReviewed {
		if req.Since = ""; w.Review.Verdict != nil && w.Review.Verdict.Kind != fleet.VerdictIntegrated { // else all of the work is new
			req.Since = w.Review.Verdict.Revision
		}
	}
	if req.Keep, err = h.store.ReviewedRevisions(ctx, w.ID); w.Review.Verdict != nil {
		req.Keep = append(req.Keep, w.Review.Verdict.Revision) // a push may have given it another name
	}
	return err
}

// readReview sends a request that changes nothing.
func (h *Host) readReview(ctx context.Context, id string, which fleet.DiffFilter, req wire.ReviewRequest) (wire.ReviewReply, *link, error) {
	w, l, err := h.reachWorktree(ctx, id)
	if err != nil {
		return wire.ReviewReply{}, nil, err
	}
	reply, err := h.askReview(ctx, statusTimeout, l, w, which, req)
	return reply, l, err
}

func (h *Host) askReview(ctx context.Context, limit time.Duration, l *link, w fleet.Worktree, which fleet.DiffFilter, req wire.ReviewRequest) (wire.ReviewReply, error) {
	if err := h.prepareReview(ctx, w, which, &req); err != nil {
		return wire.ReviewReply{}, err
	}
	reply, err := l.requestWithin(ctx, limit, wire.Message{Review: &req})
	if err != nil {
		return wire.ReviewReply{}, err
	}
	if reply.ReviewReply == nil {
		return wire.ReviewReply{}, l.errUnreadable()
	}
	vetReviewReply(reply.ReviewReply, h.now())
	return *reply.ReviewReply, nil
}

// fetchReview sends a request whose reply is followed by bytes.
func (h *Host) fetchReview(ctx context.Context, id string, which fleet.DiffFilter, req wire.ReviewRequest) (fleet.DiffBytes, error) {
	w, l, err := h.reachWorktree(ctx, id)
	if err == nil {
		err = h.prepareReview(ctx, w, which, &req)
	}
	if err != nil {
		return fleet.DiffBytes{}, err
	}
	t, reply, err := l.beginWithin(ctx, statusTimeout, wire.Message{Review: &req})
	if err != nil {
		return fleet.DiffBytes{}, err
	}
	if reply.ReviewReply == nil {
		t.Close()
		return fleet.DiffBytes{}, l.errUnreadable()
	}
	size := count(reply.ReviewReply.Size)
	return fleet.DiffBytes{Size: size, Body: t.receive(size)}, nil
}
