package fleet

import (
	"fmt"
	"time"
)

// The limits of a review.
const (
	MaxComments     = 500      // on one worktree; the oldest that were sent make way
	MaxCommentBytes = 16 << 10 // of a comment, a note or a commit's message
	MaxQuotedLines  = 40       // of the lines that a comment is on
	MaxNamedFiles   = 200      // in an [Integration]
	KeptVerdicts    = 200      // of one worktree
)

// ResourceComment is the resource of a [Comment]'s change frames.
const ResourceComment Resource = "comment"

// ReviewState is where a worktree's present work stands.
type ReviewState string

// The states.
const (
	ReviewNone       ReviewState = "none"       // there is no work
	ReviewWorking    ReviewState = "working"    // a turn is running
	ReviewWaiting    ReviewState = "waiting"    // it is in the review queue
	ReviewApproved   ReviewState = "approved"   // its present revision is
	ReviewIntegrated ReviewState = "integrated" // and nothing has been done since
)

// Review is what people have made of a worktree's work, and where that work has gone.
type Review struct {
	State       ReviewState  `json:"state" enum:"none,working,waiting,approved,integrated" doc:"Those that are waiting make up the review queue."`
	Unsent      int          `json:"unsent,omitempty" doc:"Comments that the agent has not been sent."`
	Verdict     *Verdict     `json:"verdict,omitempty" doc:"The latest, without its note. It may be of an earlier revision."`
	Integration *Integration `json:"integration,omitempty" doc:"The latest attempt. It may be of an earlier revision."`
	Push        *BranchPush  `json:"push,omitempty" doc:"The latest push of the worktree's branch."`
	BasePush    *BranchPush  `json:"basePush,omitempty" doc:"The latest push of the base."`
	PullRequest *PullRequest `json:"pullRequest,omitempty"`
}

// Comment is a remark on some lines of a worktree's diff, on a file, or on the work as a whole.
type Comment struct {
	ID         string `json:"id"`
	WorktreeID string `json:"worktreeId"`
	Body       string `json:"body"`
	AuthorID   string `json:"authorId,omitempty"`
	Author     string `json:"author,omitempty"`

	Revision string `json:"revision,omitempty" doc:"The one that it was written on."`
	Since    string `json:"since,omitempty" doc:"The revision that the old side showed, if not the base."`
	Path     string `json:"path,omitempty" doc:"Absent from a note on the whole."`
	Side     Side   `json:"side,omitempty" enum:"old,new"`
	Line     int    `json:"line,omitempty" doc:"Its first. Absent from a comment on the whole file."`
	EndLine  int    `json:"endLine,omitempty" doc:"Its last."`
	Quote    string `json:"quote,omitempty" doc:"The first 40 of those lines, as they were."`

	Outdated bool          `json:"outdated,omitempty" doc:"Its lines have changed since, or its file has left the diff."`
	Current  *CommentPlace `json:"current,omitempty" doc:"Where its lines are in the whole diff of the latest revision to be read. Absent if it is outdated."`

	VerdictID string    `json:"verdictId,omitempty" doc:"The request for changes that sent it to the agent. It can then no longer be edited."`
	CreatedAt time.Time `json:"createdAt"`
	EditedAt  time.Time `json:"editedAt,omitzero" required:"false"`
	Rev       int64     `json:"rev"`
}

// CommentPlace is where a comment's lines are in one revision.
type CommentPlace struct {
	Revision string `json:"revision"`
	Path     string `json:"path"`
	Line     int    `json:"line,omitempty"`
	EndLine  int    `json:"endLine,omitempty"`
}

// Place returns where a comment's lines were last seen.
func (c Comment) Place() CommentPlace {
	if c.Current != nil {
		return *c.Current
	}
	return CommentPlace{c.Revision, c.Path, c.Line, c.EndLine}
}

// String returns the place as FILE, FILE:LINE or FILE:LINE-END.
func (p CommentPlace) String() string {
	switch {
	case p.Line == 0:
		return p.Path
	case p.EndLine <= p.Line:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
	return fmt.Sprintf("%s:%d-%d", p.Path, p.Line, p.EndLine)
}

// CommentRequest makes a [Comment].
type CommentRequest struct {
	Body     string `json:"body"`
	Revision string `json:"revision,omitempty" doc:"The one that was read. The present one if absent."`
	Since    string `json:"since,omitempty" doc:"As for the diff that was read."`
	Path     string `json:"path,omitempty" doc:"A changed file. Without it, this is a note on the whole."`
	Side     Side   `json:"side,omitempty" enum:"old,new" doc:"New if absent, unless the file was deleted."`
	Line     int    `json:"line,omitempty" doc:"Without it, this is a comment on the whole file."`
	EndLine  int    `json:"endLine,omitempty" doc:"The last line of a range."`

	// IdempotencyKey makes a repeat of the request return the first one's comment.
	IdempotencyKey string `json:"-"`
}

// CommentUpdate rewrites a [Comment].
type CommentUpdate struct {
	Body string `json:"body"`
}

// VerdictKind is what a reviewer decided.
type VerdictKind string

// The kinds.
const (
	VerdictApproved         VerdictKind = "approved"
	VerdictChangesRequested VerdictKind = "changes_requested"
	VerdictIntegrated       VerdictKind = "integrated"
)

// Verdict is a decision on one revision of a worktree.
type Verdict struct {
	ID         string      `json:"id"`
	WorktreeID string      `json:"worktreeId"`
	Kind       VerdictKind `json:"kind" enum:"approved,changes_requested,integrated"`
	Revision   string      `json:"revision"`
	Note       string      `json:"note,omitempty"`
	AuthorID   string      `json:"authorId,omitempty"`
	Author     string      `json:"author,omitempty"`
	At         time.Time   `json:"at"`

	Comments  int    `json:"comments,omitempty" doc:"How many went to the agent."`
	SessionID string `json:"sessionId,omitempty" doc:"The session that was sent them."`
	TurnID    string `json:"turnId,omitempty"`
	Commit    string `json:"commit,omitempty" doc:"The commit of the base that took the work in."`
}

// ApproveRequest approves one revision of a worktree.
type ApproveRequest struct {
	Revision string `json:"revision,omitempty" doc:"The one that was read; 409 if the work has changed since. The present one if absent."`
	Note     string `json:"note,omitempty"`

	// IdempotencyKey makes a repeat of the request return the first one's verdict.
	IdempotencyKey string `json:"-"`
}

// ChangesRequest sends a worktree's unsent comments, and a note, to its agent as one prompt.
type ChangesRequest struct {
	Revision  string `json:"revision,omitempty" doc:"The one that was read, even if the work has gone on since. The present one if absent."`
	Note      string `json:"note,omitempty" doc:"It may be blank if there are unsent comments."`
	SessionID string `json:"sessionId,omitempty" doc:"One of the worktree's sessions. If absent, the latest that is live or can be resumed, or else a new one."`
	Agent     string `json:"agent,omitempty" doc:"For a new session. That of the worktree's latest if absent."`

	// IdempotencyKey makes a repeat of the request return the first one's verdict.
	IdempotencyKey string `json:"-"`
}

// ChangesPreview is what a [ChangesRequest] would send, and to whom.
type ChangesPreview struct {
	Prompt    string `json:"prompt"`
	Comments  int    `json:"comments"`
	SessionID string `json:"sessionId,omitempty" doc:"Absent if a new session would be started."`
}
