// Package fleettest gives a test a whole fleet in one call: a real Host with its API on a
// loopback socket, Nodes that run the mock agent, SQLite in a temporary folder, and a client.
//
// Its methods fail the test when something goes wrong, so call them from the test's
// own goroutine. Every wait is bounded, and says on failing what it last saw.
// Package mockagent describes the prompts that script the agent.
package fleettest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/openapi/client"
	"github.com/agentfleet/agentfleet/openapi/server"
)

// Options says what fleet to make. The zero value gives one Node.
type Options struct {
	// Nodes is how many Nodes to start: one if zero, none if negative.
	Nodes int
	// Host may change the Host's configuration. The API logs to its Logger too.
	Host func(*host.Config)
	// Auth may change the configuration of signing in, and API that of the handler.
	Auth func(*auth.Config)
	API  func(*server.Config)
	// Notify may change the configuration of notifications.
	Notify func(*notify.Config)
	// Node may change the configuration of every Node, later ones included.
	Node func(*node.Config)
}

// Fleet is a running fleet. It is shut down when its test ends.
type Fleet struct {
	// Host, Auth and Notify are replaced when the Host restarts. Nobody has claimed it.
	Host   *host.Host
	Auth   *auth.Auth
	Notify *notify.Notifier
	Client *client.Client
	URL    string
	// Token is named "test", and has every scope.
	Token string
	// DataDir is the Host's data folder.
	DataDir string
	Nodes   []*Node
	// WorkspaceID is the workspace in which each Node's folder is placed.
	WorkspaceID string

	t          testing.TB
	options    Options
	log        *slog.Logger
	hostConfig host.Config
	listener   *httptest.Server
	api        atomic.Pointer[http.Handler] // nil while the Host is down
}

// New starts a fleet, and returns once every Node is online.
func New(t testing.TB, options Options) *Fleet {
	t.Helper()
	f := &Fleet{t: t, options: options, log: newLogger(t)}
	f.listener = httptest.NewUnstartedServer(http.HandlerFunc(f.serve))
	f.hostConfig = host.Config{
		DataDir: filepath.Join(t.TempDir(), "host"), ListenAddr: f.listener.Listener.Addr().String(), Logger: f.log.With("in", "host"),
	}
	f.listener.Start()
	t.Cleanup(f.listener.Close)
	if options.Host != nil {
		options.Host(&f.hostConfig)
	}
	f.URL, f.DataDir = f.listener.URL, f.hostConfig.DataDir
	t.Cleanup(f.StopHost)
	f.startHost()

	var err error
	f.Client, err = client.New(f.URL, f.Token)
	f.check("make a client", err)
	t.Cleanup(f.Client.CloseIdleConnections)
	workspace, err := f.Client.CreateWorkspace(t.Context(), fleet.NameRequest{Name: "test"})
	f.check("create the workspace", err)
	f.WorkspaceID = workspace.ID
	for options.Nodes >= 0 && len(f.Nodes) < max(options.Nodes, 1) {
		f.AddNode(nil)
	}
	return f
}

// serve drops connections while the Host is down. The port stays bound, so that no other test can take it.
func (f *Fleet) serve(w http.ResponseWriter, r *http.Request) {
	api := f.api.Load()
	if api == nil {
		panic(http.ErrAbortHandler)
	}
	(*api).ServeHTTP(w, r)
}

func (f *Fleet) startHost() {
	f.t.Helper()
	ctx := f.t.Context()
	h, err := host.Open(ctx, f.hostConfig)
	f.check("open the Host", err)
	f.Host = h
	authConfig := auth.Config{Now: f.hostConfig.Now, Logger: f.hostConfig.Logger}
	if f.options.Auth != nil {
		f.options.Auth(&authConfig)
	}
	f.Auth, err = auth.Open(ctx, h.DB(), authConfig)
	f.check("open the sign-ins", err)
	if f.Token == "" {
		token, err := f.Auth.ConsoleToken(ctx, fleet.TokenRequest{Name: "test", Days: 730})
		f.check("create a token", err)
		f.Token = token.Secret
	}
	notifyConfig := notify.Config{Credentials: f.Auth, Now: f.hostConfig.Now, Logger: f.hostConfig.Logger}
	if f.options.Notify != nil {
		f.options.Notify(&notifyConfig)
	}
	f.Notify, err = notify.Open(ctx, h, notifyConfig)
	f.check("open the notifications", err)
	apiConfig := server.Config{Host: h, Auth: f.Auth, Notify: f.Notify, Logger: f.hostConfig.Logger}
	if f.options.API != nil {
		f.options.API(&apiConfig)
	}
	api, err := server.New(ctx, apiConfig)
	f.check("make the API", err)
	f.api.Store(&api)
}

// StopHost closes the Host and every connection to it. The Nodes and their agents carry on.
func (f *Fleet) StopHost() {
	f.t.Helper()
	f.api.Store(nil)
	f.listener.CloseClientConnections()
	if f.Client != nil {
		f.Client.CloseIdleConnections()
	}
	if f.Notify != nil {
		f.Notify.Close()
	}
	if f.Auth != nil {
		f.Auth.Close()
	}
	if f.Host != nil {
		if err := f.Host.Close(); err != nil {
			f.t.Errorf("close the Host: %v", err)
		}
	}
}

// RestartHost stops the Host if it is running, and starts another on the same address and data
// folder. It returns once the Nodes that are neither stopped nor cut off are online again;
// their sessions may still read as offline for a moment.
func (f *Fleet) RestartHost() {
	f.t.Helper()
	f.StopHost()
	f.startHost()
	for _, n := range f.Nodes {
		n.awaitLink()
	}
}

func (f *Fleet) check(what string, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%s: %v", what, err)
	}
}
