package wire

import (
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const maxMeterText = 128

// BoundMeters returns a copy of an account's limits that is small, and that JSON can hold.
// A keeper applies it to what its agent says, and the Host to what a Node says.
func BoundMeters(meters []fleet.Meter) []fleet.Meter {
	bound := append([]fleet.Meter{}, meters[:min(len(meters), fleet.MaxMeters)]...)
	for i := range bound {
		m := &bound[i]
		for _, text := range []*string{&m.Pool, &m.Name, &m.Unit} {
			*text = strings.Clone(Prefix(*text, maxMeterText))
		}
		for _, number := range []**float64{&m.Percent, &m.Used, &m.Limit} {
			if n := *number; n != nil && !IsAmount(*n) {
				*number = nil
			}
		}
		if !slices.Contains([]string{"ok", "warning", "exceeded"}, m.Status) {
			m.Status = ""
		}
		if m.ResetsAt = m.ResetsAt.UTC(); m.ResetsAt.Year() < 2000 || m.ResetsAt.Year() > 9000 {
			m.ResetsAt = time.Time{}
		}
	}
	return bound
}

// IsAmount reports whether a number can be a cost or a share of a limit. No sum of such numbers overflows.
func IsAmount(n float64) bool { return n >= 0 && n < 1e15 }
