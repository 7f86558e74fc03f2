package local_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/local"
)

// A decider has a say in each approval, beside the rules.
func Example_decider() {
	ctx, root := context.Background(), must(os.MkdirTemp("", "local"))
	defer os.RemoveAll(root)
	cfg := config(root)
	cfg.Host.Decider = func(_ context.Context, a fleet.Approval, _ fleet.Session) (fleet.Opinion, error) {
		if strings.Contains(a.Command, "deploy") {
			return fleet.Opinion{Effect: fleet.EffectDeny, Reason: "releases are frozen"}, nil
		}
		return fleet.Opinion{}, nil
	}
	f := must(local.Open(ctx, cfg))
	defer f.Close()
	must(f.CreateRule(ctx, fleet.RuleRequest{Effect: fleet.EffectAllow, Command: "make *"}))

	chats := must(f.Placements(ctx, fleet.PlacementFilter{WorkspaceID: fleet.ChatsID}, fleet.PageRequest{}))
	s := must(f.CreateSession(ctx, fleet.SessionRequest{PlacementID: chats.Items[0].ID, Prompt: "mock: ask make test; ask make deploy"}))
	outcome(ctx, f, s.ID, s.TurnID)
	for _, e := range must(f.Transcript(ctx, s.ID, fleet.PageRequest{})).Items {
		if a := e.Approval; a != nil {
			fmt.Printf("%s: %s by %s\n", a.Command, a.Status, a.DecidedBy)
		}
	}
	// Output:
	// make test: allowed by a rule
	// make deploy: denied by the decider
}
