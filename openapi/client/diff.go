package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/agentfleet/agentfleet/fleet"
)

// DiffContent asks the Host for one side of a changed file. The body streams until ctx ends, and must be closed.
//
//	GET /api/worktrees/{id}/diff/content
func (c *Client) DiffContent(ctx context.Context, id string, f fleet.ContentFilter) (fleet.DiffBytes, error) {
	return c.diffBytes(ctx, id, "content", map[string]any{"revision": f.Revision, "since": f.Since, "path": f.Path, "side": f.Side})
}

// DiffPatch asks the Host for the whole diff as a patch for git apply. The body streams until ctx ends, and must be closed.
//
//	GET /api/worktrees/{id}/diff/patch
func (c *Client) DiffPatch(ctx context.Context, id string, f fleet.DiffFilter) (fleet.DiffBytes, error) {
	return c.diffBytes(ctx, id, "patch", map[string]any{"revision": f.Revision, "since": f.Since})
}

func (c *Client) diffBytes(ctx context.Context, id, route string, query map[string]any) (fleet.DiffBytes, error) {
	r := request{method: http.MethodGet, path: "/api/worktrees/{id}/diff/" + route, ids: map[string]string{"id": id}, query: query}
	resp, err := c.stream(ctx, r, http.Header{"Accept-Encoding": {"identity"}}, nil)
	if err != nil {
		return fleet.DiffBytes{}, err
	}
	if resp.ContentLength < 0 { // half a patch can still apply
		resp.Body.Close()
		return fleet.DiffBytes{}, fmt.Errorf("the download from the Host at %s has lost its length; check any proxy that stands before the Host", c.url)
	}
	return fleet.DiffBytes{Size: resp.ContentLength, Body: &download{ReadCloser: resp.Body, left: resp.ContentLength, url: c.url}}, nil
}
