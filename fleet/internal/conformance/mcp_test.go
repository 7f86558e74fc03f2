//go:build unix

package conformance

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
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

// usesMCP drives acpclient itself, since a Host gives its sessions no MCP servers. The agent's settings allow everything.
func usesMCP(b bench) string {
	b.agent, b.dir = agenttest.New(b.t, b.agent.Name), b.t.TempDir()
	h := habits[b.agent.Name]
	h.allowEverything(b)

	var calls, asked atomic.Int32
	cfg := acpclient.Config{
		Profile: acpclient.Named(b.agent.Name, b.agent.Command), Env: append(b.agent.Env, h.env...), Dir: b.dir,
		MCPServers: []acpclient.MCPServer{serveNotes(b, &calls)},
		OnUpdate: func(u acpclient.Update) {
			p, asks := u.(*acpclient.Permission)
			if !asks {
				return
			}
			if p.Command != "" || p.Paths != nil {
				b.t.Errorf("an MCP tool's arguments were taken for the command %q and the paths %q", p.Command, p.Paths)
			}
			if asked.Add(1)%2 == 1 {
				p.Deny()
			} else {
				p.Allow()
			}
		},
	}
	ctx, stop := context.WithTimeout(b.t.Context(), 2*patience)
	defer stop()
	for round := range int32(2) {
		s, err := acpclient.Start(ctx, cfg)
		check(b.t, err)
		defer s.Close()
		for allowed := range int32(2) {
			_, err := s.Prompt(ctx, `tool: run_note {"command":"ls","path":"README.md"}`)
			check(b.t, err)
			if asked.Load() != 2*round+allowed+1 || calls.Load() != round+allowed {
				b.t.Fatalf("in session %d, after prompt %d, it has asked %d times and called the tool %d times", round+1, allowed+1, asked.Load(), calls.Load())
			}
		}
		cfg.SessionID = s.ID()
		check(b.t, s.Close())
		<-s.Done()
	}
	return "yes, and asks"
}
