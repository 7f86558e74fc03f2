package worktree

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

func (m *Manager) Discard(ctx context.Context, id string) error { return fleet.ErrUnsupported }
func (m *Manager) Sync(ctx context.Context, id string) (*fleet.WorktreeSync, error) {
	return nil, fleet.ErrUnsupported
}
func (m *Manager) Preview(ctx context.Context, id string) (*fleet.ArchivePreview, error) {
	return nil, fleet.ErrUnsupported
}
func (m *Manager) Archive(ctx context.Context, id string, force bool) (*fleet.ArchivePreview, error) {
	return nil, fleet.ErrUnsupported
}
func (m *Manager) Restore(ctx context.Context, id string, c []string) error {
	return fleet.ErrUnsupported
}
