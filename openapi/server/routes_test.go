package server_test

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func count(body []byte) int { return len(decode[fleet.Page[any]](body).Items) }

func TestEveryOperationWorksAsDocumented(t *testing.T) {
	c := start(t, fleettest.Options{})
	c.audited = new(sync.Map)
	n := c.Nodes[0]
	list := func(path string, want int) {
		t.Helper()
		body := c.call("GET "+path, "").want(200)
		if count(body) != want || !bytes.Contains(body, []byte(`"items":[`)) {
			t.Errorf("GET %s = %s, want %d items", path, body, want)
		}
	}
	holds := func(r response, status int, text string) {
		t.Helper()
		if body := r.want(status); !bytes.Contains(body, []byte(text)) {
			t.Errorf("%s = %s, want %s in it", r.request, body, text)
		}
	}

	holds(c.call("GET /api/health", ""), 200, c.Host.ID())
	c.call("PUT /api/settings", `{"autoResume":false}`).want(200)
	holds(c.call("GET /api/audit?category=security&limit=1", ""), 200, `"action":"settings.changed"`)
	holds(c.call("GET /api/settings", ""), 200, `"autoResume":false`)
	holds(c.call("GET /api/retention?days=30", ""), 200, `"days":30,"sessions":0`)
	holds(c.call("POST /api/enrollment-grants", ""), 201, "fleet-node --url")
	holds(c.call("GET /api/host", ""), 200, string(c.Host.Fingerprint()))
	list("/api/nodes", 1)
	callDoctorRoutes(c, n.ID)
	list("/api/nodes/"+n.ID+"/folders?path="+url.QueryEscape(n.Dir), 0)
	c.call("PATCH /api/nodes/"+n.ID, `{"name":"büro"}`).want(200)
	holds(c.call("GET /api/nodes/"+n.ID, ""), 200, `"name":"büro"`)

	workspace := decode[fleet.Workspace](c.call("POST /api/workspaces", `{"name":"a"}`).want(201)).ID
	c.call("PATCH /api/workspaces/"+workspace, `{"name":"b"}`).want(200)
	holds(c.call("GET /api/workspaces/"+workspace, ""), 200, `"name":"b"`)
	first := decode[fleet.Page[fleet.Workspace]](c.call("GET /api/workspaces?limit=2", "").want(200))
	list("/api/workspaces?cursor="+first.Next, 1)
	placement := decode[fleet.Placement](c.call("POST /api/placements", object("workspaceId", workspace, "nodeId", n.ID, "localPath", t.TempDir())).want(201)).ID
	c.call("PATCH /api/placements/"+placement, object("localPath", n.Dir)).want(200)
	holds(c.call("GET /api/placements/"+placement, ""), 200, `work"`)
	list("/api/placements?workspaceId="+workspace+"&nodeId="+n.ID, 1)
	list("/api/placements?nodeId=other", 0)

	c.call("POST /api/workspaces/"+workspace+"/move", object("before", c.WorkspaceID)).want(200)
	c.call("POST /api/placements/"+placement+"/move", "").want(200)
	c.call("POST /api/placements/"+placement+"/move", object("workspaceId", c.WorkspaceID)).wantProblem(409, fleet.ErrConflict, "already")

	list("/api/sessions", 0)
	id := decode[fleet.Session](c.call("POST /api/sessions", object("placementId", placement, "prompt", "Fix the flaky test")).want(201)).ID
	session := "/api/sessions/" + id
	approval := c.WaitApproval(id).ID
	c.call("PATCH "+session, `{"name":"Flake"}`).want(200)
	holds(c.call("PATCH "+session, `{"tags":[{"name":"ci","color":"teal"}]}`), 200, `"color":"teal"`)
	holds(c.call("GET "+session, ""), 200, `"name":"Flake"`)
	c.call("POST "+session+"/move", "").want(200)
	holds(c.call("POST "+session+"/controls", `{"id":"mode","value":"plan"}`), 200, `"category":"mode","value":"plan"`)
	holds(c.call("GET "+session+"/controls", ""), 200, `"name":"usage"`)
	list("/api/tails?entries=2&sessionIds=other,"+id, 1)
	list("/api/sessions?live=true&match=flake&workspaceId="+workspace+"&nodeId="+n.ID, 1)
	for _, filter := range []string{"match=other", "workspaceId=other", "nodeId=other"} {
		list("/api/sessions?"+filter, 0)
	}
	list("/api/approvals?sessionId="+id, 1)
	list("/api/approvals?sessionId=other", 0)
	list("/api/signals", 1)
	c.call("DELETE /api/placements/"+placement, "").wantProblem(409, fleet.ErrInUse, "")

	turn := func(prompt string) string {
		return decode[fleet.Turn](c.call("POST "+session+"/prompt", object("prompt", prompt)).want(200)).ID
	}
	kept, dropped := turn("mock: say one"), turn("mock: say two")
	list(session+"/queue", 2)
	c.call("PATCH "+session+"/turns/"+kept, `{"prompt":"mock: wait"}`).want(200)
	holds(c.call("GET "+session+"/turns/"+kept, ""), 200, "mock: wait")
	holds(c.call("DELETE "+session+"/turns/"+dropped, ""), 200, `"status":"withdrawn"`)
	c.call("POST "+session+"/turns/"+kept+"/release", "").want(200)
	holds(c.call("POST /api/approvals/"+approval, `{"decision":"allow_once"}`), 200, `"decidedBy":"test"`)
	holds(c.call("GET /api/approvals/"+approval, ""), 200, `"status":"allowed"`)
	c.call("POST /api/approvals/"+approval, `{"decision":"deny"}`).wantProblem(409, fleet.ErrAlreadyDecided, "")
	c.Eventually("the queued turn to run", func() bool { return must(c.Client.Session(t.Context(), id)).TurnID == kept })
	holds(c.call("POST "+session+"/cancel", object("turnId", "earlier")), 200, `"state":"running"`)
	c.call("POST "+session+"/cancel", "").want(200)
	if got := c.WaitTurn(id, kept).Status; got != fleet.TurnStatus(fleet.Cancelled) {
		t.Errorf("the cancelled turn is %s", got)
	}
	holds(c.call("GET "+session+"/transcript", ""), 200, `"kind":"plan"`)
	list(session+"/transcript?limit=2", 2)
	list(session+"/entries?limit=3", 3)
	list(session+"/prompts", 2)
	list("/api/search?q=FLAKY+tes&kind=prompt&sessionId="+id+"&workspaceId="+workspace, 1)
	export := c.call("GET "+session+"/export", "")
	if holds(export, 200, "# Session `Flake`"); !strings.HasPrefix(export.header.Get("Content-Disposition"), "attachment") {
		t.Errorf("the export came with %v", export.header)
	}
	c.call("GET /api/sessions/other/export", "").wantProblem(404, fleet.ErrNotFound, "session")
	holds(c.call("GET /api/activity?workspaceId="+workspace, ""), 200, `"kind":"approval_decided"`)
	list("/api/activity?workspaceId=other", 0)
	turn("mock: wait")
	urgent := turn("mock: say now")
	c.call("POST "+session+"/turns/"+urgent+"/send-now", "").want(200)
	c.WaitTurn(id, urgent)
	holds(c.call("POST "+session+"/stop", "{}"), 200, `"state":"stopped"`)
	c.call("POST "+session+"/resume", "").want(200)
	c.WaitState(id, fleet.StateIdle)

	callAgentSessionRoutes(c, n.ID, id)
	callCompactRoutes(c, id)
	callQuestionRoutes(c, id)
	turn("mock: exit 3")
	c.WaitState(id, fleet.StateFailed)
	signals := decode[fleet.Page[fleet.Signal]](c.call("GET /api/signals", "").want(200)).Items
	if len(signals) != 1 {
		t.Fatalf("signals after a failure = %+v", signals)
	}
	c.call("DELETE /api/signals/"+signals[0].ID, "").want(204)
	list("/api/sessions?live=true", 0)
	holds(c.call("POST /api/sessions/clear-ended", ""), 200, `"removed":0`)
	over := decode[fleet.Session](c.call("POST /api/sessions", object("placementId", n.PlacementID)).want(201)).ID
	c.call("POST /api/sessions/"+over+"/stop", "").want(200)
	c.call("DELETE /api/placements/"+n.PlacementID, "").want(204)
	holds(c.call("POST /api/sessions/clear-ended", ""), 200, `"removed":1`)
	for _, path := range []string{session, "/api/placements/" + placement, "/api/workspaces/" + workspace, "/api/nodes/" + n.ID} {
		c.call("DELETE "+path, "").want(204)
		c.call("GET "+path, "").wantProblem(404, fleet.ErrNotFound, "")
	}
	c.useNotifications()
	c.useRules()
	callFileRoutes(c)
	callWorktreeRoutes(c)
	callReviewRoutes(c)
	c.useSpaces()
	c.useTerminals()

	for _, op := range c.operations() {
		if op.OperationID == "watch" || op.OperationID == "document" || slices.Contains([]string{"Browser", "Account", "People"}, op.Tags[0]) {
			continue // the stream and signing in have tests of their own
		}
		if _, ok := c.succeeded.Load(op.OperationID); !ok {
			t.Errorf("this test leaves out %s", op.OperationID)
		}
		if _, ok := c.audited.Load(op.OperationID); ok != (strings.HasPrefix(op.OperationID, "readFile") || op.Method != http.MethodGet && op.OperationID != "tryRules" && op.OperationID != "checkRules" && op.OperationID != "previewChanges" && op.OperationID != "refreshWorktree") {
			t.Errorf("%s %s was audited: %t", op.Method, op.Path, ok)
		}
	}
}

