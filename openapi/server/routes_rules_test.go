package server_test

import (
	"bytes"

	"github.com/agentfleet/agentfleet/fleet"
)

func (c caller) useRules() {
	c.t.Helper()
	rule := "/api/rules/" + decode[fleet.Rule](c.call("POST /api/rules", `{"effect":"allow","command":"go test *"}`).want(201)).ID
	c.call("PUT "+rule, `{"effect":"deny","command":"go test *"}`).want(200)
	for _, body := range [][]byte{
		c.call("GET /api/rules", "").want(200),
		c.call("GET "+rule, "").want(200),
		c.call("POST /api/rules/check", `{"command":"go test ./..."}`).want(200),
	} {
		if !bytes.Contains(body, []byte(`"effect":"deny"`)) {
			c.t.Errorf("%s does not deny", body)
		}
	}
	c.call("POST /api/rules/try?limit=5", "").want(200)
	c.call("DELETE "+rule, "").want(204)
	c.call("GET "+rule, "").wantProblem(404, fleet.ErrNotFound, "")
}
