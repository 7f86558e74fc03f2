package server

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/agentfleet/agentfleet/fleet"
)

func (s *server) addDoctorRoutes() {
	add(group{s, "Nodes"}, "POST /api/nodes/{id}/doctor", "doctor",
		"Check a Node's agents, with no model call; any that take over 20 s come back marked as checking",
		byIDWithBody(s.host.Doctor), bodyOptional)
}

// hideCheckOutput makes the changes to Nodes, which are encoded once for all watchers, fit for this one.
func hideCheckOutput(ctx context.Context, frames []fleet.Frame) {
	for i := range frames {
		if f := &frames[i]; f.Resource == fleet.ResourceNode && bytes.Contains(f.Value, []byte(`"output"`)) {
			var node fleet.Node
			_ = json.Unmarshal(f.Value, &node) // the Host encoded it from one
			f.Value, _ = json.Marshal(node.ShownTo(ctx))
		}
	}
}