func TestRefusalsHaveTheirStatus(t *testing.T) {
	c := start(t, fleettest.Options{Node: func(cfg *node.Config) { cfg.MaxSessions = 1 }})
	create := object("placementId", c.Nodes[0].PlacementID)
	c.call("POST /api/sessions", object("placementId", "other")).wantProblem(404, fleet.ErrNotFound, "placement")
	c.call("POST /api/sessions", object("placementId", c.Nodes[0].PlacementID, "agent", "other")).wantProblem(422, fleet.ErrAgentMissing, "")
	c.call("POST /api/workspaces", `{"name":"test"}`).wantProblem(409, fleet.ErrConflict, "")
	id := decode[fleet.Session](c.call("POST /api/sessions", create).want(201)).ID
	c.call("POST /api/sessions", create).wantProblem(409, fleet.ErrNodeFull, "")
	c.call("POST /api/sessions/"+id+"/stop", "").want(200)
	c.Nodes[0].Cut()
	c.call("POST /api/sessions", create).wantProblem(409, fleet.ErrNodeOffline, "")
	must(c.Host.DB().Write.Exec("PRAGMA query_only = on"))
	c.call("POST /api/workspaces", `{"name":"a"}`).wantProblem(503, fleet.ErrUnavailable, "cannot write")
	must(c.Host.DB().Write.Exec("PRAGMA query_only = off"))
}
