package openapi

import (
	"encoding/json"
	"maps"
	"net/http"

	"github.com/agentfleet/agentfleet/fleet"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// Problem is a failure as RFC 9457 writes it.
type Problem struct {
	Type   string     `json:"type" doc:"Always about:blank: the code tells problems apart."`
	Title  string     `json:"title" doc:"The name of the HTTP status."`
	Status int        `json:"status"`
	Code   fleet.Code `json:"code" doc:"The stable name of the failure, such as not_found or node_full. More may be added."`
	Detail string     `json:"detail" doc:"What happened and what to do next, for a person."`

	Blockers []fleet.Blocker `json:"blockers,omitempty" doc:"The live work that keeps a workspace from being archived."`
}

// NewProblem returns a problem with the HTTP status that belongs to its code.
func NewProblem(code fleet.Code, detail string) Problem {
	return Problem{Type: "about:blank", Code: code, Detail: detail}.WithStatus(statusOf(code))
}

// WithStatus returns the problem under a more exact HTTP status.
func (p Problem) WithStatus(status int) Problem {
	p.Status, p.Title = status, http.StatusText(status)
	return p
}

// Header returns the headers that go with the problem's status.
func (p Problem) Header() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {`Bearer realm="Fleet"`}}
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"2"}}
	}
	return nil
}

// Write answers a request with the problem.
func (p Problem) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", ProblemType)
	maps.Copy(w.Header(), p.Header())
	w.WriteHeader(p.Status)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	_ = out.Encode(p) // it fails only if the caller has gone
}

func statusOf(code fleet.Code) int {
	switch code {
	case fleet.ErrInvalid, fleet.ErrAgentMissing:
		return http.StatusUnprocessableEntity
	case fleet.ErrTooLarge:
		return http.StatusRequestEntityTooLarge
	case fleet.ErrUnauthorized:
		return http.StatusUnauthorized
	case fleet.ErrForbidden, fleet.ErrSignInAgain, fleet.ErrNotInvited, fleet.ErrHTTPSRequired:
		return http.StatusForbidden
	case fleet.ErrRateLimited:
		return http.StatusTooManyRequests
	case fleet.ErrNotFound:
		return http.StatusNotFound
	case fleet.ErrConflict, fleet.ErrExists, fleet.ErrInUse, fleet.ErrNodeOffline, fleet.ErrNodeFull, fleet.ErrSessionEnded,
		fleet.ErrAlreadyDecided, fleet.ErrQueueFull, fleet.ErrArchived, fleet.ErrUnsupported:
		return http.StatusConflict
	case fleet.ErrUnavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
