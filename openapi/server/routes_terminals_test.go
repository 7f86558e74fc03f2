package server_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/openapi"
)

func (c caller) useTerminals() {
	c.t.Helper()
	tmux := fleettest.NewTmux(c.t)
	n := c.AddNode(func(cfg *node.Config) { cfg.Name = "with terminals"; tmux.Configure(cfg) })
	id := decode[fleet.Terminal](c.call("POST /api/terminals", object("placementId", n.PlacementID)).want(201)).ID
	c.call("PATCH /api/terminals/"+id, `{"name":"build"}`).want(200)
	if got := decode[fleet.Terminal](c.call("GET /api/terminals/"+id, "").want(200)); got.Name != "build" || count(c.call("GET /api/terminals?nodeId="+n.ID, "").want(200)) != 1 {
		c.t.Errorf("after a rename: %+v", got)
	}
	upload := decode[fleet.TerminalUpload](c.call("POST /api/terminals/"+id+"/uploads?name=a.png", "picture").want(200))
	if got := must(os.ReadFile(upload.Path)); string(got) != "picture" {
		c.t.Errorf("the upload holds %q", got)
	}
	fleettest.Attach(c.t, c.Client, id, fleet.TerminalSize{}).Close()
	c.succeeded.Store("attachTerminal", true)
	c.call("DELETE /api/terminals/"+id, "").want(204)

	c.call("GET /api/nodes/"+n.ID+"/tmux-sessions", "").want(200)
	if !tmux.Installed() {
		c.t.Log("without tmux, no session of it can be ended")
		c.succeeded.Store("endTmuxSession", true)
		c.audited.Store("endTmuxSession", true)
		return
	}
	tmux.Run("new-session", "-d", "cat")
	sessions := decode[fleet.TmuxSessionList](c.call("GET /api/nodes/"+n.ID+"/tmux-sessions", "").want(200))
	c.call("DELETE /api/nodes/"+n.ID+"/tmux-sessions/"+sessions.Items[0].ID, "").want(204)
}

func TestTerminalsAreForOperatorsAndOnlyWhileTheyAre(t *testing.T) {
	t.Parallel()
	tmux := fleettest.NewTmux(t)
	c := start(t, fleettest.Options{Node: func(cfg *node.Config) { cfg.Env = tmux.Env }})
	token := func(scopes ...fleet.Scope) fleet.Token {
		return must(c.Auth.ConsoleToken(t.Context(), fleet.TokenRequest{Name: fleet.NewID(), Scopes: scopes}))
	}
	operator, runner := token(fleet.ScopeRead, fleet.ScopeRun, fleet.ScopeApprove), token(fleet.ScopeRead, fleet.ScopeRun)
	sees, blind := c.as(operator.Secret).watch(), c.as(runner.Secret).watch()
	id := must(c.Client.OpenTerminal(t.Context(), fleet.TerminalRequest{PlacementID: c.Nodes[0].PlacementID})).ID
	must(c.Client.RenameNode(t.Context(), c.Nodes[0].ID, fleet.NameRequest{Name: "after"}))
	if first, other := sees.next(fleet.FrameChange), blind.next(fleet.FrameChange); first.ID != id || other.Resource != fleet.ResourceNode {
		t.Errorf("an operator first heard of a %s, and another of a %s", first.Resource, other.Resource)
	}

	dial := func(path, secret, origin string) (socket, int) {
		ws, resp, _ := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(c.url, "http")+openapi.TerminalPath+path,
			http.Header{"Authorization": {"Bearer " + secret}, "Origin": {origin}})
		defer resp.Body.Close()
		if ws != nil {
			t.Cleanup(func() { ws.Close() })
		}
		return socket{c, ws}, resp.StatusCode
	}
	for want, try := range map[int][3]string{
		401: {id, "wrong", c.url}, 403: {id, operator.Secret, "https://example.com"}, 422: {id + "?cols=wide", operator.Secret, c.url},
	} {
		if _, status := dial(try[0], try[1], try[2]); status != want {
			t.Errorf("got %d, want %d", status, want)
		}
	}
	missing, _ := dial("none", operator.Secret, c.url)
	if frame := missing.next(fleet.FrameError); frame.Code != fleet.ErrNotFound {
		t.Errorf("a missing terminal gave %+v", frame)
	}

	s, _ := dial(id, operator.Secret, c.url)
	for _, text := range []string{"rubbish", `{"type":"ack","bytes":-5}`, `{"type":"resize","cols":0}`, `{"type":"exit"}`, `{"type":"ping"}`} {
		s.say(text)
	}
	for pong := false; !pong; {
		_, text, err := s.ws.ReadMessage()
		if pong = strings.Contains(string(text), `"pong"`); err != nil {
			t.Fatal(err)
		}
	}
	c.call("DELETE /api/tokens/"+operator.ID, "").want(204)
	s.wantClose(websocket.ClosePolicyViolation, "unauthorized")
}
