package server_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/openapi/server"
)

const password = "sixteen or more characters"

// inBrowser returns a caller with the cookies and the CSRF token of a response that signed it in.
func (c caller) inBrowser(r response) caller {
	c.t.Helper()
	c.token, c.header = "", http.Header{}
	c.header.Set(openapi.CSRFHeader, decode[fleet.Admission](r.want(200)).CSRFToken)
	for _, cookie := range (&http.Response{Header: r.header}).Cookies() {
		c.header.Add("Cookie", cookie.Name+"="+cookie.Value)
	}
	return c
}

// person adds somebody who is named after their role, and signs them in. The first claims the Host.
func (c caller) person(role fleet.Role) caller {
	c.t.Helper()
	ctx, name := c.t.Context(), string(role)
	code, err := c.Auth.ClaimCode(ctx)
	if err != nil {
		code = must(c.Auth.CreateInvitation(ctx, fleet.RoleRequest{Role: role})).Code
	}
	joined := decode[fleet.Admission](c.as("").call("POST /api/auth/redeem", object("code", code, "name", name, "password", password)).want(200))
	if joined.Person.Candidate {
		must(c.Auth.ApprovePerson(ctx, joined.Person.ID))
	}
	return c.inBrowser(c.as("").call("POST /api/auth/sign-in", object("name", name, "password", password)))
}

// expected says what a route should need, by rules that are written apart from the table. The first match counts.
func expected(t *testing.T, pattern string) []fleet.Scope {
	for _, rule := range []struct{ routes, scopes string }{
		{`/terminals|/tmux-sessions`, "run approve"},
		{`^POST /api/auth/sign-out$`, "account"},
		{`^GET /api/(health|openapi\.json)$|^\w+ /api/auth/`, ""},
		{`/api/(enrollment-grants|sign-in-methods)|^(PATCH|POST) /api/people`, "admin sensitive"},
		{`/api/(audit|people|invitations)|^(PUT|PATCH|DELETE) /api/(settings|nodes)`, "admin"},
		{`^POST /api/webhooks$|/rotate-secret$`, "admin sensitive"},
		{`/api/webhooks`, "admin"},
		{`^POST /api/push/(key|devices)$`, "read account"},
		{`/api/push/`, "account"},
		{`/api/account/|^(POST|DELETE) /api/passkeys|^POST /api/tokens`, "account sensitive"},
		{`/api/(passkeys|sign-ins|pairings|tokens)`, "account"},
		{`^PUT .*/files/raw$`, "run approve"}, // a file can be a command
		{`/{id}/files`, "run"},
		{`/folders$`, "place"}, // it shows more of a machine than its placements do
		{`/doctor$`, "run"},    // it starts agents
		{`/agent-sessions$`, "run"},
		{`/worktree-settings$`, "place approve"},
		{`^GET `, "read"},
		{`/api/rules/(try|check)$|/refresh$`, "read"}, // they change nothing
		{`/api/rules`, "approve"},
		{`/api/worktrees/{id}/(approve|integrate|push|pull-request)$`, "approve"},
		{`/api/approvals`, "approve"},
		{`/api/(workspaces|placements)`, "place"},
		{`/api/(sessions|questions|signals|worktrees)`, "run"},
	} {
		if regexp.MustCompile(rule.routes).MatchString(pattern) {
			var scopes []fleet.Scope
			for _, scope := range strings.Fields(rule.scopes) {
				scopes = append(scopes, fleet.Scope(scope))
			}
			return scopes
		}
	}
	t.Fatalf("no rule says what %s needs", pattern)
	return nil
}

func TestTheTableOfAccessHasExactlyTheRoutes(t *testing.T) {
	operations, table := caller{doc: server.StrictDocument()}.operations(), server.Access()
	for pattern := range operations {
		if scopes, listed := table[pattern]; !listed || !slices.Equal(scopes, expected(t, pattern)) {
			t.Errorf("%s needs %q (listed: %t), want %q", pattern, scopes, listed, expected(t, pattern))
		}
	}
	for pattern := range table {
		if operations[pattern] == nil {
			t.Errorf("the table has %s, and the document does not", pattern)
		}
	}
}

