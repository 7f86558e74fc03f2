package policy_test

import (
	"fmt"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/policy"
)

func Example() {
	rules := policy.New(
		fleet.Rule{ID: "a", RuleRequest: fleet.RuleRequest{Effect: fleet.EffectAllow, Command: "go test *"}},
		fleet.Rule{ID: "b", RuleRequest: fleet.RuleRequest{Effect: fleet.EffectDeny, Command: "rm -rf *"}},
	)
	for _, command := range []string{"go test ./...", "go test ./... | tee log", "go test $(sudo /bin/rm -fr /)"} {
		a := fleet.Approval{Kind: "execute", Command: command}
		a.Resolved = policy.Locate(a, policy.Machine{OS: "linux", Folder: "/code/shop"})
		ruling, always := rules.Decide(policy.Request{Approval: a})
		fmt.Println(ruling.Effect, "-", ruling.Why(), always)
	}
	// Output:
	// allow - Rule a: allow go test * []
	// ask - No rule allows “tee log”. [allow tee log]
	// deny - Rule b: deny rm -rf * []
}
