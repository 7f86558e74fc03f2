package wire

import "github.com/agentfleet/agentfleet/fleet"

// ReviewRequest is about the work in a worktree. One of the fields after Keep is set.
type ReviewRequest struct {
	ID       string   `json:"id"`
	Revision string   `json:"revision,omitempty"` // the present one if empty
	Since    string   `json:"since,omitempty"`
	Keep     []string `json:"keep,omitempty"` // revisions that must stay readable, however old

	List        *ListChanges `json:"list,omitempty"`
	File        *ReadHunks   `json:"file,omitempty"`
	Content     *ReadContent `json:"content,omitempty"` // the reply is followed by bytes
	Patch       bool         `json:"patch,omitempty"`   // so is this one
	Quote       *Anchor      `json:"quote,omitempty"`
	Trace       []Anchor     `json:"trace,omitempty"`
	Pin         *Pin         `json:"pin,omitempty"`
	Integrate   *Integrate   `json:"integrate,omitempty"`
	Push        *Push        `json:"push,omitempty"`
	PullRequest *PullRequest `json:"pullRequest,omitempty"`
	Remote      bool         `json:"remote,omitempty"`
}

// ReviewReply answers a [ReviewRequest].
type ReviewReply struct {
	Revision string `json:"revision,omitempty"` // the one that was read or acted on
	Since    string `json:"since,omitempty"`
	Changed  bool   `json:"changed,omitempty"`  // the answer to [Pin.Present], if it is not
	Recalled bool   `json:"recalled,omitempty"` // the integration is an earlier one
	// Became is its name once Fleet had committed what was uncommitted in it.
	Became string          `json:"became,omitempty"`
	Status *WorktreeStatus `json:"status,omitempty"` // after whatever may have changed it

	Changes     *fleet.ChangePage     `json:"changes,omitempty"`
	File        *fleet.FileDiff       `json:"file,omitempty"`
	Size        int64                 `json:"size,omitempty"` // of the bytes that follow
	Anchors     []Anchor              `json:"anchors,omitempty"`
	Quote       string                `json:"quote,omitempty"`
	Integration *fleet.Integration    `json:"integration,omitempty"`
	Push        *fleet.BranchPush     `json:"push,omitempty"`
	PullRequest *fleet.PullRequest    `json:"pullRequest,omitempty"`
	Remote      *fleet.WorktreeRemote `json:"remote,omitempty"`
	// Failure is that of a later step, when the reply also tells of one that succeeded.
	Failure string `json:"failure,omitempty"`
}

// ListChanges asks for some of the changed files.
type ListChanges struct {
	Offset int `json:"offset,omitempty"`
	Limit  int `json:"limit"`
}

// ReadHunks asks how one file changed.
type ReadHunks struct {
	Path             string `json:"path"`
	Context          int    `json:"context"`
	IgnoreWhitespace bool   `json:"ignoreWhitespace,omitempty"`
	Offset           int    `json:"offset,omitempty"`
}

// ReadContent asks for one side of a changed file.
type ReadContent struct {
	Path string     `json:"path"`
	Side fleet.Side `json:"side"`
}

// Anchor is a changed file, or some lines of one side of it. In a reply, one with no Path was not found.
type Anchor struct {
	Path    string     `json:"path,omitempty"`
	Side    fleet.Side `json:"side,omitempty"`
	Blob    string     `json:"blob,omitempty"` // the content that the lines are counted in
	Line    int        `json:"line,omitempty"`
	EndLine int        `json:"endLine,omitempty"`
}

// Pin asks for a revision to be kept readable.
type Pin struct {
	Present bool `json:"present,omitempty"` // only if it is the present one
}

// Integrate asks for the work to be taken into its base.
type Integrate struct {
	Strategy fleet.Strategy `json:"strategy,omitempty"`
	Message  string         `json:"message,omitempty"`
	PushBase bool           `json:"pushBase,omitempty"`
	// Recall begins nothing. It asks what became of an earlier request for this revision, whose reply was lost.
	Recall bool `json:"recall,omitempty"`
}

// Push asks for the branch or the base to be pushed.
type Push struct {
	Base    bool   `json:"base,omitempty"`
	Message string `json:"message,omitempty"`
}

// PullRequest asks for the branch to be pushed, and a pull request opened.
type PullRequest struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Draft bool   `json:"draft,omitempty"`
}
