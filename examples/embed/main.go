// Command embed runs a fleet inside a program, and has the mock agent take one turn in a scratch folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/local"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "embed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	project := filepath.Join(scratch, "project")
	if err := os.Mkdir(project, 0o700); err != nil {
		return err
	}

	f, err := local.Open(ctx, local.Config{
		Host: host.Config{DataDir: filepath.Join(scratch, "data")},
		// Leave Agents out to use the built-in agents that are installed.
		Node: node.Config{Agents: []acpclient.Profile{acpclient.MockInMemory(mockagent.Options{})}},
	})
	if err != nil {
		return err
	}
	defer f.Close()
	placement, err := f.Place(ctx, "project", project)
	if err != nil {
		return err
	}
	session, err := f.CreateSession(ctx, fleet.SessionRequest{PlacementID: placement.ID, Prompt: "mock: ask 'go test ./...'"})
	if err != nil {
		return err
	}
	for event, err := range f.Events(ctx, session.ID, 0) {
		switch e := event.Entry; {
		case err != nil:
			return err
		case e == nil:
		case e.Approval != nil && e.Approval.Open():
			fmt.Println("allowing", e.Approval.Title)
			if _, err := f.Decide(ctx, e.Approval.ID, fleet.DecisionRequest{Decision: fleet.AllowOnce}); err != nil {
				return err
			}
		case e.Kind == fleet.KindTurn:
			fmt.Println(e.Outcome)
			return nil
		}
	}
	return nil
}
