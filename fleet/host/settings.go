package host

import (
	"context"
	"encoding/json"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Info returns the Host's account of itself.
func (h *Host) Info(context.Context) (fleet.HostInfo, error) {
	return fleet.HostInfo{ID: h.ID(), Fingerprint: string(h.Fingerprint()), Version: fleet.Version(), PublicURL: h.PublicURL()}, nil
}

// Settings returns the Host's settings.
func (h *Host) Settings(context.Context) (fleet.Settings, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	return h.catalog.settings, nil
}

// SetSettings replaces the Host's settings.
func (h *Host) SetSettings(ctx context.Context, settings fleet.Settings) (_ fleet.Settings, err error) {
	if settings.DefaultAgent, err = optionalName("default agent", settings.DefaultAgent); err != nil {
		return fleet.Settings{}, err
	}
	if err := checkRetention(settings.RetentionDays); err != nil {
		return fleet.Settings{}, err
	}
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	if _, ok := h.catalog.workspaces[settings.DefaultWorkspaceID]; !ok && settings.DefaultWorkspaceID != "" {
		return fleet.Settings{}, notFound("workspace", settings.DefaultWorkspaceID)
	}
	settings.Rev = 0
	text, _ := json.Marshal(settings) // plain data
	audit := h.act(ctx).record(fleet.AuditSecurity, "settings.changed", "", "Changed the settings to %s.", text)
	settings.Rev = nextRev(h.catalog.settings.Rev)
	if err := h.change(audit, func(tx *hoststore.Tx) { tx.PutSettings(settings) }); err != nil {
		return fleet.Settings{}, err
	}
	h.takeSettings(settings)
	poke(h.retentionSet)
	return settings, nil
}

// takeSettings mirrors settings that have been committed. The catalog's lock is held.
func (h *Host) takeSettings(settings fleet.Settings) {
	if settings != h.catalog.settings {
		h.catalog.settings = settings
		h.hub.change(fleet.ResourceSettings, fleet.SettingsID, settings.Rev, settings)
	}
}
