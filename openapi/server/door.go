package server

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/openapi/site"
	"github.com/agentfleet/agentfleet/transport"
)

const (
	// How long a request may take in all, so that a caller that stops reading holds nothing for good.
	responseTimeout = 5 * time.Minute
	// A stranger has less. The longest wait that it can ask for is a minute.
	strangerBodyTimeout     = 10 * time.Second
	strangerResponseTimeout = 90 * time.Second

	noRoutePattern = "/"
)

var errNoAccess = fleet.Errorf(fleet.ErrForbidden, "nobody may use this route: it is missing from the table of access")

// ServeHTTP is the one way in. It checks the address, then who is calling, and then what they may do.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer guestOf(r).attend()()
	setHeaders(w.Header())
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetWriteDeadline(time.Now().Add(strangerResponseTimeout)) // an upgrade clears it
	if r.ContentLength != 0 {
		_ = deadlines.SetReadDeadline(time.Now().Add(s.strangerPatience)) // also for a body that nothing reads, but the server drains
	}
	admitted, err := s.sites.Admit(r)
	if err != nil {
		s.failure(r.Context(), "", err).Write(w)
		return
	}
	r = admitted
	// The header covers every port and path of a name, so it is sent only where the name is the Host's alone.
	if at := site.From(r.Context()); at.Remote() == at.Origin && strings.Count(at.Origin, ":") == 1 {
		w.Header().Set("Strict-Transport-Security", "max-age=15552000")
	}
	if r.URL.Path == transport.Path { // a Node proves itself within the handshake
		s.nodes.ServeHTTP(w, r)
		return
	}
	if s.isPage(r) {
		s.ui.ServeHTTP(w, r)
	} else if scopes, listed := s.access[s.pattern(r)]; listed && len(scopes) == 0 {
		s.open.ServeHTTP(w, r)
	} else {
		s.guarded.ServeHTTP(w, r)
	}
}

func (s *server) isPage(r *http.Request) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(r.URL.Path, "/"), "/")
	return s.ui != nil && first != "api" && first != "ws" && (r.Method == http.MethodGet || r.Method == http.MethodHead) && s.pattern(r) == noRoutePattern
}

func setHeaders(h http.Header) {
	h.Set(openapi.MarkHeader, "1")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
}

func (s *server) pattern(r *http.Request) string {
	_, pattern := s.mux.Handler(r)
	return pattern
}

// authorize serves a request that has passed the middleware, if its principal has the scopes that its route needs.
func (s *server) authorize(w http.ResponseWriter, r *http.Request) {
	ctx, pattern := r.Context(), s.pattern(r)
	p, identified := fleet.PrincipalFrom(ctx)
	scopes, listed := s.access[pattern]
	err := p.Require(scopes...)
	switch {
	case !identified:
		err = fleet.Errorf(fleet.ErrUnauthorized, "the Host does not know who is calling; sign in")
	case !listed && pattern != noRoutePattern:
		err = errNoAccess
	case err != nil && s.auth != nil && r.Method != http.MethodGet && r.Method != http.MethodHead && fleet.CodeOf(err) == fleet.ErrForbidden:
		err = s.auth.Refused(ctx, "change.refused", pattern, err)
	}
	if err != nil {
		s.failure(ctx, pattern, err).Write(w)
		return
	}
	guestOf(r).leave()
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetWriteDeadline(time.Now().Add(responseTimeout + openapi.ExtraTime(r.Method, r.URL.Path)))
	if r.ContentLength != 0 {
		_ = deadlines.SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	s.mux.ServeHTTP(w, r)
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var methods []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if s.pattern(&http.Request{Method: method, URL: r.URL}) != noRoutePattern {
			methods = append(methods, method)
		}
	}
	if len(methods) == 0 {
		openapi.NewProblem(fleet.ErrNotFound, "there is no such route; "+documentPath+" lists them all").Write(w)
		return
	}
	allow := strings.Join(methods, ", ")
	w.Header().Set("Allow", allow)
	openapi.NewProblem(fleet.ErrInvalid, fmt.Sprintf("this route takes only %s", allow)).WithStatus(http.StatusMethodNotAllowed).Write(w)
}
