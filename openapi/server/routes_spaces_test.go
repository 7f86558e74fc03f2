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

	node := "/api/nodes/" + c.Nodes[0].ID
	c.call("PUT "+node+"/ssh-host", `{"sshHost":"ssh box"}`).want(200)
	if links := decode[fleet.VSCodeLinks](c.call("GET "+node+"/vscode?path=/a+b", "").want(200)); links.SSH != "vscode://vscode-remote/ssh-remote+box/a%20b/?windowId=_blank" {
		c.t.Errorf("the links are %+v", links)
	}

	p := c.placeRepository("set-up")
	c.call("PUT /api/workspaces/"+p.WorkspaceID+"/worktree-settings", `{"setup":"exit 1"}`).want(200)
	id := decode[fleet.Session](c.call("POST /api/sessions", `{"placementId":"`+p.ID+`","worktree":{}}`).want(201)).ID
	c.WaitState(id, fleet.StateFailed)
	c.call("POST /api/sessions/"+id+"/setup", `{"skip":true}`).want(200)
	c.WaitState(id, fleet.StateIdle)
	c.call("POST /api/workspaces/"+p.WorkspaceID+"/archive", "").wantProblem(409, fleet.ErrInUse, id)
	c.call("POST /api/sessions/"+id+"/stop", "").want(200)
}
