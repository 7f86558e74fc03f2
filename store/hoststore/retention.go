package hoststore

import (
	"context"
	"time"
)

// Expired lists the sessions that had ended by a time, oldest first, but for those that still need a person.
func (s *Store) Expired(ctx context.Context, by time.Time) (ids []string, err error) {
	err = s.from("sessions").Column("id").Where("NOT live AND NOT attention AND active_at <= ?", by.UnixMilli()).
		Where("NOT EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id AND open)").Order("active_at").Scan(ctx, &ids)
	return ids, err
}
