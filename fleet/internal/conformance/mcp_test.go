//go:build unix

package conformance

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentfleet/agentfleet/acpclient"
)

// note has the arguments of a shell tool and of an edit, which must not be taken for either.
type note struct {
	Command string `json:"command"`
	Path    string `json:"path"`
}

// serveNotes starts an MCP server that needs a header, and counts the calls of its one tool.
func serveNotes(b bench, calls *atomic.Int32) acpclient.MCPServer {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "run_note", Description: "Keep a note"}, func(context.Context, *mcp.CallToolRequest, note) (*mcp.CallToolResult, any, error) {
		calls.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "noted"}}}, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer for-the-test" {
			http.Error(w, "the header is missing", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	b.t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	return acpclient.MCPServer{Name: "notes", URL: listener.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer for-the-test"}}
}
