package host

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	retentionInterval = time.Hour
	// SQLite uses free pages again, so at a start this little is not worth giving back.
	slackBytes = 4 << 20
)

// Retention says what an age for ended sessions would delete, and deletes nothing. [Host.SetSettings] sets one.
func (h *Host) Retention(ctx context.Context, filter fleet.RetentionFilter) (r fleet.Retention, err error) {
	if err := checkRetention(filter.Days); err != nil {
		return r, err
	}
	r.Days = cmp.Or(filter.Days, h.retentionDays())
	expired, err := h.expired(ctx, r.Days)
	if err != nil {
		return r, err
	}
	r.Sessions = len(expired)
	r.DatabaseBytes, _, err = h.db.Size(ctx)
	return r, err
}

func checkRetention(days int) error {
	if days < 0 || days > fleet.MaxRetentionDays {
		return fleet.Errorf(fleet.ErrInvalid, "ended sessions can be kept for 1 to %d days, or for ever with 0", fleet.MaxRetentionDays)
	}
	return nil
}

func (h *Host) retentionDays() int {
	settings, _ := h.Settings(h.ctx)
	return settings.RetentionDays
}

func (h *Host) expired(ctx context.Context, days int) ([]string, error) {
	if days == 0 {
		return nil, nil
	}
	return h.store.Expired(ctx, h.now().AddDate(0, 0, -days))
}

// tidy deletes the sessions that are past their age, and shrinks the database after any deletion.
func (h *Host) tidy() {
	if _, free, _ := h.db.Size(h.ctx); free > slackBytes { // the last Host may have died in between
		poke(h.deleted)
	}
	for {
		var due <-chan time.Time
		if days := h.retentionDays(); days > 0 {
			due = time.After(retentionInterval)
			h.logFailure("cannot delete old sessions", h.expire(days))
		}
		for waiting := true; waiting; {
			select {
			case <-h.ctx.Done():
				return
			case <-h.deleted:
				h.logFailure("cannot shrink the database", h.db.Shrink(h.ctx))
			case <-h.retentionSet:
				waiting = false
			case <-due:
				waiting = false
			}
		}
	}
}

func (h *Host) logFailure(what string, err error) {
	if err != nil && h.ctx.Err() == nil {
		h.log.Error(what, "err", err)
	}
}

func (h *Host) expire(days int) error {
	ids, err := h.expired(h.ctx, days)
	ctx := fleet.WithPrincipal(h.ctx, fleet.Principal{Name: fmt.Sprintf("the %d-day retention", days)})
	h.eachSession(ids, func(s *session) {
		// The session may have been resumed since the list was read, or the age taken back.
		if err == nil && h.retentionDays() == days && s.expiredBy(h.now().AddDate(0, 0, -days)) {
			err = s.remove(ctx)
		}
	})
	return err
}

func (r *record) expiredBy(cutoff time.Time) bool {
	return r.State.Ended() && r.Alert == nil && !r.AutoResume && r.Undelivered == 0 && !r.ActiveAt.After(cutoff)
}
