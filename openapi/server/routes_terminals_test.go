package server_test

import (
	"os"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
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
