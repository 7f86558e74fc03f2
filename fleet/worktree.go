package fleet

import "time"

// ResourceWorktree is the resource of a [Worktree]'s change frames.
const ResourceWorktree Resource = "worktree"

// The limits of worktrees.
const (
	MaxWorktreesPerNode = 500       // that are not archived
	MaxBranchBytes      = 200       // a branch's name
	MaxBranches         = 1000      // in one [BranchList]
	MaxCopiedFiles      = 1000      // copied into a new worktree
	MaxCopiedBytes      = 100 << 20 // those files together
)

// MaxWorktreeWait is how long a Host waits for one operation on a worktree: the checkout of a large repository is slow.
const MaxWorktreeWait = 15 * time.Minute

// WorktreeState says whether a worktree can be worked in.
type WorktreeState string

// The states of a worktree.
const (
	WorktreeActive   WorktreeState = "active"
	WorktreeMissing  WorktreeState = "missing" // its folder or its repository is gone, or its Node no longer has it
	WorktreeArchived WorktreeState = "archived"

	WorktreeAny WorktreeState = "all" // only in a filter
)

// Worktree is an isolated checkout and branch of a placement. It outlives its sessions.
type Worktree struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	WorkspaceID string        `json:"workspaceId"`
	PlacementID string        `json:"placementId" doc:"The placement that it was made from, which may since have gone."`
	NodeID      string        `json:"nodeId"`
	Source      string        `json:"source" doc:"The placement's folder, as it was then."`
	Path        string        `json:"path" doc:"Where its agents work, on the Node. It is below the top of the checkout if the placement is."`
	Branch      string        `json:"branch"`
	Base        string        `json:"base" doc:"The branch that it started from, syncs from and is integrated into."`
	State       WorktreeState `json:"state" enum:"active,missing,archived"`
	Notice      string        `json:"notice,omitempty" doc:"What fell short when it was made, synced or restored, such as a fetch that failed."`

	WorktreeFigures
	LastSync WorktreeSync `json:"lastSync,omitzero" required:"false"`
	Review   Review       `json:"review"`

	SessionID    string `json:"sessionId,omitempty" doc:"The session that last started or ran a turn in it."`
	LiveSessions int    `json:"liveSessions"`
	Running      bool   `json:"running" doc:"A turn is running in it, or may be, on a Node that is offline."`

	SavedRef   string    `json:"savedRef,omitempty" doc:"The git ref under which a forced archive saved its work."`
	ArchivedAt time.Time `json:"archivedAt,omitzero" required:"false"`
	CreatedAt  time.Time `json:"createdAt"`
	ActiveAt   time.Time `json:"activeAt" doc:"When its work was last seen to change."`
	Rev        int64     `json:"rev"`
}

// WorktreeFigures is what a Node last saw in a worktree.
type WorktreeFigures struct {
	ChangedFiles int       `json:"changedFiles" doc:"Files that differ from where it left its base: committed, uncommitted or untracked."`
	Uncommitted  int       `json:"uncommitted" doc:"Files that differ from its last commit, untracked ones included."`
	Ahead        int       `json:"ahead" doc:"Commits that the base lacks."`
	Behind       int       `json:"behind" doc:"Commits of the base, as last fetched, that it lacks."`
	Revision     string    `json:"revision" doc:"Names its last commit and the content of all its files. Any change to the work changes it."`
	Remote       string    `json:"remote,omitempty" doc:"The name of the remote that its base is fetched from."`
	Problem      string    `json:"problem,omitempty" doc:"What keeps it from being synced or integrated, such as a rebase that was left half done."`
	CheckedAt    time.Time `json:"checkedAt"`
}

// WorktreeOptions chooses the branches of a new worktree.
type WorktreeOptions struct {
	Base   string `json:"base,omitempty" doc:"The branch to start from. If absent the workspace's, else the remote's default, else the one that is checked out."`
	Branch string `json:"branch,omitempty" doc:"The name of its branch, which must be new. If absent one is made from the name or the prompt."`
}

