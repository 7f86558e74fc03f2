package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

func (s *server) addReviewRoutes() {
	h, g := s.host, group{s, "Review"}
	add(g, "GET /api/reviews", "reviewQueue", "List the worktrees that wait for review, longest waiting first",
		func(ctx context.Context, in *struct {
			param.Place
			param.Page
		}) (fleet.Page[fleet.Worktree], error) {
			return h.ReviewQueue(ctx, fleet.PlacementFilter(in.Place), fleet.PageRequest(in.Page))
		}, filteredBy[fleet.PlacementFilter])
	s.addDiffRoutes(g)

	add(g, "GET /api/worktrees/{id}/comments", "comments", "List a worktree's comments, oldest first", pagedByID(h.Comments))
	add(g, "POST /api/worktrees/{id}/comments", "createComment", "Comment on lines of a worktree's diff, on a file, or on the whole",
		byIDWithBody(func(ctx context.Context, id string, req fleet.CommentRequest) (fleet.Comment, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.CreateComment(ctx, id, req)
		}), creates)
	add(g, "PATCH /api/worktrees/{id}/comments/{commentId}", "editComment", "Rewrite a comment of one's own that has not been sent",
		func(ctx context.Context, in *struct {
			param.Comment
			Body fleet.CommentUpdate
		}) (fleet.Comment, error) {
			return h.EditComment(ctx, in.ID, in.CommentID, in.Body)
		})
	deletion := g.operation("DELETE /api/worktrees/{id}/comments/{commentId}", "deleteComment", "Delete a comment")
	huma.Register(g.api, deletion.Operation, func(ctx context.Context, in *param.Comment) (*struct{}, error) {
		if err := h.DeleteComment(ctx, in.ID, in.CommentID); err != nil {
			return nil, g.failure(ctx, deletion.OperationID, err)
		}
		return nil, nil
	})

	add(g, "GET /api/worktrees/{id}/verdicts", "verdicts", "List a worktree's verdicts, newest first", pagedByID(h.Verdicts))
	add(g, "POST /api/worktrees/{id}/approve", "approveWorktree", "Approve a worktree's present revision",
		byIDWithBody(func(ctx context.Context, id string, req fleet.ApproveRequest) (fleet.Verdict, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.ApproveWorktree(ctx, id, req)
		}), bodyOptional)
	add(g, "POST /api/worktrees/{id}/request-changes", "requestChanges", "Send the unsent comments and a note to a worktree's agent, as one prompt",
		byIDWithBody(func(ctx context.Context, id string, req fleet.ChangesRequest) (fleet.Verdict, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.RequestChanges(ctx, id, req)
		}), bodyOptional)
	add(g, "POST /api/worktrees/{id}/request-changes/preview", "previewChanges", "Word that prompt, and send nothing",
		byIDWithBody(h.PreviewChanges), bodyOptional)
	add(g, "POST /api/worktrees/{id}/integrate", "integrate", "Take a worktree's work into its base, unless that conflicts or is blocked",
		byIDWithBody(func(ctx context.Context, id string, req fleet.IntegrateRequest) (fleet.Integration, error) {
			req.IdempotencyKey = repeatOf(ctx).key
			return h.Integrate(ctx, id, req)
		}), bodyOptional)
	add(g, "GET /api/worktrees/{id}/remote", "worktreeRemote", "Say where a worktree is pushed, and whether a pull request is on offer", byID(h.WorktreeRemote))
	add(g, "POST /api/worktrees/{id}/push", "pushWorktree", "Push a worktree's branch, or its base", byIDWithBody(h.PushWorktree), bodyOptional)
	add(g, "POST /api/worktrees/{id}/pull-request", "openPullRequest", "Push a worktree's branch and open a pull request, unless one is open",
		byIDWithBody(h.OpenPullRequest), bodyOptional)
}

