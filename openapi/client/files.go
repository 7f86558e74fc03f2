package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

func filesRequest(method string, root fleet.FileRoot, route string, query map[string]any) request {
	return request{method: method, path: "/api/{kind}/{id}/files" + route, ids: map[string]string{"kind": string(root.Kind), "id": root.ID}, query: query}
}

// Files asks the Host to list a folder in a root.
//
//	GET /api/{placements,worktrees,roots}/{id}/files
func (c *Client) Files(ctx context.Context, root fleet.FileRoot, filter fleet.FileFilter, page fleet.PageRequest) (fleet.FileList, error) {
	return fetch[fleet.FileList](ctx, c, filesRequest(http.MethodGet, root, "",
		map[string]any{"path": filter.Path, "match": filter.Match, "cursor": page.Cursor, "limit": page.Limit}))
}

// File asks the Host to describe one file or folder in a root.
//
//	GET /api/{placements,worktrees,roots}/{id}/files/info
func (c *Client) File(ctx context.Context, root fleet.FileRoot, path string) (fleet.File, error) {
	return fetch[fleet.File](ctx, c, filesRequest(http.MethodGet, root, "/info", map[string]any{"path": path}))
}

// FindFiles asks the Host to look for files and folders in a root by a few letters of their paths.
//
//	GET /api/{placements,worktrees,roots}/{id}/files/find
func (c *Client) FindFiles(ctx context.Context, root fleet.FileRoot, search fleet.FileSearch) (fleet.FileMatches, error) {
	return fetch[fleet.FileMatches](ctx, c, filesRequest(http.MethodGet, root, "/find",
		map[string]any{"q": search.Query, "type": search.Type, "limit": search.Limit}))
}

// ReadFile asks the Host for a file, or a part of it. The body streams until ctx ends, and must be closed.
//
//	GET /api/{placements,worktrees,roots}/{id}/files/raw
func (c *Client) ReadFile(ctx context.Context, root fleet.FileRoot, read fleet.FileRead) (fleet.FileContent, error) {
	header := http.Header{"Accept-Encoding": {"identity"}}
	switch {
	case read.Offset < 0:
		header.Set("Range", fmt.Sprintf("bytes=%d", read.Offset))
	case read.Length > 0:
		header.Set("Range", fmt.Sprintf("bytes=%d-%d", read.Offset, read.Offset+read.Length-1))
	case read.Offset > 0:
		header.Set("Range", fmt.Sprintf("bytes=%d-", read.Offset))
	}
	if read.IfVersion != "" {
		header.Set("If-Range", `"`+read.IfVersion+`"`)
	}
	resp, err := c.stream(ctx, filesRequest(http.MethodGet, root, "/raw", map[string]any{"path": read.Path}), header, nil)
	if err != nil {
		return fleet.FileContent{}, err
	}
	// The tag is the file's version, which has its time and whole size.
	at, size, _ := strings.Cut(strings.Trim(strings.TrimPrefix(resp.Header.Get("ETag"), "W/"), `"`), ".")
	content := fleet.FileContent{File: fleet.File{Name: path.Base(path.Clean(read.Path)), Type: fleet.TypeFile}}
	nanoseconds, badTime := strconv.ParseInt(at, 36, 64)
	if content.Size, err = strconv.ParseInt(size, 36, 64); err != nil || badTime != nil {
		resp.Body.Close()
		return fleet.FileContent{}, fmt.Errorf("the download from the Host at %s has lost its ETag; check any proxy that stands before the Host", c.url)
	}
	content.ModifiedAt = time.Unix(0, nanoseconds).UTC()
	content.Offset, content.Length = read.Span(content.File)
	if resp.StatusCode == http.StatusOK && content.Offset > 0 {
		resp.Body.Close()
		return fleet.FileContent{}, fmt.Errorf("the Host at %s sent the whole file for a part; check that no proxy drops the header Range", c.url)
	}
	content.Body = &download{ReadCloser: resp.Body, left: content.Length, url: c.url}
	return content, nil
}

// download counts the bytes itself, since a proxy may end a broken response cleanly.
type download struct {
	io.ReadCloser
	left int64
	url  string
}

func (d *download) Read(p []byte) (int, error) {
	if d.left == 0 {
		return 0, io.EOF
	}
	n, err := d.ReadCloser.Read(p[:min(int64(len(p)), d.left)])
	if d.left -= int64(n); err == nil || d.left == 0 {
		return n, nil
	}
	return n, fleet.Errorf(fleet.ErrUnavailable, "the download from the Host at %s was cut off with %d bytes to go (%v); try again", d.url, d.left, err)
}

// WriteFile asks the Host to upload a file, which appears whole or not at all.
//
//	PUT /api/{placements,worktrees,roots}/{id}/files/raw
func (c *Client) WriteFile(ctx context.Context, root fleet.FileRoot, write fleet.FileWrite, body io.Reader) (fleet.File, error) {
	return upload[fleet.File](ctx, c, filesRequest(http.MethodPut, root, "/raw", map[string]any{"path": write.Path, "overwrite": write.Overwrite}), body)
}

// upload sends bare bytes, and returns the answer.
func upload[T any](ctx context.Context, c *Client, r request, body io.Reader) (result T, err error) {
	// With Expect, a refusal comes before the bytes have gone.
	resp, err := c.stream(ctx, r, http.Header{"Content-Type": {"application/octet-stream"}, "Expect": {"100-continue"}}, io.NopCloser(body))
	if err != nil {
		return result, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxResponse)).Decode(&result); err != nil {
		return result, c.unreachable(err)
	}
	return result, nil
}

// stream makes a request that only ctx limits, since its bytes may be many. The response's body must be closed.
func (c *Client) stream(ctx context.Context, r request, header http.Header, body io.Reader) (*http.Response, error) {
	target, err := r.target()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.url+target, body)
	if err != nil {
		return nil, err
	}
	req.Header = c.header()
	maps.Copy(req.Header, header)
	resp, err := c.transport.RoundTrip(req)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, c.unreachable(err)
	// A range past the end is no failure, but an empty part.
	case resp.StatusCode/100 != 2 && resp.StatusCode != http.StatusRequestedRangeNotSatisfiable || resp.Header.Get(openapi.MarkHeader) == "":
		defer resp.Body.Close()
		return nil, c.refusal(resp)
	}
	return resp, nil
}
