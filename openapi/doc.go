// Package openapi holds the REST API's document, openapi.json, and the few types
// that exist only over HTTP. Package server serves the API and package client calls it.
//
// The document and the client's methods are generated from the server's routes:
// run `go generate ./...` after changing a route or a type of package fleet.
package openapi

//go:generate go run ./internal/document openapi.json
//go:generate go tool -modfile=../.ci/codegen/go.mod oapi-codegen -config client/codegen.yaml openapi.json

const (
	// StreamPath is where a Host serves the stream, under its base URL.
	StreamPath = "/ws/browser"
	// TerminalPath is where a viewer attaches, with a terminal's id after it.
	TerminalPath = "/ws/terminals/"
	// KeyHeader names the request header that makes a POST safe to repeat.
	KeyHeader = "Idempotency-Key"
	// CSRFHeader names the request header that each write of a signed-in browser must have.
	CSRFHeader = "X-CSRF-Token"
	// MarkHeader is on every response of the API, so that a client can tell a Host from another server.
	MarkHeader = "Fleet-Api"
)

// Health says that a Host is serving.
type Health struct {
	Status string `json:"status" enum:"ok"`
	HostID string `json:"hostId"`
}
