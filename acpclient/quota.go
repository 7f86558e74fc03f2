package acpclient

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"
)

// quotaUpdate is the notification in which an agent reports its account's limits. ACP has yet to settle it.
const quotaUpdate = "quota/status_update"

// Quota replaces what is known of the limits of the agent's account.
type Quota struct{ Meters []Meter }

// Meter is one limit, such as a plan's weekly allowance. What the agent does not say is nil or zero.
type Meter struct {
	Pool, Name           string
	Status               string // ok, warning or exceeded
	Percent, Used, Limit *float64
	Unit                 string
	ResetsAt             time.Time
}

func (Quota) update() {}

func decodeQuota(params gjson.Result) (quota Quota) {
	for pool := range params.Get("pools").Values() {
		name := cmp.Or(field(pool, "label"), field(pool, "poolId"))
		meters := decodeEach(pool.Get("meters"), func(m gjson.Result) Meter {
			resets, _ := time.Parse(time.RFC3339, m.Get("resetsAt").Str)
			return Meter{
				Pool: name, Name: cmp.Or(field(m, "label"), field(m, "meterId")), Status: field(m, "status"), Unit: field(m, "unit"),
				Percent: amount(m.Get("usedPercent")), Used: amount(m.Get("used")), Limit: amount(m.Get("limit")), ResetsAt: resets,
			}
		})
		if len(meters) == 0 && pool.Get("state").Str == "exhausted" {
			meters = []Meter{{Name: name, Status: "exceeded"}}
		}
		quota.Meters = append(quota.Meters, meters...)
	}
	return quota
}

func amount(value gjson.Result) *float64 {
	if value.Type != gjson.Number {
		return nil
	}
	return new(value.Num)
}
