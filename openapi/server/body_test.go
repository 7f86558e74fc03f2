package server_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

func TestBadInputNamesItsCauseAndNoValue(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1})
	var manyFields []any
	for i := range 500 {
		manyFields = append(manyFields, fmt.Sprint("f", i), "SECRET")
	}
	for _, bad := range []struct {
		request, body string
		status        int
		detail        string
	}{
		{"POST /api/workspaces", ``, 422, `the field "name" is required`},
		{"POST /api/workspaces", `{"name":["SECRET"]}`, 422, `the field "name": expected string`},
		{"POST /api/workspaces", `{"name":"SECRET",}`, 400, "at byte 18"},
		{"POST /api/workspaces", `{"name":"SECRET"} {}`, 400, "not valid JSON"},
		{"POST /api/workspaces", `name=SECRET`, 400, "not valid JSON"},
		{"POST /api/workspaces", "{\"name\":\"SECRET\xe9\"}", 400, "UTF-8"},
		{"POST /api/workspaces", `["SECRET"]`, 422, "a JSON object"},
		{"POST /api/workspaces", `null`, 422, "a JSON object"},
		{"POST /api/workspaces", `{"name":7331e999}`, 400, "wrong type or size"},
		{"POST /api/workspaces", object(manyFields...), 422, "and 496 more"},
		{"POST /api/sessions", `{"placementId":"SECRET","folder":{}}`, 422, `unknown field "folder"`},
		{"POST /api/sessions", `{"placementId":"SECRET","IdempotencyKey":"k"}`, 422, `unknown field "IdempotencyKey"`},
		{"POST /api/sessions/x/prompt", `{"prompt":"SECRET","files":[]}`, 422, `unknown field "files"`},
		{"POST /api/sessions/x/prompt", `{"attachments":[{"name":"a","data":"SECRET!"}]}`, 422, `attachment 1 is not standard base64`},
		{"POST /api/sessions/x/prompt", `{"attachments":[{"name":"a","data":7331}]}`, 422, `expected string`},
		{"POST /api/sessions/x/prompt", `{"attachments":[{"name":"a"}]}`, 422, `data`},
		{"POST /api/sessions/x/prompt", `{"attachments":[{"name":"a","data":"","path":"SECRET"}]}`, 422, `path`},
		{"POST /api/sessions/x/prompt", `{"attachments":{"name":"a","data":"SECRETAA"}}`, 422, `expected array`},
		{"POST /api/sessions/x/prompt", `{"attachments":{"a":{"data":"SECRETAA"}}}`, 422, `expected array`},
		{"POST /api/sessions/x/prompt", `{"prompt":"SECRET","options":{"model":7331}}`, 422, `expected string`},
		{"POST /api/sessions/x/prompt", `{}`, 422, `the prompt is empty`},
		{"PATCH /api/sessions/x", `{"tags":[{"name":"a","color":"SECRET"}]}`, 422, `gray, red`},
		{"GET /api/tails?entries=21", ``, 422, `"entries"`},
		{"GET /ws/browser?gatherMs=SECRET", ``, 422, `gatherMs`},
		{"GET /ws/browser?gatherMs=1001", ``, 422, `gatherMs`},
		{"POST /api/sessions/x/stop", `{"force":"SECRET"}`, 422, `unknown field "force"`},
		{"POST /api/approvals/x", `{"decision":"SECRET"}`, 422, "allow_once, deny"},
		{"PUT /api/settings", `{}`, 422, `"autoResume" is required`},
		{"GET /api/nodes?limit=1001", ``, 422, `the parameter "limit": expected number <= 1000`},
		{"GET /api/nodes?limit=0", ``, 422, `"limit"`},
		{"GET /api/nodes?limit=SECRET", ``, 422, `"limit"`},
		{"GET /api/nodes?cursor=SECRET", ``, 422, "cursor"},
		{"GET /api/sessions?live=SECRET", ``, 422, `"live"`},
	} {
		r := c.call(bad.request, bad.body)
		r.wantProblem(bad.status, fleet.ErrInvalid, bad.detail)
		if bytes.Contains(r.body, []byte("SECRET")) || bytes.Contains(r.body, []byte("7331")) {
			t.Errorf("%s repeats a value: %s", bad.request, r.body)
		}
	}
	if got := count(c.call("GET /api/workspaces", "").want(200)); got != 2 {
		t.Errorf("there are %d workspaces after only bad requests", got)
	}
}

func TestRequestsAsPeopleTypeThem(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1})
	for i, contentType := range []string{"", "application/x-www-form-urlencoded", "text/plain", "Application/JSON; charset=utf-8"} {
		c.call("POST /api/workspaces", fmt.Sprintf(`{"name":"a=%d&b"}`, i), "Content-Type", contentType, "Accept", "text/html").want(201)
	}
	c.call("POST /api/workspaces", "\ufeff{\r\n  \"name\": \"from a file\"\r\n}\r\n").want(201)
	for _, nothing := range []string{"", "{}", "\n", `{"url":null}`} {
		c.call("POST /api/enrollment-grants", nothing).want(201)
	}
	c.call("GET /api/nodes", "", "Authorization", "bearer  "+c.Token).want(200)
}

func TestLargestPromptFitsHoweverItIsEscaped(t *testing.T) {
	c := start(t, fleettest.Options{})
	id := c.Start("mock: wait").ID
	c.WaitState(id, fleet.StateRunning)
	path := "POST /api/sessions/" + id + "/prompt"
	escaped := `{"prompt":"` + strings.Repeat(`\u0061`, fleet.MaxPrompt) + `"}`
	if turn := decode[fleet.Turn](c.call(path, escaped).want(200)); turn.Prompt != strings.Repeat("a", fleet.MaxPrompt) {
		t.Errorf("the prompt came back with %d bytes", len(turn.Prompt))
	}
	c.call(path, object("prompt", strings.Repeat("a", fleet.MaxPrompt+1))).wantProblem(413, fleet.ErrTooLarge, "prompt")
}

func TestLargeBodyIsRefusedUnread(t *testing.T) {
	c := start(t, fleettest.Options{Nodes: -1})
	never, hold := io.Pipe()
	defer hold.Close()
	declared := c.request("POST /api/sessions", "")
	declared.Body, declared.ContentLength = never, 100<<20
	c.send(declared).wantProblem(413, fleet.ErrTooLarge, "prompt")

	endless, hold := io.Pipe()
	defer hold.Close()
	chunked := c.request("POST /api/workspaces", "")
	chunked.Body, chunked.ContentLength = io.NopCloser(io.MultiReader(bytes.NewReader(make([]byte, 100<<10)), endless)), -1
	c.send(chunked).wantProblem(413, fleet.ErrTooLarge, "64 KiB")
}
