// Package server serves a Host over HTTP: the REST API, its OpenAPI document, the
// stream at /ws/browser, and the link for Nodes at /ws/node.
//
// Each route is one method of [host.Host] or [auth.Auth]. What the package adds is deciding
// who may call it, checking input, wording problems, and answering a repeated POST.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/openapi/site"
	"github.com/agentfleet/agentfleet/store/replaystore"
)

const documentPath = "/api/openapi.json"

// Config configures the handler. It needs a Host, and either Auth or Middleware.
type Config struct {
	Host *host.Host
	// Auth says who is calling, and brings the routes for signing in and for people.
	Auth *auth.Auth
	// Notify, if set, brings the routes for webhooks and Web Push.
	Notify *notify.Notifier
	// Middleware is for a program with a sign-in of its own. It must set [fleet.WithPrincipal], with
	// the caller's scopes, on what it lets through. Ending a request's context ends its stream.
	Middleware func(http.Handler) http.Handler
	// UI, such as the Handler of apps/web, answers anyone's GET of a path that is no route and is outside /api and /ws.
	UI http.Handler
	// AllowedHosts are the names to answer to, besides loopback, IP addresses and the Host's public URL. See [site.NewSet].
	AllowedHosts []string
	Logger       *slog.Logger

	// patience lets a test shorten the deadlines of the stream and of strangers.
	patience time.Duration
}

type server struct {
	host    *host.Host
	auth    *auth.Auth       // nil under an embedder's middleware
	notify  *notify.Notifier // may be nil
	log     *slog.Logger
	sites   *site.Set
	access  map[string][]fleet.Scope
	replays replays
	uploads *semaphore.Weighted // bytes of large bodies
	mux     *http.ServeMux
	api     huma.API

	ui                         http.Handler // may be nil
	nodes, open, guarded       http.Handler
	patience, strangerPatience time.Duration
}

// New returns the handler for everything that a Host serves. Serve it with [NewHTTPServer].
// ctx bounds only the setting up. Streams end when the Host closes.
func New(ctx context.Context, cfg Config) (_ http.Handler, err error) {
	if cfg.Host == nil {
		return nil, errors.New("the API needs a Host: set Config.Host")
	}
	if (cfg.Auth == nil) == (cfg.Middleware == nil) {
		return nil, errors.New("the API lets nobody in unchecked: set either Config.Auth or Config.Middleware")
	}
	s := newServer(cfg)
	if s.sites, err = site.NewSet(cfg.Host.PublicURL(), cfg.AllowedHosts); err != nil {
		return nil, err
	}
	if s.replays.store, err = replaystore.Open(ctx, cfg.Host.DB()); err != nil {
		return nil, err
	}
	s.nodes, s.open = cfg.Host.NodeHandler(), s.mux
	if cfg.Auth != nil {
		s.open, cfg.Middleware = cfg.Auth.Optional(s.mux), cfg.Auth.Middleware
	}
	s.guarded = cfg.Middleware(http.HandlerFunc(s.authorize))
	return s, nil
}

func newServer(cfg Config) *server {
	s := &server{
		host: cfg.Host, auth: cfg.Auth, notify: cfg.Notify, log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		patience: cmp.Or(cfg.patience, streamPatience), strangerPatience: cmp.Or(cfg.patience, strangerBodyTimeout),
		ui: cfg.UI, access: access(), mux: http.NewServeMux(), uploads: semaphore.NewWeighted(uploadBudget),
	}
	s.api = newAPI(s.mux)
	s.addRoutes()
	if cfg.Middleware == nil {
		s.addAuthRoutes()
	}
	if cfg.Notify != nil || cfg.Host == nil { // with no Host it is only for the document
		s.addNotifyRoutes()
	}
	s.addDocument()
	s.addStream()
	s.mux.HandleFunc(noRoutePattern, s.noRoute)
	finishSchemas(s.api.OpenAPI())
	return s
}
