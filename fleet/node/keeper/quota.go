package keeper

import (
	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func (k *keeper) noteQuota(quota acpclient.Quota) {
	var meters []fleet.Meter
	for _, m := range quota.Meters {
		meters = append(meters, fleet.Meter(m))
	}
	k.report(wire.Report{Account: new(wire.BoundMeters(meters))})
}