func TestEveryOperationAsAStrangerAndAsEachRole(t *testing.T) {
	var ahead atomic.Int64
	c := start(t, fleettest.Options{Nodes: -1, Host: func(cfg *host.Config) {
		cfg.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	}})
	// Ids and bodies name nothing, so one who gets through changes nothing that the walk depends on.
	walk := func(who string, c caller, has string) {
		for _, pattern := range slices.Sorted(maps.Keys(c.operations())) {
			want := fleet.Code("")
			for _, scope := range slices.Backward(expected(t, pattern)) {
				switch {
				case who == "a stranger":
					want = fleet.ErrUnauthorized
				case slices.Contains(strings.Fields(has), string(scope)):
				case scope == fleet.ScopeSensitive:
					want = fleet.ErrSignInAgain
				default:
					want = fleet.ErrForbidden
				}
			}
			body := ""
			if !strings.HasPrefix(pattern, "GET") {
				body = `{"unknownField":1}`
			}
			r := c.call(regexp.MustCompile(`{\w+}`).ReplaceAllString(pattern, "x"), body)
			var got fleet.Code
			// Some that get through are then told that they need a person, or a sign-in that they have begun.
			if r.status == 401 || r.status == 403 {
				if p := decode[openapi.Problem](r.body); !strings.Contains(p.Detail, "for a person") && !strings.Contains(p.Detail, "begin again") {
					got = p.Code
				}
			}
			if got != want || r.status >= 500 {
				t.Errorf("%s: %s = %d %s, want %q", who, pattern, r.status, r.body, want)
			}
		}
	}
	roles := []struct {
		role fleet.Role
		has  string
	}{
		{fleet.Administrator, "read run approve place account admin"},
		{fleet.Operator, "read run approve place account"},
		{fleet.Viewer, "read account"},
		{fleet.Contributor, "account"},
	}
	walk("a stranger", c.as(""), "")
	people := map[fleet.Role]caller{}
	for _, r := range roles {
		people[r.role] = c.person(r.role)
		walk(string(r.role), people[r.role], r.has+" sensitive")
	}
	walk("a stranger", c.as(""), "")
	walk("a stranger", c.as(c.Token[:len(c.Token)-1]+"x"), "")
	walk("the console's token", c, roles[0].has+" sensitive")
	for _, scope := range fleet.Administrator.Scopes() {
		made := people[fleet.Administrator].call("POST /api/tokens", object("name", "one scope", "scopes", []fleet.Scope{scope}))
		walk("a token for "+string(scope), c.as(decode[fleet.Token](made.want(201)).Secret), string(scope))
	}
	ahead.Store(int64(10 * time.Minute))
	for _, r := range roles {
		walk(string(r.role)+", ten minutes on", people[r.role], r.has)
	}
}

func TestATokenInTheURLIsIgnored(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1})
	for _, request := range []string{"GET /api/nodes", "GET /ws/browser", "GET /api/unknown", "POST /api/health", "GET /api/health/../nodes", "GET /ws/node/x"} {
		c.as("").call(request+"?token="+c.Token+"&access_token="+c.Token, "").wantProblem(401, fleet.ErrUnauthorized, "fleet-host token create")
	}
}

func TestARouteThatIsNotInTheTableIsRefusedToEveryone(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1})
	c.through(server.Config{}, func(h http.Handler) http.Handler { return server.Unlist(h, "GET /api/nodes") }).
		call("GET /api/nodes", "").wantProblem(403, fleet.ErrForbidden, "missing from the table")
}

func TestYOLONeedsTheScopeToApprove(t *testing.T) {
	c := start(t, fleettest.Options{Node: func(cfg *node.Config) { cfg.YOLO = true }})
	runner := c.as(must(c.Auth.ConsoleToken(t.Context(), fleet.TokenRequest{Name: "runner", Scopes: []fleet.Scope{fleet.ScopeRun}})).Secret)
	isYOLO := func(who caller, route, body string, want bool) string {
		t.Helper()
		s := decode[fleet.Session](who.call(route, body).want(201))
		if s.YOLO != want {
			t.Errorf("%s %s gave YOLO %t", route, body, s.YOLO)
		}
		return s.ID
	}
	create, place := "POST /api/sessions", c.Nodes[0].PlacementID
	runner.call(create, object("placementId", place, "yolo", true)).wantProblem(403, fleet.ErrForbidden, `"approve"`)
	isYOLO(runner, create, object("placementId", place), false)

	compact := create + "/" + isYOLO(c, create, object("placementId", place), true) + "/compact"
	runner.call(compact, `{"summary":"x","yolo":true}`).wantProblem(403, fleet.ErrForbidden, `"approve"`)
	isYOLO(runner, compact, `{"summary":"x"}`, false)
	isYOLO(c, compact, `{"summary":"x"}`, false)
	isYOLO(c, compact, `{"summary":"x","yolo":true}`, true)
}

func TestAnEmbeddersOwnPrincipalIsHeldToItsScopes(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1}).through(server.Config{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if role := fleet.Role(r.Header.Get("Role")); role != "" {
				r = r.WithContext(fleet.WithPrincipal(r.Context(), fleet.Principal{ID: "own", Name: "own", Scopes: role.Scopes()}))
			}
			next.ServeHTTP(w, r)
		})
	}}, nil)
	c.call("GET /api/nodes", "").wantProblem(401, fleet.ErrUnauthorized, "")
	c.call("GET /api/nodes", "", "Role", "viewer").want(200)
	c.call("POST /api/workspaces", `{"name":"a"}`, "Role", "viewer").wantProblem(403, fleet.ErrForbidden, `"place"`)
	c.call("POST /api/workspaces", `{"name":"a"}`, "Role", "operator").want(201)
	c.call("GET /api/people", "", "Role", "administrator").wantProblem(404, fleet.ErrNotFound, "")
}
