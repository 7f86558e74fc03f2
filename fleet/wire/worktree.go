package wire

import (
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// IsID reports whether text could be the id of a session or a worktree, which is safe as the name of a file.
func IsID(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// WorktreeRequest is about the life of a worktree. Besides ID, one field is set; with none, it asks for the worktree's status.
type WorktreeRequest struct {
	ID string `json:"id,omitempty"`

	Create   *NewWorktree          `json:"create,omitempty"`
	Discard  bool                  `json:"discard,omitempty"` // take back a creation, unless there is work in it
	Sync     bool                  `json:"sync,omitempty"`
	Preview  bool                  `json:"preview,omitempty"`
	Archive  *fleet.ArchiveRequest `json:"archive,omitempty"`
	Restore  *NewWorktree          `json:"restore,omitempty"`  // only its Copy counts
	Branches *NewWorktree          `json:"branches,omitempty"` // only its Source and Base count
	List     bool                  `json:"list,omitempty"`     // the ids after ID
}

// WorktreeReply answers a [WorktreeRequest].
type WorktreeReply struct {
	Status   *WorktreeStatus       `json:"status,omitempty"`
	Sync     *fleet.WorktreeSync   `json:"sync,omitempty"`
	Preview  *fleet.ArchivePreview `json:"preview,omitempty"`
	Branches *fleet.BranchList     `json:"branches,omitempty"`
	Held     []HeldWorktree        `json:"held,omitempty"` // up to [fleet.MaxPageSize], by id
}

// NewWorktree says how to make a worktree.
type NewWorktree struct {
	Source      string   `json:"source,omitempty"` // the placement's folder
	PlacementID string   `json:"placementId,omitempty"`
	Name        string   `json:"name,omitempty"`
	Copy        []string `json:"copy,omitempty"` // globs, from Source
	fleet.WorktreeOptions
}

// HeldWorktree is a worktree of which a Node has a record.
type HeldWorktree struct {
	ID       string `json:"id"`
	Archived bool   `json:"archived,omitempty"`
}

// WorktreeStatus is a Node's account of a worktree: enough for a Host that has never heard of it.
type WorktreeStatus struct {
	Name        string              `json:"name"`
	PlacementID string              `json:"placementId"`
	Source      string              `json:"source"`
	Path        string              `json:"path"`
	Branch      string              `json:"branch"`
	Base        string              `json:"base"`
	State       fleet.WorktreeState `json:"state"`
	Notice      string              `json:"notice,omitempty"`
	SavedRef    string              `json:"savedRef,omitempty"`
	CreatedAt   time.Time           `json:"createdAt"`
	// Figures has no revision if they could not be taken, and its Problem then says why.
	Figures fleet.WorktreeFigures `json:"figures"`
	// Seq rises with each status that one process of a Node begins to take, so that a slow one cannot replace a later one.
	Seq int64 `json:"seq"`
}
