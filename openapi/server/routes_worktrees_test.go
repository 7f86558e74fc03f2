package server_test

import (
	"os/exec"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

// placeRepository places a new workspace in a git repository with one commit, on the branch trunk.
func (c caller) placeRepository(name string) fleet.Placement {
	c.t.Helper()
	dir := c.t.TempDir()
	for _, args := range [][]string{{"init", "--initial-branch=trunk"}, {"commit", "--allow-empty", "--message=Begin"}} {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=owner", "-c", "user.email=owner@example.com"}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		must(cmd.Output())
	}
	workspace := must(c.Client.CreateWorkspace(c.t.Context(), fleet.NameRequest{Name: name}))
	return must(c.Client.CreatePlacement(c.t.Context(), fleet.PlacementRequest{WorkspaceID: workspace.ID, NodeID: c.Nodes[0].ID, LocalPath: dir}))
}

func callWorktreeRoutes(c caller) {
	c.t.Helper()
	p := c.placeRepository("worktrees")
	if list := decode[fleet.BranchList](c.call("GET /api/placements/"+p.ID+"/branches", "").want(200)); list.Default != "trunk" {
		c.t.Errorf("the branches are %+v", list)
	}
	path := "/api/worktrees/" + decode[fleet.Worktree](c.call("POST /api/worktrees", object("placementId", p.ID, "branch", "topic")).want(201)).ID
	c.call("GET "+path, "").want(200)
	c.call("POST "+path+"/refresh", "").want(200)
	c.call("POST "+path+"/sync", "").want(200)
	if body := c.call("GET /api/worktrees?branch=topic&hasChanges=false&lastSync=synced&sort=name&order=desc", "").want(200); count(body) != 1 {
		c.t.Errorf("the list is %s", body)
	}
	c.call("GET "+path+"/archive", "").want(200)
	c.call("POST "+path+"/archive", `{"force":true}`).want(200)
	c.call("POST "+path+"/restore", "").want(200)
	c.call("DELETE "+path, "").want(204)
}

func TestAForcedArchiveNeedsApprove(t *testing.T) {
	t.Parallel()
	c := start(t, fleettest.Options{Nodes: -1})
	runner := c.as(must(c.Auth.ConsoleToken(t.Context(), fleet.TokenRequest{Name: "runner", Scopes: []fleet.Scope{fleet.ScopeRun}})).Secret)
	runner.call("POST /api/worktrees/x/archive", `{"force":true}`).wantProblem(403, fleet.ErrForbidden, "approve")
	runner.call("POST /api/worktrees/x/archive", "").wantProblem(404, fleet.ErrNotFound, "worktree")
}
