package server_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func callReviewRoutes(c caller) {
	c.t.Helper()
	home := c.t.TempDir()
	write := func(dir, name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			c.t.Fatal(err)
		}
	}
	write(home, "gh", "#!/bin/sh\necho https://example.com/team/app/pull/1\n")
	env := []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + home + string(filepath.ListSeparator) + os.Getenv("PATH")}
	n := c.AddNode(func(cfg *node.Config) { cfg.Env = env })
	for _, args := range [][]string{
		{"init", "--initial-branch=trunk"}, {"commit", "--allow-empty", "--message=Begin"},
		{"init", "--bare", filepath.Join(home, "origin")}, {"remote", "add", "origin", filepath.Join(home, "origin")},
	} {
		cmd := exec.Command("git", append([]string{"-C", n.Dir, "-c", "user.name=owner", "-c", "user.email=owner@example.com"}, args...)...)
		cmd.Env = env
		must(cmd.Output())
	}
	w := decode[fleet.Worktree](c.call("POST /api/worktrees", object("placementId", n.PlacementID)).want(201))
	write(w.Path, "page.html", "<script>alert(1)</script>\n")
	path := "/api/worktrees/" + w.ID

	revision := decode[fleet.ChangePage](c.call("GET "+path+"/diff", "").want(200)).Revision
	c.call("GET "+path+"/diff/file?path=page.html&context=5&revision="+revision, "").want(200)
	c.call("GET "+path+"/diff/file?path=other", "").wantProblem(404, fleet.ErrNotFound, "not among the changed files")
	c.call("GET "+path+"/diff/patch", "").want(200)
	page := c.call("GET "+path+"/diff/content?path=page.html", "")
	if page.want(200); !strings.HasPrefix(page.header.Get("Content-Type"), "text/plain") || !strings.Contains(page.header.Get("Content-Security-Policy"), "sandbox") {
		c.t.Errorf("an agent's page came with %v", page.header)
	}
	c.call("POST "+path+"/refresh", "").want(200)
	if queue := c.call("GET /api/reviews?nodeId="+n.ID, "").want(200); count(queue) != 1 {
		c.t.Errorf("the queue is %s", queue)
	}
	comment := path + "/comments/" + decode[fleet.Comment](c.call("POST "+path+"/comments", `{"path":"page.html","line":1,"body":"Why?"}`).want(201)).ID
	c.call("PATCH "+comment, object("body", "Why this?")).want(200)
	c.call("GET "+path+"/comments", "").want(200)
	c.call("POST "+path+"/request-changes/preview", "").want(200)
	c.call("DELETE "+comment, "").want(204)
	c.call("POST "+path+"/approve", "").want(200)
	c.call("GET "+path+"/remote", "").want(200)
	c.call("POST "+path+"/push", "").want(200)
	c.call("POST "+path+"/pull-request", "").want(200)
	c.call("POST "+path+"/integrate", object("strategy", "rebase")).wantProblem(422, fleet.ErrInvalid, "")
	if in := decode[fleet.Integration](c.call("POST "+path+"/integrate", "").want(200)); in.Result != fleet.Integrated {
		c.t.Errorf("the integration is %+v", in)
	}
	c.call("POST "+path+"/request-changes", object("note", "One more thing")).want(200)
	c.call("GET "+path+"/verdicts", "").want(200)
}
