package host

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Comments lists a worktree's comments, oldest first. If its Node is online and no turn runs, they are first traced to its present work.
func (h *Host) Comments(ctx context.Context, id string, page fleet.PageRequest) (fleet.Page[fleet.Comment], error) {
	read := func() (comments []fleet.Comment, _ error) {
		r, err := h.openReview(ctx, id)
		if err != nil {
			return nil, err
		}
		defer r.close()
		for _, c := range r.comments {
			comments = append(comments, c.Comment)
		}
		return comments, nil
	}
	comments, err := read()
	if page.Cursor == "" && slices.ContainsFunc(comments, func(c fleet.Comment) bool { return c.Path != "" }) {
		if w, _ := h.Worktree(ctx, id); !w.Running && w.Revision != "" && h.traceComments(ctx, id, w.Revision) {
			comments, err = read()
		}
	}
	if err != nil {
		return fleet.Page[fleet.Comment]{}, err
	}
	key := func(c fleet.Comment) string { return paging.Key(c.CreatedAt.UnixMicro(), c.ID) }
	return paging.Of(comments, page, key, func(c fleet.Comment) int { return 500 + len(c.Body) + len(c.Quote) })
}

// CreateComment adds a comment. It stays on the Host until [Host.RequestChanges] sends it to the agent.
func (h *Host) CreateComment(ctx context.Context, id string, req fleet.CommentRequest) (fleet.Comment, error) {
	a := h.act(ctx)
	c := hoststore.Comment{Comment: fleet.Comment{ID: idFor(ctx, "comment/"+id, req.IdempotencyKey), WorktreeID: id, AuthorID: a.by.ID, Author: a.by.Name}}
	var err error
	if c.Body, err = commentBody(req.Body); err != nil {
		return fleet.Comment{}, err
	}
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.Comment{}, err
	}
	defer r.close()
	if first, err := r.comment(c.ID); err == nil {
		return first.Comment, nil
	}
	if err := r.place(ctx, &c, req); err != nil {
		return fleet.Comment{}, err
	}
	change := reviewChange{audit: a.record(fleet.AuditWork, "comment.created", id, "Commented on %s in the worktree %q.", describePlace(c.Comment), r.Name)}
	if c.CreatedAt = a.at; len(r.comments) > 0 {
		c.CreatedAt = after(a.at, r.comments[len(r.comments)-1].CreatedAt)
	}
	if len(r.comments) >= fleet.MaxComments {
		oldest := slices.IndexFunc(r.comments, func(c hoststore.Comment) bool { return c.VerdictID != "" })
		if oldest < 0 {
			return fleet.Comment{}, fleet.Errorf(fleet.ErrTooLarge, "the worktree has %d unsent comments, which is the limit; send them, or delete some", fleet.MaxComments)
		}
		change.deleted = r.comments[oldest].ID
	}
	change.comments = []hoststore.Comment{c}
	err = r.commit(change)
	return change.comments[0].Comment, err
}

// place fills in where a new comment is, and has the Node quote its lines.
func (r *review) place(ctx context.Context, c *hoststore.Comment, req fleet.CommentRequest) error {
	anchor := wire.Anchor{Path: req.Path, Side: req.Side, Line: req.Line, EndLine: cmp.Or(req.EndLine, req.Line)}
	switch {
	case r.State == fleet.WorktreeArchived:
		return errUnusable(r.Worktree)
	case anchor.Line < 0 || anchor.EndLine < anchor.Line || anchor.Line == 0 && anchor.EndLine != 0:
		return fleet.Errorf(fleet.ErrInvalid, "lines count from 1, and a range needs a first line that is not after its last")
	case anchor.Path == "" && anchor.Line == 0:
		c.Revision = cmp.Or(vetCommit(req.Revision), r.Revision)
		return nil
	}
	if err := cmp.Or(checkChangedPath(anchor.Path), checkSide(anchor.Side)); err != nil {
		return err
	}
	reply, l, err := r.host.readReview(ctx, r.ID, fleet.DiffFilter{Revision: req.Revision, Since: req.Since}, wire.ReviewRequest{Quote: &anchor})
	if err != nil {
		return err
	} else if len(reply.Anchors) != 1 || reply.Anchors[0].Path == "" {
		return l.errUnreadable()
	}
	found := reply.Anchors[0]
	c.Revision, c.Since, c.Quote, c.Blob = reply.Revision, reply.Since, reply.Quote, found.Blob
	c.Path, c.Side, c.Line, c.EndLine = found.Path, found.Side, anchor.Line, anchor.EndLine
	if c.Since == "" || c.Side == fleet.SideNew { // else its lines are not counted as in the whole diff
		c.Current, c.Traced = new(c.Place()), c.Revision
	}
	return nil
}

