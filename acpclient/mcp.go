package acpclient

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	acp "github.com/coder/acp-go-sdk"
)

// MCPServer is a server of tools that the agent reaches over HTTP.
type MCPServer struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Headers go with each request. They reach the agent over its standard input only.
	Headers map[string]string `json:"headers,omitempty"`
}

// encodeServers never returns a nil list, which agents refuse. Its errors leave out the URL, which may hold a secret.
func encodeServers(servers []MCPServer, can Capabilities) ([]acp.McpServer, error) {
	if len(servers) > 0 && !can.MCPOverHTTP {
		return nil, errors.New("it cannot reach MCP servers over HTTP: use another agent, or leave them out")
	}
	list := []acp.McpServer{}
	for i, server := range servers {
		if server.Name == "" || slices.ContainsFunc(servers[:i], func(other MCPServer) bool { return other.Name == server.Name }) {
			return nil, fmt.Errorf("MCP server %d needs a name of its own", i+1)
		}
		if u, err := url.Parse(server.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("the MCP server %q needs an http or https URL", server.Name)
		}
		entry := &acp.McpServerHttpInline{Type: "http", Name: server.Name, Url: server.URL}
		for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
			entry.Headers = append(entry.Headers, acp.HttpHeader{Name: name, Value: server.Headers[name]})
		}
		list = append(list, acp.McpServer{Http: entry})
	}
	return list, nil
}
