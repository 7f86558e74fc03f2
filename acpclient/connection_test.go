package acpclient

import (
	"crypto/rand"
	"testing"
)

func TestConnectOpensNoSessionAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	marker := rand.Text()
	c, err := Connect(t.Context(), Config{Profile: mockProcess(t), Dir: t.TempDir(), Marker: marker})
	must(t, err)
	if c.Version == "" || !c.Capabilities.Close || c.s.ID() != "" {
		t.Errorf("connected to %+v, with the session %q", c, c.s.ID())
	}
	must(t, c.Close())
	wantNoProcess(t, marker)
}
