package host_test

import (
	"bytes"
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

// database returns the bytes of the database and its log.
func (r rig) database() []byte {
	path := filepath.Join(r.DataDir, store.FileName)
	return append(must(os.ReadFile(path)), must(os.ReadFile(path+"-wal"))...)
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

	// The newest goes last in a pass, and after a restart with nobody asking.
	pass(31)
	r.RestartHost()
	r.Eventually("the other to go", func() bool { return r.gone(endedLately) })
	for _, id := range []string{live, failed, undelivered} {
		equal(t, "deleted", r.gone(id), false)
	}
}

func TestTheDatabaseShrinksAndForgets(t *testing.T) {
	r, pass := aging(t)
	kept := r.idle("mock: stream 100")
	old := r.end(r.idle("mock: say 'a private word'; big 12000000"))
	private := []byte("a private word")
	before := r.database()
	if len(before) < 12e6 || !bytes.Contains(before, private) {
		t.Fatalf("the database has %d bytes, and lacks the session", len(before))
	}
	pass(8)
	must(r.Client.SetSettings(r.ctx, fleet.Settings{RetentionDays: 7}))
	r.Eventually("the database to shrink and lose the text", func() bool {
		after := r.database()
		return len(after) < 1e6 && !bytes.Contains(after, private)
	})
	equal(t, "deleted", r.gone(old), true)
	equal(t, "what was kept", r.Text(kept), chunks(100, 64))
}