// WorktreeRequest makes a [Worktree] with no session.
type WorktreeRequest struct {
	PlacementID string `json:"placementId"`
	Name        string `json:"name,omitempty"`
	WorktreeOptions

	// IdempotencyKey makes a repeat of the request return the first one's worktree.
	IdempotencyKey string `json:"-"`
}

// WorktreeFilter narrows and orders a list of worktrees. Zero fields match everything that is not archived.
type WorktreeFilter struct {
	WorkspaceID string
	PlacementID string
	NodeID      string
	State       WorktreeState
	HasChanges  *bool
	Branch      string
	LastSync    SyncResult
	Review      ReviewState
	Match       string // part of a name or branch, in any case, or the start of an id

	Sort  string // createdAt (the default), activeAt, name, branch, changedFiles, ahead, behind or lastSync
	Order string // asc or desc; by default names rise, and times and figures fall
}

// SyncResult is how a sync ended.
type SyncResult string

// The results of a sync.
const (
	Synced         SyncResult = "synced"
	SyncConflicted SyncResult = "conflicted" // nothing was touched

	NeverSynced SyncResult = "never" // only in a filter
)

// WorktreeSync is the result of bringing the base's news into a worktree.
type WorktreeSync struct {
	Result     SyncResult `json:"result" enum:"synced,conflicted"`
	BaseCommit string     `json:"baseCommit" doc:"The commit of the base that was merged, or could not be."`
	Commits    int        `json:"commits" doc:"How many commits that brought, or would have."`
	Files      []string   `json:"files,omitempty" doc:"The files that conflict, from the top of the repository: the first 200."`
	Notice     string     `json:"notice,omitempty" doc:"What fell short, such as a fetch that failed."`
	Prompt     string     `json:"prompt,omitempty" doc:"After a conflict, a prompt that asks an agent to resolve it."`
	At         time.Time  `json:"at"`
}

// ArchiveRequest archives a [Worktree].
type ArchiveRequest struct {
	Force bool `json:"force,omitempty" doc:"Save under a git ref the work that would be lost, and go on. It needs the scope approve."`
}

// ArchivePreview says what archiving a worktree would take away. Paths are from the top of the repository.
type ArchivePreview struct {
	Blockers    []string `json:"blockers" doc:"What refuses even a forced archive, such as a live session, in sentences."`
	NeedsForce  bool     `json:"needsForce" doc:"It has work that is not in its base."`
	Uncommitted PathList `json:"uncommitted" doc:"Staged, modified and untracked files. Force saves them."`
	Unmerged    int      `json:"unmerged" doc:"Commits whose changes the base lacks. Force saves them."`
	Nested      PathList `json:"nested" doc:"Submodules with work of their own, and repositories made inside it. Force saves them."`
	Ignored     PathList `json:"ignored" doc:"Ignored files and folders, and the files that were copied in. They are not saved."`
}

// PathList is the start of a list of paths.
type PathList struct {
	Paths []string `json:"paths" doc:"The first 200."`
	Total int      `json:"total"`
}

// ListPaths returns the first [MaxNamedFiles] of paths, with their number.
func ListPaths(paths []string) PathList {
	return PathList{Paths: append([]string{}, paths[:min(len(paths), MaxNamedFiles)]...), Total: len(paths)}
}

// Archived is the result of archiving a worktree.
type Archived struct {
	Worktree Worktree `json:"worktree"`
	SavedRef string   `json:"savedRef,omitempty" doc:"The git ref under which its work was saved, if it had any."`
	Ignored  PathList `json:"ignored" doc:"The ignored and copied files that went with it."`
}

// BranchList is what a picker of bases shows.
type BranchList struct {
	Default   string   `json:"default,omitempty" doc:"The base of a worktree whose request names none."`
	Items     []Branch `json:"items" doc:"Local and remote ones, as last fetched: the default, and then the latest first."`
	Truncated bool     `json:"truncated,omitempty"`
	Problem   string   `json:"problem,omitempty" doc:"Why the placement can have no worktree, such as that it is not in a git repository."`
}

// Branch is a branch of a placement's repository.
type Branch struct {
	Name        string    `json:"name"`
	CommittedAt time.Time `json:"committedAt"`
}
