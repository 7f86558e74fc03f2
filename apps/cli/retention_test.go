package cli_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
)

func TestRetentionAsksBeforeItDeletes(t *testing.T) {
	t.Parallel()
	var later atomic.Int64
	u := newUser(t, fleettest.Options{Host: func(c *host.Config) {
		c.Now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	}})
	id := u.named("old", "mock: say done").ID
	u.ok("stop", id)
	u.WaitState(id, fleet.StateStopped)
	later.Store(int64(10 * 24 * time.Hour))

	for _, age := range []string{"30", "30d", "30 Days"} {
		equal(t, u.ok("settings", "retention", age), "retention 30 days\n")
	}
	u.fails(2, words("settings", "retention", "3m"), "number of days")
	u.fails(2, words("settings", "retention", "7"), "1 ended session", "--yes")
	equal(t, u.ok("settings", "retention"), "retention 30 days\n")
	equal(t, u.ok("settings", "retention", "7", "--yes"), "retention 7 days\n")
	equal(t, u.ok("settings", "retention", "off"), "retention off\n")
}
