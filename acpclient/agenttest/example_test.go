package agenttest_test

import (
	"testing"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
)

func Example() {
	// The body of a test function:
	_ = func(t *testing.T) {
		agent := agenttest.New(t, "claude")
		session, err := acpclient.Start(t.Context(), acpclient.Config{
			Profile: acpclient.Named(agent.Name, agent.Command),
			Env:     agent.Env,
			Dir:     t.TempDir(),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		if _, err := session.Prompt(t.Context(), "say hello"); err != nil {
			t.Error(err)
		}
	}
}