// EditComment rewrites a comment that has not been sent. Only its author can.
func (h *Host) EditComment(ctx context.Context, id, commentID string, req fleet.CommentUpdate) (fleet.Comment, error) {
	body, err := commentBody(req.Body)
	if err != nil {
		return fleet.Comment{}, err
	}
	r, err := h.openReview(ctx, id)
	if err != nil {
		return fleet.Comment{}, err
	}
	defer r.close()
	c, err := r.comment(commentID)
	switch p, known := fleet.PrincipalFrom(ctx); {
	case err != nil:
		return fleet.Comment{}, err
	case known && p.ID != c.AuthorID:
		return fleet.Comment{}, fleet.Errorf(fleet.ErrForbidden, "only its author can edit a comment; add one of your own")
	case c.VerdictID != "":
		return fleet.Comment{}, fleet.Errorf(fleet.ErrConflict, "the comment has been sent to the agent; add another")
	}
	a := h.act(ctx)
	c.Body, c.EditedAt = body, a.at
	change := reviewChange{
		comments: []hoststore.Comment{c},
		audit:    a.record(fleet.AuditWork, "comment.edited", id, "Rewrote a comment on %s in the worktree %q.", describePlace(c.Comment), r.Name),
	}
	err = r.commit(change)
	return change.comments[0].Comment, err
}

// DeleteComment deletes a comment. Its author can, and so can an administrator.
func (h *Host) DeleteComment(ctx context.Context, id, commentID string) error {
	r, err := h.openReview(ctx, id)
	if err != nil {
		return err
	}
	defer r.close()
	c, err := r.comment(commentID)
	if err != nil {
		return err
	}
	if p, known := fleet.PrincipalFrom(ctx); known && p.ID != c.AuthorID && !p.Can(fleet.ScopeAdmin) {
		return fleet.Errorf(fleet.ErrForbidden, "only its author or an administrator can delete a comment")
	}
	return r.commit(reviewChange{
		deleted: c.ID,
		audit:   h.act(ctx).record(fleet.AuditWork, "comment.deleted", id, "Deleted a comment on %s in the worktree %q.", describePlace(c.Comment), r.Name),
	})
}

func describePlace(c fleet.Comment) string {
	if c.Path == "" {
		return "the work"
	}
	return strconv.Quote(wire.Prefix(c.Place().String(), maxNamedPath))
}

func commentBody(text string) (string, error) {
	text, err := cleanRemark("comment", text)
	if err == nil && text == "" {
		err = fleet.Errorf(fleet.ErrInvalid, "the comment is empty")
	}
	return text, err
}

// cleanRemark checks a comment, a note or a message. The indentation of its first line stays, since that may be code.
func cleanRemark(noun, text string) (string, error) {
	switch {
	case len(text) > fleet.MaxCommentBytes:
		return "", fleet.Errorf(fleet.ErrTooLarge, "the %s has %d bytes and the limit is %d; shorten it", noun, len(text), fleet.MaxCommentBytes)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "", fleet.Errorf(fleet.ErrInvalid, "the %s is not UTF-8 text", noun)
	}
	return strings.TrimLeft(strings.TrimRightFunc(strings.ReplaceAll(text, "\r\n", "\n"), unicode.IsSpace), "\n"), nil
}

// traceComments is trace for a reader, who gets the comments as they were if it fails. It reports whether any changed.
func (h *Host) traceComments(ctx context.Context, id, revision string) bool {
	r, err := h.openReview(ctx, id)
	if err != nil {
		return false
	}
	defer r.close()
	changed, err := r.trace(ctx, revision)
	return changed && err == nil
}

// trace has the Node find the comments' lines in a revision, and marks as outdated those that have changed.
func (r *review) trace(ctx context.Context, revision string) (bool, error) {
	var due []hoststore.Comment
	var anchors []wire.Anchor
	for _, c := range r.comments {
		if c.Path != "" && c.Traced != revision {
			due, anchors = append(due, c), append(anchors, wire.Anchor{Path: c.Place().Path, Side: c.Side, Blob: c.Blob, Line: c.Line, EndLine: c.EndLine})
		}
	}
	if len(due) == 0 {
		return false, nil
	}
	reply, l, err := r.host.readReview(ctx, r.ID, fleet.DiffFilter{Revision: revision}, wire.ReviewRequest{Trace: anchors})
	if err != nil {
		return false, err
	} else if len(reply.Anchors) != len(due) {
		return false, l.errUnreadable()
	}
	for i, found := range reply.Anchors {
		c := &due[i]
		if c.Traced, c.Outdated, c.Current = reply.Revision, found.Path == "", nil; !c.Outdated {
			c.Current = &fleet.CommentPlace{Revision: reply.Revision, Path: found.Path, Line: found.Line, EndLine: found.EndLine}
		}
	}
	return true, r.commit(reviewChange{comments: due})
}
