package checkup_test

import (
	"fmt"
	"strings"

	"github.com/agentfleet/agentfleet/apps/internal/checkup"
	"github.com/agentfleet/agentfleet/fleet"
)

func Example() {
	agent := fleet.Agent{Name: "copilot", Check: &fleet.AgentCheck{
		State: fleet.CheckSignedOut, Version: "1.0.102", Starts: true, SignedIn: fleet.SignedInNo,
		Features: &fleet.AgentFeatures{Resume: true, Images: true, MCP: true, Asks: true},
		Findings: []fleet.Finding{{Fault: fleet.FaultSignedOut, Message: "It is not signed in.", Fix: "copilot login"}},
	}}
	fmt.Println(checkup.Heading(agent))
	fmt.Println(strings.Join(checkup.Details(*agent.Check), "\n"))
	_, err := checkup.Verdict([]fleet.Agent{agent}, "Copilot")
	fmt.Println(err)
	// Output:
	// copilot 1.0.102 signed out
	//   Problem    It is not signed in.
	//   Fix        copilot login
	//   Starts     yes
	//   Signed in  no
	//   Can        resume sessions, take images, use MCP servers
	//   Cannot     list its sessions
	//   Asks first yes: Fleet sees to it
	// not ready: copilot
}
