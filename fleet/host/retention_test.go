package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/store"
)

// aging is a rig whose Host's clock can be put forward by days.
func aging(t *testing.T) (r rig, pass func(days int)) {
	var later atomic.Int64
	r = rigWith(t, fleettest.Options{Host: func(c *host.Config) {
		c.Now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	}})
	return r, func(days int) { later.Add(int64(days) * int64(24*time.Hour)) }
}

func (r rig) end(id string) string {
	must(r.Client.Stop(r.ctx, id))
	return r.WaitState(id, fleet.StateStopped).ID
}

func (r rig) idle(prompt string) string {
	s, _ := r.run(prompt)
	return s.ID
}

func (r rig) gone(id string) bool {
	return errors.Is(failure(r.Client.Session(r.ctx, id)), fleet.ErrNotFound)
}

// databaseSize is that of the file and its log.
func (r rig) databaseSize() int64 {
	path := filepath.Join(r.DataDir, store.FileName)
	return must(os.Stat(path)).Size() + must(os.Stat(path+"-wal")).Size()
}

func TestRetentionDeletesOnlyWhatEndedLongAgoAndNeedsNobody(t *testing.T) {
	r, pass := aging(t)
	live, endedLately := r.idle("mock: say live"), r.idle("mock: say late")
	failed := r.WaitState(r.Start("mock: exit 1").ID, fleet.StateFailed).ID
	undelivered := r.Start("mock: ask wait").ID
	r.WaitApproval(undelivered)
	r.Prompt(undelivered, "never sent")
	r.end(undelivered)
	old := r.end(r.idle("mock: say old"))
	agentsCopy := r.session(old).AgentSessionID
	pass(31)
	r.end(endedLately)

	r.RestartHost()
	equal(t, "by default", must(r.Client.Retention(r.ctx, fleet.RetentionFilter{})).Sessions, 0)
	equal(t, "at 32 days", must(r.Client.Retention(r.ctx, fleet.RetentionFilter{Days: 32})).Sessions, 0)
	equal(t, "at 30 days", must(r.Client.Retention(r.ctx, fleet.RetentionFilter{Days: 30})).Sessions, 1)
	equal(t, "deleted by asking", r.gone(old), false)
	refused(t, failure(r.Client.SetSettings(r.ctx, fleet.Settings{RetentionDays: -1})), fleet.ErrInvalid, "days")

	must(r.Client.SetSettings(r.ctx, fleet.Settings{RetentionDays: 30}))
	r.Eventually("the old session to go", func() bool { return r.gone(old) })
	audit := must(r.Client.Audit(r.ctx, fleet.AuditFilter{TargetID: old}, fleet.PageRequest{Limit: 1})).Items[0]
	equal(t, "the audit", audit.Action+" by "+audit.Actor, "session.deleted by the 30-day retention")
	r.Nodes[0].Mend()
	equal(t, "the agent's copy", r.listed()[agentsCopy].Title, "mock: say old")

	pass(31)
	r.RestartHost()
	r.Eventually("the other to go", func() bool { return r.gone(endedLately) })
	for _, id := range []string{live, failed, undelivered} {
		equal(t, "deleted", r.gone(id), false)
	}
}

func TestTheDatabaseShrinks(t *testing.T) {
	r, pass := aging(t)
	kept := r.idle("mock: stream 100")
	old := r.end(r.idle("mock: big 12000000"))
	if size := r.databaseSize(); size < 12e6 {
		t.Fatalf("the database has only %d bytes", size)
	}
	pass(8)
	must(r.Client.SetSettings(r.ctx, fleet.Settings{RetentionDays: 7}))
	r.Eventually("the database to shrink", func() bool { return r.databaseSize() < 1e6 })
	equal(t, "deleted", r.gone(old), true)
	equal(t, "what was kept", r.Text(kept), chunks(100, 64))
}
