package server_test

import (
	"github.com/agentfleet/agentfleet/fleet"
)

func (c caller) useSpaces() {
	c.t.Helper()
	workspace := "/api/workspaces/" + decode[fleet.Workspace](c.call("POST /api/workspaces", `{"name":"spaces"}`).want(201)).ID
	c.call("PUT "+workspace+"/worktree-settings", `{"base":"trunk","copy":[".env"],"setup":"make","pushBase":true}`).want(200)
	c.call("POST "+workspace+"/archive", "").want(200)
	if w := decode[fleet.Workspace](c.call("PATCH "+workspace, `{"name":"old"}`).want(200)); w.Worktrees.Setup != "make" || !w.Archived() {
		c.t.Errorf("after a rename: %+v", w)
	}
	c.call("POST "+workspace+"/unarchive", "").want(200)
}
