package openapi

import (
	"net/http"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// ExtraTime returns how much longer than most a request may take, by its method and its path under the base URL.
// Making or changing a worktree can check out or push a large repository.
func ExtraTime(method, path string) time.Duration {
	if method != http.MethodGet && strings.HasPrefix(path, "/api/worktrees") {
		return fleet.MaxWorktreeWait
	}
	return 0
}
