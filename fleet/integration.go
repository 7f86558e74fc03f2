package fleet

import "time"

// Strategy is how work joins its base.
type Strategy string

// The strategies.
const (
	StrategyMerge  Strategy = "merge"  // the branch's commits, under a merge commit
	StrategySquash Strategy = "squash" // one commit
)

// IntegrateRequest takes a worktree's work into its base.
type IntegrateRequest struct {
	Revision string   `json:"revision,omitempty" doc:"The one that the diff gave; 409 if the work has changed since. If absent, the approved one if the latest verdict is an approval, or else the present one."`
	Strategy Strategy `json:"strategy,omitempty" enum:"merge,squash" doc:"If absent, merge; or squash, if the branch's commits hold a file that Fleet copied in."`
	Message  string   `json:"message,omitempty" doc:"That of the merge or squash commit."`

	// IdempotencyKey makes a repeat of the request return the first one's integration, and not take in later work.
	IdempotencyKey string `json:"-"`
}

// IntegrationResult is how an attempt to integrate ended.
type IntegrationResult string

// The results. Only the first changes anything.
const (
	Integrated            IntegrationResult = "integrated"
	IntegrationConflicted IntegrationResult = "conflicted" // the work and the base change the same lines
	IntegrationBlocked    IntegrationResult = "blocked"    // the base's checkout has work of its own in the way
)

// Integration is the outcome of an attempt to integrate.
type Integration struct {
	Result   IntegrationResult `json:"result" enum:"integrated,conflicted,blocked"`
	Revision string            `json:"revision"`
	Strategy Strategy          `json:"strategy" enum:"merge,squash"`
	Base     string            `json:"base" doc:"The branch."`
	Commit   string            `json:"commit,omitempty" doc:"The commit of the base that took the work in."`
	Files    []string          `json:"files,omitempty" doc:"The first 200 of those that conflict, or are in the way."`
	Omitted  int               `json:"omitted,omitempty" doc:"How many more there are."`
	Checkout string            `json:"checkout,omitempty" doc:"The folder in which the base is checked out, if any."`
	Message  string            `json:"message" doc:"What happened and what to do next, for a person."`
	BasePush *BranchPush       `json:"basePush,omitempty" doc:"If the workspace is set to push its base. The work is integrated even if this failed."`
	At       time.Time         `json:"at"`
}

// BranchPushRequest pushes a worktree's branch, or its base.
type BranchPushRequest struct {
	Revision string `json:"revision,omitempty" doc:"The one that was read; 409 if the work has changed since. The present one if absent."`
	Message  string `json:"message,omitempty" doc:"That of the commit of what the agent left uncommitted."`
	Base     bool   `json:"base,omitempty" doc:"Push the base instead, as after an integration."`
}

// PushResult is how a push ended.
type PushResult string

// The results.
const (
	PushDone     PushResult = "pushed"
	PushRejected PushResult = "rejected" // the remote has commits that the push would drop
	PushFailed   PushResult = "failed"
)

// BranchPush is the outcome of a push.
type BranchPush struct {
	Result   PushResult `json:"result" enum:"pushed,rejected,failed" doc:"Rejected means that the remote's branch has commits that this one lacks."`
	Remote   string     `json:"remote"`
	Branch   string     `json:"branch"`
	Commit   string     `json:"commit,omitempty"`
	Revision string     `json:"revision,omitempty" doc:"The worktree's, once all of its work was committed. Absent for the base."`
	Error    string     `json:"error,omitempty" doc:"Why it was not pushed, and what to do."`
	At       time.Time  `json:"at"`
}

// PullRequestRequest pushes a worktree's branch and opens a pull request for it.
type PullRequestRequest struct {
	Revision string `json:"revision,omitempty" doc:"The one that was read; 409 if the work has changed since. The present one if absent."`
	Title    string `json:"title,omitempty" doc:"If absent, the subject of the branch's only commit, or else the worktree's name."`
	Body     string `json:"body,omitempty" doc:"If absent, a list of the branch's commits."`
	Draft    bool   `json:"draft,omitempty"`
}

// PullRequest is a pull request for a worktree's branch.
type PullRequest struct {
	URL      string    `json:"url" doc:"Always http or https."`
	Number   int       `json:"number,omitempty"`
	Existing bool      `json:"existing,omitempty" doc:"It was open already."`
	At       time.Time `json:"at"`
}

// WorktreeRemote says where a worktree's branch can be sent.
type WorktreeRemote struct {
	Name         string `json:"name,omitempty" doc:"The remote that it is pushed to. Absent if the repository has none."`
	PullRequests bool   `json:"pullRequests" doc:"A pull request is on offer: there is a remote, and the Node has gh."`
	WhyNot       string `json:"whyNot,omitempty"`
}
