package host

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

// Keeps the sources of the layers above apart from the Host's own.
const layerSource = "layer/"

// RaiseSignal opens the one signal of a source, such as "webhook/ID", for a layer above the Host. Its id
// follows from the source. Raising it again changes its words, and tells nobody if they are the same, so
// a layer may do so each time that it reconciles. Signals are not stored: raise it again after a restart.
func (h *Host) RaiseSignal(source string, signal fleet.Signal) {
	if signal.Rev = 0; signal.CreatedAt.IsZero() {
		signal.CreatedAt = h.now()
	}
	h.signals.raise(layerSource+source, signal)
}

// ClearSignal closes the signal that [Host.RaiseSignal] opened, if it is open.
func (h *Host) ClearSignal(source string) { h.signals.replace(layerSource+source, nil) }

// Announce tells every watcher that something in a layer above the Host has changed, and
// nothing of what: those who may see it read it again.
func (h *Host) Announce(resource fleet.Resource) {
	h.hub.change(resource, string(resource), nextRev(0), struct{}{})
}

// ActivityAfter returns up to [fleet.MaxPageSize] lines of the timeline that were stored after a position,
// oldest first, and the position to go on from. It is for a layer that must miss none through a restart.
func (h *Host) ActivityAfter(ctx context.Context, position int64) ([]fleet.Activity, int64, error) {
	return h.store.ActivityAfter(ctx, position, fleet.MaxPageSize)
}

// ActivityEnd returns the position from which [Host.ActivityAfter] gives only what is yet to happen.
func (h *Host) ActivityEnd(ctx context.Context) (int64, error) { return h.store.ActivityEnd(ctx) }
