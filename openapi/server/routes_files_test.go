package server_test

import (
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func callFileRoutes(c caller) {
	n := c.AddNode(func(cfg *node.Config) { cfg.ExtraRoots = []string{c.t.TempDir()} })
	c.Nodes = c.Nodes[len(c.Nodes)-1:] // the first has been forgotten by now
	extra := must(c.Client.Node(c.t.Context(), n.ID)).ExtraRoots[0].ID
	worktree := must(c.Client.CreateWorktree(c.t.Context(), fleet.WorktreeRequest{PlacementID: c.placeRepository("files").ID})).ID
	for _, root := range []string{"placements/" + n.PlacementID, "worktrees/" + worktree, "roots/" + extra} {
		files := " /api/" + root + "/files"
		c.call("PUT"+files+"/raw?path=docs/a.txt", "hello").want(201)
		c.call("PUT"+files+"/raw?path=docs/a.txt", "again").wantProblem(409, fleet.ErrExists, "already exists")
		for route, want := range map[string]string{
			"?path=docs": `"name":"a.txt","type":"file","size":5`, "/info?path=docs": `"type":"folder"`,
			"/find?q=dcsa": `"path":"docs/a.txt"`, "/raw?path=docs/a.txt": "hello",
		} {
			if body := string(c.call("GET"+files+route, "").want(200)); !strings.Contains(body, want) {
				c.t.Errorf("GET%s%s = %s, want %s in it", files, route, body, want)
			}
		}
	}
}