func (s *server) addDiffRoutes(g group) {
	h := s.host
	add(g, "GET /api/worktrees/{id}/diff", "diff", "List the files of a worktree's committed, uncommitted and untracked work",
		func(ctx context.Context, in *struct {
			param.Resource
			param.Diff
			param.Page
		}) (fleet.ChangePage, error) {
			return h.Diff(ctx, in.ID, fleet.DiffFilter(in.Diff), fleet.PageRequest(in.Page))
		}, filteredBy[fleet.DiffFilter])
	add(g, "GET /api/worktrees/{id}/diff/file", "fileDiff", "Read the hunks of one changed file",
		func(ctx context.Context, in *struct {
			param.Resource
			param.Diff
			Path             string `query:"path" required:"true" doc:"As the diff lists it."`
			Context          int    `query:"context" minimum:"1" maximum:"100000" doc:"Unchanged lines around each change; 3 if absent."`
			IgnoreWhitespace bool   `query:"ignoreWhitespace"`
			Offset           int    `query:"offset" minimum:"0" doc:"The nextOffset of the page before."`
		}) (fleet.FileDiff, error) {
			return h.FileDiff(ctx, in.ID, fleet.FileDiffFilter{
				Revision: in.Revision, Since: in.Since, Path: in.Path, Context: in.Context, IgnoreWhitespace: in.IgnoreWhitespace, Offset: in.Offset,
			})
		}, filteredBy[fleet.FileDiffFilter])

	text := func(name, in string, required bool, doc string) *huma.Param {
		return &huma.Param{Name: name, In: in, Required: required, Description: doc, Schema: &huma.Schema{Type: huma.TypeString}}
	}
	raw := func(pattern, id, summary string, serve func(http.ResponseWriter, *http.Request, url.Values) error, more ...*huma.Param) {
		op := g.operation(pattern, id, summary)
		op.Parameters = append([]*huma.Param{text("id", "path", true, ""), text("revision", "query", false, "As for the diff."), text("since", "query", false, "As for the diff.")}, more...)
		op.Responses["200"] = bytesResponse("OK")
		s.api.OpenAPI().AddOperation(&op.Operation)
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			query, err := url.ParseQuery(r.URL.RawQuery)
			if err != nil {
				err = fleet.Errorf(fleet.ErrInvalid, "the parameters must be percent-encoded")
			} else {
				err = serve(w, r, query)
			}
			if err != nil {
				s.failure(r.Context(), id, err).Write(w)
			}
		})
	}
	raw("GET /api/worktrees/{id}/diff/content", "diffContent", "Download one side of a changed file", func(w http.ResponseWriter, r *http.Request, q url.Values) error {
		content, err := h.DiffContent(r.Context(), r.PathValue("id"),
			fleet.ContentFilter{Revision: q.Get("revision"), Since: q.Get("since"), Path: q.Get("path"), Side: fleet.Side(q.Get("side"))})
		if err != nil {
			return err
		}
		return sendDiffBytes(w, content, path.Base(q.Get("path")), false)
	}, text("path", "query", true, "As the diff lists it."), text("side", "query", false, "old, or new if absent."))
	raw("GET /api/worktrees/{id}/diff/patch", "diffPatch", "Download the whole diff as a patch for git apply", func(w http.ResponseWriter, r *http.Request, q url.Values) error {
		patch, err := h.DiffPatch(r.Context(), r.PathValue("id"), fleet.DiffFilter{Revision: q.Get("revision"), Since: q.Get("since")})
		if err != nil {
			return err
		}
		return sendDiffBytes(w, patch, "worktree-"+r.PathValue("id")+".patch", true)
	})
}

func sendDiffBytes(w http.ResponseWriter, content fleet.DiffBytes, name string, download bool) error {
	defer content.Body.Close()
	body := bufio.NewReaderSize(content.Body, sniffed)
	head, err := body.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	describeUntrusted(w.Header(), name, head, download)
	w.Header().Set("Content-Length", strconv.FormatInt(content.Size, 10))
	copyPaced(w, body)
	return nil
}
