package fleet

import "time"

// ChatsID is the id of the built-in workspace, which has a scratch folder on each Node.
const ChatsID = "chats"

// Workspace is a logical project.
type Workspace struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	BuiltIn   bool      `json:"builtIn,omitempty" doc:"Chats: it and its placements cannot be edited."`
	Order     int64     `json:"order" doc:"Its place among the workspaces: lower goes first, and Chats is lowest."`
	CreatedAt time.Time `json:"createdAt"`
	Rev       int64     `json:"rev"`

	Worktrees  WorktreeSettings `json:"worktrees,omitzero" required:"false"`
	ArchivedAt time.Time        `json:"archivedAt,omitzero" required:"false" doc:"Since when it takes no new work."`
}

// Archived reports whether the workspace takes no new work.
func (w Workspace) Archived() bool { return !w.ArchivedAt.IsZero() }

// Placement is the folder of a workspace on one Node.
type Placement struct {
	ID          string    `json:"id"`
	WorkspaceID string    `json:"workspaceId"`
	NodeID      string    `json:"nodeId"`
	LocalPath   string    `json:"localPath" doc:"An absolute path on the Node."`
	Repository  string    `json:"repository,omitempty" doc:"The folder's git remote, in a form that is equal for every clone and holds no credentials."`
	Order       int64     `json:"order" doc:"Its place among the placements of its workspace: lower goes first."`
	CreatedAt   time.Time `json:"createdAt"`
	Rev         int64     `json:"rev"`
}

// PlacementRequest creates a [Placement].
type PlacementRequest struct {
	WorkspaceID string `json:"workspaceId"`
	NodeID      string `json:"nodeId"`
	LocalPath   string `json:"localPath" doc:"The absolute path of an existing folder on the Node."`
}

// RepointRequest moves a [Placement] to another folder of its Node.
type RepointRequest struct {
	LocalPath string `json:"localPath" doc:"The absolute path of an existing folder on the Node."`
}

// PlacementFilter narrows a list of placements. Zero fields match everything.
type PlacementFilter struct {
	WorkspaceID string
	NodeID      string
}
