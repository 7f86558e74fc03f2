package host

import (
	"cmp"
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

func (h *Host) ownBlockers() []BlockerSource { return []BlockerSource{h.sessionBlockers} }

// sessionBlockers goes by seats, which a session has from before it is stored until it has ended.
func (h *Host) sessionBlockers(ctx context.Context, workspaceID string) (blockers []fleet.Blocker, _ error) {
	h.catalog.mu.Lock()
	for _, n := range h.catalog.nodes {
		for sessionID, placementID := range n.seats {
			if h.catalog.placements[placementID].WorkspaceID == workspaceID {
				blockers = append(blockers, fleet.Blocker{Resource: fleet.ResourceSession, ID: sessionID, Reason: "is live"})
			}
		}
	}
	h.catalog.mu.Unlock()
	for i, b := range blockers {
		s, _ := h.Session(ctx, b.ID) // one that is still being made has only its id
		blockers[i].Name = cmp.Or(s.Name, s.Title, b.ID)
	}
	return blockers, nil
}
