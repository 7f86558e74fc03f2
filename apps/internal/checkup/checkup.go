// Package checkup words the checks of a Node's agents for a terminal, for both `fleet-node doctor` and `fleet nodes doctor`.
package checkup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// Help says what a check does.
const Help = `Each agent is started in a scratch folder, opens a session, and is stopped. No prompt is sent, so no model is called.
"Signed in: yes" means that it has credentials, not that they are still valid.`

// Heading is an agent's name and version, and the word for its state.
func Heading(agent fleet.Agent) (name, state string) {
	state = map[fleet.CheckState]string{
		fleet.CheckReady: "ready", fleet.CheckSignedOut: "signed out", fleet.CheckMissing: "not installed", fleet.CheckBroken: "broken",
	}[agent.Check.State]
	if agent.Check.State == fleet.CheckReady && len(agent.Check.Findings) > 0 {
		state += ", with a warning"
	}
	return strings.TrimSpace(agent.Name + " " + agent.Check.Version), state
}

// Details returns the lines that go under a heading.
func Details(check fleet.AgentCheck) (lines []string) {
	add := func(label, text string) {
		for line := range strings.Lines(text) {
			lines, label = append(lines, strings.TrimRight(fmt.Sprintf("  %-10s %s", label, line), " \n")), ""
		}
	}
	if check.State == fleet.CheckMissing {
		for _, f := range check.Findings {
			add("Install", f.Fix)
		}
		return lines
	}
	for _, f := range check.Findings {
		add(either(check.State == fleet.CheckReady, "Warning", "Problem"), f.Message)
		add(either(f.Fault == fleet.FaultHangs || f.Fault == fleet.FaultCrashes, "Try", "Fix"), f.Fix)
	}
	add("It printed", check.Output)
	add("Program", check.Path)
	f := check.Features
	if f == nil {
		return lines
	}
	add("Starts", "yes")
	add("Signed in", either(check.SignedIn == fleet.SignedInUnknown, "unknown: only a prompt would show", string(check.SignedIn)))
	abilities := map[bool][]string{}
	for i, has := range []bool{f.Resume, f.List, f.Images, f.MCP} {
		abilities[has] = append(abilities[has], []string{"resume sessions", "list its sessions", "take images", "use MCP servers"}[i])
	}
	add("Can", strings.Join(abilities[true], ", "))
	add("Cannot", strings.Join(abilities[false], ", "))
	add("Pickers", strings.Join(f.Pickers, ", "))
	add("Asks first", either(f.Asks, "yes: Fleet sees to it", "only if its own settings say so"))
	return lines
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// Verdict sums up some checks. It fails if no agent is ready, or if one of those that are named is not.
func Verdict(agents []fleet.Agent, named ...string) (string, error) {
	var ready, lacking []string
	for _, agent := range agents {
		if agent.Check.State == fleet.CheckReady {
			ready = append(ready, agent.Name)
		} else if slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), agent.Name) }) {
			lacking = append(lacking, agent.Name)
		}
	}
	switch {
	case len(lacking) > 0:
		return "", fmt.Errorf("not ready: %s", strings.Join(lacking, ", "))
	case len(ready) == 0:
		return "", errors.New("no agent is ready; install one, or sign in to it, and check again")
	}
	return "Ready: " + strings.Join(ready, ", ") + ".", nil
}
